"""New trees, and how their nodes are recycled. Axes as in `tree`.

Nodes never move: a new root only returns the rest to a free list.
"""

from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from ..compiler.compiling import compiled, in_one_kernel, unwritten, uses_native_code
from ..games import Game, State
from ..games.tactics import ReadsThreats
from ..support import batches
from ..support.devices import on_cpu
from . import edge_stats
from .scores import Scores
from .tree import NO_EXTRAS, NO_NODE, UNPROVEN, Extras, Tree, chain_ends, doubled

SLOT_MULTIPLE = 8  # whole vector registers
LOW_NODES = 2048  # a new root after a short search reads only these, however large the tree
SUMS = ("visits", "value_sum", "score_sum", "draw_sum", "discount_sum", "tried_prior")


def new_tree(
    game: Game, states: State, capacity: int, extras: Extras = NO_EXTRAS, is_lazy: bool = True
) -> Tree:
    """One tree for each of `states`, with room for `capacity` nodes."""
    blank = blank_tree(game, batches.length(states), capacity, extras, is_lazy)
    return reroot(blank, blank.root, states)


def blank_tree(game: Game, trees: int, capacity: int, extras: Extras, is_lazy: bool = True) -> Tree:
    """If it `is_lazy` it takes memory only as it is used, but JAX cannot shard or drop it."""
    shape = (trees, capacity + 1)
    most_moves = game.most_legal_moves
    slots = (*shape, most_moves + -most_moves % SLOT_MULTIPLE)
    lists_moves, cells = most_moves < game.num_actions, (*shape, game.width * game.height)
    edges = slots if lists_moves else (*shape, game.num_actions)
    no_nodes = jnp.full(shape[0], NO_NODE, jnp.int32)
    words = isinstance(game, ReadsThreats) and uses_native_code() and game.threat_memory(capacity)

    def rows_of(shape: tuple[int, ...], dtype: Any) -> Array:
        """Written when a node is expanded. Only NO_NODE's and the root's are read before."""
        if not is_lazy:
            return jnp.zeros(shape, dtype)
        return unwritten(shape, dtype).at[:, : NO_NODE + 2].set(jnp.zeros((), dtype))

    return Tree(
        root=no_nodes,
        evaluations=jnp.zeros(shape[0], jnp.int32),
        free=jnp.zeros(shape, jnp.int32),
        free_count=jnp.zeros(shape[0], jnp.int32),
        parent=jnp.zeros(shape, jnp.int32),
        action=jnp.zeros(shape, jnp.int32),
        prior=jnp.zeros(shape),
        states=jax.tree.map(lambda a: rows_of((*shape, *a.shape), a.dtype), game.start()),
        sign=jnp.zeros(shape),
        visits=jnp.zeros(shape, jnp.int32),
        value_sum=jnp.zeros(shape),
        score_sum=jnp.zeros((*shape, len(Scores._fields))) if extras.scores else None,
        draw_sum=jnp.zeros(shape) if extras.draws else None,
        discount_sum=jnp.zeros(shape) if extras.discounts else None,
        ownership=rows_of(cells, jnp.int8) if extras.ownership else None,
        in_flight=jnp.zeros(shape, jnp.int32),
        tried_prior=jnp.zeros(shape),
        proof=jnp.zeros(shape),
        children=rows_of(slots, jnp.int32),
        edge_stats=rows_of(slots, jnp.int32),
        moves=rows_of(slots, jnp.int16) if lists_moves else None,
        slot=jnp.zeros(shape, jnp.int32) if lists_moves else None,
        transpositions=jnp.zeros(shape, jnp.int32) if extras.transpositions else None,
        q=jnp.zeros(edges) if extras.q_visits else None,
        q_visits=jnp.zeros(edges, jnp.int16) if extras.q_visits else None,
        rave=jnp.zeros((*edges, 2)) if extras.rave else None,
        threat_memory=jnp.zeros((trees, words), jnp.int32) if words else None,
        slowest_loss=jnp.zeros(shape, jnp.int32) if words else None,
        num_actions=game.num_actions,
        in_step=not on_cpu(),
    )


@cache
def bytes_per_node(game: Game, extras: Extras = NO_EXTRAS) -> int:
    return int(_bytes_per_node(game, extras))


