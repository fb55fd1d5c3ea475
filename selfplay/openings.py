"""Random first moves, so that games differ."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..engine.games import Game, State
from ..engine.position import Move, Position
from ..engine.search.evaluators import random_action
from ..engine.support import batches
from ..engine.support.compiling import compiled

DRAWN_AT_ONCE = 64


def random_openings(
    start: Position, shortest: int, longest: int, random: np.random.Generator
) -> Iterator[tuple[tuple[Move, ...], State]]:
    """Endless (moves, state) pairs that go on from `start`. None of them ends the game."""
    while True:
        lengths = random.integers(shortest, longest + 1, DRAWN_AT_ONCE)
        uniforms = random.random((DRAWN_AT_ONCE, longest), np.float32)
        uniforms[np.arange(longest) >= lengths[:, None]] = np.nan
        states, moves = jax.device_get(_play_randomly(start.game, start.state, uniforms))
        for index, line in enumerate(moves.tolist()):
            added = (Move(colour, action) for colour, action in line if action >= 0)
            yield (*start.moves, *added), batches.take(states, index)


@compiled(static_argnums=0)
def _play_randomly(game: Game, start: State, uniforms: Any) -> tuple[State, Array]:
    """A NaN in `uniforms` [games, moves] plays no move; such moves come back as action -1."""

    def play(state: State, uniform: Array) -> tuple[State, Array]:
        action = random_action(game.sensible(state), uniform)
        after = game.step(state, action)
        is_played = ~jnp.isnan(uniform) & ~game.outcome(after).over
        move = jnp.stack([game.to_play(state), jnp.where(is_played, action, -1)])
        return batches.select(is_played, after, state), move

    return jax.vmap(lambda row: jax.lax.scan(play, start, row))(uniforms)
