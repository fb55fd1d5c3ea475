"""A dense matrix product in native code, for weights that are not in a near cache."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from llvmlite import ir

from ....engine.compiler.assembly import (
    FLOAT,
    INDEX,
    POINTER,
    Assembler,
    Value,
    as_index,
    has_wide_registers,
    vector,
)

WIDTH_MULTIPLE = 32
LINE_WORDS = 16  # of the cache
UNROLLED = 4
PREFETCH_WORDS = 1024  # beyond the next panel
SMALLEST_WEIGHT = 1e-20  # smaller ones make denormal numbers, which some processors crawl through


def widened(width: int) -> int:
    return width + -width % WIDTH_MULTIPLE


def lanes() -> int:
    return 16 if has_wide_registers() else 8


def panel_lanes(width: int) -> int:
    """The most of which two registers divide this width, itself a multiple of 8."""
    return max(count for count in (4, 8, lanes()) if width % (2 * count) == 0)


def floats() -> ir.VectorType:
    return vector(FLOAT, lanes())


def routine(code: Assembler, pointers: int, numbers: int) -> Assembler:
    """A function for `code` to call, of some arrays and then some integers."""
    kind = ir.FunctionType(POINTER, [POINTER] * pointers + [INDEX] * numbers)
    callee = Assembler(module=code.module, kind=kind)
    callee.function.attributes.add("noinline")
    return callee


@dataclass(frozen=True)
class Floats:
    """How a product holds and multiplies its numbers.

    The left matrix is stored by rows, and the right one in panels of two registers' columns.
    A step takes one word of a row, and one of each column.
    """

    lanes: int
    per_word: ClassVar[int] = 1
    header: ClassVar[int] = 0  # words before a row's first step

    @property
    def width(self) -> int:
        """Of a panel."""
        return 2 * self.lanes

    @property
    def kind(self) -> Any:
        return vector(FLOAT, self.lanes)

    @property
    def most_rows(self) -> int:
        """At a time. More would need more registers than there are."""
        return 6

    def row_words(self, inputs: int) -> int:
        return self.header + inputs // self.per_word

    def panel_words(self, inputs: int) -> int:
        return self.width * (bool(self.header) + inputs // self.per_word)

    def panels(self, matrices: np.ndarray) -> np.ndarray:
        """[..., panels, words], from [..., inputs, outputs]."""
        *others, _, outputs = matrices.shape
        split = matrices.reshape(*matrices.shape[:-1], -1, self.width).swapaxes(-2, -3)
        kept = np.where(np.abs(split) < SMALLEST_WEIGHT, 0, split).astype(np.float32, order="C")
        return kept.reshape(*others, outputs // self.width, -1).view(np.int32)

    def store_rows(self, code: Assembler, source: "Rows", target: "Rows", inputs: Value) -> None:
        """From float32. There are as many as the source has."""
        with code.loop(source.count) as row, code.loop(code.parts_in(inputs, self.lanes)) as piece:
            numbers = code.load(code.at(source.at(code, row), (piece, self.lanes)), self.kind)
            code.store(code.at(target.at(code, row), (piece, self.lanes)), numbers)

    def convert_panel(self, code: Assembler, panel: Value, inputs: Value) -> None:
        """In place, from float32 of [inputs, width] that begin at its `steps`."""

    def steps(self, code: Assembler, panel: Value) -> Value:
        return code.at(panel, (self.panel_words(0), 1))

    def zeros(self) -> Value:
        return self.kind(None)

    def add_product(self, code: Assembler, total: Value, entry: Value, weights: Value) -> None:
        code.add_product(total, entry, weights)

    def result(self, code: Assembler, total: Value, row: Value, columns: Value) -> Value:
        """A sum in float32, given the headers of its row and its columns."""
        return total


class Rows(NamedTuple):
    start: Value
    pitch: Value  # in words, as is the step
    count: Value = None
    step: Value = 1

    def at(self, code: Assembler, row: Value) -> Value:
        return code.at(self.start, (row, self.pitch))


def multiply(
    code: Assembler,
    numbers: Floats,
    rows: Rows,
    panel: Rows,
    finish: Callable[[Value, int, Value], None],
    fetches: bool = True,
) -> None:
    """All rows by one panel, which has a multiple of UNROLLED steps. `finish` gets a row's number,
    a column's, and a register of results. `fetches` reads the next rows and panel ahead."""
    ops, width = code.ops, numbers.width
    parts = code.parts_in(rows.count, numbers.most_rows)
    least, longer = (divide(as_index(rows.count), parts) for divide in (ops.udiv, ops.urem))
    # The parts share the fetching of the next panel, so that memory is never idle.
    pace = code.parts_in(UNROLLED * width + 1, parts)
    ahead = code.variable(code.at(panel.at(code, panel.count), (PREFETCH_WORDS, 1)))
    done = code.variable(INDEX(0))
    with code.loop(parts) as part:
        due = ops.add(least, ops.zext(ops.icmp_signed("<", part, longer), INDEX))
        ops.store(ops.add(first := ops.load(done), due), done)
        for height in range(1, numbers.most_rows + 1):
            with ops.if_then(ops.icmp_signed("==", due, INDEX(height))):
                these = rows._replace(start=rows.at(code, first), count=height)
                sums = [[code.variable(numbers.zeros()) for _ in range(2)] for _ in range(height)]
                with code.loop(ops.udiv(as_index(panel.count), INDEX(UNROLLED))) as group:
                    for line in range(0, fetches * UNROLLED * width // 2, LINE_WORDS):
                        code.prefetch(code.at(ops.load(ahead), (line, 1)), cache=2)
                    ops.store(code.at(ops.load(ahead), (pace, 1)), ahead)
                    if fetches:
                        following = these.at(code, height)  # 2 more, for their headers
                        code.prefetch(code.at(following, (group, UNROLLED * height + 2)))
                    _add_steps(code, numbers, sums, these, panel, code.product(group, UNROLLED))
                for row, pair in enumerate(sums):
                    for column, total in zip((0, numbers.lanes), pair, strict=True):
                        headers = these.at(code, row), code.at(panel.start, (column, 1))
                        found = numbers.result(code, ops.load(total), *headers)
                        finish(ops.add(first, INDEX(row)), column, found)


def _add_steps(
    code: Assembler, numbers: Floats, sums: list[list[Value]], rows: Rows, panel: Rows, first: Value
) -> None:
    kind = numbers.zeros().type
    left = code.at(rows.start, (numbers.header, 1), (first, rows.step))
    right = code.pinned(code.at(panel.at(code, first), (numbers.panel_words(0), 1)))
    for step in range(UNROLLED):
        start = code.at(right, (step, panel.pitch))
        halves = [code.load(code.at(start, (half, kind.count)), kind) for half in range(2)]
        for row, pair in enumerate(sums):
            word = code.load(code.at(left, (row, rows.pitch), (step, rows.step)), kind.element)
            entry = code.spread(word, kind.count)
            for total, weights in zip(pair, halves, strict=True):
                numbers.add_product(code, total, entry, weights)


def product(caller: Assembler, count: int, transposed: bool = False) -> Value:
    """A function (source, weights, target, rows, inputs, outputs, adds) in float32, of registers
    with `count` lanes.

    With `adds`, the product is added to the target. If it is `transposed`, the source is
    [inputs, rows], and the weights are [inputs, outputs] and not in panels.
    """
    code, numbers = routine(caller, pointers=3, numbers=4), Floats(count)
    ops, (source, weights, target, rows, inputs, outputs, adds) = code.ops, code.parameters
    left = Rows(source, 1, rows, rows) if transposed else Rows(source, inputs, rows)
    width = numbers.width
    with code.loop(ops.udiv(outputs, INDEX(width))) as index:

        def finish(row: Value, column: int, found: Value) -> None:
            place = code.at(target, (row, outputs), (index, width), (column, 1))
            total = code.variable(found)
            with ops.if_then(ops.icmp_signed("!=", adds, INDEX(0))):
                ops.store(ops.fadd(found, code.load(place, numbers.kind)), total)
            code.store(place, ops.load(total))

        start = code.at(weights, (index, width if transposed else code.product(inputs, width)))
        panel = Rows(start, outputs if transposed else width, inputs)
        multiply(code, numbers, left, panel, finish, fetches=not transposed)
    return code.finish()
