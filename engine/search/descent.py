"""Descents from the roots to a batch of leaves. Axes as in `tree`, and K leaves a tree."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from . import edge_stats
from .selection import Selection, best_of, best_slot, with_fresh_edge
from .tree import EVERYWHERE, NO_NODE, Edges, Place, Tree, chain_ends, edges_of, fenced

# [B, M] scores of the root's moves; -inf where a descent may not go.
RootRule = Callable[[Edges], Array]
NO_ACTION = -1
# Up to this size, reading all of a tree costs an accelerator less than the deepest walk of a batch.
MOST_SWEPT_NODES = 1024


class Leaf(NamedTuple):
    """Each node below the root, down to `node`, holds one virtual loss for this descent."""

    node: Array  # NO_NODE if there was no descent
    is_new: Array  # the node awaits its evaluation
    counts: Array  # False for a descent that had nowhere to go
    q_move: Array  # the move from `node` whose q is taken in place of a new node, or NO_ACTION
    path: Array | None = None  # [N] marks the nodes from the root to `node`, after a sweep


class _Walk(NamedTuple):
    node: Array
    slot: Array  # the move chosen at `node`
    blocked: Array  # every move there awaits an evaluation
    moving: Array


def find_leaves(
    tree: Tree, rule: Selection, root_rule: RootRule, target: Array, count: int
) -> tuple[Tree, Leaf]:
    """[B, K] leaves, in the trees that are short of `target` [B] root visits."""
    root_visits, at_root = tree.root_visits, edges_of(tree, tree.root)
    # An unevaluated root's moves are left over from another node.
    at_root = at_root._replace(in_flight=at_root.in_flight * (root_visits > 0)[:, None])
    taken_up = root_visits + at_root.in_flight.sum(-1)  # with those of a batch that is still out
    holds = count > 1  # a lone descent has nobody to warn off

    def one_each(
        carry: tuple[Tree, Array, Array], lane: Array
    ) -> tuple[tuple[Tree, Array, Array], Leaf]:
        tree, in_flight, awaited = carry
        # An unevaluated root takes the first lane, and leaves the others nowhere to go.
        active = ((root_visits > 0) | (lane == 0)) & (taken_up + lane < target)
        slot, is_open = best_of(
            root_rule(at_root._replace(in_flight=in_flight, awaits_evaluation=awaited))
        )
        start = (tree.rows, slot, is_open & (root_visits > 0), active & (tree.free_count > 0))
        tree, leaf = tree.for_each(lambda tree, start: _descend(tree, rule, holds, *start), start)
        taken = jnp.arange(in_flight.shape[-1]) == slot[:, None]
        ends_there = leaf.is_new & (tree.parent[tree.rows, leaf.node] == tree.root)
        return (tree, in_flight + taken, awaited | (taken & ends_there[:, None])), leaf

    start = (tree, at_root.in_flight, at_root.awaits_evaluation)
    (tree, _, _), leaves = jax.lax.scan(one_each, start, jnp.arange(count))
    return tree, jax.tree.map(lambda array: array.swapaxes(0, 1), leaves)


def _descend(
    tree: Tree,
    rule: Selection,
    holds: bool,
    rows: Array,
    slot: Array,
    is_open: Array,
    active: Array,
) -> tuple[Tree, Leaf]:
    """In one tree, or in several at once, given the move chosen at the root."""

    def follow(tree: Tree, walk: _Walk) -> _Walk:
        child = tree.children[rows, walk.node, walk.slot]
        enters = walk.moving & ~walk.blocked & (child != NO_NODE)
        return walk._replace(node=jnp.where(enters, child, walk.node), moving=enters)

    def step(carry: tuple[Tree, _Walk]) -> tuple[Tree, _Walk]:
        tree, walk = carry
        here = (rows, walk.node)
        # Write before reading: the other order would copy the array at every step.
        tree = _holding(tree, rule, here, walk.moving) if holds else tree
        slot, is_open = best_slot(tree, rule, here)
        blocked = ~is_open | ~jnp.isnan(tree.proof[here])
        slot, blocked = (
            jnp.where(walk.moving, new, old)
            for new, old in ((slot, walk.slot), (blocked, walk.blocked))
        )
        return tree, follow(tree, walk._replace(slot=slot, blocked=blocked))

    root = tree.root[rows]
    first = _Walk(root, slot, ~is_open, active)
    if tree.in_step and not holds and rule.goes_by_edge_stats and tree.capacity <= MOST_SWEPT_NODES:
        tree, (walk, path) = fenced((tree, _swept(tree, rule, first)))
    else:
        path, start = None, (tree, follow(tree, first))
        tree, walk = jax.lax.while_loop(lambda carry: carry[1].moving.any(), step, start)
    here = (rows, walk.node)
    grows, q_move = active & ~walk.blocked, jnp.full_like(slot, NO_ACTION)
    at_proof = (walk.node != root) & ~jnp.isnan(tree.proof[here])
    if tree.q_visits is not None and rule.expand_threshold is not None:
        edge = (*here, walk.slot)
        q_visits = tree.q_visits.at[edge].add(grows.astype(jnp.int16))
        tree, takes_q = (
            tree._replace(q_visits=q_visits),
            grows & (q_visits[edge] <= rule.expand_threshold),
        )
        grows &= ~takes_q
        q_move = jnp.where(takes_q, tree.action_in(here, walk.slot), NO_ACTION)
    tree, child = _with_child(tree, here, walk.slot, grows, holds)
    is_new = grows | (active & (tree.visits[rows, root] == 0))
    node = jnp.where(grows, child, jnp.where(active, walk.node, NO_NODE))
    if path is not None:
        path = active[:, None] & (path | (jnp.arange(tree.capacity) == node[:, None]))
    return tree, Leaf(node, is_new, is_new | at_proof | (q_move != NO_ACTION), q_move, path)


def _swept(tree: Tree, rule: Selection, first: _Walk) -> tuple[_Walk, Array]:
    """The end of each tree's walk and its nodes [B, N], with no loop: all nodes choose at once."""
    nodes = jnp.arange(tree.capacity)
    slot, is_open = best_slot(tree, rule, EVERYWHERE)
    is_root = nodes == first.node[:, None]
    slot = jnp.where(is_root, first.slot[:, None], slot)
    blocked = jnp.where(is_root, first.blocked[:, None], ~is_open | ~jnp.isnan(tree.proof))
    child = tree.children[tree.rows[:, None], nodes, slot]
    # A free node's children are left over from before.
    ends = chain_ends(jnp.where(blocked | (child == NO_NODE) | (tree.visits == 0), nodes, child))
    end = (tree.rows, ends[tree.rows, first.node])
    return _Walk(end[1], slot[end], blocked[end], first.moving), ends == end[1][:, None]


