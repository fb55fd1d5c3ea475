"""The bare network's rate, which no search can pass."""

from plyzero.engine.position import Position
from plyzero.engine.search.batching import evaluate
from plyzero.engine.search.evaluators import Evaluator
from plyzero.engine.support import batches
from plyzero.selfplay.bench.speed import Workload

BATCH = 32


def evaluations(evaluator: Evaluator, positions: list[Position]) -> Workload:
    """With the making of its inputs, whose cost depends on the positions."""
    game, count = positions[0].game, len(positions)
    states = batches.stack([positions[k * count // BATCH].state for k in range(BATCH)])
    return lambda: len(evaluate(game, evaluator, states).value)
