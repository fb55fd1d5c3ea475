"""One batch of simulations: descend, expand, back up. Axes as in `tree`, and K leaves a tree."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from .. import batches
from ..games import Game, State, colour_sign
from .evaluators import Evaluator
from .puct import Puct, puct_scores
from .tree import EXCLUDED, NO_NODE, UNPROVEN, WIN_SCORE, Edges, Tree, edges_of

# [B, A] scores of the root's moves; -inf where a descent may not go.
RootRule = Callable[[Edges], Array]


class Leaves(NamedTuple):
    node: Array  # [B, K] where each descent ended
    is_new: Array  # [B, K] the node awaits its evaluation
    counts: Array  # [B, K] False for a descent that had nowhere to go


class _Walk(NamedTuple):
    in_flight: Array  # [B, N]
    node: Array  # [B]
    action: Array  # [B] the move chosen at `node`
    blocked: Array  # [B] every move there awaits an evaluation
    moving: Array  # [B]


def simulate(
    game: Game,
    evaluator: Evaluator,
    tree: Tree,
    key: Array,
    *,
    puct: Puct,
    root_rule: RootRule,
    budget: Array,
    leaves_per_tree: int,
) -> Tree:
    """Run up to `leaves_per_tree` simulations in each tree, and at most `budget` [B].

    An unevaluated root is a leaf like any other, so it takes the first simulation.
    """

    def descend_lane(tree: Tree, lane: Array) -> tuple[Tree, Leaves]:
        active = (lane < budget) & (tree.free_count > 0)
        return _descend(tree, puct, root_rule, active, is_first=lane == 0)

    tree, leaves = jax.lax.scan(descend_lane, tree, jnp.arange(leaves_per_tree))
    leaves = jax.tree.map(jnp.transpose, leaves)
    tree, values = _expand(game, evaluator, tree, leaves, key)
    return _back_up_proofs(_back_up_values(tree, leaves, values), leaves)


def _descend(
    tree: Tree, puct: Puct, root_rule: RootRule, active: Array, is_first: Array
) -> tuple[Tree, Leaves]:
    """One descent in every active tree. It leaves virtual losses for the descents after it."""
    rows = tree.rows

    def choose(walk: _Walk, rule: RootRule) -> _Walk:
        # Write before reading: the other order makes XLA copy the array at every step.
        in_flight = walk.in_flight.at[rows, walk.node].add(walk.moving.astype(jnp.int32))
        scores = rule(edges_of(tree._replace(in_flight=in_flight), walk.node))
        action = jnp.where(walk.moving, jnp.argmax(scores, -1), walk.action)
        blocked = jnp.where(walk.moving, scores.max(-1) == -jnp.inf, walk.blocked)
        child = tree.children[rows, walk.node, action]
        enters = walk.moving & ~blocked & (child != NO_NODE)
        node = jnp.where(enters, child, walk.node)
        return _Walk(in_flight, node, action, blocked, enters & jnp.isnan(tree.proof[rows, node]))

    root_is_new = tree.root_visits == 0
    walking = active & ~root_is_new
    start = _Walk(tree.in_flight, tree.root, jnp.zeros_like(rows), ~walking, walking)
    walk = jax.lax.while_loop(
        lambda walk: walk.moving.any(),
        lambda walk: choose(walk, lambda edges: puct_scores(edges, puct)),
        choose(start, root_rule),
    )

    at_proof = (walk.node != tree.root) & ~jnp.isnan(tree.proof[rows, walk.node])
    grows = ~walk.blocked & ~at_proof
    child = tree.free[rows, tree.free_count - 1]
    new = (rows, jnp.where(grows, child, tree.capacity))
    edge = (rows, jnp.where(grows, walk.node, tree.capacity), walk.action)
    tree = tree._replace(
        free_count=tree.free_count - grows,
        parent=tree.parent.at[new].set(walk.node, mode="drop"),
        action=tree.action.at[new].set(walk.action, mode="drop"),
        in_flight=walk.in_flight.at[new].set(1, mode="drop"),
        children=tree.children.at[edge].set(child, mode="drop"),
    )
    is_new = grows | (active & root_is_new & is_first)
    return tree, Leaves(jnp.where(grows, child, walk.node), is_new, is_new | at_proof)


def _expand(
    game: Game, evaluator: Evaluator, tree: Tree, leaves: Leaves, key: Array
) -> tuple[Tree, Array]:
    """Play the move into each new leaf, and evaluate them in one call. Gives values [B, K]."""
    rows = jnp.repeat(tree.rows, leaves.node.shape[1])
    node = leaves.node.reshape(-1)
    is_root = node == tree.root[rows]
    before = batches.take(tree.states, (rows, jnp.where(is_root, node, tree.parent[rows, node])))
    states = batches.select(is_root, before, jax.vmap(game.step)(before, tree.action[rows, node]))

    evaluation = evaluator(game, states, key)
    allowed, proof = jax.vmap(lambda state: judge(game, state, game.has_fast_tactics))(states)
    prior = jnp.where(allowed, jax.nn.softmax(evaluation.logits, where=allowed), EXCLUDED)
    sign = colour_sign(jax.vmap(game.to_play)(states)).astype(jnp.float32)

    new = (rows, jnp.where(leaves.is_new.reshape(-1), node, tree.capacity))

    def store(array: Array, values: Array | int) -> Array:
        return array.at[new].set(values, mode="drop")

    tree = tree._replace(
        states=jax.tree.map(store, tree.states, states),
        sign=store(tree.sign, sign),
        proof=store(tree.proof, sign * proof),
        prior=store(tree.prior, prior),
        children=store(tree.children, NO_NODE),
    )
    return tree, (sign * evaluation.value).reshape(leaves.node.shape)


def judge(game: Game, state: State, use_tactics: bool) -> tuple[Array, Array]:
    """The moves worth searching [A], and what the rules prove for the side to move."""
    allowed, proof = game.legal(state), UNPROVEN
    if use_tactics:
        wins, loses = game.tactics(state)
        safe = allowed & ~loses
        allowed = jnp.where(wins.any(), wins, jnp.where(safe.any(), safe, allowed))
        proof = jnp.where(wins.any(), WIN_SCORE - 1, jnp.where(safe.any(), proof, 2 - WIN_SCORE))
    over, black_value = game.outcome(state)
    result = colour_sign(game.to_play(state)) * black_value
    return allowed & ~over, jnp.where(over, result * WIN_SCORE, proof)


def _back_up_values(tree: Tree, leaves: Leaves, values: Array) -> Tree:
    rows = tree.rows[:, None]
    proof = tree.proof[rows, leaves.node]
    value = jnp.where(jnp.isnan(proof), values, jnp.sign(proof))
    value = jnp.where(leaves.counts, value, 0)

    def climb(carry: tuple[Array, Array, Array, Array]) -> tuple[Array, Array, Array, Array]:
        node, visits, value_sum, in_flight = carry
        here = (rows, jnp.where(node == NO_NODE, tree.capacity, node))
        return (
            tree.parent[rows, node],
            visits.at[here].add(leaves.counts.astype(jnp.int32), mode="drop"),
            value_sum.at[here].add(value, mode="drop"),
            in_flight.at[here].set(0, mode="drop"),
        )

    _, visits, value_sum, in_flight = jax.lax.while_loop(
        lambda carry: jnp.any(carry[0] != NO_NODE),
        climb,
        (leaves.node, tree.visits, tree.value_sum, tree.in_flight),
    )
    return tree._replace(visits=visits, value_sum=value_sum, in_flight=in_flight)


def _back_up_proofs(tree: Tree, leaves: Leaves) -> Tree:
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

    is_news = leaves.is_new & ~jnp.isnan(tree.proof[rows, leaves.node])
    start = jnp.where(is_news, tree.parent[rows, leaves.node], NO_NODE)
    _, proof = jax.lax.while_loop(
        lambda carry: jnp.any(carry[0] != NO_NODE), prove, (start, tree.proof)
    )
    return tree._replace(proof=proof)
