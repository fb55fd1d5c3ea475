"""In a won game all sound moves have one value, so a search would shuffle until it is drawn.

Once the root is decided, a win therefore counts for less the further off it looks. The tree also
sums what was taken off, so that reports give values without it.
"""

import jax.numpy as jnp
from jax import Array

from ..games.tactics import Progress
from .evaluators import Evaluation
from .selection import Selection
from .tree import Place, Tree

UNDECIDED, DECIDED = 0.65, 0.8  # the root's values between which haste sets in
LARGEST_DISCOUNT = 0.5
EXPLORATION_LEFT = 0.3  # the differences that are left to find are small
KNOWN_WIN = 0.95  # below a mate that has been proved
HALF_WAY_PLIES = 40  # so many moves left count as half of the way to the win


def mean_discount(tree: Tree, place: Place) -> Array:
    """From Black's side, like `value_sum`."""
    assert tree.discount_sum is not None
    return tree.discount_sum[place] / jnp.maximum(tree.visits[place], 1)


def haste_of(tree: Tree) -> Array:
    """From 0 to 1, for a search of one tree."""
    root = (tree.rows[0], tree.root[0])
    value = tree.value_sum[root] / jnp.maximum(tree.visits[root], 1) + mean_discount(tree, root)
    return jnp.clip((jnp.abs(value) - UNDECIDED) / (DECIDED - UNDECIDED), 0, 1)


def with_haste(rule: Selection, tree: Tree) -> Selection:
    if tree.discount_sum is None:
        return rule
    share = 1 - (1 - EXPLORATION_LEFT) * haste_of(tree)
    return rule._replace(exploration=share * rule.exploration)


def discounted(tree: Tree, evaluation: Evaluation, progress: Progress) -> Evaluation:
    """Where the game knows the winner, the evaluator's doubts would drown the progress."""
    value = jnp.where(progress.winner == 0, evaluation.value, KNOWN_WIN * progress.winner)
    nearness = jnp.where(value > 0, progress.of_mover, progress.of_opponent)
    if evaluation.moves_left is not None:
        nearness = (nearness + HALF_WAY_PLIES / (HALF_WAY_PLIES + evaluation.moves_left)) / 2
    kept = 1 - LARGEST_DISCOUNT * haste_of(tree) * (1 - nearness)
    if (action_values := evaluation.action_values) is not None:
        action_values = kept[:, None] * (action_values + (value - evaluation.value)[:, None])
    return evaluation._replace(
        value=kept * value, action_values=action_values, discount=(1 - kept) * value
    )
