"""The native functions of all layers but convolutions.

Each takes its arrays and then the boards, rows and columns. Channels are fixed when it is written.
"""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from ....engine.compiler.assembly import FLOAT, INDEX, Assembler, Value, vector
from ...layers import Normalise
from .activations import activated, like
from .boards import Board, Grid, clear
from .matrices import lanes, routine
from .program import Shape

PIECE = 32  # channels at a time: several registers, so that one need not wait for another
WIDEST_PIECE = 256  # a norm may have thousands of channels, which would take long to compile
DENSE_REGISTERS = 8

Cell = tuple[Value, Value, Value]  # its board, row and column


class Layout(NamedTuple):
    """A `constant` is one vector for all boards, a `pattern` one board. `framed` has a border."""

    kind: Literal["constant", "vector", "pattern", "board", "framed", "bits"]
    channels: int
    stride: int  # words from one cell to the next

    @property
    def has_cells(self) -> bool:
        return self.kind not in ("constant", "vector")

    def cells(self, code: Assembler, shape: Shape) -> Value:
        """That a board takes room for."""
        if self.kind != "framed":
            return code.product(shape.rows, shape.columns)
        rows, columns = code.ops.add(shape.rows, INDEX(2)), code.ops.add(shape.columns, INDEX(1))
        return code.ops.add(code.product(rows, columns), INDEX(1))

    def board(self, code: Assembler, array: Value, shape: Shape, index: Value) -> Board:
        grid = Grid(shape.rows, shape.columns)
        if self.kind != "framed":
            return grid.plain(code, array, 0 if self.kind == "pattern" else index, self.stride)
        frame = code.at(array, (index, code.product(self.cells(code, shape), self.stride)))
        return grid.framed(code, frame, self.stride)

    def place(self, code: Assembler, array: Value, shape: Shape, cell: Cell) -> Value:
        if self.has_cells:
            return self.board(code, array, shape, cell[0]).place(code, *cell[1:])
        return code.at(array, (cell[0], self.stride * (self.kind == "vector")))


class Change(NamedTuple):
    """Of each number by itself: an activation, `square` or `nonzero`; `scale`, by the operand; or
    `add` or `multiply`, with an array that the operand lays out."""

    operation: str
    operand: Layout | float | None = None


class Reading(NamedTuple):
    """Of an array, with changes. The arrays of those follow it among a function's parameters."""

    layout: Layout
    changes: tuple[Change, ...] = ()

    @property
    def layouts(self) -> list[Layout]:
        return [self.layout, *(c.operand for c in self.changes if isinstance(c.operand, Layout))]

    def at(
        self, code: Assembler, arrays: Sequence[Value], shape: Shape, cell: Cell
    ) -> Callable[[Value, int], Value]:
        """Gives a function of the first of some channels, and their number."""
        ops, pairs = code.ops, zip(self.layouts, arrays, strict=True)
        places = [layout.place(code, array, shape, cell) for layout, array in pairs]

        def read(first: Value, count: int) -> Value:
            loads = (code.load(code.at(each, (first, 1)), vector(FLOAT, count)) for each in places)
            values = next(loads)
            for operation, operand in self.changes:
                if operation in ("add", "multiply"):
                    combine = ops.fadd if operation == "add" else ops.fmul
                    values = combine(values, next(loads), flags=["contract"])
                elif isinstance(operand, float):
                    values = ops.fmul(values, like(values, operand))
                elif operation == "square":
                    values = ops.fmul(values, values)
                elif operation == "nonzero":
                    flags = ops.fcmp_unordered("!=", values, like(values, 0))
                    values = ops.uitofp(flags, values.type)
                else:
                    values = activated(code, values, operation)
            return values

        return read


def opened(caller: Assembler, arrays: int) -> tuple[Assembler, list[Value], Shape]:
    code = routine(caller, pointers=arrays, numbers=3)
    return code, list(code.parameters[:arrays]), Shape(*code.parameters[arrays:])


def opened_in_parts(
    caller: Assembler, arrays: int
) -> tuple[Assembler, list[Value], Shape, tuple[Value, Value]]:
    """Of a routine that `has_parts`."""
    code = routine(caller, pointers=arrays, numbers=5)
    *pointers, boards, rows, columns, part, parts = code.parameters
    return code, pointers, Shape(boards, rows, columns), (part, parts)


def clear_frames(caller: Assembler, layout: Layout) -> Value:
    """A function (target)."""
    code, (target,), shape = opened(caller, 1)
    clear(code, target, layout.stride, code.product(shape.boards, layout.cells(code, shape)))
    return code.finish()


def copy(caller: Assembler, source: Reading, layout: Layout) -> Value:
    """A function (target, *source's arrays). The target may be the first of those."""
    code, (target, *arrays), shape = opened(caller, 1 + len(source.layouts))
    with _each_cell(code, layout, shape) as cell:
        read, place = source.at(code, arrays, shape, cell), layout.place(code, target, shape, cell)
        _copy_cell(code, read, place, layout)
    return code.finish()


def copy_row(caller: Assembler, source: Reading, stride: int) -> Value:
    """A function (target, *source's arrays). After the shape come a board's number and a row's."""
    code = routine(caller, pointers=1 + len(source.layouts), numbers=5)
    target, *arrays, boards, rows, columns, board, row = code.parameters
    with code.loop(columns) as column:
        read = source.at(code, arrays, Shape(boards, rows, columns), (board, row, column))
        place = code.at(target, (column, stride))
        _copy_cell(code, read, place, source.layout._replace(stride=stride))
    return code.finish()


