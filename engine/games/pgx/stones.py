"""pgx's games of stones: what their actions mean, their symmetries and their pictures."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ..grid import GridGame
from ..interface import Cell, Encoding, Observation, State, colour_sign
from .adapter import PgxGame

OWN_PLANES = 2  # after pgx's: where a stone may go, and ones, by which a network finds the edge


@dataclass(frozen=True)
class PgxStones(PgxGame, GridGame):
    """`_x.board` has a number for each cell, row by row."""

    has_quick_steps = True

    def observe(self, state: State) -> Observation:
        planes = [self.planes(state), self._open_cells(state), np.ones((self.height, self.width))]
        return Observation(jnp.dstack(planes).astype(jnp.float32), jnp.zeros(0))

    def _open_cells(self, state: State) -> Array:
        return state.legal_action_mask[: self.cells].reshape(self.height, self.width)

    def transform(self, state: State, symmetry: ArrayLike) -> State:
        cells, actions = (
            jnp.asarray(orders, jnp.int32)[symmetry]
            for orders in (self.cell_symmetries(), self.symmetries())
        )
        places = jnp.asarray(np.argsort(self.cell_symmetries()), jnp.int32)[symmetry]
        mask = jnp.asarray(state.legal_action_mask)[actions]
        return state.replace(legal_action_mask=mask, _x=self._turned(state._x, cells, places))

    def _turned(self, inner: Any, order: Array, places: Array) -> Any:
        """Cell `i` gets what `order[i]` had, and what it had goes to `places[i]`."""
        return inner._replace(board=jnp.asarray(inner.board)[order])

    def stones(self, state: State) -> np.ndarray:
        """From a board that is positive for the side to move."""
        signs = colour_sign(int(state.current_player)) * np.sign(np.asarray(state._x.board))
        return signs.reshape(self.height, self.width)


def with_chains_renamed(board: Array, places: Array) -> Array:
    """pgx names a chain after one of its cells, counted from 1."""
    return jnp.sign(board) * (places[jnp.abs(board) - 1] + 1)


@dataclass(frozen=True)
class PgxOthello(PgxStones):
    name = "pgx:othello"
    rules_text = (
        "A move must enclose a line of opposing discs, which are turned over. A player with no such"
        " move passes. When neither has one, the player with more discs wins."
    )
    encoding = Encoding(2 + OWN_PLANES, extra_actions=1)
    default_size, size_range, move_limit = "8x8", (8, 8), 122
    has_branches = False  # none that saves work

    def cell_name(self, cell: Cell) -> str:
        return f"{self.column_names()[cell[1]]}{cell[0] + 1}"

    def parse_cell(self, text: str) -> Cell:
        """Othello counts its rows from the top."""
        row, column = super().parse_cell(text)
        return self.height - 1 - row, column

    def row_names(self) -> list[str]:
        return super().row_names()[::-1]


@dataclass(frozen=True)
class PgxTicTacToe(PgxStones):
    name = "pgx:tic_tac_toe"
    encoding = Encoding(2 + OWN_PLANES)
    default_size, size_range, move_limit = "3x3", (3, 3), 9

    def stones(self, state: State) -> np.ndarray:
        """From a board of colours, and -1 for an empty cell."""
        return np.array([1, -1, 0])[np.asarray(state._x.board)].reshape(self.height, self.width)


@dataclass(frozen=True)
class PgxGo9(PgxStones):
    name = "pgx:go_9x9"
    encoding = Encoding(17 + OWN_PLANES, extra_actions=1)
    default_size, size_range, move_limit = "9x9", (9, 9), 2 * 9**2
    board_style = "intersections"
    has_quick_steps = False

    def step(self, state: State, action: ArrayLike) -> State:
        """pgx counts the board after every move. Here that is left out until the end."""
        step = partial(super().step, state, action)
        after = step()
        rewards = jax.lax.cond(after.terminated, lambda: step().rewards, lambda: state.rewards)
        return after.replace(rewards=rewards)

    def _turned(self, inner: Any, order: Array, places: Array) -> Any:
        """The hashes of earlier boards cannot be turned. No network sees them."""
        return inner._replace(
            board=with_chains_renamed(jnp.asarray(inner.board)[order], places),
            board_history=jnp.asarray(inner.board_history)[:, order],
            ko=jnp.where(inner.ko < 0, inner.ko, places[inner.ko]),
        )

    def stones(self, state: State) -> np.ndarray:
        return np.sign(np.asarray(state._x.board)).reshape(self.height, self.width)


@dataclass(frozen=True)
class PgxGo19(PgxGo9):
    name = "pgx:go_19x19"
    default_size, size_range, move_limit = "19x19", (19, 19), 2 * 19**2
