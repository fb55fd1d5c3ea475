"""Carries values and proofs from leaves up to the root: one leaf's, or those of many at once."""

import jax
import jax.numpy as jnp
from jax import Array

from ..support import batches
from ..support.loops import settled
from . import edge_stats
from .descent import Leaf
from .selection import Selection, with_fresh_edge
from .tree import NO_NODE, WIN_SCORE, Place, Tree, listed

Climb = tuple[Tree, Array, Array | None]
PROOF_STRIDE = 4


def back_up_value(
    tree: Tree,
    rule: Selection,
    rows: Array,
    leaf: Leaf,
    value: Array,
    figures: dict[str, Array],
    played: Array | None,
    held: bool,
) -> Tree:
    """Adds Black's `value` from the leaf up, if it `counts`, and takes back any virtual losses.

    `figures` are added likewise, each to the tree's array of its name.
    `played` [..., A] is for RAVE: the sign of whoever made each move below the leaf, or 0.
    """
    node, counts = leaf.node, leaf.counts
    if leaf.path is not None:  # one step then serves all of its nodes
        node = jnp.where(leaf.path, jnp.arange(tree.capacity), NO_NODE)
        rows, value, figures, counts = batches.take((rows, value, figures, counts), jnp.s_[:, None])
    value, weight = jnp.where(counts, value, 0), counts.astype(jnp.int32)

    def step(climb: Climb) -> Climb:
        tree, node, played = climb
        here, parent = tree.only(node != NO_NODE, (rows, node)), tree.parent[rows, node]
        if tree.rave is not None and played is not None:
            by_mover = (played == tree.sign[rows, node][..., None]) & counts[..., None]
            by_mover = listed(by_mover, tree.moves_at((rows, node)), False)
            samples = jnp.stack([1.0 * by_mover, by_mover * value[..., None]], -1)
            tree = tree._replace(rave=tree.rave.at[here].add(samples, mode="drop"))
            led_here = jnp.arange(tree.num_actions) == tree.action[rows, node][..., None]
            played = jnp.where(led_here, tree.sign[rows, parent][..., None], played)
        tree = tree._replace(
            visits=tree.visits.at[here].add(weight, mode="drop"),
            value_sum=tree.value_sum.at[here].add(value, mode="drop"),
        )
        for name, figure in figures.items():
            sums = getattr(tree, name).at[tree.only(counts, here)].add(figure, mode="drop")
            tree = tree._replace(**{name: sums})
        if held:
            below_root = tree.only(parent != NO_NODE, here)
            tree = tree._replace(in_flight=tree.in_flight.at[below_root].add(-1, mode="drop"))
        return with_fresh_edge(tree, rule, (rows, node)), parent, played

    start = (tree, node, played)
    if leaf.path is not None:
        return step(start)[0]
    return jax.lax.while_loop(lambda climb: jnp.any(climb[1] != NO_NODE), step, start)[0]


def back_up_proof(tree: Tree, leaf: Place, is_new: Array) -> Tree:
    """A node is proven once one of its moves wins, or all of them are proven (MCTS-Solver)."""
    rows = leaf[0]

    def prove(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        node, proof = carry
        here = (rows, node)
        sign, children = tree.sign[here], tree.children[here]
        below = sign[..., None] * proof[rows[..., None], children]
        is_move = (children != NO_NODE) | edge_stats.is_open(tree.edge_stats[here])
        best = jnp.max(jnp.where(jnp.isnan(below), -jnp.inf, below), -1)
        if tree.slowest_loss is not None:
            best = jnp.maximum(best, tree.slowest_loss[here] - 1 - WIN_SCORE)
        proven = (node != NO_NODE) & ((best > 0) | ~jnp.any(is_move & jnp.isnan(below), -1))
        one_move_longer = sign * (best - jnp.sign(best))
        above = jnp.where(proven, tree.parent[here], NO_NODE)
        return above, proof.at[tree.only(proven, here)].set(one_move_longer, mode="drop")

    start = jnp.where(is_new & ~jnp.isnan(tree.proof[leaf]), tree.parent[leaf], NO_NODE)
    _, proof = settled(
        lambda carry: jnp.any(carry[0] != NO_NODE), prove, (start, tree.proof), PROOF_STRIDE
    )
    return tree._replace(proof=proof)
