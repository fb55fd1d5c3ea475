"""A batch of preallocated search trees, and how to read a node's moves.

Axes: B trees, N nodes in each, A actions, S slots. A node keeps its moves in slots: one for each
action or, in a game where few of them are ever legal together, one for each legal move. M are the
slots that can hold a move: A in the first case, and S in the second. Values and proofs are stored
from Black's side, so turns need not alternate.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from ..games import State
from ..support import batches
from ..support.devices import on_cpu
from . import edge_stats

NO_NODE = 0  # a node that is never written, so a missing child reads as unvisited
EXCLUDED = -1.0  # the prior of a move that is illegal, or known to be no better than another

# A proof is WIN_SCORE less the moves left until the win, its negative for a loss, 0 for a draw.
WIN_SCORE = 10_000.0
UNPROVEN = float("nan")

# Tree and node numbers that broadcast together. The batch axis is indexed by hand, since `vmap`
# would copy the tree in every loop.
Place = tuple[Array, Array]
EVERYWHERE: Any = (slice(None), slice(None))  # the place of every node of every tree
Items = TypeVar("Items")
Results = TypeVar("Results")


class Extras(NamedTuple):
    """What the tree stores beyond the usual."""

    q: bool = False  # an untried move has the evaluator's value of it
    q_visits: bool = False
    rave: bool = False
    transpositions: bool = False
    scores: bool = False
    draws: bool = False
    ownership: bool = False
    discounts: bool = False


NO_EXTRAS = Extras()


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Tree:
    root: Array  # [B]
    evaluations: Array  # [B] positions that needed the evaluator, since the last new root
    free: Array  # [B, N] unused nodes, in the first `free_count` places
    free_count: Array  # [B]
    parent: Array  # [B, N]
    action: Array  # [B, N] the move that led here
    prior: Array  # [B, N] of that move
    states: State  # [B, N, ...]
    sign: Array  # [B, N] +1 where Black is to move, else -1
    visits: Array  # [B, N] 0 until the node has been evaluated
    value_sum: Array  # [B, N]
    score_sum: Array | None  # [B, N, len(Scores)]
    draw_sum: Array | None  # [B, N] of the chances of a draw
    discount_sum: Array | None  # [B, N] what `haste` has taken off `value_sum`
    ownership: Array | None  # [B, N, cells] by the node's own evaluation, as in `ownership`
    in_flight: Array  # [B, N] descents of the current batch that passed through here
    tried_prior: Array  # [B, N] the sum of the children's priors
    proof: Array  # [B, N]
    children: Array  # [B, N, S]
    edge_stats: Array  # [B, N, S]
    moves: Array | None  # [B, N, S] each slot's action, or A; None if slots are actions
    slot: Array | None  # [B, N] of the move that led here; the same
    transpositions: Array | None  # [B, N] by a hash of the position, a node that may hold it
    q: Array | None  # [B, N, M] the evaluator's value of each move for its player
    q_visits: Array | None  # [B, N, M] visits that took q, and the one that expanded the move
    rave: Array | None  # [B, N, M, 2] count and sum over simulations in which the move came later
    # For a game that `ReadsThreats`.
    threat_memory: Array | None  # [B, words]
    slowest_loss: Array | None  # [B, N] in plies, of the moves that it had left out, or 0
    num_actions: int = field(metadata={"static": True})
    # Walk all trees in step, for an accelerator, and not one after another.
    in_step: bool = field(metadata={"static": True})

    def _replace(self, **arrays: Any) -> Self:
        return replace(self, **arrays)

    @property
    def rows(self) -> Array:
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

    def only(self, wanted: ArrayLike, place: Place) -> Place:
        """For writes with `mode="drop"`: elsewhere the place lies outside the tree."""
        return place[0], jnp.where(wanted, place[1], self.capacity)

    def for_each(
        self, work: Callable[[Self, Items], tuple[Self, Results]], items: Items
    ) -> tuple[Self, Results]:
        """`work` must take one item, or all of them along a leading axis."""
        return work(self, items) if self.in_step else jax.lax.scan(work, self, items)

    def slot_into(self, place: Place) -> Array:
        return (self.action if self.slot is None else self.slot)[place]

    def slot_of(self, place: Place, action: Array) -> Array:
        if self.moves is None:
            return action
        return jnp.argmax(self.moves[place] == action[..., None], -1)

    def action_in(self, place: Place, slot: Array) -> Array:
        return slot if self.moves is None else self.moves[*place, slot].astype(jnp.int32)

    def moves_at(self, place: Place) -> Array | None:
        return None if self.moves is None else self.moves[place].astype(jnp.int32)

    def unpadded(self, slots: Array) -> Array:
        """[..., S] to [..., M]."""
        return slots[..., : self.num_actions] if self.moves is None else slots


def listed(by_action: Array, moves: Array | None, otherwise: Any = 0) -> Array:
    """[B, A] to [B, M], given the `moves` of a node in each tree."""
    if moves is None:
        return by_action
    return jnp.take_along_axis(by_action, moves, -1, "fill", otherwise)


class Edges(NamedTuple):
    """The moves out of one node of each tree, from the side of the player to move there."""

    prior: Array  # [B, M]
    visits: Array  # [B, M]
    value_sum: Array  # [B, M]
    in_flight: Array  # [B, M]
    proof: Array  # [B, M]
    awaits_evaluation: Array  # [B, M]
    node_visits: Array  # [B, 1]
    node_value: Array  # [B, 1] mean of everything backed up through the node
    q: Array | None = None  # [B, M] of the untried moves, or NaN
    rave: Array | None = None  # [B, M, 2]
    moves: Array | None = None  # [B, M] as in the tree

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

    def by_action(self, actions: int) -> "Edges":
        """With a column for each of so many actions, but no q or RAVE if that is a change."""
        if (moves := self.moves) is None:
            return self

        def spread(name: str, otherwise: ArrayLike) -> Array:
            blank = jnp.full((len(moves), actions), otherwise, getattr(self, name).dtype)
            rows = jnp.arange(len(moves))[:, None]
            return blank.at[rows, moves].set(getattr(self, name), mode="drop")

        return Edges(
            spread("prior", EXCLUDED),
            spread("visits", 0),
            spread("value_sum", 0),
            spread("in_flight", 0),
            spread("proof", UNPROVEN),
            spread("awaits_evaluation", False),
            self.node_visits,
            self.node_value,
        )


def edges_of(tree: Tree, node: Array, rows: Array | None = None) -> Edges:
    """`rows` are the trees that the nodes are in; by default there is one node for each tree."""
    here = (tree.rows if rows is None else rows, node)
    children, words = tree.unpadded(tree.children[here]), tree.unpadded(tree.edge_stats[here])

    def below(array: Array) -> Array:
        index = children if len(array) == 1 else children + tree.capacity * here[0][..., None]
        return (
            array.reshape(-1).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)
        )

    sign, node_visits = tree.sign[here][..., None], tree.visits[here][..., None]
    visits, value_sum = below(tree.visits), sign * below(tree.value_sum)
    is_tried = children != NO_NODE
    awaits_evaluation = is_tried & (visits == 0)
    if tree.q is not None and tree.q_visits is not None:
        q_visits = tree.q_visits[here] - is_tried
        visits, value_sum = visits + q_visits, value_sum + q_visits * tree.q[here]
    untried_prior = jnp.where(edge_stats.is_open(words), edge_stats.weight_of(words), EXCLUDED)
    for_mover = jnp.stack([jnp.ones_like(sign), sign], -1)
    return Edges(
        prior=jnp.where(is_tried, below(tree.prior), untried_prior),
        visits=visits,
        value_sum=value_sum,
        in_flight=below(tree.in_flight),
        proof=sign * below(tree.proof),
        awaits_evaluation=awaits_evaluation,
        node_visits=node_visits,
        node_value=sign * tree.value_sum[here][..., None] / jnp.maximum(node_visits, 1),
        q=edge_stats.value_of(words, jnp.nan),
        rave=None if tree.rave is None else for_mover * tree.rave[here],
        moves=tree.moves_at(here),
    )


def mean_draw(tree: Tree, place: Place) -> Array:
    """The chance of a draw, over all simulations through these nodes."""
    assert tree.draw_sum is not None
    return tree.draw_sum[place] / jnp.maximum(tree.visits[place], 1)


def fenced(results: Results) -> Results:
    """A tree and what has been read from it. On an accelerator XLA may otherwise put a reading off
    until after the next update, and keep a copy of the array for it."""
    return results if on_cpu() else jax.lax.optimization_barrier(results)


def doubled(pointers: Array) -> Array:
    """[B, N] pointers to nodes, each followed twice."""
    return jnp.take_along_axis(pointers, pointers, 1, mode="promise_in_bounds")


def chain_ends(pointers: Array) -> Array:
    """The nodes that point at themselves, to which [B, N] pointers lead. It takes the steps that
    the longest chain would, so an accelerator need not ask the host when to stop."""
    for _ in range(pointers.shape[1].bit_length()):
        pointers = doubled(pointers)
    return pointers


def child_of(tree: Tree, node: Array, action: Array, rows: Array | None = None) -> Array:
    """NO_NODE unless the child exists. An unevaluated node's row is left over from before."""
    here = (tree.rows if rows is None else rows, node)
    child = tree.children[*here, slot := tree.slot_of(here, action)]
    return jnp.where(
        (tree.visits[here] > 0) & (tree.action_in(here, slot) == action), child, NO_NODE
    )
