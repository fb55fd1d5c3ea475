from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from plyzero.engine.errors import MalformedMoveError
from plyzero.engine.games import BLACK, Encoding, Game, colour_sign
from plyzero.engine.games.grid import GridGame
from plyzero.engine.games.interface import Observation, Outcome


class Pawns(NamedTuple):
    board: Array  # [cells]; Black starts on top, in rows 0 and 1
    to_play: Array


@dataclass(frozen=True)
class Breakthrough(GridGame):
    name = "breakthrough"
    encoding = Encoding(input_planes=4, policy_planes=3)  # left, straight on, right
    default_size = 6
    size_range = (4, 10)

    def start(self):
        rows = np.repeat([1, 1, *[0] * (self.height - 4), -1, -1], self.width)
        return Pawns(jnp.asarray(rows, jnp.int8), jnp.int8(BLACK))

    def ends(self, state, action):
        """The cells that a move leaves and enters."""
        cell, plane = action // 3, action % 3
        return cell, cell + jnp.where(state.to_play == BLACK, self.width, -self.width) + plane - 1

    def step(self, state, action):
        source, target = self.ends(state, action)
        board = state.board.at[source].set(0).at[target].set(colour_sign(state.to_play))
        return Pawns(board, 1 - state.to_play)

    def legal(self, state):
        source, target = self.ends(state, jnp.arange(self.num_actions))
        mine = colour_sign(state.to_play) * state.board
        on_board = (target >= 0) & (target < self.cells)
        on_board &= abs(target // self.width - source // self.width) == 1
        is_straight = target % self.width == source % self.width
        is_free = jnp.where(is_straight, mine[target] == 0, mine[target] <= 0)
        return (mine[source] > 0) & on_board & is_free

    def outcome(self, state):
        arrived = (state.board[: self.width] < 0).any() | (state.board[-self.width :] > 0).any()
        over = arrived | ~self.legal(state).any()
        return Outcome(over, jnp.where(over, -colour_sign(state.to_play), 0).astype(jnp.float32))

    def observe(self, state):
        """A fourth plane says which way the mover's pawns go."""
        planes, scalars = super().observe(state)
        way = jnp.full_like(planes[..., :1], state.to_play)
        return Observation(jnp.concatenate([planes, way], -1), scalars)

    def cell_symmetries(self):
        return np.arange(self.cells)[None]

    def cell_of(self, state, action):
        return None  # no move is one click on a cell

    def format_move(self, state, action):
        return "-".join(
            self.cell_name(divmod(int(cell), self.width)) for cell in self.ends(state, action)
        )

    def parse_move(self, state, text):
        source, _, target = text.partition("-")
        (row, column), (to_row, to_column) = self.parse_cell(source), self.parse_cell(target)
        if to_row - row != colour_sign(state.to_play) or abs(to_column - column) > 1:
            raise MalformedMoveError(f"{text} is not a pawn's step")
        return 3 * (row * self.width + column) + to_column - column + 1

    format_sgf_move, parse_sgf_move = Game.format_sgf_move, Game.parse_sgf_move
