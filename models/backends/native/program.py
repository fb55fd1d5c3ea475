"""A native pass as a list of calls, with the memory and the weights that they use.

Making the list needs neither LLVM nor the weights, so a warm start only packs.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache
from itertools import accumulate
from typing import Any, Literal, NamedTuple

import numpy as np
from jax import ShapeDtypeStruct

from ....engine.compiler.assembly import Value, as_index
from ....engine.compiler.machine_code import aligned
from ...layers import Params
from .jobs import Item, Job
from .matrices import LINE_WORDS
from .sharing import InRoom, Sharing

ROOM = "room"  # the kind of scratch that holds nothing from one call to the next


class Shape(NamedTuple):
    """Of a group of boards, which go through the layers together."""

    boards: Any
    rows: Any
    columns: Any


class Size(Enum):
    """Read at run time, so that one function serves every board."""

    BOARDS, ROWS, COLUMNS, CELLS = range(4)  # the last of all boards together


SHAPE = (Size.BOARDS, Size.ROWS, Size.COLUMNS)


@dataclass(frozen=True, eq=False)
class Scratch:
    """Memory of each thread's own. After its last use it goes to another of the same kind."""

    kind: str
    words: Callable[[Shape], int]


class Fixed(NamedTuple):
    """An input or an output of the call, by its number, or the weights."""

    kind: Literal["input", "output", "weights"]
    number: int = 0


class Place(NamedTuple):
    memory: Scratch | Fixed
    offset: int = 0  # in words


class Routine(NamedTuple):
    """`write(caller, *options)` adds a function to the caller's module, once for equal options.

    An option that is a routine is given as its function. One that `has_parts` takes two last
    numbers, a part and how many there are, and threads may do the parts at once, each in a ROOM of
    its own. Its result may not depend on their number.
    """

    write: Callable[..., Value]
    options: tuple[Any, ...] = ()
    has_parts: bool = False


class Program:
    """Inputs and outputs are [groups, boards, ...], and a group is an item of a job."""

    def __init__(self) -> None:
        self.calls: list[tuple[Routine, tuple[Place | Size | int, ...]]] = []
        self._arrays: list[tuple[int, int, Callable[[Params], np.ndarray]]] = []
        self._words = 0
        self._lasting: dict[object, Place] = {}

    def call(self, routine: Routine, *operands: Place | Size | int) -> None:
        self.calls.append((routine, operands))

    def weights(self, shape: tuple[int, ...], make: Callable[[Params], np.ndarray]) -> Place:
        """`make` gives so many 32-bit words."""
        start, words = self._words, math.prod(shape)
        self._arrays.append((start, words, make))
        self._words += words + -words % LINE_WORDS
        return Place(Fixed("weights"), start)

    def scratch(self, kind: str, words: Callable[[Shape], int]) -> Place:
        return Place(Scratch(kind, words))

    def once(self, key: object, make: Callable[[], Place]) -> Place:
        """For what several layers share."""
        if key not in self._lasting:
            self._lasting[key] = make()
        return self._lasting[key]

    def zeros(self, words: int) -> Place:
        return self.once(words, lambda: self.weights((words,), lambda _: np.zeros(words, "f4")))

    def pack(self, params: Params) -> np.ndarray:
        # JAX takes over an array that begins a line of the cache without copying it.
        packed = aligned(self._words, np.int32)
        for start, words, make in self._arrays:
            packed[start : start + words] = make(params).ravel().view(np.int32)
        return packed

    def job(self, handler: str, shape: Shape, outputs: Sequence[ShapeDtypeStruct]) -> Job:
        sizes = (max(each.words(shape) for each in slot) for slot in self._slots())
        *starts, words = accumulate((size + -size % LINE_WORDS for size in sizes), initial=0)
        return Job(handler, outputs, words, (*shape, *starts))

    def write(self, inputs: int, outputs: int) -> Item:
        """The function of one group."""
        code = Item(inputs, outputs)
        shape = Shape(*map(code.number, range(len(SHAPE))))
        sizes = dict(zip(Size, (*shape, code.product(*shape)), strict=True))
        slots = {each: number for number, slot in enumerate(self._slots()) for each in slot}

        def offset(memory: Scratch) -> Value:
            return code.number(len(SHAPE) + slots[memory])

        @cache
        def start(memory: Scratch | Fixed) -> Value:
            if isinstance(memory, Scratch):
                return code.at(code.room, (offset(memory), 1))
            if memory.kind == "weights":
                return code.weights
            return (code.input if memory.kind == "input" else code.output)(memory.number)

        @cache
        def function(routine: Routine) -> Value:
            options = (function(o) if isinstance(o, Routine) else o for o in routine.options)
            return routine.write(code, *options)

        def value(operand: Place | Size | int) -> Value:
            if isinstance(operand, Place):
                return code.at(start(operand.memory), (operand.offset, 1))
            return sizes[operand] if isinstance(operand, Size) else as_index(operand)

        def part_value(operand: Place | Size | int) -> Value:
            memory = operand.memory if isinstance(operand, Place) else None
            if isinstance(memory, Scratch) and memory.kind == ROOM:
                return InRoom(offset(memory))
            return value(operand)

        sharing = Sharing(code)
        for routine, operands in self.calls:
            if routine.has_parts:
                sharing.call(function(routine), list(map(part_value, operands)))
            else:
                code.ops.call(function(routine), list(map(value, operands)))
        return code

    def _slots(self) -> list[list[Scratch]]:
        """Those that share their memory. The one freed last is taken first, while it is cached."""
        uses = [
            [p.memory for p in operands if isinstance(p, Place) and isinstance(p.memory, Scratch)]
            for _, operands in self.calls
        ]
        last_use = {each: index for index, used in enumerate(uses) for each in used}
        slots: list[list[Scratch]] = []
        for index, used in enumerate(uses):
            for each in used:
                if not any(slot[-1] is each for slot in slots):
                    free = [s for s in slots if s[-1].kind == each.kind and last_use[s[-1]] < index]
                    if free:
                        max(free, key=lambda slot: last_use[slot[-1]]).append(each)
                    else:
                        slots.append([each])
        return slots
