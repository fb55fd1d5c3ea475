"""pgx's Connect Four."""

from dataclasses import dataclass
from types import SimpleNamespace

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..connect4 import ConnectFour
from ..interface import State
from .stones import PgxTicTacToe
from .twins import Twinned


@dataclass(frozen=True)
class PgxConnectFour(Twinned, PgxTicTacToe):
    name = "pgx:connect_four"
    twin = ConnectFour(7, 6)
    rules_text, board_style = twin.rules_text, twin.board_style
    default_size, size_range, move_limit = "7x6", (6, 7), 42

    @property
    def num_actions(self) -> int:
        return self.width

    def per_action(self, state: State, planes: Array, extras: Array) -> Array:
        return jnp.where(self._open_cells(state), planes[..., 0], 0).sum(0)

    def cell_symmetries(self) -> np.ndarray:
        return super().cell_symmetries()[:2]

    def symmetries(self) -> np.ndarray:
        return self.twin.symmetries()

    def _open_cells(self, state: State) -> Array:
        room = jnp.sum(state._x.board.reshape(self.height, self.width) < 0, 0)
        return room == np.arange(1, self.height + 1)[:, None]

    def _twin_state(self, state: State) -> State:
        return SimpleNamespace(board=self.stones(state))
