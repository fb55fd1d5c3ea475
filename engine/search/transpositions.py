"""Transpositions: a new node whose position is already in the tree learns from that node.

It takes the priors, and the values that the search has found there so far, so it needs no
evaluation. They are found by a hash and confirmed by comparing whole states, so there are no false
ones, and the table needs no clearing when nodes are freed.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..games import State
from ..games.pieces import without_past
from .evaluators import Evaluation
from .haste import mean_discount
from .tree import NO_NODE, Place, Tree, edges_of, mean_draw


def table_places(tree: Tree, states: State) -> Array:
    """Where in `Tree.transpositions` each of a batch of states belongs."""
    random, total = np.random.default_rng(0), jnp.uint32(0)
    for array in jax.tree.leaves(without_past(states)):
        words = array.reshape(len(array), -1).astype(jnp.int32).astype(jnp.uint32)
        factors = random.integers(2**32, size=words.shape[1], dtype=np.uint32) | 1
        total += jnp.sum(words * factors, 1, dtype=jnp.uint32)
    return (total % tree.capacity).astype(jnp.int32)


def find(tree: Tree, entries: Place, states: State, moves: Array | None) -> Array:
    """For each state an evaluated node that holds it and lists these `moves`, or NO_NODE."""
    assert tree.transpositions is not None
    other = (entries[0], tree.transpositions[entries])
    is_same = tree.visits[other] > 0
    pairs = ((states, moves), (tree.states, tree.moves))
    compared = (jax.tree.leaves((without_past(each), slots)) for each, slots in pairs)
    for ours, theirs in zip(*compared, strict=True):
        is_same &= jnp.all((ours == theirs[other]).reshape(len(ours), -1), 1)
    return jnp.where(is_same, other[1], NO_NODE)


def known_of(tree: Tree, nodes: Place) -> Evaluation:
    """What the tree has learned about these nodes, as an evaluation with priors for logits."""
    edges = edges_of(tree, nodes[1], nodes[0])
    assert edges.q is not None
    # The word of a move that has been tried holds the virtual losses of this batch.
    q = jnp.where(edges.visits > 0, edges.values, edges.q)
    draw = None if tree.draw_sum is None else mean_draw(tree, nodes)
    discount = None if tree.discount_sum is None else tree.sign[nodes] * mean_discount(tree, nodes)
    return Evaluation(jnp.abs(edges.prior), edges.node_value[:, 0], q, draw=draw, discount=discount)
