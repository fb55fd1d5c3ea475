"""The rules that Gomoku, tic-tac-toe and Connect Four share: a straight line of stones wins.

The state lists the cells at which each colour would complete a line, as one machine word a row.
A move's result and the tactics are then read off, and only `step` looks along lines.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from .grid import GridGame
from .interface import BLACK, WHITE, Cell, Outcome, Tactics, colour_sign
from .line_patterns import DIRECTIONS, LineRule
from .row_words import column_bits, completing, words_of


class RowState(NamedTuple):
    board: Array  # [cells] int8
    completing: Array  # [2, height] uint32; bit c is column c, which may be occupied
    to_play: Array  # int8
    black_value: Array  # int8; the first completed line decides it


@dataclass(frozen=True)
class InARow(GridGame):
    """A stone goes on any empty cell, and a full board is a draw.

    Rules that forbid a colour some cells override `legal`, but never forbid completing a line.
    """

    line_length: ClassVar[int]
    overlines_win: ClassVar[bool] = True
    closed_five_wins: ClassVar[bool] = True  # a line with opposing stones at both ends
    has_fast_tactics = True

    def start(self) -> RowState:
        board, completing = jnp.zeros(self.cells, jnp.int8), jnp.zeros((2, self.height), jnp.uint32)
        return RowState(board, completing, jnp.int8(BLACK), jnp.int8(0))

    def step(self, state: RowState, action: ArrayLike) -> RowState:
        cell, sign = jnp.asarray(action, jnp.uint32), colour_sign(state.to_play)
        wins = self.is_marked(state.completing[state.to_play], cell)
        board = jnp.where(jnp.arange(self.cells, dtype=jnp.uint32) == cell, sign, state.board)
        return self.with_board(state, board)._replace(
            to_play=1 - state.to_play,
            black_value=jnp.where(wins & (state.black_value == 0), sign, state.black_value),
        )

    def with_board(self, state: RowState, board: Array) -> RowState:
        """With all that follows from the stones alone."""
        cells = self.completing_words(self._stone_words(board))
        on_board = column_bits(self.width).sum(dtype=np.uint32)
        return state._replace(board=board, completing=cells & on_board)

    def as_set_up(self, state: RowState) -> RowState:
        """Only a line that stands counts: on the way, six may have been five, or a stone a foul."""
        black, white = jnp.any(state.completing & self._stone_words(state.board) != 0, 1)
        value = jnp.where(black & white, state.black_value, jnp.int8(black) - jnp.int8(white))
        return state._replace(black_value=value)

    def playable(self, state: RowState) -> Array:
        return state.board == 0

    def legal(self, state: RowState) -> Array:
        return self.playable(state)

    def overlines_win_for(self, colour: int) -> bool:
        return self.overlines_win

    @property
    def line_rules(self) -> tuple[LineRule, LineRule]:
        """Black's and White's."""
        black, white = (
            LineRule(self.line_length, self.overlines_win_for(colour), self.closed_five_wins)
            for colour in (BLACK, WHITE)
        )
        return black, white

    def outcome(self, state: RowState) -> Outcome:
        over = (state.black_value != 0) | ~self.legal(state).any()
        return Outcome(over, state.black_value.astype(jnp.float32))

    def presumed_turn(self, state: RowState) -> int:
        """By the stone count, because GUIs send a set-up position in any order."""
        return WHITE if self.stones(state).sum() > 0 else BLACK

    def tactics(self, state: RowState) -> Tactics:
        empty = self.playable(state)  # a threat stands where the mover may not block it
        wins, threats = (empty & cells.reshape(-1) for cells in self.completing_cells(state))
        return Tactics(wins, self.legal(state) & ~wins & (threats.sum() > threats))

    def completing_cells(self, state: RowState) -> tuple[Array, Array]:
        """[height, width] for the mover and for the opponent. Occupied cells mean nothing."""
        black, white = state.completing
        is_black = state.to_play == BLACK
        own, other = jnp.where(is_black, black, white), jnp.where(is_black, white, black)
        return self.marks_of(own), self.marks_of(other)

    def own_view(self, state: RowState) -> Array:
        """[height, width], with the mover's stones positive."""
        return (colour_sign(state.to_play) * state.board).reshape(self.height, self.width)

    def transform(self, state: RowState, symmetry: ArrayLike) -> RowState:
        return self.with_board(state, state.board[jnp.asarray(self.cell_symmetries())[symmetry]])

    def winning_line(self, state: RowState) -> list[Cell]:
        sign = int(state.black_value)
        overlines_win = self.overlines_win_for(BLACK if sign > 0 else WHITE)
        own, other = (
            {(row, column) for row, column in np.argwhere(self.stones(state) == stone).tolist()}
            for stone in (sign, -sign)
        )
        for row, column in sorted(own) if sign else ():
            for rows, columns in DIRECTIONS:
                if (before := (row - rows, column - columns)) in own:
                    continue
                run = [(row, column)]
                while (beyond := (run[-1][0] + rows, run[-1][1] + columns)) in own:
                    run.append(beyond)
                is_open = self.closed_five_wins or not {before, beyond} <= other
                spare = len(run) - self.line_length
                if (spare == 0 and is_open) or (spare > 0 and overlines_win):
                    return run
        return []

    def completing_words(self, stones: Array) -> Array:
        """[2, height] row words from each colour's stones. They may pass the last column."""
        black, white = map(self.overlines_win_for, (BLACK, WHITE))
        cells = completing(stones, self.line_length, black)
        if white != black:
            cells = jnp.stack([cells[BLACK], completing(stones[WHITE], self.line_length, white)])
        return cells

    def marks_of(self, words: Any) -> Array:
        """[..., height] row words as [..., height, width]."""
        return words[..., None] & column_bits(self.width) > 0

    def is_marked(self, words: Array, cell: ArrayLike) -> Array:
        cell = jnp.asarray(cell, jnp.uint32)
        return words[cell // self.width] >> (cell % self.width) & 1 > 0

    def _stone_words(self, board: Array) -> Array:
        signs = np.array([1, -1], np.int8)[:, None, None]
        return words_of(board.reshape(self.height, self.width) == signs)
