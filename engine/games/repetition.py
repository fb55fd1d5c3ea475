"""The part of a game whose rules, or whose networks, look back at earlier positions."""

from jax import Array
from jax.typing import ArrayLike

from .core import State


class Repetition:
    """A state is too small to hold a whole game, so for a ban `Position` keeps the keys."""

    def keys_after(self, state: State) -> Array | None:
        """Where no board may come twice: [2, num_actions] uint32 keys of the boards after each
        move, with 0 for a move that is exempt."""
        return None

    def barring(self, state: State, actions: ArrayLike) -> State:
        """With the moves of this mask, and no others, barred for one turn as repetitions."""
        return state

    def reopened(self, state: State) -> State:
        """Where a repetition ends the game: as if no position had come before."""
        return state

    def without_last_moves(self, state: State) -> State:
        """The same position, with nothing to tell a network how it came about."""
        return state
