"""First estimates of how hard each move is to prove. They never affect a result."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..compiler.compiling import compiled
from ..games import Game, State
from ..position import Position
from ..search.evaluators import Evaluator
from ..search.symmetry import unoriented
from ..support import batches
from .knowledge import Choice
from .table import UNIT

Estimate = tuple[int, int, int]  # the action, the cost of proving that it wins, and of refuting it

SUREST_VALUE = 0.98
# Low powers, and no estimate for refuting: the network knows which moves win, but the search must
# stay free to find those that are quick to prove.
POLICY_POWER, VALUE_POWER = 0.8, 0.15


def unguided(choice: Choice) -> list[Estimate]:
    return [(action, UNIT, UNIT) for action in choice.moves]


def guided(game: Game, evaluator: Evaluator, choice: Choice) -> list[Estimate]:
    """Likeliest first. An evaluator without a q head is taken to be no guide."""
    if len(choice.moves) < 2 or (opinion := _evaluate(game, evaluator, choice.state)) is None:
        return unguided(choice)
    logits, values = np.asarray(opinion).tolist()
    # The network's liking for a dominated move counts for the one that replaces it.
    for action, better in choice.betters.items():
        while better in choice.betters:
            better = choice.betters[better]
        logits[better] = max(logits[better], logits[action])
        values[better] = max(values[better], values[action])
    moves = sorted(choice.moves, key=logits.__getitem__, reverse=True)
    estimates = []
    for action in moves:
        value = min(max(values[action], -SUREST_VALUE), SUREST_VALUE)
        odds = (1 + value) / (1 - value)
        rarity = math.exp(min(logits[moves[0]] - logits[action], 20))
        proving = UNIT * rarity**POLICY_POWER / odds**VALUE_POWER
        estimates.append((action, math.ceil(proving), UNIT))
    return estimates


def best_value(position: Position, evaluator: Evaluator) -> float:
    """Of the mover's moves, by the q head; 0 without one."""
    opinion = _evaluate(position.game, evaluator, position.state)
    return 0.0 if opinion is None else float(np.asarray(opinion)[1, position.legal_actions].max())


@compiled(static_argnums=0)
def _evaluate(game: Game, evaluator: Evaluator, state: State) -> Array | None:
    """[2, num_actions]: logits and values."""
    evaluation = unoriented(evaluator)(game, batches.repeat(state, 1), jax.random.key(0))
    if evaluation.action_values is None:
        return None
    return jnp.nan_to_num(jnp.concatenate([evaluation.logits, evaluation.action_values]))
