"""Games with what Hex lacks: draws, scalar inputs, an action off the board, uneven turns."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from plyzero.engine.games import Encoding, Game, colour_sign
from plyzero.engine.games.interface import Observation, Outcome

CELLS = np.arange(9).reshape(3, 3)
LINES = np.array([*CELLS, *CELLS.T, CELLS.diagonal(), CELLS[::-1].diagonal()])
PASS = 9


class Marks(NamedTuple):
    board: jnp.ndarray
    to_play: jnp.ndarray
    moves: jnp.ndarray


@dataclass(frozen=True)
class Noughts(Game):
    """Three in a row within nine moves; a player may pass."""

    name = "noughts"
    encoding = Encoding(input_planes=2, scalar_inputs=1, extra_actions=1)
    default_size = 3
    size_range = (3, 3)

    def start(self):
        return Marks(jnp.zeros(9, jnp.int8), jnp.int8(0), jnp.int8(0))

    def next_turn(self, state, action):
        return 1 - state.to_play

    def step(self, state, action):
        board = jnp.where(jnp.arange(9) == action, colour_sign(state.to_play), state.board)
        return Marks(board, self.next_turn(state, action), state.moves + 1)

    def legal(self, state):
        return jnp.append(state.board == 0, True)

    def outcome(self, state):
        sums = state.board[LINES].sum(1)
        value = jnp.any(sums == 3) * 1.0 - jnp.any(sums == -3)
        return Outcome((value != 0) | (state.moves == 9), value)

    def observe(self, state):
        board = (colour_sign(state.to_play) * state.board).reshape(3, 3)
        planes = jnp.stack([board > 0, board < 0], -1).astype(jnp.float32)
        return Observation(planes, state.moves[None] / 9)

    def parse_move(self, state, text):
        return PASS if text == "pass" else int(text)

    def format_move(self, state, action):
        return "pass" if action == PASS else str(action)

    def draw(self, state):
        return str(state.board)


@dataclass(frozen=True)
class NoughtsWithBonus(Noughts):
    """Whoever takes cell 1 moves again."""

    def next_turn(self, state, action):
        return jnp.where(action == 1, state.to_play, 1 - state.to_play)


def minimax(position):
    """Black's value under perfect play."""
    positions = {}

    def key_of(position):
        key = tuple(np.concatenate([np.ravel(array) for array in position.state]).tolist())
        positions.setdefault(key, position)
        return key

    @cache
    def value(key):
        position = positions[key]
        if position.is_over:
            return position.black_value
        sign, best = colour_sign(position.to_play), -1
        for action in position.legal_actions:
            best = max(best, sign * value(key_of(position.play(action))))
            if best == 1:
                break
        return sign * best

    return value(key_of(position))
