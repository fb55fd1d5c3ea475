"""A native pass as a list of calls, with the memory and the weights that they use.

Making the list needs neither LLVM nor the weights, so a warm start only packs.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from ....engine.compiler.assembly import INT, Assembler, Value, as_index
from ...layers import Params
from .matrices import LINE_WORDS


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

    An option that is a routine is given as its function.
    """

    write: Callable[..., Value]
    options: tuple[Any, ...] = ()


class Program:
    """The call's arguments are a flag for each group, the weights and the inputs, and its results
    the outputs and the scratch. Inputs and outputs are [groups, boards, ...]."""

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
        memory = np.zeros(self._words + LINE_WORDS, np.int32)
        packed = memory[-memory.ctypes.data // 4 % LINE_WORDS :][: self._words]
        for start, words, make in self._arrays:
            packed[start : start + words] = make(params).ravel().view(np.int32)
        return packed

    def scratch_words(self, shape: Shape) -> list[int]:
        """Of each of the call's last results, for one thread."""
        sizes = (max(each.words(shape) for each in slot) for slot in self._slots())
        return [size + -size % LINE_WORDS for size in sizes]

    def write(self, outputs: int) -> Assembler:
        """The function of one group, which takes the group's index and the thread's.

        A group whose flag is 0 gives zeros. The first input is a board.
        """
        code = Assembler(indices=2)
        ops, (group, thread) = code.ops, code.indices
        shape = Shape(*(code.length(2, axis) for axis in (1, 2, 3)))
        sizes = dict(zip(Size, (*shape, code.product(*shape)), strict=True))
        slots = {each: number for number, slot in enumerate(self._slots()) for each in slot}

        def words(number: int, of_result: bool) -> Value:
            """Of a group, in an array of five axes."""
            return code.product(*(code.length(number, axis, of_result) for axis in range(1, 5)))

        def start(memory: Scratch | Fixed) -> Value:
            if isinstance(memory, Scratch):
                number = outputs + slots[memory]
                return code.at(code.result(number), (thread, code.length(number, 1, True)))
            if memory.kind == "input":
                return code.at(
                    code.argument(2 + memory.number), (group, words(2 + memory.number, False))
                )
            if memory.kind == "output":
                return code.at(code.result(memory.number), (group, words(memory.number, True)))
            return code.argument(1)

        @cache
        def function(routine: Routine) -> Value:
            options = (function(o) if isinstance(o, Routine) else o for o in routine.options)
            return routine.write(code, *options)

        starts = cache(start)

        def value(operand: Place | Size | int) -> Value:
            if isinstance(operand, Place):
                return code.at(starts(operand.memory), (operand.offset, 1))
            return sizes[operand] if isinstance(operand, Size) else as_index(operand)

        flag = code.load(code.at(code.argument(0), (group, 1)), INT)
        with ops.if_else(ops.icmp_signed("!=", flag, INT(0))) as (computed, skipped):
            with computed:
                for routine, operands in self.calls:
                    ops.call(function(routine), list(map(value, operands)))
            with skipped:
                for number in range(outputs):
                    result = start(Fixed("output", number))
                    with code.loop(words(number, True)) as index:
                        code.store(code.at(result, (index, 1)), INT(0))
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
