"""An evaluator's view of one position, with no search."""

from typing import NamedTuple

import numpy as np

from ..position import Position
from ..support import batches
from .batching import evaluate
from .evaluators import Evaluator, hints_of


class RawEvaluation(NamedTuple):
    """Values are for the side to move."""

    value: float
    priors: np.ndarray  # [num_actions]
    action_values: np.ndarray  # [num_actions]
    draw: float = 0.0  # its chance, if the evaluator gives one


def raw_evaluation_of(position: Position, evaluator: Evaluator) -> RawEvaluation:
    found = evaluate(position.game, evaluator, batches.stack([position.state]))
    logits, value, q, *_ = batches.take(found, 0)
    legal = position.legal_actions
    priors = np.zeros(len(logits))
    priors[legal] = np.exp(logits[legal] - np.max(logits[legal], initial=-np.inf))
    action_values = np.full(len(logits), value) if q is None else np.asarray(q)
    true = hints_of(evaluator, position.game).true_value
    draw = 0.0 if found.draw is None else float(found.draw[0])
    priors /= priors.sum() or 1
    return RawEvaluation(float(true(value)), priors, true(action_values), draw)
