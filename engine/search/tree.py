"""A batch of preallocated search trees, and how their nodes are recycled.

Axes: B trees, N nodes in each, A actions. Values and proofs are stored from Black's side,
so turns need not alternate. Nodes never move: a new root only returns the rest to a free list.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from .. import batches
from ..games import Game, State

NO_NODE = 0  # a node that is never written, so a missing child reads as unvisited
EXCLUDED = -1.0  # the prior of a move that is illegal, or known to be no better than another

# A proof is WIN_SCORE less the moves left until the win, its negative for a loss, 0 for a draw.
WIN_SCORE = 10_000.0
UNPROVEN = float("nan")


class Extras(NamedTuple):
    """Which of the tree's optional arrays exist."""

    q: bool = False
    q_visits: bool = False
    rave: bool = False


NO_EXTRAS = Extras()


class Tree(NamedTuple):
    root: Array  # [B]
    free: Array  # [B, N] unused nodes, in the first `free_count` places
    free_count: Array  # [B]
    parent: Array  # [B, N]
    action: Array  # [B, N] the move that led here
    states: State  # [B, N, ...]
    sign: Array  # [B, N] +1 where Black is to move, else -1
    visits: Array  # [B, N] 0 until the node has been evaluated
    value_sum: Array  # [B, N]
    in_flight: Array  # [B, N] descents of the current batch that passed through here
    proof: Array  # [B, N]
    children: Array  # [B, N, A]
    prior: Array  # [B, N, A]
    q: Array | None  # [B, N, A] the evaluator's value of each move for its player, or NaN
    q_visits: Array | None  # [B, N, A] visits that took q, before the move was expanded
    rave: Array | None  # [B, N, A, 2] count and sum over simulations in which the move came later

    @property
    def rows(self) -> Array:
        """[B], for indexing the batch axis by hand: `vmap` would copy the tree in every loop."""
        return jnp.arange(self.root.shape[0])

    @property
    def capacity(self) -> int:
        return self.parent.shape[1]

    @property
    def root_visits(self) -> Array:
        return self.visits[self.rows, self.root]

    @property
    def root_states(self) -> State:
        return batches.take(self.states, (self.rows, self.root))


class Edges(NamedTuple):
    """The moves out of one node of each tree, from the side of the player to move there."""

    prior: Array  # [B, A]
    visits: Array  # [B, A]
    value_sum: Array  # [B, A]
    in_flight: Array  # [B, A]
    proof: Array  # [B, A]
    awaits_evaluation: Array  # [B, A]
    node_visits: Array  # [B, 1]
    node_value: Array  # [B, 1] mean of everything backed up through the node
    q: Array | None = None  # [B, A]
    rave: Array | None = None  # [B, A, 2]

    @property
    def allowed(self) -> Array:
        return self.prior != EXCLUDED

    @property
    def values(self) -> Array:
        """Exact where proven, 0 where unvisited."""
        mean = self.value_sum / jnp.maximum(self.visits, 1)
        return jnp.where(jnp.isnan(self.proof), mean, jnp.sign(self.proof))

    @property
    def own_value(self) -> Array:
        """[B, 1]: what is left of the node's sum without its children's is its first evaluation."""
        rest = self.node_value * self.node_visits - self.value_sum.sum(-1, keepdims=True)
        return rest.clip(-1, 1)  # a proven node is counted again at every visit


def edges_of(tree: Tree, node: Array) -> Edges:
    here = (tree.rows, node)
    children = tree.children[here]

    def below(array: Array) -> Array:
        index = children if len(array) == 1 else children + tree.capacity * tree.rows[:, None]
        return (
            array.reshape(-1).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)
        )

    sign, node_visits = tree.sign[here][:, None], tree.visits[here][:, None]
    visits, value_sum = below(tree.visits), sign * below(tree.value_sum)
    awaits_evaluation = (children != NO_NODE) & (visits == 0)
    q = None if tree.q is None else tree.q[here]
    if q is not None and tree.q_visits is not None:
        visits, value_sum = visits + tree.q_visits[here], value_sum + tree.q_visits[here] * q
    for_mover = jnp.stack([jnp.ones_like(sign), sign], -1)
    return Edges(
        prior=tree.prior[here],
        visits=visits,
        value_sum=value_sum,
        in_flight=below(tree.in_flight),
        proof=sign * below(tree.proof),
        awaits_evaluation=awaits_evaluation,
        node_visits=node_visits,
        node_value=sign * tree.value_sum[here][:, None] / jnp.maximum(node_visits, 1),
        q=q,
        rave=None if tree.rave is None else for_mover * tree.rave[here],
    )


