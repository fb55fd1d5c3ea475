"""An evaluator's view of one position, with no search."""

from typing import NamedTuple

import jax
import numpy as np

from ..games import Game, State
from ..position import Position
from ..support import batches
from ..support.compiling import compiled
from .evaluators import Evaluation, Evaluator


class RawEvaluation(NamedTuple):
    """Values are for the side to move."""

    value: float
    priors: np.ndarray  # [num_actions]
    action_values: np.ndarray  # [num_actions]


def raw_evaluation_of(position: Position, evaluator: Evaluator) -> RawEvaluation:
    logits, value, q, *_ = jax.device_get(_evaluate(position.game, evaluator, position.state))
    legal = position.legal_actions
    priors = np.zeros(len(logits))
    priors[legal] = np.exp(logits[legal] - np.max(logits[legal], initial=-np.inf))
    action_values = np.full(len(logits), value) if q is None else np.asarray(q)
    return RawEvaluation(float(value), priors / (priors.sum() or 1), action_values)


@compiled(static_argnums=0)
def _evaluate(game: Game, evaluator: Evaluator, state: State) -> Evaluation:
    return batches.take(evaluator(game, batches.repeat(state, 1), jax.random.key(0)), 0)
