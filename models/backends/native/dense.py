"""Convolutions that multiply every input: of 1x1 as one product, and of 3x3 by Winograd's method.

One function reads the board into the left matrices, with the work that is pending on it. Another
makes a panel of outputs at a time, so the weights stream past once and the sums stay in the cache.
"""

from dataclasses import dataclass

import numpy as np

from ....engine.compiler.assembly import INDEX, Assembler, Value, as_index
from .boards import clear
from .matrices import LINE_WORDS, Floats, Rows, multiply, routine
from .program import Routine, Shape
from .routines import Layout, Reading, copy_row, opened, opened_in_parts
from .winograd import tile_count, times, transforms

RING = 8  # rows of the board that are kept for the windows; a power of two


@dataclass(frozen=True)
class Plain:
    """Its weights are the bias, and then each panel at each point."""

    numbers: Floats
    inputs: int  # padded

    @property
    def points(self) -> int:
        """How many products there are."""
        return 1

    def matrices(self, kernel: np.ndarray) -> np.ndarray:
        """[points, inputs, outputs] from [cells, inputs, outputs]."""
        return kernel

    def height(self, rows: int, columns: int) -> int:
        """The rows that a board gives each left matrix."""
        return rows * columns

    def weight_words(self, outputs: int) -> int:
        panels = self.points * outputs // self.numbers.width
        return outputs + panels * self.numbers.panel_words(self.inputs)

    def pack(self, kernel: np.ndarray, bias: np.ndarray) -> np.ndarray:
        panels = self.numbers.panels(self.matrices(kernel)).swapaxes(0, 1)
        return np.concatenate([bias.view(np.int32), panels.ravel()])

    def left_words(self, shape: Shape) -> int:
        rows = shape.boards * self.height(shape.rows, shape.columns)
        return self.points * (rows * self.numbers.row_words(self.inputs) + LINE_WORDS)

    def room_words(self, shape: Shape) -> int:
        """That either function works in."""
        return shape.columns * self.inputs

    def reader(self, source: Reading) -> Routine:
        """A function (left, room, *source's arrays)."""
        return Routine(_read_cells, (self, *self._helpers(source)), has_parts=True)

    def writer(self, layout: Layout, biased: bool, adds: bool) -> Routine:
        """A function (target, left, room, weights). With `adds`, it adds to the target."""
        return Routine(_write_cells, (self, _Output(layout, biased, adds)), has_parts=True)

    def panel(self, code: Assembler, panels: Value, index: Value, point: Value = 0) -> Rows:
        words = self.numbers.panel_words(self.inputs)
        start = code.at(panels, (index, self.points * words), (point, words))
        return Rows(start, self.numbers.width, self.inputs // self.numbers.per_word)

    def _helpers(self, source: Reading) -> tuple[int, Routine, Routine]:
        take_row = Routine(copy_row, (source, self.inputs))
        return len(source.layouts), take_row, Routine(_store_rows, (self.numbers, self.inputs))


@dataclass(frozen=True)
class Tiled(Plain):
    side: int

    @property
    def span(self) -> int:
        """Of the window that a tile sees."""
        return self.side + 2

    @property
    def points(self) -> int:
        return self.span**2

    @property
    def pitch(self) -> int:
        """Of a window's points. Without the gap they would compete for one set of the cache."""
        return self.inputs + LINE_WORDS

    def matrices(self, kernel: np.ndarray) -> np.ndarray:
        matrix = transforms(self.side).kernel
        return np.tensordot(np.kron(matrix, matrix).astype(np.float32), kernel, 1)

    def height(self, rows: int, columns: int) -> int:
        return tile_count(rows, columns, self.side)

    def room_words(self, shape: Shape) -> int:
        ring = RING * ((shape.columns + self.span) * self.inputs + LINE_WORDS)
        sums = shape.boards * self.height(shape.rows, shape.columns) * self.numbers.width
        return max(self.points * self.pitch + ring, self.points * sums)

    def reader(self, source: Reading) -> Routine:
        options = (self, *self._helpers(source), Routine(_to_points, (self,)))
        return Routine(_read_windows, options, has_parts=True)

    def writer(self, layout: Layout, biased: bool, adds: bool) -> Routine:
        return Routine(_write_tiles, (self, _Output(layout, biased, adds)), has_parts=True)

    def left(self, code: Assembler, array: Value, shape: Shape) -> tuple[Rows, Value]:
        """The first point's matrix, and the words from there to the next."""
        tiles = code.product(shape.boards, *(code.parts_in(k, self.side) for k in shape[1:]))
        rows = Rows(array, self.numbers.row_words(self.inputs), tiles)
        return rows, code.ops.add(code.product(tiles, rows.pitch), INDEX(LINE_WORDS))


@dataclass(frozen=True)
class _Output:
    layout: Layout
    biased: bool
    adds: bool

    def store(self, code: Assembler, cell: Value, bias: Value, channel: Value, sums: Value) -> None:
        for array in [bias] * self.biased + [cell] * self.adds:
            sums = code.ops.fadd(sums, code.load(code.at(array, (channel, 1)), sums.type))
        code.store(code.at(cell, (channel, 1)), sums)


def _call(code: Assembler, function: Value, *arguments: Value) -> None:
    code.ops.call(function, list(map(as_index, arguments)))


def _store_rows(caller: Assembler, numbers: Floats, inputs: int) -> Value:
    """A function (source, target, rows, source's pitch, target's)."""
    code = routine(caller, pointers=2, numbers=3)
    source, target, count, *pitches = code.parameters
    numbers.store_rows(code, Rows(source, pitches[0], count), Rows(target, pitches[1]), inputs)
    return code.finish()


def _read_cells(
    caller: Assembler, form: Plain, arrays: int, take_row: Value, store_rows: Value
) -> Value:
    code, (left, staged, *source), shape, part = opened_in_parts(caller, 2 + arrays)
    words = form.numbers.row_words(form.inputs)
    with code.loop_over_part(code.product(shape.boards, shape.rows), *part) as above:
        board, row = code.divided(above, shape.rows)
        _call(code, take_row, staged, *source, *shape, board, row)
        target = code.at(left, (above, code.product(shape.columns, words)))
        _call(code, store_rows, staged, target, shape.columns, form.inputs, words)
    return code.finish()


def _write_cells(caller: Assembler, form: Plain, output: _Output) -> Value:
    code, (target, left, _, bias), shape, part = opened_in_parts(caller, 4)
    numbers, outputs = form.numbers, output.layout.stride
    rows = Rows(left, numbers.row_words(form.inputs), code.product(*shape))
    with code.loop_over_part(outputs // numbers.width, *part) as index:

        def finish(row: Value, column: int, sums: Value) -> None:
            channel = code.ops.add(code.product(index, numbers.width), INDEX(column))
            output.store(code, code.at(target, (row, outputs)), bias, channel, sums)

        multiply(code, numbers, rows, form.panel(code, code.at(bias, (outputs, 1)), index), finish)
    return code.finish()


def _read_windows(
    caller: Assembler,
    form: Tiled,
    arrays: int,
    take_row: Value,
    store_rows: Value,
    to_points: Value,
) -> Value:
    code, (left, staged, *source), shape, part = opened_in_parts(caller, 2 + arrays)
    ops, inputs, side = code.ops, form.inputs, form.side
    down, across = (code.parts_in(length, side) for length in shape[1:])
    beyond_left = ops.add(code.product(across, side), INDEX(1))  # cells of a row with its border
    pitch = ops.add(code.product(beyond_left, inputs), INDEX(inputs + LINE_WORDS))
    first, spacing = form.left(code, left, shape)

    def in_ring(top: Value, row: Value) -> tuple[Value, Value]:
        """A row of a window: its number on the board, and its place."""
        number = ops.add(code.product(top, side), ops.sub(as_index(row), INDEX(1)))
        slot = ops.and_(number, INDEX(RING - 1))
        return number, code.at(staged, (form.points, form.pitch), (slot, pitch))

    kept = code.variable(INDEX(0))  # rows, from the windows above
    with code.loop_over_part(code.product(shape.boards, down), *part) as strip:
        board, top = code.divided(strip, down)
        known = ops.select(ops.icmp_signed("==", top, INDEX(0)), INDEX(0), ops.load(kept))
        ops.store(INDEX(2), kept)
        with code.loop(ops.sub(INDEX(form.span), known)) as fresh:
            row, line = in_ring(top, ops.add(known, fresh))
            with ops.if_then(is_inside := ops.icmp_unsigned("<", row, shape.rows)):
                _call(code, take_row, code.at(line, (inputs, 1)), *source, *shape, board, row)
            taken = ops.select(is_inside, shape.columns, INDEX(0))
            clear(code, line, inputs)
            border = code.at(line, (inputs, 1), (taken, inputs))
            clear(code, border, inputs, ops.sub(beyond_left, taken))
        lines = [in_ring(top, row)[1] for row in range(form.span)]
        with code.loop(across) as column:
            _call(code, to_points, staged, *(code.at(k, (column, side * inputs)) for k in lines))
            tile = ops.add(ops.mul(strip, across), column)
            _call(code, store_rows, staged, first.at(code, tile), form.points, form.pitch, spacing)
    return code.finish()


def _to_points(caller: Assembler, form: Tiled) -> Value:
    """A function (target, *the rows of a window)."""
    code, matrix = routine(caller, 1 + form.span, 0), transforms(form.side).inputs
    (target, *lines), lanes, kind = code.parameters, form.numbers.lanes, form.numbers.kind
    # One direction at a time, since the registers cannot hold a window.
    with code.loop(form.span) as column, code.loop(form.inputs // lanes) as piece:
        values = [code.load(code.at(k, (column, form.inputs), (piece, lanes)), kind) for k in lines]
        points = Rows(code.at(target, (column, form.pitch), (piece, lanes)), form.span * form.pitch)
        for row, value in enumerate(times(code, matrix, values)):
            code.store(points.at(code, row), value)
    with code.loop(form.span) as row, code.loop(form.inputs // lanes) as piece:
        start = code.at(target, (row, form.span * form.pitch), (piece, lanes))
        _transform(code, matrix, Rows(start, form.pitch), kind)
    return code.finish()


def _write_tiles(caller: Assembler, form: Tiled, output: _Output) -> Value:
    code, (target, left, room, bias), shape, part = opened_in_parts(caller, 4)
    numbers, outputs = form.numbers, output.layout.stride
    sums, panels = Rows(room, form.points * numbers.width), code.at(bias, (outputs, 1))
    to_cells, (first, spacing) = _to_cells(code, form, output), form.left(code, left, shape)
    with code.loop_over_part(outputs // numbers.width, *part) as index:
        with code.loop(form.points) as point:

            def keep(tile: Value, column: int, found: Value) -> None:
                code.store(code.at(sums.at(code, tile), (point, numbers.width), (column, 1)), found)

            rows = first._replace(start=code.at(left, (point, spacing)))
            multiply(code, numbers, rows, form.panel(code, panels, index, point), keep)
        arrays = (code.at(array, (index, numbers.width)) for array in (target, bias))
        _call(code, to_cells, room, *arrays, *shape)
    return code.finish()


def _to_cells(caller: Assembler, form: Tiled, output: _Output) -> Value:
    """A function (sums, target, bias) of one panel, at which the last two begin."""
    code, (sums, target, bias), shape = opened(caller, 3)
    ops, numbers, side, tile = code.ops, form.numbers, form.side, code.variable(sums)
    matrix, pitch = transforms(side).outputs, form.span * numbers.width
    with (
        code.loop(shape.boards) as board,
        code.spans(shape.rows, side) as (top, height),
        code.spans(shape.columns, side) as (left, width),
    ):
        points = ops.load(tile)
        ops.store(code.at(points, (form.span, pitch)), tile)
        with code.loop(2 * form.span) as piece:
            _transform(
                code, matrix, Rows(code.at(points, (piece, numbers.lanes)), pitch), numbers.kind
            )
        with code.loop(height) as row:
            start = output.layout.place(code, target, shape, (board, ops.add(top, row), left))
            cells = Rows(start, output.layout.stride)
            for column in range(side):
                code.prefetch(cells.at(code, side + column))
            for half in (0, numbers.lanes):
                line = Rows(code.at(points, (row, pitch), (half, 1)), numbers.width)
                values = [code.load(line.at(code, k), numbers.kind) for k in range(form.span)]
                for column, found in enumerate(times(code, matrix, values)):
                    with ops.if_then(ops.icmp_signed(">", width, INDEX(column))):
                        output.store(code, cells.at(code, column), bias, half, found)
    return code.finish()


def _transform(code: Assembler, matrix: np.ndarray, line: Rows, kind: Value) -> None:
    """In place."""
    values = [code.load(line.at(code, index), kind) for index in range(matrix.shape[1])]
    for index, value in enumerate(times(code, matrix, values)):
        code.store(line.at(code, index), value)
