"""All that a network expects of a position, with no search."""

from typing import Any, NamedTuple, Protocol, runtime_checkable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..compiler.compiling import compiled
from ..games import Game, State, colour_sign
from ..games.territory import territory_of
from ..position import Position
from ..support import batches
from ..support.devices import to_numpy
from .evaluators import Evaluator, check_finite, hints_of
from .symmetry import canonical_symmetry, unoriented


class Forecast(NamedTuple):
    """For the side to move. Scores are in points; the last three are -1 where there are none."""

    logits: Array  # [num_actions]
    pass_logit: Array  # of a pass that the rules lack, or -inf
    win: Array
    loss: Array
    no_result: Array
    lead: Array  # by how much the komi would have to change to make the game even
    score: Array  # the mean result of playing on
    score_square: Array
    ownership: Array  # [cells]
    time_left: Array  # how long the winner will stay in doubt
    value_error: Array  # by how much a search would soon differ
    score_error: Array


@runtime_checkable
class Forecaster(Protocol):
    """An evaluator that predicts the score itself."""

    def forecast(self, game: Game, states: State, symmetries: Array) -> Forecast:
        """Of a batch, each seen through one of `Game.symmetries`."""
        ...


@runtime_checkable
class Rounding(Protocol):
    """An evaluator that may compute in integers, and can do without."""

    def exactly(self) -> Evaluator: ...


def exactly(evaluator: Evaluator) -> Evaluator:
    """For figures that are shown as the network's own. Its first use may take seconds."""
    return evaluator.exactly() if isinstance(evaluator, Rounding) else evaluator


def forecast_of(position: Position, evaluator: Evaluator, symmetry: int | None = 0) -> Forecast:
    """None is the symmetry that the search would see it through."""
    found = to_numpy(_forecast(position.game, evaluator, position.state, symmetry))
    check_finite(found._replace(logits=found.logits.max(), pass_logit=None))
    value = found.win - found.loss
    shift = (hints_of(evaluator, position.game).true_value(value) - value) / 2
    return found._replace(win=found.win + shift, loss=found.loss - shift)


def priors_of(position: Position, forecast: Forecast) -> np.ndarray:
    """[num_actions], 0 for an illegal move."""
    legal, priors = position.legal_actions, np.zeros(position.game.num_actions)
    logits = np.asarray(forecast.logits, float)[legal]
    priors[legal] = np.exp(logits - np.max(logits, initial=-np.inf))
    return priors / (priors.sum() or 1)


@compiled(static_argnums=0)
def _forecast(game: Game, evaluator: Evaluator, state: State, symmetry: Any) -> Forecast:
    symmetry = canonical_symmetry(game, state) if symmetry is None else symmetry
    if isinstance(evaluator, Forecaster):
        found = evaluator.forecast(game, batches.repeat(state, 1), jnp.array([symmetry]))
        return batches.take(found, 0)
    turned = batches.repeat(game.transform(state, symmetry), 1)
    seen = batches.take(unoriented(evaluator)(game, turned, jax.random.key(0)), 0)
    back, cells = jnp.asarray(np.argsort(game.symmetries()))[symmetry], game.width * game.height
    ownership, lead, unknown = jnp.zeros(cells), jnp.zeros(()), -jnp.ones(())
    if seen.ownership is not None:
        ownership = seen.ownership[back[:cells]]
        komi = territory_of(game).area_komi(state)
        lead = ownership.sum() - colour_sign(game.to_play(state)) * komi
    chances = ((1 + seen.value) / 2, (1 - seen.value) / 2, jnp.zeros(()))
    policy = (seen.logits[back], jnp.asarray(-jnp.inf))
    return Forecast(*policy, *chances, lead, lead, lead**2, ownership, unknown, unknown, unknown)
