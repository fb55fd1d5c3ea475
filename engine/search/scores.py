"""The score in a game of territory: what it is worth to the search, and its mean over a tree."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..games import Game

SCORE_SHARE = 0.3  # of what the search maximises; the rest is the win
SCORE_SCALE = 0.75  # in sides of the board. Beyond such a lead, a point is worth less and less


class Scores(NamedTuple):
    """In points, for the side to move."""

    bonus: Any  # added to the value in choosing moves, but not in reports. The sum lies in -1..1
    lead: Any  # by how much the komi would have to change to make the game even
    mean: Any  # the result of playing on
    square: Any  # the mean of that result's square
    no_result: Any  # its chance

    @property
    def deviation(self) -> float:
        return max(self.square - self.mean**2, 0) ** 0.5


CHANGES_SIGN = np.array(Scores(True, True, True, False, False))  # for the other player


def scores_of(
    game: Game, value: Array, lead: Array, mean: Array, square: Array, no_result: Array
) -> Array:
    """[batch, len(Scores)]."""
    return jnp.stack(Scores(bonus_of(game, value, mean, square), lead, mean, square, no_result), -1)


def bonus_of(game: Game, value: Any, mean: Any, square: Any, xp: Any = jnp) -> Any:
    """A lead's worth grows as a logarithm, so that points count in a handicap game too."""
    cells = game.width * game.height
    scale, variance = SCORE_SCALE * cells**0.5, xp.maximum(square - mean**2, 0)
    worth = xp.arcsinh(mean / xp.sqrt(scale**2 + variance)) / np.arcsinh(cells / scale)
    return SCORE_SHARE * (xp.clip(worth, -1, 1) - value)


def with_bonus(action_values: Array, value: Array, scores: Array) -> Array:
    """Puts untried moves on the scale of tried ones, as if none of them changed the lead."""
    return (1 - SCORE_SHARE) * action_values + (SCORE_SHARE * value + scores[:, 0])[:, None]


def seen_by(sign: Array, scores: Array) -> Array:
    """Turns Black's [..., len(Scores)] into those of the player with that sign, and back."""
    return jnp.where(CHANGES_SIGN, sign[..., None], 1) * scores