def pool(
    caller: Assembler,
    source: Reading,
    layout: Layout,
    statistics: tuple[tuple[float, ...] | None, ...],
) -> Value:
    """A function (target, *source's arrays)."""
    code, (target, *arrays), shape = opened(caller, 1 + len(source.layouts))
    ops, channels = code.ops, source.layout.channels
    area = ops.sitofp(code.product(shape.rows, shape.columns), FLOAT)
    with _each_cell(code, layout, shape) as vector_cell:
        place = layout.place(code, target, shape, vector_cell)
        for first, count in _pieces(code, channels):
            share = code.spread(ops.fdiv(FLOAT(1), area), count)
            mean, top = code.variable(like(share, 0)), code.variable(like(share, -math.inf))
            with code.loop(shape.rows) as row, code.loop(shape.columns) as column:
                values = source.at(code, arrays, shape, (vector_cell[0], row, column))(first, count)
                ops.store(ops.fadd(ops.load(mean), ops.fmul(share, values)), mean)
                ops.store(code.larger(ops.load(top), values), top)
            for index, polynomial in enumerate(statistics):
                found, factor = ops.load(top), FLOAT(0)
                if polynomial is not None:  # which is the maximum
                    for term in reversed(polynomial):
                        factor = ops.fadd(ops.fmul(factor, code.square_root(area)), FLOAT(term))
                    found = ops.fmul(ops.load(mean), code.spread(factor, count))
                code.store(code.at(place, (index, channels), (first, 1)), found)
        _pad(code, place, layout)
    return code.finish()


def normalise(caller: Assembler, source: Reading, layout: Layout, layer: Normalise) -> Value:
    """A function (target, *source's arrays).

    Over a board, it takes each channel's pooled squares or positive parts, and gives its factor.
    """
    code, (target, *arrays), shape = opened(caller, 1 + len(source.layouts))
    ops, count = code.ops, layout.channels // layer.groups

    def pieces(start: Value) -> Iterator[tuple[Value, Value]]:
        for first, length in _pieces(code, count, WIDEST_PIECE):
            yield (place := code.at(start, (first, 1))), code.load(place, vector(FLOAT, length))

    def mean(start: Value, term: Callable[[Value], Value]) -> Value:
        total = code.variable(FLOAT(0))
        for _, values in pieces(start):
            ops.store(ops.fadd(ops.load(total), code.sum_of_lanes(term(values))), total)
        return ops.fdiv(ops.load(total), FLOAT(count))

    def term(values: Value) -> Value:
        if layer.over_board:
            return values
        is_level = layer.measure == "level"
        return activated(code, values, "relu") if is_level else ops.fmul(values, values)

    with _each_cell(code, layout, shape) as cell:
        read, place = source.at(code, arrays, shape, cell), layout.place(code, target, shape, cell)
        _copy_cell(code, read, place, layout)
        with code.loop(layer.groups) as group:
            start = code.at(place, (group, count))
            if layer.measure == "deviation":
                middle = mean(start, lambda values: values)
                for piece, values in pieces(start):
                    code.store(piece, ops.fsub(values, code.spread(middle, values.type.count)))
            size = ops.fadd(mean(start, term), FLOAT(layer.epsilon))
            size = size if layer.measure == "level" else code.square_root(size)
            for piece, values in pieces(start):
                factors = code.spread(ops.fdiv(FLOAT(1), size), values.type.count)
                code.store(piece, factors if layer.over_board else ops.fmul(values, factors))
    return code.finish()


def dense(caller: Assembler, source: Layout, layout: Layout) -> Value:
    """A function (target, source, weights) of vectors. The bias is the weights' first row."""
    code, (target, numbers, weights), shape = opened(caller, 3)
    with _each_cell(code, layout, shape) as cell:
        entries, place = (
            source.place(code, numbers, shape, cell),
            layout.place(code, target, shape, cell),
        )
        for first, count in _pieces(code, layout.stride, DENSE_REGISTERS * lanes()):
            kind, bias = vector(FLOAT, count), code.at(weights, (first, 1))
            total = code.variable(code.load(bias, kind))
            with code.loop(source.channels) as row:
                entry = code.spread(code.load(code.at(entries, (row, 1)), FLOAT), count)
                factors = code.load(code.at(bias, (layout.stride, 1), (row, layout.stride)), kind)
                code.add_product(total, entry, factors)
            code.store(code.at(place, (first, 1)), code.ops.load(total))
    return code.finish()


@contextlib.contextmanager
def _each_cell(code: Assembler, layout: Layout, shape: Shape) -> Iterator[Cell]:
    """A vector is a board's only cell."""
    rows, columns = (shape.rows, shape.columns) if layout.has_cells else (1, 1)
    with code.loop(shape.boards) as board, code.loop(rows) as row, code.loop(columns) as column:
        yield board, row, column


def _pieces(code: Assembler, channels: int, most: int = PIECE) -> Iterator[tuple[Value, int]]:
    """The first channel and the length of a piece: inside a loop, and then of what is left."""
    if channels >= most:
        with code.loop(channels // most) as piece:
            yield code.product(piece, most), most
    if rest := channels % most:
        yield channels - rest, rest


def _copy_cell(
    code: Assembler, read: Callable[[Value, int], Value], place: Value, layout: Layout
) -> None:
    for first, count in _pieces(code, layout.channels):
        code.store(code.at(place, (first, 1)), read(first, count))
    _pad(code, place, layout)


def _pad(code: Assembler, place: Value, layout: Layout) -> None:
    if rest := layout.stride - layout.channels:
        code.store(code.at(place, (layout.channels, 1)), vector(FLOAT, rest)(None))
