"""Random first moves, so that games differ."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.compiler.compiling import compiled
from ...engine.games import Game, State
from ...engine.position import Move, Position
from ...engine.search.batching import evaluate
from ...engine.search.evaluators import Evaluator, random_action
from ...engine.support import batches

NO_MOVE = -1
EVEN_DRAWS = 24  # an even opening is the most even of this many


class Openings(NamedTuple):
    states: State  # [games, ...]
    moves: np.ndarray  # [games, longest, 2] colour and action, or NO_MOVE

    @property
    def lengths(self) -> np.ndarray:
        return np.asarray(np.sum(self.moves[..., 1] != NO_MOVE, 1), np.int32)


def draw_openings(
    start: Position, shortest: int, longest: int, count: int, random: np.random.Generator
) -> Openings:
    """Lines that go on from `start`. None of them ends the game."""
    return _of_lengths(start, random.integers(shortest, longest + 1, count), longest, random)


def evened(
    start: Position, openings: Openings, share: float, judge: Evaluator, random: np.random.Generator
) -> Openings:
    """With this share replaced by lines of the same length that the judge rates nearly even."""

    def lead_after(lines: Openings) -> np.ndarray:
        return np.abs(evaluate(start.game, judge, lines.states).value)

    is_due, least = random.random(len(openings.moves)) < share, lead_after(openings)
    for _ in range(EVEN_DRAWS - 1):
        others = _of_lengths(start, openings.lengths, openings.moves.shape[1], random)
        lead = lead_after(others)
        openings = jax.device_get(batches.select(is_due & (lead < least), others, openings))
        least = np.minimum(lead, least)
    return openings


def _of_lengths(
    start: Position, lengths: np.ndarray, longest: int, random: np.random.Generator
) -> Openings:
    uniforms = random.random((len(lengths), longest), np.float32)
    uniforms[np.arange(longest) >= lengths[:, None]] = np.nan
    return Openings(*jax.device_get(_play_randomly(start.game, start.state, uniforms)))


def draw_komi(
    start: Position, spread: float, count: int, random: np.random.Generator
) -> np.ndarray:
    """With long tails, so that the network also meets lopsided games."""
    return start.komi + np.round(2 * spread * random.standard_t(3, count)) / 2


def moves_of(line: np.ndarray) -> list[Move]:
    """From [moves, 2] colours and actions."""
    return [Move(colour, action) for colour, action in line.tolist() if action != NO_MOVE]


@compiled(static_argnums=0)
def _play_randomly(game: Game, start: State, uniforms: Any) -> tuple[State, Array]:
    """A NaN in `uniforms` [games, moves] plays no move."""

    def play(state: State, uniform: Array) -> tuple[State, Array]:
        action = random_action(game.sensible(state), uniform)
        after = game.step(state, action)
        is_played = ~jnp.isnan(uniform) & ~game.outcome(after).over
        move = jnp.stack([game.to_play(state), jnp.where(is_played, action, NO_MOVE)])
        return batches.select(is_played, after, state), move

    return jax.vmap(lambda row: jax.lax.scan(play, start, row))(uniforms)
