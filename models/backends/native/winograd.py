"""A 3x3 convolution by Winograd's method (Lavin and Gray, 2015), in native code.

The board is cut into tiles. Each tile's inputs and the kernel are taken as polynomials and
evaluated at a few points, where convolving is multiplying: one matrix product for each point.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ....engine.compiler.assembly import INDEX, Assembler, Value

# By a tile's side, with infinity as a further one. Of all opposite points these magnify rounding
# errors least, or nearly: 4.6 and 8.7 times, where halves and doubles give 9.8 and 14.3.
POINTS = {
    4: (0, 0.6875, -0.6875, 1.5, -1.5),
    5: (0.28125, -0.28125, 0.84375, -0.84375, 1.75, -1.75),
}


class Transforms(NamedTuple):
    inputs: np.ndarray  # [window, window]
    kernel: np.ndarray  # [window, 3]
    outputs: np.ndarray  # [tile, window]


@cache
def transforms(tile: int) -> Transforms:
    points = POINTS[tile]

    def powers(count: int) -> np.ndarray:
        return np.vstack([np.vander(points, count, increasing=True), np.eye(count)[-1]])

    # Each row is the polynomial that vanishes at all other points. Its numbers are exact.
    others = [np.delete(points, index) for index in range(len(points))]
    inputs = [np.append(np.poly(rest)[::-1], 0) for rest in others] + [np.poly(points)[::-1]]
    heights = [np.prod(point - rest) for point, rest in zip(points, others, strict=True)]
    return Transforms(np.array(inputs), powers(3) / np.append(heights, 1)[:, None], powers(tile).T)


def tile_count(rows: int, columns: int, tile: int) -> int:
    return -(-rows // tile) * -(-columns // tile)


@dataclass(frozen=True)
class Tiles:
    """Those of some boards. A slot holds their channels at one point, tile by tile.

    The processor cannot follow so many slots at once, so each is told of the next tile.
    """

    code: Assembler
    boards: Value
    rows: Value
    columns: Value
    zeros: Value  # a cell's worth
    side: int
    kind: Any  # of a register

    @property
    def count(self) -> Value:
        return self.code.product(self.boards, *self._across())

    def to_points(
        self,
        matrix: np.ndarray,
        array: Value,
        channels: Value,
        slot: Callable[[int], Value],
        rectifies: bool = False,
    ) -> None:
        """From the cells of each tile or, if the matrix is wider, of its window."""
        code, zero = self.code, self.kind(None)
        with self._each(array, channels, matrix.shape[1], self.zeros) as (cells, offset):

            def cell(row: int, column: int) -> Value:
                numbers = code.load(cells(row, column), self.kind)
                return code.larger(zero, numbers) if rectifies else numbers

            for (row, column), value in both_ways(code, matrix, cell):
                place = code.at(slot(row * len(matrix) + column), (offset, 1))
                code.store(place, value)
                code.prefetch(code.at(place, (channels, 1)))

    def to_cells(
        self,
        matrix: np.ndarray,
        slot: Callable[[int], Value],
        array: Value,
        channels: Value,
        spare: Value,
    ) -> None:
        """The reverse, added to the array. The `spare` cell takes what falls off the board."""
        code, ops = self.code, self.code.ops
        with self._each(array, channels, len(matrix), spare) as (cells, offset):

            def point(row: int, column: int) -> Value:
                place = code.at(slot(row * matrix.shape[1] + column), (offset, 1))
                code.prefetch(code.at(place, (channels, 1)))
                return code.load(place, self.kind)

            for cell, value in both_ways(code, matrix, point):
                before = code.load(cells(*cell), self.kind)
                code.store(cells(*cell), ops.fadd(before, value))

    def _across(self) -> list[Value]:
        ops, side = self.code.ops, self.side
        sides = (self.rows, self.columns)
        return [ops.udiv(ops.add(length, INDEX(side - 1)), INDEX(side)) for length in sides]

    @contextlib.contextmanager
    def _each(self, array: Value, channels: Value, span: int, beyond: Value) -> Iterator[Value]:
        """A loop over the tiles and their registers of channels. Gives where a cell's is, which is
        `beyond` if off the board, and the register's offset in a slot."""
        code, ops, lanes = self.code, self.code.ops, self.kind.count
        (down, across), first = self._across(), (self.side - span) // 2
        with code.loop(self.boards) as index, code.loop(down) as top, code.loop(across) as left:
            board = code.at(array, (index, code.product(self.rows, self.columns, channels)))

            def cell(row: int, column: int) -> Value:
                y, x = (
                    ops.add(code.product(tile, self.side), INDEX(first + offset))
                    for tile, offset in ((top, row), (left, column))
                )
                inside = ops.and_(
                    ops.icmp_unsigned("<", y, self.rows), ops.icmp_unsigned("<", x, self.columns)
                )
                place = code.at(board, (ops.add(ops.mul(y, self.columns), x), channels))
                return ops.select(inside, place, beyond)

            cells = [[cell(row, column) for column in range(span)] for row in range(span)]
            tile = ops.add(ops.mul(ops.add(ops.mul(index, down), top), across), left)
            with code.loop(ops.udiv(code.product(channels), INDEX(lanes))) as piece:
                yield (
                    lambda row, column: code.at(cells[row][column], (piece, lanes)),
                    ops.add(code.product(tile, channels), code.product(piece, lanes)),
                )


def both_ways(
    code: Assembler, matrix: np.ndarray, window: Callable[[int, int], Value]
) -> Iterator[tuple[tuple[int, int], Value]]:
    """The entries of matrix · window · matrixᵀ."""
    span = range(matrix.shape[1])
    halfway = [times(code, matrix, [window(row, column) for column in span]) for row in span]
    for column in range(len(matrix)):
        for row, value in enumerate(times(code, matrix, [line[column] for line in halfway])):
            yield (row, column), value


def times(code: Assembler, matrix: np.ndarray, values: list[Value]) -> list[Value]:
    """Opposite points give columns, or rows, that differ only in signs and can share their work."""
    matrix, values, ops = matrix.copy(), list(values), code.ops
    for first, second in _mirrored(matrix.T):
        pair = values[first], values[second]
        values[first], values[second] = ops.fadd(*pair), ops.fsub(*pair)
        matrix[:, [first, second]] = matrix[:, [first, second]] @ [[0.5, 0.5], [0.5, -0.5]]
    for first, second in (pairs := _mirrored(matrix)):
        matrix[[first, second]] = [[0.5, 0.5], [0.5, -0.5]] @ matrix[[first, second]]
    results = [_sum_of_terms(code, weights, values) for weights in matrix.tolist()]
    for first, second in pairs:
        pair = results[first], results[second]
        results[first], results[second] = ops.fadd(*pair), ops.fsub(*pair)
    return results


def _mirrored(rows: np.ndarray) -> list[tuple[int, int]]:
    pairs = combinations(range(len(rows)), 2)
    return [(a, b) for a, b in pairs if np.array_equal(abs(rows[a]), abs(rows[b]))]


def _sum_of_terms(code: Assembler, weights: list[float], values: list[Value]) -> Value:
    kind = values[0].type
    terms = [term for term in zip(weights, values, strict=True) if term[0]]
    (factor, total), *others = sorted(terms, key=lambda term: term[0] != 1)
    total = code.ops.fmul(kind([factor] * kind.count), total)
    for factor, value in others:
        total = code.intrinsic("fmuladd", kind([factor] * kind.count), value, total)
    return total
