"""One descent from the root of every tree to a leaf."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from .. import batches
from .backup import back_up_values
from .selection import Selection, selection_scores
from .tree import NO_NODE, Edges, Tree, edges_of

# [B, A] scores of the root's moves; -inf where a descent may not go.
RootRule = Callable[[Edges], Array]


class Leaf(NamedTuple):
    """Each node from the root down to `node` holds one virtual loss for this descent."""

    node: Array  # [B]; NO_NODE if there was no descent
    is_new: Array  # [B] the node awaits its evaluation
    counts: Array  # [B] False for a descent that had nowhere to go


class _Walk(NamedTuple):
    in_flight: Array  # [B, N]
    node: Array  # [B]
    action: Array  # [B] the move chosen at `node`
    blocked: Array  # [B] every move there awaits an evaluation
    moving: Array  # [B]


def descend(
    tree: Tree, rule: Selection, root_rule: RootRule, lane: Array, target: Array
) -> tuple[Tree, Leaf]:
    """The `lane`-th descent of a batch, in the trees that are short of `target` root visits."""

    def has_budget(tree: Tree) -> Array:
        # An unevaluated root takes the first lane, and leaves the others nowhere to go.
        is_open = (tree.root_visits > 0) | (lane == 0)
        return is_open & (tree.root_visits + lane < target) & (tree.free_count > 0)

    def attempt(tree: Tree, active: Array) -> tuple[Tree, Leaf, Array]:
        tree, walk = _walk(tree, rule, root_rule, active)
        at_proof = (walk.node != tree.root) & ~jnp.isnan(tree.proof[tree.rows, walk.node])
        grows, takes_q = ~walk.blocked & ~at_proof, jnp.zeros_like(active)
        if tree.q_visits is not None and rule.expand_threshold is not None:
            takes_q = grows & (
                tree.q_visits[tree.rows, walk.node, walk.action] < rule.expand_threshold
            )
            tree = _visit_without_expanding(tree, walk, takes_q)
        tree, leaf = _finish(tree, walk, active & ~takes_q, grows & ~takes_q, at_proof)
        return tree, leaf, takes_q

    if tree.q_visits is None:
        return attempt(tree, has_budget(tree))[:2]

    # A simulation that needs no network call leaves its lane free for another.
    def retry(carry: tuple[Tree, Leaf, Array]) -> tuple[Tree, Leaf, Array]:
        tree, found, seeking = carry
        tree, leaf, takes_q = attempt(tree, seeking & has_budget(tree))
        return tree, batches.select(seeking, leaf, found), takes_q

    no = jnp.zeros_like(tree.root, bool)
    start = (tree, Leaf(jnp.zeros_like(tree.root), no, no), ~no)
    return jax.lax.while_loop(lambda carry: carry[2].any(), retry, start)[:2]


def _walk(tree: Tree, rule: Selection, root_rule: RootRule, active: Array) -> tuple[Tree, _Walk]:
    rows = tree.rows

    def choose(walk: _Walk, score: RootRule) -> _Walk:
        # Write before reading: the other order makes XLA copy the array at every step.
        in_flight = walk.in_flight.at[rows, walk.node].add(walk.moving.astype(jnp.int32))
        scores = score(edges_of(tree._replace(in_flight=in_flight), walk.node))
        action = jnp.where(walk.moving, jnp.argmax(scores, -1), walk.action)
        blocked = jnp.where(walk.moving, scores[rows, action] == -jnp.inf, walk.blocked)
        child = tree.children[rows, walk.node, action]
        enters = walk.moving & ~blocked & (child != NO_NODE)
        node = jnp.where(enters, child, walk.node)
        return _Walk(in_flight, node, action, blocked, enters & jnp.isnan(tree.proof[rows, node]))

    walking = active & (tree.root_visits > 0)
    start = _Walk(tree.in_flight, tree.root, jnp.zeros_like(rows), ~walking, walking)
    walk = jax.lax.while_loop(
        lambda walk: walk.moving.any(),
        lambda walk: choose(walk, lambda edges: selection_scores(edges, rule)),
        choose(start, root_rule),
    )
    return tree._replace(in_flight=walk.in_flight), walk


def _finish(
    tree: Tree, walk: _Walk, active: Array, grows: Array, at_proof: Array
) -> tuple[Tree, Leaf]:
    """Adds a node where the walk left the tree."""
    rows = tree.rows
    child = tree.free[rows, tree.free_count - 1]
    is_new = grows | (active & (tree.root_visits == 0))
    leaf = Leaf(
        jnp.where(grows, child, jnp.where(active, walk.node, NO_NODE)), is_new, is_new | at_proof
    )
    new = (rows, jnp.where(grows, child, tree.capacity))
    edge = (rows, jnp.where(grows, walk.node, tree.capacity), walk.action)
    tree = tree._replace(
        free_count=tree.free_count - grows,
        parent=tree.parent.at[new].set(walk.node, mode="drop"),
        action=tree.action.at[new].set(walk.action, mode="drop"),
        in_flight=tree.in_flight.at[rows, leaf.node].add(leaf.counts.astype(jnp.int32)),
        children=tree.children.at[edge].set(child, mode="drop"),
    )
    return tree, leaf


def _visit_without_expanding(tree: Tree, walk: _Walk, where: Array) -> Tree:
    assert tree.q is not None and tree.q_visits is not None
    edge, sign = (tree.rows, walk.node, walk.action), tree.sign[tree.rows, walk.node]
    value, start = sign * tree.q[edge], jnp.where(where, walk.node, NO_NODE)
    played = sign[:, None] * jax.nn.one_hot(walk.action, tree.q.shape[-1])
    tree = tree._replace(q_visits=tree.q_visits.at[edge].add(where.astype(jnp.int16)))
    return back_up_values(tree, start[:, None], value[:, None], where[:, None], played[:, None])
