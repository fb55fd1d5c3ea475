"""A neighbour convolution and its weights' gradient, each as one matrix product a board.

The board is copied into a frame of zeros, where each neighbour lies at a fixed offset. Only the
kernel's own cells are computed, which are seven of nine on hexagons.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from .arithmetic import (
    LARGEST_SHORT,
    Gathered,
    floats_at,
    lanes_for,
    largest_magnitude,
    multiply,
    paired,
    rounded,
    scaled,
)
from .assembly import FLOAT, INDEX, INT, SHORT, Assembler, Value, vector


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    inputs: int  # channels; even, with integers
    outputs: int
    cells: range  # of a 3x3 window
    integers: bool

    @property
    def name(self) -> str:
        sizes = (self.rows, self.columns, self.inputs, self.outputs, len(self.cells), self.per_word)
        return "_".join(map(str, sizes))

    @property
    def area(self) -> int:
        return self.rows * self.columns

    @property
    def per_word(self) -> int:
        return 2 if self.integers else 1

    @property
    def pitch(self) -> int:
        """One column of zeros serves as both borders."""
        return self.columns + 1

    @property
    def frame_words(self) -> int:
        return -(-((self.rows + 2) * self.pitch + 1) * self.inputs // 32) * 32

    @property
    def scratch_words(self) -> int:
        """The frame, then the right-hand matrix of either kernel."""
        return self.frame_words + max(len(self.cells) * self.inputs, self.area) * self.outputs

    @property
    def neighbours(self) -> list[int]:
        """In cells of the frame, from a window's corner."""
        return [cell // 3 * self.pitch + cell % 3 for cell in self.cells]


@cache
def forward(shape: Shape) -> str:
    """The name of the call (planes, kernel) -> (result, scratch)."""
    code = Assembler(name := f"plyzero_convolution_{shape.name}")
    ops, per_word = code.ops, shape.per_word
    planes, kernel, result, frame = _arrays(code)
    panels, depth = code.at(frame, (shape.frame_words, 1)), len(shape.cells) * shape.inputs
    words = shape.inputs // per_word
    _clear(code, frame, shape.frame_words)
    kernel_factor = _factor(code, shape, kernel, depth * shape.outputs, depth)

    def kernel_words(row: Value, column: Value, lanes: int) -> Value:
        start = code.at(kernel, (row, per_word * shape.outputs), (column, lanes))
        return _words(code, start, lanes, shape.outputs, kernel_factor)

    _fill_panels(code, panels, depth // per_word, shape.outputs, kernel_words)
    with code.loop(code.batch_size()) as index:
        board = code.at(planes, (index, shape.area * shape.inputs))
        factor = _factor(code, shape, board, shape.area * shape.inputs, depth)
        unit = _unit(code, factor, kernel_factor)

        def board_words(source: Value, lanes: int) -> Value:
            floats = floats_at(code, source, lanes)
            if not shape.integers:
                return floats
            return ops.trunc(rounded(code, floats, factor), vector(SHORT, lanes))

        def deliver(place: Value, floats: Value) -> None:
            address = code.at(result, (index, shape.area * shape.outputs), (place, 1))
            code.store(address, scaled(code, floats, unit))

        _fill_frame(code, shape, frame, board, words, board_words)
        corners = [r * shape.pitch + c for r in range(shape.rows) for c in range(shape.columns)]
        rows, spans = ([words * cell for cell in cells] for cells in (corners, shape.neighbours))
        left = Gathered(frame, rows, spans, words, stride=1)
        multiply(code, left, panels, shape.outputs, shape.integers, deliver)
    code.register()
    return name


@cache
def kernel_gradient(shape: Shape) -> str:
    """The name of the call (planes, result's gradient) -> (kernel's gradient, scratch).

    With integers a word holds the same entry of two boards, so the batch must be even.
    """
    code = Assembler(name := f"plyzero_convolution_gradient_{shape.name}")
    ops, per_word, inputs, outputs = code.ops, shape.per_word, shape.inputs, shape.outputs
    planes, gradients, result, frame = _arrays(code)
    panels, depth = code.at(frame, (shape.frame_words, 1)), per_word * shape.area
    _clear(code, frame, shape.frame_words)
    _clear(code, result, len(shape.cells) * inputs * outputs)
    with code.loop(ops.sdiv(code.batch_size(), INDEX(per_word))) as index:
        board = code.at(planes, (index, depth * inputs))
        gradient = code.at(gradients, (index, depth * outputs))
        factor = _factor(code, shape, board, depth * inputs, depth)
        gradient_factor = _factor(code, shape, gradient, depth * outputs, depth)
        unit = _unit(code, factor, gradient_factor)

        def board_words(source: Value, lanes: int) -> Value:
            return _words(code, source, lanes, shape.area * inputs, factor)

        def gradient_words(row: Value, column: Value, lanes: int) -> Value:
            start = code.at(gradient, (row, outputs), (column, lanes))
            return _words(code, start, lanes, shape.area * outputs, gradient_factor)

        def deliver(place: Value, floats: Value) -> None:
            address = code.at(result, (place, 1))
            code.store(
                address, ops.fadd(code.load(address, floats.type), scaled(code, floats, unit))
            )

        _fill_frame(code, shape, frame, board, inputs, board_words)
        _fill_panels(code, panels, shape.area, outputs, gradient_words)
        rows = [cell * inputs + channel for cell in shape.neighbours for channel in range(inputs)]
        spans = [row * shape.pitch * inputs for row in range(shape.rows)]
        left = Gathered(frame, rows, spans, shape.columns, stride=inputs)
        multiply(code, left, panels, outputs, shape.integers, deliver)
    code.register()
    return name


def _arrays(code: Assembler) -> tuple[Value, Value, Value, Value]:
    return code.argument(0), code.argument(1), code.result(0), code.result(1)


def _factor(code: Assembler, shape: Shape, array: Value, count: int, depth: int) -> Value:
    """What scales the array so that a sum of `depth` products cannot overflow. None for floats."""
    if not shape.integers:
        return None
    limit = min(math.isqrt((2**31 - 1) // depth), LARGEST_SHORT)
    return code.ops.fdiv(FLOAT(limit), largest_magnitude(code, array, count))


def _unit(code: Assembler, *factors: Value) -> Value:
    unit = FLOAT(1)
    for factor in filter(None, factors):
        unit = code.ops.fdiv(unit, factor)
    return unit


def _words(code: Assembler, start: Value, lanes: int, partner: int, factor: Value) -> Value:
    """Floats as they are, or each rounded and paired with the one `partner` words further."""
    if factor is None:
        return floats_at(code, start, lanes)
    halves = (floats_at(code, start, lanes, (half, partner)) for half in (0, 1))
    return paired(code, *(rounded(code, floats, factor) for floats in halves))


def _clear(code: Assembler, array: Value, count: int) -> None:
    lanes = lanes_for(count)
    with code.loop(count // lanes) as index:
        code.store(code.at(array, (index, lanes)), vector(INT, lanes)(None))


def _fill_frame(
    code: Assembler,
    shape: Shape,
    frame: Value,
    board: Value,
    words: int,
    read: Callable[[Value, int], Value],
) -> None:
    """A cell's channels become `words` words of the frame."""
    lanes = lanes_for(shape.inputs)
    step = lanes * words // shape.inputs
    with code.loop(shape.rows) as row, code.loop(shape.columns * shape.inputs // lanes) as piece:
        source = code.at(board, (row, shape.columns * shape.inputs), (piece, lanes))
        place = ((row, shape.pitch * words), (shape.pitch + 1, words), (piece, step))
        code.store(code.at(frame, *place), read(source, lanes))


def _fill_panels(
    code: Assembler,
    panels: Value,
    depth: int,
    columns: int,
    read: Callable[[Value, Value, int], Value],
) -> None:
    lanes = lanes_for(columns)
    with code.loop(columns // lanes) as panel, code.loop(depth) as row:
        code.store(code.at(panels, (panel, depth * lanes), (row, lanes)), read(row, panel, lanes))
