"""Boards of channels in native code, and the simple passes over them."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ....engine.compiler.assembly import (
    FLOAT,
    INDEX,
    INT,
    Assembler,
    Value,
    has_wide_registers,
    vector,
)

CHANNEL_MULTIPLE = 8  # fewer would leave registers part empty


def padded(channels: int) -> int:
    return channels + -channels % CHANNEL_MULTIPLE


def lanes_for(channels: int) -> int:
    return 16 if has_wide_registers() and channels % 16 == 0 else 8


class Board(NamedTuple):
    """Channels for each cell, row by row."""

    start: Value
    rows: Value
    columns: Value
    channels: int
    pitch: Value  # cells from one row to the next

    def place(self, code: Assembler, row: Value, column: Value) -> Value:
        above = code.product(row, self.pitch)
        return code.at(self.start, (above, self.channels), (column, self.channels))

    @contextlib.contextmanager
    def cells(self, code: Assembler) -> Iterator[tuple[Value, Value]]:
        with code.loop(self.rows) as row, code.loop(self.columns) as column:
            yield row, column

    def pieces(self) -> list[int]:
        """Where each register's worth of a cell's channels begins."""
        return list(range(0, self.channels, lanes_for(self.channels)))

    def load(self, code: Assembler, place: Value, offset: int) -> Value:
        return code.load(code.at(place, (offset, 1)), vector(FLOAT, lanes_for(self.channels)))


class Grid(NamedTuple):
    """The board's size, which is read at run time so that one function serves every size."""

    rows: Value
    columns: Value

    @classmethod
    def of(cls, code: Assembler, argument: int) -> "Grid":
        """From an argument of [batch, rows, columns, channels]."""
        return cls(code.length(argument, 1), code.length(argument, 2))

    def plain(self, code: Assembler, array: Value, index: Value, channels: int) -> Board:
        """One board of a batch."""
        start = code.at(array, (index, code.product(*self, channels)))
        return Board(start, *self, channels, self.columns)

    def framed(self, code: Assembler, frame: Value, channels: int) -> Board:
        """Inside a border, in an array of `framed_cells`."""
        pitch = code.ops.add(self.columns, INDEX(1))
        return Board(code.at(frame, (pitch, channels), (1, channels)), *self, channels, pitch)


def framed_cells(rows: int, columns: int) -> int:
    """One column serves as both borders."""
    return (rows + 2) * (columns + 1) + 1


def map_cells(
    code: Assembler, source: Board, target: Board, change: Callable[[int, Value], Value]
) -> None:
    """`change` gets the first of some channels, and their values."""
    with source.cells(code) as cell:
        for piece in source.pieces():
            floats = change(piece, source.load(code, source.place(code, *cell), piece))
            code.store(code.at(target.place(code, *cell), (piece, 1)), floats)


def copy_board(code: Assembler, source: Board, target: Board) -> None:
    map_cells(code, source, target, lambda _, floats: floats)


def clear(code: Assembler, array: Value, words: int, times: Value = 1) -> None:
    lanes = lanes_for(words)
    with code.loop(code.product(times, words // lanes)) as index:
        code.store(code.at(array, (index, lanes)), vector(INT, lanes)(None))


def add_to_cells(code: Assembler, source: Board, offsets: Value, target: Board) -> None:
    """Each cell of `target`, which may be `source`, becomes the source's plus the offsets."""
    amounts = {piece: source.load(code, offsets, piece) for piece in source.pieces()}
    map_cells(code, source, target, lambda piece, floats: code.ops.fadd(floats, amounts[piece]))


def sum_cells(code: Assembler, board: Board, result: Value) -> None:
    zero = vector(FLOAT, lanes_for(board.channels))(None)
    totals = {piece: code.variable(zero) for piece in board.pieces()}
    with board.cells(code) as cell:
        for piece, total in totals.items():
            floats = board.load(code, board.place(code, *cell), piece)
            code.ops.store(code.ops.fadd(code.ops.load(total), floats), total)
    for piece, total in totals.items():
        code.store(code.at(result, (piece, 1)), code.ops.load(total))
