"""Connect Four: a stone falls to the lowest empty cell of its column."""

import re
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ..errors import IllegalMoveError, MalformedMoveError
from .grid import COLUMN_LETTERS
from .in_a_row import InARow, RowState
from .interface import Cell, Encoding, Game, Observation, Tactics
from .line_patterns import grade, line_grades


@dataclass(frozen=True)
class ConnectFour(InARow):
    """An action is a column, from 0 on the left."""

    name = "connect4"
    rules_text = (
        "Players take turns to drop a disc into a column. Four in a row win: across, upright or"
        " diagonal. A full board is a draw."
    )
    encoding = Encoding(input_planes=20)
    default_size = "7x6"
    size_range = (1, len(COLUMN_LETTERS))
    board_style = "rack"
    line_length = 4

    @property
    def num_actions(self) -> int:
        return self.width

    def smaller_boards(self) -> list[Game]:
        """The usual board is small enough to begin on."""
        is_larger = self.width >= 7 and self.height >= 6 and self.cells > 7 * 6
        return [type(self)(7, 6)] if is_larger else []

    def step(self, state: RowState, action: ArrayLike) -> RowState:
        row = jnp.maximum(self._landing_rows(state)[action], 0)
        return super().step(state, row * self.width + action)

    def playable(self, state: RowState) -> Array:
        return state.board[: self.width] == 0

    def tactics(self, state: RowState) -> Tactics:
        own, other = self.completing_cells(state)
        gap = self._gaps(state)
        wins, threats = jnp.any(own & (gap == 0), 0), jnp.any(other & (gap == 0), 0)
        loses = (threats.sum() > threats) | jnp.any(other & (gap == 1), 0)
        return Tactics(wins, self.legal(state) & ~wins & loses)

    def observe(self, state: RowState) -> Observation:
        """The stones, where the next ones land, and each side's threats with their parity.

        0, 1: own and opposing stones. 2: ones. 3: landing cells. 4: those above them. 5: empty
        cells that fall to the mover if all else fills up. Then seven for the mover and seven for
        the opponent: winning cells, those of the right parity, cells above one, cells that make an
        open three, and counts of the lines that a stone leaves at most 1, 2 and 3 short.
        """
        gap = self._gaps(state)
        empty = gap >= 0
        # Who gets a cell if the rest of the board fills up first: this decides most endgames.
        filled_first = empty.sum() - (np.arange(self.height)[:, None] + 1)
        falls_to_mover = filled_first % 2 == 0
        planes = [gap == 0, gap == 1, empty & falls_to_mover]
        grades = line_grades(self.own_view(state), self.line_rules)
        for lines, parity in zip(grades, (falls_to_mover, ~falls_to_mover), strict=True):
            threats = jnp.any(lines == grade(0), 0)
            lowest_threat = jnp.where(threats, gap, self.height).min(0)
            planes += [
                threats,
                threats & parity,
                gap > lowest_threat,
                jnp.any(lines == grade(1, True), 0),
                *(jnp.sum(lines <= grade(missing), 0) / (1 + missing) for missing in (1, 2, 3)),
            ]
        stones, scalars = super().observe(state)
        return Observation(jnp.dstack([stones, *planes]).astype(jnp.float32), scalars)

    def per_action(self, state: RowState, planes: Array, extras: Array) -> Array:
        """A column's output is that of its landing cell."""
        return jnp.where(self._gaps(state) == 0, planes[..., 0], 0).sum(0)

    def cell_symmetries(self) -> np.ndarray:
        return super().cell_symmetries()[:2]

    def symmetries(self) -> np.ndarray:
        return self.cell_symmetries()[:, : self.width]

    def parse_move(self, state: RowState, text: str) -> int:
        """A column's number from 1 or its letter, or the cell on which the stone lands."""
        letters = self.column_names()
        if text.upper() in letters:
            return letters.index(text.upper())
        if re.fullmatch(r"[0-9]{1,4}", text):
            if not 1 <= int(text) <= self.width:
                raise MalformedMoveError(f"{text} is not a column from 1 to {self.width}")
            return int(text) - 1
        row, column = self.parse_cell(text)
        landing = self.cell_of(state, column)
        if landing is not None and landing != (row, column):
            raise IllegalMoveError(
                f"illegal move: {text} (a stone in that column lands on {self.cell_name(landing)})"
            )
        return column

    def format_move(self, state: RowState, action: int) -> str:
        cell = self.cell_of(state, action)
        return str(action + 1) if cell is None else self.cell_name(cell)

    def draw(self, state: RowState) -> str:
        """With the columns' numbers underneath, where each takes one digit."""
        *lines, letters = super().draw(state).split("\n")
        numbers = "   " + " ".join(str(column + 1) for column in range(self.width))
        return "\n".join([*lines, numbers if len(numbers) == len(letters) else letters])

    def explain_illegal(self, state: RowState, action: int) -> str:
        return "the column is full"

    def cell_of(self, state: RowState, action: int) -> Cell | None:
        room = int(np.sum(self.stones(state)[:, action] == 0))
        return (room - 1, action) if room else None

    def _landing_rows(self, state: RowState) -> Array:
        """[width]; -1 for a full column."""
        return jnp.sum(state.board.reshape(self.height, self.width) == 0, 0) - 1

    def _gaps(self, state: RowState) -> Array:
        """[height, width]: the empty cells beneath each cell. It is negative on a stone."""
        return self._landing_rows(state) - np.arange(self.height)[:, None]