def new_tree(game: Game, states: State, capacity: int, extras: Extras = NO_EXTRAS) -> Tree:
    """One tree for each of `states`, with room for `capacity` nodes."""
    shape = (batches.length(states), capacity + 1)
    edges = (*shape, game.num_actions)
    no_nodes = jnp.full(shape[0], NO_NODE, jnp.int32)
    blank = Tree(
        root=no_nodes,
        free=jnp.zeros(shape, jnp.int32),
        free_count=jnp.zeros(shape[0], jnp.int32),
        parent=jnp.zeros(shape, jnp.int32),
        action=jnp.zeros(shape, jnp.int32),
        states=batches.repeat(game.start(), *shape),
        sign=jnp.zeros(shape),
        visits=jnp.zeros(shape, jnp.int32),
        value_sum=jnp.zeros(shape),
        in_flight=jnp.zeros(shape, jnp.int32),
        proof=jnp.zeros(shape),
        children=jnp.zeros(edges, jnp.int32),
        prior=jnp.zeros(edges),
        q=jnp.zeros(edges) if extras.q else None,
        q_visits=jnp.zeros(edges, jnp.int16) if extras.q_visits else None,
        rave=jnp.zeros((*edges, 2)) if extras.rave else None,
    )
    return reroot(blank, no_nodes, states)


def bytes_per_node(game: Game, extras: Extras = NO_EXTRAS) -> int:
    def size(capacity: int) -> int:
        tree = jax.eval_shape(
            lambda: new_tree(game, batches.repeat(game.start(), 1), capacity, extras)
        )
        return sum(array.size * array.dtype.itemsize for array in jax.tree.leaves(tree))

    return size(2) - size(1)


def reroot(tree: Tree, node: Array, states: State) -> Tree:
    """Keep only the subtree of `node`, whose position is `states`. NO_NODE keeps nothing."""
    rows, nodes = tree.rows, jnp.arange(tree.capacity)
    kept = _descends_from(tree.parent, node) & (node != NO_NODE)[:, None]
    root = jnp.where(node == NO_NODE, NO_NODE + 1, node)
    is_root = nodes == root[:, None]
    unused = ~kept & ~is_root & (nodes != NO_NODE)
    free_count = unused.sum(1)
    # The list is used from its end; low nodes go there, to keep a small tree close in memory.
    place = jnp.where(unused, free_count[:, None] - jnp.cumsum(unused, 1), tree.capacity)
    return tree._replace(
        root=root,
        free=tree.free.at[rows[:, None], place].set(nodes, mode="drop"),
        free_count=free_count,
        parent=jnp.where(kept & ~is_root, tree.parent, NO_NODE),
        states=jax.tree.map(lambda old, new: old.at[rows, root].set(new), tree.states, states),
        visits=jnp.where(kept, tree.visits, 0),
        value_sum=jnp.where(kept, tree.value_sum, 0),
        proof=jnp.where(kept, tree.proof, UNPROVEN),
    )


def child_of(tree: Tree, node: Array, action: Array) -> Array:
    """NO_NODE unless the child exists. An unevaluated node's row is left over from before."""
    evaluated = tree.visits[tree.rows, node] > 0
    return jnp.where(evaluated, tree.children[tree.rows, node, action], NO_NODE)


def thin(tree: Tree, min_visits: Array) -> Tree:
    """Free all that lies below unproven nodes with fewer visits; they keep their own value."""
    rows = tree.rows[:, None]
    above = (rows, tree.parent)
    cut = (tree.visits[above] < min_visits) & jnp.isnan(tree.proof[above])
    cut &= (tree.parent != NO_NODE) & (tree.parent != tree.root[:, None])
    edge = (rows, jnp.where(cut, tree.parent, tree.capacity), tree.action)
    tree = tree._replace(
        children=tree.children.at[edge].set(NO_NODE, mode="drop"),
        parent=jnp.where(cut, NO_NODE, tree.parent),
    )
    return reroot(tree, tree.root, tree.root_states)


def _descends_from(parent: Array, node: Array) -> Array:
    """[B, N], by pointer doubling: every node ends up pointing at `node` or at NO_NODE."""
    top = node[:, None]

    def climbing(ancestor: Array) -> Array:
        return jnp.any((ancestor != top) & (ancestor != NO_NODE))

    def double(ancestor: Array) -> Array:
        return jnp.take_along_axis(ancestor, ancestor, 1)

    ancestor = jnp.where(jnp.arange(parent.shape[1]) == top, top, parent)
    return jax.lax.while_loop(climbing, double, ancestor) == top
