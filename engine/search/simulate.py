"""One batch of simulations: descend, expand, back up. Axes as in `tree`, and L leaves in all."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ..games import Game, State, colour_sign
from ..support import batches
from ..support.compiling import in_one_kernel
from . import edge_stats, transpositions
from .backup import back_up_proof, back_up_value
from .descent import NO_ACTION, Leaf, RootRule, find_leaves
from .evaluators import BoardByBoard, Evaluation, Evaluator
from .selection import Selection
from .tree import NO_NODE, UNPROVEN, WIN_SCORE, Tree


class _Batch(NamedTuple):
    """Each array has the leading axis L."""

    rows: Array
    leaves: Leaf
    states: State
    allowed: Array
    proof: Array  # for the side to move
    wanted: Array  # nothing but the evaluator can say what this position is worth
    table_place: Array | None
    # Read before anything is written to the tree, or XLA would keep a copy of it.
    from_twin: Evaluation | None


def simulate(
    game: Game,
    evaluator: Evaluator,
    tree: Tree,
    key: Array,
    *,
    rule: Selection,
    root_rule: RootRule,
    target: Array,
    leaves_per_tree: int,
) -> Tree:
    """Evaluate up to `leaves_per_tree` leaves in each tree, short of `target` [B] root visits.

    An unevaluated root is a leaf like any other, so it takes the first simulation.
    """

    def gather(tree: Tree) -> tuple[Tree, _Batch]:
        tree, leaves = find_leaves(tree, rule, root_rule, target, leaves_per_tree)
        return tree, _batch_of(game, tree, leaves)

    def take_in(tree: Tree, batch: _Batch, evaluation: Evaluation) -> Tree:
        if (known := batch.from_twin) is not None:
            q = None if evaluation.action_values is None else known.action_values
            known = known._replace(action_values=q, played=evaluation.played)
            evaluation = batches.select(batch.wanted, evaluation, known)
        tree = _expand(game, tree, rule, batch, evaluation)
        return _back_up(tree, rule, batch, evaluation, held=leaves_per_tree > 1)

    tree, batch = in_one_kernel(gather, tree)
    if isinstance(evaluator, BoardByBoard):
        evaluation = evaluator.evaluate_only(game, batch.states, batch.wanted)
    else:
        evaluation = evaluator(game, batch.states, key)
    return in_one_kernel(take_in, tree, batch, evaluation._replace(ownership=None))


def judge(game: Game, state: State, use_tactics: bool) -> tuple[Array, Array]:
    """The moves worth searching [A], and what the rules prove for the side to move."""
    allowed, proof = game.sensible(state), UNPROVEN
    if use_tactics:
        wins, loses = game.tactics(state)
        safe = allowed & ~loses
        allowed = jnp.where(wins.any(), wins, jnp.where(safe.any(), safe, allowed))
        proof = jnp.where(wins.any(), WIN_SCORE - 1, jnp.where(safe.any(), proof, 2 - WIN_SCORE))
    over, black_value = game.outcome(state)
    result = colour_sign(game.to_play(state)) * black_value
    return allowed & ~over, jnp.where(over, result * WIN_SCORE, proof)


def _batch_of(game: Game, tree: Tree, leaves: Leaf) -> _Batch:
    """Plays the move into each of the [B, K] leaves."""
    rows = jnp.repeat(tree.rows, leaves.node.shape[1])
    leaves = jax.tree.map(jnp.ravel, leaves)
    node = leaves.node
    is_root = node == tree.root[rows]
    before = batches.take(tree.states, (rows, jnp.where(is_root, node, tree.parent[rows, node])))
    states = batches.select(is_root, before, jax.vmap(game.step)(before, tree.action[rows, node]))
    allowed, proof = jax.vmap(lambda state: judge(game, state, game.has_fast_tactics))(states)
    # A lost position still needs priors, to choose the most stubborn move by.
    wanted, table_place, known = leaves.is_new & allowed.any(-1) & ~(proof > 0), None, None
    if tree.twins is not None:
        table_place = transpositions.table_places(tree, states)
        twin = jnp.where(
            wanted, transpositions.find_twins(tree, (rows, table_place), states), NO_NODE
        )
        wanted, known = wanted & (twin == NO_NODE), transpositions.known_of(tree, (rows, twin))
    return _Batch(rows, leaves, states, allowed, proof, wanted, table_place, known)


def _expand(game: Game, tree: Tree, rule: Selection, batch: _Batch, evaluation: Evaluation) -> Tree:
    new = tree.only(batch.leaves.is_new, (batch.rows, batch.leaves.node))

    def store(array: Array | None, values: Array | float | None) -> Array | None:
        return None if array is None or values is None else array.at[new].set(values, mode="drop")

    q = evaluation.action_values
    offered = jnp.nan if q is None or rule.first_play_q is None else q
    words = edge_stats.offer(
        offered, jax.nn.softmax(evaluation.logits, where=batch.allowed), batch.allowed
    )
    words, moves = _in_slots(tree, words, batch.allowed)
    sign = colour_sign(jax.vmap(game.to_play)(batch.states)).astype(jnp.float32)
    if tree.twins is not None and batch.table_place is not None:
        entries = tree.only(batch.wanted, (batch.rows, batch.table_place))
        tree = tree._replace(twins=tree.twins.at[entries].set(batch.leaves.node, mode="drop"))
    return tree._replace(
        evaluations=tree.evaluations + batch.wanted.reshape(len(tree.root), -1).sum(1),
        states=jax.tree.map(store, tree.states, batch.states),
        sign=store(tree.sign, sign),
        proof=store(tree.proof, sign * batch.proof),
        offers=store(tree.offers, words),
        moves=store(tree.moves, moves),
        children=store(tree.children, NO_NODE),
        q=store(tree.q, evaluation.value[:, None] if q is None else jnp.nan_to_num(q)),
        q_visits=store(tree.q_visits, 0),
        rave=store(tree.rave, 0),
    )


def _in_slots(tree: Tree, words: Array, allowed: Array) -> tuple[Array, Array | None]:
    """[L, A] offers as [L, S], with the action in each slot if the tree lists them."""
    slots, unused = tree.offers.shape[-1], edge_stats.CLOSED << 16
    if tree.moves is None:
        return jnp.pad(words, ((0, 0), (0, slots - tree.num_actions)), constant_values=unused), None
    moves = jax.vmap(lambda mask: jnp.flatnonzero(mask, size=slots, fill_value=len(mask)))(allowed)
    listed = jnp.take_along_axis(words, moves, 1, mode="fill", fill_value=unused)
    return listed, moves.astype(tree.moves.dtype)


def _back_up(
    tree: Tree, rule: Selection, batch: _Batch, evaluation: Evaluation, held: bool
) -> Tree:
    leaves, at_leaf = batch.leaves, (batch.rows, batch.leaves.node)
    sign, proof, guess, played = tree.sign[at_leaf], tree.proof[at_leaf], evaluation.value, None
    if tree.q is not None:
        guess = jnp.where(leaves.q_move == NO_ACTION, guess, tree.q[*at_leaf, leaves.q_move])
    if tree.rave is not None:
        played = sign[:, None] * jax.nn.one_hot(leaves.q_move, tree.num_actions)
        if evaluation.played is not None:
            played += evaluation.played * (leaves.is_new & jnp.isnan(proof))[:, None]
    values = jnp.where(jnp.isnan(proof), sign * guess, jnp.sign(proof))

    def climb(tree: Tree, item: tuple[Array, Leaf, Array, Array | None]) -> tuple[Tree, None]:
        rows, leaf, value, played = item
        # Proofs first: the climb with the values also renews the offers on the way.
        tree = back_up_proof(tree, (rows, leaf.node), leaf.is_new)
        return back_up_value(tree, rule, (rows, leaf.node), value, leaf.counts, played, held), None

    return tree.for_each(climb, (batch.rows, leaves, values, played))[0]
