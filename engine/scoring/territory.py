"""Who owns what in a game of territory, at one look of an evaluator. `final_count` takes longer."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..compiler.compiling import compiled
from ..games import Game, State, colour_sign
from ..games.grid import parts_of
from ..games.territory import territory_of
from ..position import Position
from ..search.evaluators import Evaluator, check_finite
from ..search.forecast import Forecaster, forecast_of
from ..search.symmetry import unoriented

PLAYOUTS = 16  # without a network, which has one look through each symmetry
DEAD_BELOW = -0.2  # a chain's mean ownership for its own colour


class Estimate(NamedTuple):
    """Figures are Black's, and margins count the komi."""

    ownership: np.ndarray  # [height, width] in -1..1
    margin: float  # by area, with the dead stones taken off
    expected_margin: float
    area: np.ndarray  # [height, width]: the sign of whoever each point counts for

    @property
    def sureness(self) -> np.ndarray:
        """Of each point's owner in the count; 0 where it has none."""
        return self.area * self.ownership


def judge_territory(position: Position, evaluator: Evaluator) -> Estimate:
    """An evaluator that has no view of ownership takes every stone to be alive."""
    game, shape = position.game, (position.game.height, position.game.width)
    ownership, expected = _expected(position, evaluator)
    stones, dead = game.stones(position.state), np.zeros(shape, bool)
    assert stones is not None
    for chain in chains_of(stones):
        dead |= chain & (np.mean((ownership * stones)[chain]) < DEAD_BELOW)
    area = area_without(position, dead)
    return Estimate(
        ownership,
        float(area.sum() - area_komi(position)),
        expected,
        area,
    )


def _expected(position: Position, evaluator: Evaluator) -> tuple[np.ndarray, float]:
    """Black's ownership and lead. A network that predicts the lead is slow, and is asked once."""
    game, shape = position.game, (position.game.height, position.game.width)
    if isinstance(evaluator, Forecaster):
        found, sign = forecast_of(position.reopened(), evaluator), colour_sign(position.to_play)
        return sign * np.reshape(found.ownership, shape), sign * float(found.lead)
    ownership = np.asarray(_ownership(game, evaluator, position.state))
    check_finite(ownership)
    return ownership.reshape(shape), float(ownership.sum()) - area_komi(position)


def area_komi(position: Position) -> float:
    """What the rules add to White's area: komi, and perhaps prisoners, a button and so on."""
    return float(_final_komi(position.game, position.state))


def area_without(position: Position, dead: np.ndarray) -> np.ndarray:
    return np.asarray(_area(position.game, position.state, dead.ravel())).reshape(dead.shape)


def chains_of(stones: np.ndarray) -> list[np.ndarray]:
    """A mask for each set of touching stones of one colour."""
    return [*parts_of(stones == 1), *parts_of(stones == -1)]


@compiled(static_argnums=0)
def _ownership(game: Game, evaluator: Evaluator, state: State) -> Array:
    count = len(game.symmetries())
    views = np.arange(count if jax.tree.leaves(evaluator) else PLAYOUTS) % count
    states = jax.vmap(game.transform, (None, 0))(territory_of(game).reopened(state), views)
    seen = unoriented(evaluator)(game, states, jax.random.key(0)).ownership
    if seen is None:
        return territory_of(game).ownership(state)
    back = np.argsort(game.symmetries()[views, : seen.shape[1]])
    return colour_sign(game.to_play(state)) * jnp.take_along_axis(seen, back, 1).mean(0)


@compiled(static_argnums=0, on_host=True)
def _final_komi(game: Game, state: State) -> Array:
    return territory_of(game).final_komi(state)


@compiled(static_argnums=0)
def _area(game: Game, state: State, dead: np.ndarray) -> Array:
    return territory_of(game).ownership(state, dead)
