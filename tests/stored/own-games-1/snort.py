from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from plyzero.engine.games import BLACK, Encoding, colour_sign
from plyzero.engine.games.grid import GridGame
from plyzero.engine.games.interface import Outcome


class SnortState(NamedTuple):
    board: Array  # [cells] +1 for Black, -1 for White, 0 if empty
    to_play: Array


@dataclass(frozen=True)
class Snort(GridGame):
    name = "snort"  # stored in weights and records
    encoding = Encoding(input_planes=3)  # those of GridGame.observe
    default_size = 6
    size_range = (2, 12)

    def start(self):
        return SnortState(jnp.zeros(self.cells, jnp.int8), jnp.int8(BLACK))

    def step(self, state, action):
        board = state.board.at[action].set(colour_sign(state.to_play))
        return SnortState(board, 1 - state.to_play)

    def legal(self, state):
        board = state.board.reshape(self.height, self.width)
        enemy = jnp.pad(board == -colour_sign(state.to_play), 1)
        touched = enemy[:-2, 1:-1] | enemy[2:, 1:-1] | enemy[1:-1, :-2] | enemy[1:-1, 2:]
        return ((board == 0) & ~touched).reshape(-1)

    def outcome(self, state):
        over = ~self.legal(state).any()
        return Outcome(over, jnp.where(over, -colour_sign(state.to_play), 0).astype(jnp.float32))
