"""Calls a routine in parts, on the threads that have no board of their own."""

from collections.abc import Sequence
from typing import NamedTuple

from llvmlite import ir

from ....engine.compiler.assembly import INDEX, POINTER, Assembler, Value
from .jobs import Item
from .thread_pool import PIECE, Pool


class InRoom(NamedTuple):
    """An argument that lies in the room of whichever thread does the part."""

    offset: Value


class Sharing:
    """A call's arguments reach the other threads in a record, after the number of parts."""

    def __init__(self, code: Item) -> None:
        self.code, self._pieces = code, {}
        share = Assembler(
            module=code.module, kind=ir.FunctionType(POINTER, [POINTER] * 3 + [INDEX])
        )
        share.function.attributes.add("noinline")
        piece, record, room, words = share.parameters
        Pool(share).share(share.cast(piece, PIECE.as_pointer()), record, room, words)
        self._share = share.finish()

    def call(self, function: Value, arguments: Sequence[Value]) -> None:
        code, in_room = self.code, tuple(isinstance(each, InRoom) for each in arguments)
        with code.ops.goto_entry_block():
            record = code.cast(code.ops.alloca(INDEX, 1 + len(arguments)))
        for place, each in enumerate(arguments, 1):
            code.store(code.at(record, (place, 2)), each.offset if in_room[place - 1] else each)
        if (key := (function.name, in_room)) not in self._pieces:
            self._pieces[key] = self._piece(function, in_room)
        code.ops.call(
            self._share, [code.cast(self._pieces[key]), record, code.room, code.room_words]
        )

    def _piece(self, function: Value, in_room: tuple[bool, ...]) -> Value:
        code = Assembler(module=self.code.module, kind=PIECE)
        record, part, room = code.parameters

        def argument(number: int) -> Value:
            place = code.at(record, (1 + number, 2))
            if in_room[number]:
                return code.at(room, (code.load(place, INDEX), 1))
            return code.load(place, function.args[number].type)

        arguments = map(argument, range(len(in_room)))
        code.ops.call(function, [*arguments, part, code.load(record, INDEX)])
        return code.finish()