def _holding(tree: Tree, rule: Selection, place: Place, wanted: Array) -> Tree:
    in_flight = tree.in_flight.at[place].add(wanted.astype(jnp.int32))
    return with_fresh_edge(tree._replace(in_flight=in_flight), rule, place)


def _with_child(
    tree: Tree, place: Place, slot: Array, grows: Array, holds: bool
) -> tuple[Tree, Array]:
    rows, node = place
    free_count = tree.free_count.at[rows].add(-grows.astype(jnp.int32))
    child = tree.free[rows, free_count[rows]]
    new, above = tree.only(grows, (rows, child)), tree.only(grows, place)
    words = tree.edge_stats.at[*above, slot].set(
        edge_stats.closed(tree.edge_stats[*place, slot]), mode="drop"
    )
    prior = edge_stats.weight_of(words[*place, slot])
    tree = tree._replace(
        free_count=free_count,
        parent=tree.parent.at[new].set(node, mode="drop"),
        action=tree.action.at[new].set(tree.action_in(place, slot), mode="drop"),
        slot=None if tree.slot is None else tree.slot.at[new].set(slot, mode="drop"),
        prior=tree.prior.at[new].set(prior, mode="drop"),
        in_flight=tree.in_flight.at[new].set(int(holds), mode="drop"),
        tried_prior=tree.tried_prior.at[above].add(prior, mode="drop"),
        children=tree.children.at[*above, slot].set(child, mode="drop"),
        edge_stats=words,
    )
    return tree, child
