"""What games with stones on a square grid share: names of cells, symmetries and pictures."""

import re
from dataclasses import dataclass
from string import ascii_lowercase

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from ..errors import MalformedMoveError
from .interface import Cell, Game, Observation, State, colour_sign

COLUMN_LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"  # GTP skips I
LARGEST_WITH_OLD_PASS = 19  # older SGF writes a pass as tt


@dataclass(frozen=True)
class GridGame(Game):
    """A base for rules whose state has `to_play` and `board`, [cells] of +1, -1 and 0.

    Action `row * width + column` is a cell, with row 0 on top, and one extra action is a pass.
    Cells have GTP's names: A1 is the bottom left corner.
    """

    @property
    def cells(self) -> int:
        return self.width * self.height

    @property
    def pass_action(self) -> int | None:
        return self.cells if self.encoding.extra_actions else None

    def observe(self, state: State) -> Observation:
        """Three planes: own stones, opposing stones, and `existing_cells`."""
        board = (colour_sign(state.to_play) * state.board).reshape(self.height, self.width)
        planes = jnp.stack([board > 0, board < 0, self.existing_cells()], -1)
        return Observation(planes.astype(jnp.float32), jnp.zeros(0))

    def cell_symmetries(self) -> np.ndarray:
        """[S, cells]: the board's reflections and turns. Rules with a direction must give fewer."""
        grid = np.arange(self.cells).reshape(self.height, self.width)
        views = [grid, grid[:, ::-1], grid[::-1], grid[::-1, ::-1]]
        views += [view.T for view in views if self.width == self.height]
        exists, orders = self.existing_cells().ravel(), [view.ravel() for view in views]
        return np.stack([order for order in orders if np.array_equal(exists[order], exists)])

    def symmetries(self) -> np.ndarray:
        cells = self.cell_symmetries()
        extras = np.arange(self.cells, self.num_actions)
        return np.hstack([cells, np.tile(extras, (len(cells), 1))])

    def transform(self, state: State, symmetry: ArrayLike) -> State:
        """Moves the entries of every array that has one for each cell."""
        order = jnp.asarray(self.cell_symmetries())[symmetry]
        return jax.tree.map(lambda a: a[order] if a.shape == (self.cells,) else a, state)

    def parse_move(self, state: State, text: str) -> int:
        if text.lower() == "pass" and self.pass_action is not None:
            return self.pass_action
        row, column = self.parse_cell(text)
        return row * self.width + column

    def format_move(self, state: State, action: int) -> str:
        cell = self.cell_of(state, action)
        return "pass" if cell is None else self.cell_name(cell)

    def parse_sgf_move(self, state: State, text: str) -> int:
        """Two letters, the column and then the row from the top."""
        word = text.lower()
        if not word or (word == "tt" and max(self.width, self.height) <= LARGEST_WITH_OLD_PASS):
            return self.parse_move(state, "pass")
        if not re.fullmatch(r"[a-z]{2}", word):
            return self.parse_move(state, text)
        column, row = map(ascii_lowercase.index, word)
        if column >= self.width or row >= self.height:
            raise MalformedMoveError(f"{text} is not a point of the {self.size_text} board")
        return self.parse_move(state, self.cell_name((row, column)))

    def format_sgf_move(self, state: State, action: int) -> str:
        cell = self.cell_of(state, action)
        return "" if cell is None else ascii_lowercase[cell[1]] + ascii_lowercase[cell[0]]

    def parse_cell(self, text: str) -> Cell:
        if match := re.fullmatch(r"([A-HJ-Z])([0-9]{1,2})", text.upper()):
            row, column = self.height - int(match[2]), COLUMN_LETTERS.index(match[1])
            if (
                column < self.width
                and 0 <= row < self.height
                and self.existing_cells()[row, column]
            ):
                return row, column
        raise MalformedMoveError(f"{text} is not a cell of the {self.size_text} board")

    def cell_name(self, cell: Cell) -> str:
        return f"{COLUMN_LETTERS[cell[1]]}{self.height - cell[0]}"

    def draw(self, state: State) -> str:
        letters = f"   {' '.join(self.column_names())}"
        marks = np.where(self.existing_cells(), np.array([*".XO"])[self.stones(state)], " ")
        rows = (
            f"{name:>2} {' '.join(row)} {name}"
            for name, row in zip(self.row_names(), marks, strict=True)
        )
        slant = " " * (self.board_style == "hexagons")
        return "\n".join(slant * at + line for at, line in enumerate([letters, *rows, letters]))

    def explain_illegal(self, state: State, action: int) -> str:
        cell = self.cell_of(state, action)
        return "occupied" if cell and self.stones(state)[cell] else "against the rules"

    def stones(self, state: State) -> np.ndarray:
        return np.sign(np.asarray(state.board)).reshape(self.height, self.width)

    def cell_of(self, state: State, action: int) -> Cell | None:
        return divmod(action, self.width) if action < self.cells else None

    def column_names(self) -> list[str]:
        return list(COLUMN_LETTERS[: self.width])

    def row_names(self) -> list[str]:
        return [str(self.height - row) for row in range(self.height)]


def parts_of(cells: np.ndarray) -> list[np.ndarray]:
    """A mask for each connected part of a [height, width] mask."""
    parts, left = [], cells.copy()
    while left.any():
        part = np.arange(left.size).reshape(left.shape) == left.argmax()
        while (further := left & with_neighbours(part)).sum() > part.sum():
            part = further
        parts.append(part)
        left &= ~part
    return parts


def with_neighbours(cells: np.ndarray) -> np.ndarray:
    framed = np.pad(cells, 1)
    return cells | framed[2:, 1:-1] | framed[:-2, 1:-1] | framed[1:-1, 2:] | framed[1:-1, :-2]
