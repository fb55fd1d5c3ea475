"""The keys by which Go's ko rules know an earlier board."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ..interface import BLACK, colour_sign
from ..repetition import Repetition
from .rule_sets import Ko
from .state import GoState, rules_of, without_repeats

if TYPE_CHECKING:
    from .rules import Go

TURN_BIT = np.uint32(1)  # of a key, where the ko rule minds who is to move
BUTTON_KEY = np.uint32(0x9E3779B8)  # no board from before the button is one from after it


@dataclass(frozen=True)
class Superko(Repetition):
    game: "Go"

    def without_last_moves(self, state: GoState) -> GoState:
        return state._replace(moves=jnp.zeros_like(state.moves))

    def keys_after(self, state: GoState) -> Array:
        sign = colour_sign(state.to_play)
        totals = jnp.zeros((self.game.cells + 1, 2), jnp.uint32)
        totals = totals.at[state.chain].add(self._stone_keys(state, state.board).T)
        breathes = self.game.breathes(state)
        keys = (state.keys[:, :1] & ~TURN_BIT) + self._stone_keys(state, sign * breathes)
        # Positive for the opponent's chains in atari, and negative for the mover's own.
        around = self.game.around(state.chain * (state.liberties == 1) * -sign * state.board, 0)
        for victim in without_repeats([jnp.maximum(jnp.where(breathes, a, -a), 0) for a in around]):
            keys -= totals[victim].T
        keys = jnp.where(rules_of(state).ko == Ko.SIMPLE, 0, keys | _turn_key(state))
        return jnp.hstack([keys, jnp.zeros((2, 1), jnp.uint32)])

    def barring(self, state: GoState, actions: ArrayLike) -> GoState:
        return state._replace(barred=jnp.asarray(actions)[: self.game.cells])

    def key_of_start(self, state: GoState) -> Array:
        """[2, 1], as if the other colour had just made this board."""
        return self._key(state, state.board) | _turn_key(state._replace(to_play=1 - state.to_play))

    def _key(self, state: GoState, board: Array) -> Array:
        stones = jnp.sum(self._stone_keys(state, board), -1, keepdims=True, dtype=jnp.uint32)
        return stones + BUTTON_KEY * (state.button != 0)

    def remembered(self, state: GoState, board: Array, is_pass: Array, restarts: Array) -> Array:
        """The keys once a move has made this board. Under simple ko a pass breaks a cycle.

        `state` already says who has the button.
        """
        ko, key = rules_of(state).ko, self._key(state, board)
        older = jnp.where(restarts | is_pass & (ko == Ko.SIMPLE), 0, state.keys[:, :-1])
        keys = jnp.hstack([key | _turn_key(state), older])
        return jnp.where(is_pass & ~restarts & (ko == Ko.POSITIONAL), state.keys, keys)

    def _stone_keys(self, state: GoState, signs: Array) -> Array:
        """[2, cells]. A board's key is the sum of its stones' keys."""
        return jnp.asarray(self._cell_keys)[state.view] * signs.astype(jnp.int32).view(jnp.uint32)

    @cached_property
    def _cell_keys(self) -> np.ndarray:
        """[views, 2, cells]."""
        keys = np.random.default_rng(0).integers(2**32, size=(2, self.game.cells), dtype=np.uint32)
        return (keys & ~TURN_BIT)[:, self.game.cell_symmetries()].swapaxes(0, 1)


def _turn_key(state: GoState) -> Array:
    """For the position after the next move."""
    return TURN_BIT * ((rules_of(state).ko != Ko.POSITIONAL) & (state.to_play == BLACK))