@compiled(static_argnums=(0, 1), on_host=True)
def _bytes_per_node(game: Game, extras: Extras) -> int:
    """A program, so that the answer comes from the cache with no tracing."""
    tree = jax.eval_shape(lambda: blank_tree(game, 1, 1, extras)._replace(threat_memory=None))
    return sum(a.size // 2 * a.dtype.itemsize for a in jax.tree.leaves(tree) if a.ndim > 1)


def without_threats(tree: Tree, forgets: Array) -> Tree:
    """So that what was read before cannot change the searches of these [B] trees."""
    if tree.threat_memory is None:
        return tree
    return tree._replace(threat_memory=jnp.where(forgets[:, None], 0, tree.threat_memory))


def reroot(tree: Tree, node: Array, states: State) -> Tree:
    """Keep only the subtree of `node`, whose position is `states`. NO_NODE keeps nothing."""
    return in_one_kernel(_rerooted, tree, node, states)


def _rerooted(tree: Tree, node: Array, states: State) -> Tree:
    root = jnp.where(node == NO_NODE, NO_NODE + 1, node)
    states = jax.tree.map(lambda old, new: old.at[tree.rows, root].set(new), tree.states, states)
    tree = tree._replace(root=root, states=states, evaluations=jnp.zeros_like(tree.evaluations))

    def among(count: int, _: object, tree: Tree) -> Tree:
        kept = _descends_from(tree.parent[:, :count], node, tree.in_step)
        return _keeping(tree, kept & (node != NO_NODE)[:, None])

    if tree.in_step or (high := tree.capacity - LOW_NODES) < LOW_NODES:
        return among(tree.capacity, None, tree)
    # The free list is sorted, so one entry shows that it still has all the high nodes.
    is_low = jnp.all((tree.free_count >= high) & (tree.free[:, high - 1] == LOW_NODES))
    # Loops of one trip or none, since a `cond` would copy the tree.
    for count, is_due in ((LOW_NODES, is_low), (tree.capacity, ~is_low)):
        tree = jax.lax.fori_loop(0, is_due.astype(jnp.int32), partial(among, count), tree)
    return tree


def thin(tree: Tree, min_visits: Array) -> Tree:
    """Free all that lies below unproven nodes with fewer visits; they keep their own value."""
    rows = tree.rows[:, None]
    is_root = jnp.arange(tree.capacity) == tree.root[:, None]
    bared = (tree.visits < min_visits) & jnp.isnan(tree.proof) & ~is_root
    cut = bared[rows, tree.parent] & (tree.parent != NO_NODE)
    kept = _descends_from(jnp.where(cut, NO_NODE, tree.parent), tree.root, tree.in_step)
    slots = tree.action if tree.slot is None else tree.slot
    edge = (*tree.only(cut & kept[rows, tree.parent], (rows, tree.parent)), slots)
    if tree.q_visits is not None:
        tree = tree._replace(q_visits=tree.q_visits.at[edge].add(-1, mode="drop"))
    tree = tree._replace(
        children=tree.children.at[edge].set(NO_NODE, mode="drop"),
        edge_stats=tree.edge_stats.at[edge].set(
            edge_stats.packed(jnp.nan, tree.prior), mode="drop"
        ),
        tried_prior=jnp.where(bared, 0, tree.tried_prior),
    )
    return _keeping(tree, kept)


def _keeping(tree: Tree, kept: Array) -> Tree:
    """`kept` is for the first nodes of each tree, and any later ones are free already. A root that
    is not kept starts unevaluated."""
    nodes = jnp.arange(count := kept.shape[1])
    is_root = nodes == tree.root[:, None]
    unused = ~kept & ~is_root & (nodes != NO_NODE)
    free_count = unused.sum(1) + tree.capacity - count
    # The list is used from its end; low nodes go there, to keep a small tree close in memory.
    place = jnp.where(unused, free_count[:, None] - jnp.cumsum(unused, 1), tree.capacity)

    def cleared(array: Array, stays: Array = kept, blank: float = 0) -> Array:
        front = array[:, :count]
        front = batches.select(stays, front, jnp.full_like(front, blank))
        return jax.lax.dynamic_update_slice_in_dim(array, front, 0, 1)

    sums = {name: getattr(tree, name) for name in SUMS}
    return tree._replace(
        free=tree.free.at[tree.rows[:, None], place].set(nodes, mode="drop"),
        free_count=free_count,
        parent=cleared(tree.parent, kept & ~is_root, NO_NODE),
        proof=cleared(tree.proof, blank=UNPROVEN),
        **jax.tree.map(cleared, sums),
    )


def _descends_from(parents: Array, node: Array, in_step: bool) -> Array:
    """[B, N], by pointer doubling: every node ends up pointing at `node` or at NO_NODE."""
    top = node[:, None]

    def climbing(ancestor: Array) -> Array:
        return jnp.any((ancestor != top) & (ancestor != NO_NODE))

    ancestor = jnp.where(jnp.arange(parents.shape[1]) == top, top, parents)
    if in_step:
        return chain_ends(ancestor) == top
    return jax.lax.while_loop(climbing, doubled, ancestor) == top
