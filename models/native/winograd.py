"""A 3x3 convolution by Winograd's method (Lavin and Gray, 2015), in native code.

The board is cut into tiles. Each tile's inputs and the kernel are taken as polynomials and
evaluated at a few points, where convolving is multiplying: one matrix product for each point.
"""

import contextlib
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ...engine.support.native.assembly import INDEX, Assembler, Value
from .matrices import FEWEST_ROWS, floats, lanes, routine

# With infinity as a further one. Five cells a side fit 9x9, 13x13 and 19x19 with little to spare.
POINTS = (0, 1, -1, 0.5, -0.5, 2)
WINDOW = len(POINTS) + 1
TILE = WINDOW - 2
GROWTH = WINDOW**2 / 9  # of a kernel
SLOT_GAP = 16  # words, or all slots would compete for one set of the cache


class Transforms(NamedTuple):
    inputs: np.ndarray  # [WINDOW, WINDOW]
    kernel: np.ndarray  # [WINDOW, 3]
    outputs: np.ndarray  # [TILE, WINDOW]


@cache
def transforms() -> Transforms:
    def powers(count: int) -> np.ndarray:
        return np.vstack([np.vander(POINTS, count, increasing=True), np.eye(count)[-1]])

    # Each row is the polynomial that vanishes at all other points. Its numbers are exact.
    others = [np.delete(POINTS, index) for index in range(len(POINTS))]
    inputs = [np.append(np.poly(rest)[::-1], 0) for rest in others] + [np.poly(POINTS)[::-1]]
    heights = [np.prod(point - rest) for point, rest in zip(POINTS, others, strict=True)]
    return Transforms(np.array(inputs), powers(3) / np.append(heights, 1)[:, None], powers(TILE).T)


def transformed_kernel(kernel: np.ndarray) -> np.ndarray:
    """[WINDOW², inputs, outputs] from [3, 3, inputs, outputs]."""
    both = np.kron(transforms().kernel, transforms().kernel)
    return np.tensordot(both, kernel.reshape(9, *kernel.shape[2:]), 1).astype(np.float32)


def tile_count(rows: int, columns: int) -> int:
    return -(-rows // TILE) * -(-columns // TILE)


def slot_words(tiles: int, channels: int) -> int:
    """Room for the WINDOW² products, each of which overwrites the inputs of the one before."""
    return (WINDOW**2 + 1) * ((tiles + FEWEST_ROWS) * channels + SLOT_GAP)


def convolution(caller: Assembler, product: Value) -> Value:
    """A function (source, weights, target, slots, zeros, *shape, outputs, adds).

    The source's shape is [boards, rows, columns, inputs], and `zeros` has a cell's worth.
    """
    code = routine(caller, pointers=5, numbers=6)
    ops, (source, weights, target, slots, zeros) = code.ops, code.parameters[:5]
    boards, rows, columns, inputs, outputs, adds = code.parameters[5:]
    down, across = (ops.udiv(ops.add(n, INDEX(TILE - 1)), INDEX(TILE)) for n in (rows, columns))
    tiles = code.product(boards, down, across)
    height = code.intrinsic("smax", tiles, INDEX(FEWEST_ROWS))
    stride = ops.add(ops.mul(height, code.intrinsic("smax", inputs, outputs)), INDEX(SLOT_GAP))

    @contextlib.contextmanager
    def each_tile(array: Value, channels: Value, offsets: range, beyond: Value) -> Iterator[Value]:
        """Gives the tile's number, and where its cells are: `beyond` if off the board."""
        with code.loop(boards) as index, code.loop(down) as top, code.loop(across) as left:
            board = code.at(array, (index, code.product(rows, columns, channels)))

            def cell(row: int, column: int) -> Value:
                y, x = (
                    ops.add(code.product(tile, TILE), INDEX(offset))
                    for tile, offset in ((top, row), (left, column))
                )
                inside = ops.and_(
                    ops.icmp_unsigned("<", y, rows), ops.icmp_unsigned("<", x, columns)
                )
                place = code.at(board, (ops.add(ops.mul(y, columns), x), channels))
                return ops.select(inside, place, beyond)

            cells = [[cell(row, column) for column in offsets] for row in offsets]
            yield ops.add(ops.mul(ops.add(ops.mul(index, down), top), across), left), cells

    def slot(number: Value, *steps: tuple[Value, Value]) -> Value:
        return code.at(slots, (number, stride), *steps)

    with (
        each_tile(source, inputs, range(-1, WINDOW - 1), zeros) as (tile, cells),
        code.loop(ops.udiv(inputs, INDEX(lanes()))) as piece,
    ):
        window = [[code.at(cell, (piece, lanes())) for cell in row] for row in cells]
        for (row, column), value in _both_ways(code, transforms().inputs, window):
            code.store(slot(1 + row * WINDOW + column, (tile, inputs), (piece, lanes())), value)

    with code.loop(WINDOW**2) as point:
        matrix = code.at(weights, (point, ops.mul(inputs, outputs)))
        arrays = (slot(point, (stride, 1)), matrix, slot(point))
        ops.call(product, [*arrays, tiles, inputs, outputs, INDEX(0)])

    is_added = ops.icmp_signed("!=", adds, INDEX(0))
    with (
        each_tile(target, outputs, range(TILE), slot(WINDOW**2)) as (tile, cells),
        code.loop(ops.udiv(outputs, INDEX(lanes()))) as piece,
    ):
        steps = ((tile, outputs), (piece, lanes()))
        window = [[slot(y * WINDOW + x, *steps) for x in range(WINDOW)] for y in range(WINDOW)]
        for (row, column), value in _both_ways(code, transforms().outputs, window):
            place = code.at(cells[row][column], (piece, lanes()))
            before = code.load(ops.select(is_added, place, zeros), floats())
            code.store(place, ops.fadd(before, value))
    return code.finish()


def _both_ways(
    code: Assembler, matrix: np.ndarray, window: list[list[Value]]
) -> Iterator[tuple[tuple[int, int], Value]]:
    """The entries of matrix · window · matrixᵀ, from the addresses of the window's."""
    halfway = [_times(code, matrix, [code.load(at, floats()) for at in row]) for row in window]
    for column in range(len(matrix)):
        for row, value in enumerate(_times(code, matrix, [line[column] for line in halfway])):
            yield (row, column), value


def _times(code: Assembler, matrix: np.ndarray, values: list[Value]) -> list[Value]:
    results = []
    for weights in matrix.tolist():
        terms = [term for term in zip(weights, values, strict=True) if term[0]]
        (factor, total), *others = sorted(terms, key=lambda term: term[0] != 1)
        total = code.ops.fmul(floats()([factor] * lanes()), total)
        for factor, value in others:
            total = code.intrinsic("fmuladd", floats()([factor] * lanes()), value, total)
        results.append(total)
    return results
