"""One batch of simulations: descend, expand, back up. Axes as in `tree`, and K leaves a tree."""

import jax
import jax.numpy as jnp
from jax import Array

from .. import batches
from ..compiling import in_one_kernel
from ..games import Game, State, colour_sign
from .backup import back_up_proofs, back_up_values
from .descent import Leaf, RootRule, descend
from .evaluators import Evaluation, Evaluator
from .selection import Selection
from .tree import EXCLUDED, NO_NODE, UNPROVEN, WIN_SCORE, Tree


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

    def find_leaves(tree: Tree) -> tuple[Tree, Leaf, State]:
        tree, leaves = jax.lax.scan(
            lambda tree, lane: descend(tree, rule, root_rule, lane, target),
            tree,
            jnp.arange(leaves_per_tree),
        )
        leaves = jax.tree.map(jnp.transpose, leaves)
        return tree, leaves, _states_at(game, tree, leaves)

    def take_in(tree: Tree, leaves: Leaf, states: State, evaluation: Evaluation) -> Tree:
        return _back_up(_expand(game, tree, leaves, states, evaluation), leaves, evaluation)

    tree, leaves, states = in_one_kernel(find_leaves, tree)
    evaluation = evaluator(game, states, key)._replace(ownership=None)
    return in_one_kernel(take_in, tree, leaves, states, evaluation)


def _flat_index(tree: Tree, leaves: Leaf) -> tuple[Array, Array]:
    return jnp.repeat(tree.rows, leaves.node.shape[1]), leaves.node.reshape(-1)


def _states_at(game: Game, tree: Tree, leaves: Leaf) -> State:
    """[B·K, ...], by playing the move into each leaf."""
    rows, node = _flat_index(tree, leaves)
    is_root = node == tree.root[rows]
    before = batches.take(tree.states, (rows, jnp.where(is_root, node, tree.parent[rows, node])))
    return batches.select(is_root, before, jax.vmap(game.step)(before, tree.action[rows, node]))


def _expand(game: Game, tree: Tree, leaves: Leaf, states: State, evaluation: Evaluation) -> Tree:
    allowed, proof = jax.vmap(lambda state: judge(game, state, game.has_fast_tactics))(states)
    prior = jnp.where(allowed, jax.nn.softmax(evaluation.logits, where=allowed), EXCLUDED)
    if (q := evaluation.action_values) is None:  # only visits that take q need a stand-in
        q = jnp.nan if tree.q_visits is None else evaluation.value[:, None]
    sign = colour_sign(jax.vmap(game.to_play)(states)).astype(jnp.float32)
    rows, node = _flat_index(tree, leaves)
    new = (rows, jnp.where(leaves.is_new.reshape(-1), node, tree.capacity))

    def store(array: Array, values: Array | float) -> Array:
        return array.at[new].set(values, mode="drop")

    return tree._replace(
        states=jax.tree.map(store, tree.states, states),
        sign=store(tree.sign, sign),
        proof=store(tree.proof, sign * proof),
        prior=store(tree.prior, prior),
        children=store(tree.children, NO_NODE),
        q=None if tree.q is None else store(tree.q, q),
        q_visits=None if tree.q_visits is None else store(tree.q_visits, 0),
        rave=None if tree.rave is None else store(tree.rave, 0),
    )


def _back_up(tree: Tree, leaves: Leaf, evaluation: Evaluation) -> Tree:
    shape, at_leaf = leaves.node.shape, (tree.rows[:, None], leaves.node)
    proof, played = tree.proof[at_leaf], evaluation.played
    guess = tree.sign[at_leaf] * evaluation.value.reshape(shape)
    values = jnp.where(jnp.isnan(proof), guess, jnp.sign(proof))
    if played is not None:
        played = played.reshape(*shape, -1) * jnp.isnan(proof)[..., None]
    tree = back_up_values(tree, leaves.node, values, leaves.counts, played)
    return back_up_proofs(tree, leaves.node, leaves.is_new)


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
