"""Carries values and proofs from the leaves of a batch up to the root. Axes as in `simulate`."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from .tree import EXCLUDED, NO_NODE, Tree


class _Climb(NamedTuple):
    node: Array  # [B, K]
    visits: Array
    value_sum: Array
    in_flight: Array
    rave: Array | None
    played: Array | None  # [B, K, A] the sign of whoever made each move below `node`, or 0


def back_up_values(
    tree: Tree, start: Array, values: Array, counts: Array, played: Array | None
) -> Tree:
    """Adds Black's `values` from `start` up, where `counts`, and takes back the virtual losses."""
    rows = tree.rows[:, None]
    values, weights = jnp.where(counts, values, 0), counts.astype(jnp.int32)
    actions = jnp.arange(tree.prior.shape[-1])

    def step(climb: _Climb) -> _Climb:
        node, rave, played = climb.node, climb.rave, climb.played
        here = (rows, jnp.where(node == NO_NODE, tree.capacity, node))
        parent = tree.parent[rows, node]
        if rave is not None and played is not None:
            by_mover = (played == tree.sign[rows, node][..., None]) & counts[..., None]
            samples = jnp.stack([1.0 * by_mover, by_mover * values[..., None]], -1)
            rave = rave.at[here].add(samples, mode="drop")
            led_here = actions == tree.action[rows, node][..., None]
            played = jnp.where(led_here, tree.sign[rows, parent][..., None], played)
        return _Climb(
            parent,
            climb.visits.at[here].add(weights, mode="drop"),
            climb.value_sum.at[here].add(values, mode="drop"),
            climb.in_flight.at[here].add(-1, mode="drop"),
            rave,
            played,
        )

    if tree.rave is None:
        played = None
    elif played is None:
        played = jnp.zeros((*start.shape, len(actions)))
    top = jax.lax.while_loop(
        lambda climb: jnp.any(climb.node != NO_NODE),
        step,
        _Climb(start, tree.visits, tree.value_sum, tree.in_flight, tree.rave, played),
    )
    return tree._replace(
        visits=top.visits, value_sum=top.value_sum, in_flight=top.in_flight, rave=top.rave
    )


def back_up_proofs(tree: Tree, leaf: Array, is_new: Array) -> Tree:
    """A node is proven once one of its moves wins, or all of them are proven (MCTS-Solver)."""
    rows = tree.rows[:, None]

    def prove(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        node, proof = carry
        sign = tree.sign[rows, node]
        below = sign[..., None] * proof[rows[..., None], tree.children[rows, node]]
        is_open = jnp.isnan(below) & (tree.prior[rows, node] != EXCLUDED)
        best = jnp.max(jnp.where(jnp.isnan(below), -jnp.inf, below), -1)
        proven = (node != NO_NODE) & ((best > 0) | ~is_open.any(-1))
        one_move_longer = sign * (best - jnp.sign(best))
        here = (rows, jnp.where(proven, node, tree.capacity))
        above = jnp.where(proven, tree.parent[rows, node], NO_NODE)
        return above, proof.at[here].set(one_move_longer, mode="drop")

    is_news = is_new & ~jnp.isnan(tree.proof[rows, leaf])
    start = jnp.where(is_news, tree.parent[rows, leaf], NO_NODE)
    _, proof = jax.lax.while_loop(
        lambda carry: jnp.any(carry[0] != NO_NODE), prove, (start, tree.proof)
    )
    return tree._replace(proof=proof)
