"""One batch of simulations: descend, expand, back up. Axes as in `tree`, and L leaves in all."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ..compiler.compiling import in_one_kernel, uses_native_code
from ..games import Game, State, colour_sign
from ..games.tactics import ForcedWins, Progress, Progresses, ReadsThreats, Threats
from ..support import batches
from . import edge_stats, transpositions
from .backup import back_up_proof, back_up_value
from .descent import NO_ACTION, Leaf, RootRule, find_leaves
from .evaluators import BoardByBoard, Evaluation, Evaluator
from .haste import discounted, mean_discount
from .ownership import as_stored
from .pruning import bans_at, judge, with_forced_win, with_threats
from .scores import seen_by, with_bonus
from .selection import Selection
from .tree import NO_NODE, UNPROVEN, Tree, fenced, mean_draw

INFINITY_BITS = 0x7F800000


class Batch(NamedTuple):
    """Leaves on their way to the evaluator. Each array has the leading axis L."""

    rows: Array
    leaves: Leaf
    states: State
    sign: Array
    allowed: Array  # [L, M]
    proof: Array  # for the side to move
    wanted: Array  # nothing but the evaluator can say what this position is worth
    progress: Progress | None = None  # if the tree has discounts
    table_place: Array | None = None
    transposed: Evaluation | None = None  # with priors in place of logits
    slowest_loss: Array | None = None
    moves: Array | None = None  # [L, M] as in the tree


class Restriction(NamedTuple):
    """What a caller's bans ask of the search of one tree."""

    # [A] and a proof for the mover. The root gets these moves even if the rules would prune them.
    root_moves: Array
    root_proof: Array
    avoided: Array | None  # as in `bans_at`
    reopens: Array  # in a game of territory, the root's children start `reopened`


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
    restriction: Restriction | None = None,
) -> Tree:
    """Evaluate up to `leaves_per_tree` leaves in each tree, short of `target` [B] root visits.

    An unevaluated root is a leaf like any other, so it takes the first simulation.
    """
    tree, batch = gather(game, tree, rule, root_rule, target, leaves_per_tree, restriction)
    if isinstance(evaluator, BoardByBoard):
        evaluation = evaluator.evaluate_only(game, batch.states, batch.wanted, batch.moves)
    else:
        evaluation = evaluator(game, batch.states, key).of_moves(batch.moves)
    return take_in(tree, rule, batch, evaluation)


def gather(
    game: Game,
    tree: Tree,
    rule: Selection,
    root_rule: RootRule,
    target: Array,
    leaves_per_tree: int,
    restriction: Restriction | None = None,
) -> tuple[Tree, Batch]:
    """The rules get a kernel of their own: a game that needs XLA must not take the tree there."""
    avoided = restriction and restriction.avoided
    reads_threats = tree.threat_memory is not None

    def descents(tree: Tree) -> tuple[Any, ...]:
        tree, leaves = find_leaves(tree, rule, root_rule, target, leaves_per_tree)
        rows = jnp.repeat(tree.rows, leaves_per_tree)
        leaves = jax.tree.map(lambda array: array.reshape(-1, *array.shape[2:]), leaves)
        is_root = leaves.node == tree.root[rows]
        above = jnp.where(is_root, leaves.node, tree.parent[rows, leaves.node])
        before = batches.take(tree.states, (rows, above))
        depth = None if avoided is None else _depths(tree, rows, leaves.node)
        move = (tree.action[rows, leaves.node], above == tree.root[rows], depth)
        return fenced((tree, rows, leaves, is_root, before, *move))

    def judged(state: State, depth: Any) -> tuple[Array, Array]:
        bans = None if avoided is None else bans_at(avoided, game.to_play(state), depth)
        return judge(game, state, game.has_fast_tactics, bans)

    def rules(
        _: object, nodes: Array, is_new: Array, is_root: Array, before: State, *move: Array
    ) -> tuple[Any, ...]:
        action, is_from_root, depth = move
        if game.has_branches and uses_native_code():  # `vmap` would take every branch
            state = jax.lax.map(lambda lane: game.step(*lane), (before, action))
        else:
            state = jax.vmap(game.step)(before, action)
        if restriction is not None and game.territory:
            reopened = jax.vmap(game.territory.reopened)(state)
            state = batches.select(is_from_root & restriction.reopens, reopened, state)
        state = batches.select(is_root, before, state)
        allowed, proof = jax.vmap(judged)(state, depth)
        if restriction is not None:
            allowed |= is_root[:, None] & restriction.root_moves
            proof = jnp.where(is_root & ~(restriction.root_proof > 0), UNPROVEN, proof)
        if isinstance(game, ForcedWins) and not reads_threats:
            # A root keeps all its moves, since the caller may have ruled the winning one out.
            lanes = (state, allowed, proof, nodes * (is_new & ~is_root))
            each = None if uses_native_code() else len(is_new)
            allowed, proof = jax.lax.map(
                lambda lane: with_forced_win(game, *lane)[:2], lanes, batch_size=each
            )
        sign = colour_sign(jax.vmap(game.to_play)(state)).astype(jnp.float32)
        # A lost position still needs priors, to choose the most stubborn move by.
        wanted, progress = is_new & allowed.any(-1) & ~(proof > 0), None
        if tree.discount_sum is not None and isinstance(game, Progresses):
            progress = jax.vmap(game.progress)(state)
        return state, sign, allowed, proof, wanted, progress

    tree, rows, leaves, *moves = in_one_kernel(descents, tree)
    nodes = jnp.asarray(rule.forcing_nodes)
    batch = Batch(rows, leaves, *in_one_kernel(rules, (), nodes, leaves.is_new, *moves))
    if reads_threats:
        tree, batch = _with_threats(game, tree, rule, batch, is_root=moves[0])
    if tree.moves is not None:
        batch = in_one_kernel(_with_moves_listed, (), tree, batch)
    if tree.transpositions is not None:
        batch = in_one_kernel(_with_transpositions, (), tree, batch)
    return tree, batch


def take_in(tree: Tree, rule: Selection, batch: Batch, evaluation: Evaluation) -> Tree:
    """Expands the leaves of a batch, and backs their values up.

    The evaluation is `of_moves` of the batch. One that is not finite makes the root's value NaN,
    which the caller must look for.
    """

    def back_up(tree: Tree, batch: Batch, evaluation: Evaluation, owners: Array | None) -> Tree:
        if tree.ownership is not None:
            new = tree.only(batch.leaves.is_new, (batch.rows, batch.leaves.node))
            tree = tree._replace(
                ownership=tree.ownership.at[new].set(0 if owners is None else owners, mode="drop")
            )
        is_broken = batch.wanted & ~_is_finite(evaluation, batch.allowed)
        if batch.progress is not None:
            evaluation = discounted(tree, evaluation, batch.progress)
        evaluation = evaluation._replace(moves_left=None)
        if (known := batch.transposed) is not None:
            q = None if evaluation.action_values is None else known.action_values
            known = known._replace(
                action_values=q, played=evaluation.played, scores=evaluation.scores
            )
            evaluation = batches.select(batch.wanted, evaluation, known)
        tree = _expand(tree, rule, batch, evaluation)
        held = len(batch.rows) > len(tree.root)
        return _back_up(tree, rule, batch, evaluation, is_broken, held)

    # XLA's exponential takes a register at a time.
    priors = jax.nn.softmax(evaluation.logits, where=batch.allowed)
    draw = None if tree.draw_sum is None else evaluation.draw
    if tree.draw_sum is not None and draw is None:  # only the rules will find any
        draw = jnp.zeros_like(evaluation.value)
    used = evaluation._replace(logits=priors, ownership=None, draw=draw)
    owners = None
    if tree.ownership is not None and evaluation.ownership is not None:
        owners = as_stored(evaluation.ownership, batch.sign * batch.wanted)
    return in_one_kernel(back_up, tree, batch, used, owners)


def _is_finite(evaluation: Evaluation, allowed: Array) -> Array:
    """[L], with priors in place of logits. A sum is finite only if its parts are."""
    of_moves, value = evaluation.logits.astype(jnp.float32), evaluation.value
    if evaluation.action_values is not None:
        of_moves += jnp.where(allowed, evaluation.action_values, 0)
    if evaluation.scores is not None:
        value += evaluation.scores.sum(-1)
    # As integers a CPU compares a register at a time, and NaN lies above infinity.
    largest = (jax.lax.bitcast_convert_type(of_moves, jnp.int32) & 2**31 - 1).max(-1)
    return (jnp.abs(value) < jnp.inf) & (largest < INFINITY_BITS)


def _depths(tree: Tree, rows: Array, nodes: Array) -> Array:
    def climb(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        above = tree.parent[rows, carry[0]]
        return above, carry[1] + (above != NO_NODE)

    start = (nodes, jnp.zeros_like(rows))
    return jax.lax.while_loop(lambda carry: jnp.any(carry[0] != NO_NODE), climb, start)[1]


def _with_threats(
    game: Game, tree: Tree, rule: Selection, batch: Batch, is_root: Array
) -> tuple[Tree, Batch]:
    def judged(batch: Batch, threats: Threats) -> Batch:
        allowed, proof, _, slowest = jax.vmap(with_threats)(threats, batch.allowed, batch.proof)
        wanted = batch.wanted & ~(proof > 0)
        return batch._replace(allowed=allowed, proof=proof, wanted=wanted, slowest_loss=slowest)

    assert isinstance(game, ReadsThreats) and tree.threat_memory is not None
    is_due = batch.leaves.is_new & ~is_root & jnp.isnan(batch.proof)
    nodes = is_due[:, None] * jnp.array([rule.forcing_nodes, rule.threat_nodes])
    memory, threats = game.read_threats(tree.threat_memory, batch.rows, batch.states, nodes)
    return tree._replace(threat_memory=memory), in_one_kernel(judged, batch, threats)


def _with_moves_listed(_: object, tree: Tree, batch: Batch) -> Batch:
    slots, actions = tree.edge_stats.shape[-1], tree.num_actions
    moves = jax.vmap(lambda mask: batches.true_places(mask, slots, actions))(batch.allowed)
    return batch._replace(allowed=moves < actions, moves=moves)


def _with_transpositions(_: object, tree: Tree, batch: Batch) -> Batch:
    place = transpositions.table_places(tree, batch.states)
    same = transpositions.find(tree, (batch.rows, place), batch.states, batch.moves)
    same = jnp.where(batch.wanted, same, NO_NODE)
    known = transpositions.known_of(tree, (batch.rows, same))
    wanted = batch.wanted & (same == NO_NODE)
    return batch._replace(wanted=wanted, table_place=place, transposed=known)


def _expand(tree: Tree, rule: Selection, batch: Batch, evaluation: Evaluation) -> Tree:
    new = tree.only(batch.leaves.is_new, (batch.rows, batch.leaves.node))

    def store(array: Array | None, values: Array | float | None) -> Array | None:
        return None if array is None or values is None else array.at[new].set(values, mode="drop")

    has_q = evaluation.action_values is not None
    q = evaluation.value[:, None] if evaluation.action_values is None else evaluation.action_values
    if tree.score_sum is not None and evaluation.scores is not None:
        q = with_bonus(q, evaluation.value, evaluation.scores)
    first_play = q if has_q and rule.first_play_q is not None else jnp.nan
    words = edge_stats.packed(first_play, evaluation.logits, batch.allowed)
    padding = ((0, 0), (0, tree.edge_stats.shape[-1] - words.shape[-1]))
    words = jnp.pad(words, padding, constant_values=edge_stats.CLOSED << 16)
    moves = None if batch.moves is None else batch.moves.astype(jnp.int16)
    if tree.transpositions is not None and batch.table_place is not None:
        entries = tree.only(batch.wanted, (batch.rows, batch.table_place))
        tree = tree._replace(
            transpositions=tree.transpositions.at[entries].set(batch.leaves.node, mode="drop")
        )
    return tree._replace(
        evaluations=tree.evaluations + batch.wanted.reshape(len(tree.root), -1).sum(1),
        states=jax.tree.map(store, tree.states, batch.states),
        sign=store(tree.sign, batch.sign),
        proof=store(tree.proof, batch.sign * batch.proof),
        slowest_loss=store(tree.slowest_loss, batch.slowest_loss),
        edge_stats=store(tree.edge_stats, words),
        moves=store(tree.moves, moves),
        children=store(tree.children, NO_NODE),
        q=store(tree.q, jnp.nan_to_num(q)),
        q_visits=store(tree.q_visits, 0),
        rave=store(tree.rave, 0),
    )


def _back_up(
    tree: Tree, rule: Selection, batch: Batch, evaluation: Evaluation, is_broken: Array, held: bool
) -> Tree:
    leaves, at_leaf, figures = batch.leaves, (batch.rows, batch.leaves.node), {}
    sign, proof, guess, played = tree.sign[at_leaf], tree.proof[at_leaf], evaluation.value, None
    if tree.q is not None:
        q = tree.q[*at_leaf, tree.slot_of(at_leaf, leaves.q_move)]
        guess = jnp.where(leaves.q_move == NO_ACTION, guess, q)
    if tree.rave is not None:
        played = sign[:, None] * jax.nn.one_hot(leaves.q_move, tree.num_actions)
        if evaluation.played is not None:
            played += evaluation.played * (leaves.is_new & jnp.isnan(proof))[:, None]
    values = jnp.where(jnp.isnan(proof), sign * guess, jnp.sign(proof))
    if tree.score_sum is not None and evaluation.scores is not None:
        # A leaf that was not evaluated leaves the means as they stand.
        nearest = (batch.rows, jnp.where(leaves.is_new, tree.parent[at_leaf], leaves.node))
        means = tree.score_sum[nearest] / jnp.maximum(tree.visits[nearest], 1)[:, None]
        scores = batches.select(batch.wanted, seen_by(sign, evaluation.scores), means)
        scores = scores.at[:, 0].set(jnp.where(jnp.isnan(proof), scores[:, 0], 0))
        values += jnp.where(leaves.q_move == NO_ACTION, scores[:, 0], 0)  # a q has its bonus
        figures["score_sum"] = scores
    values, draws = jnp.where(is_broken, jnp.nan, values), evaluation.draw
    if draws is not None:
        if tree.q is not None:  # a move that takes its q leaves the mean as it stands
            draws = jnp.where(leaves.q_move == NO_ACTION, draws, mean_draw(tree, at_leaf))
        figures["draw_sum"] = jnp.where(jnp.isnan(proof), draws, 1.0 * (proof == 0))
    if evaluation.discount is not None:
        discount = sign * evaluation.discount
        discount = jnp.where(leaves.q_move == NO_ACTION, discount, mean_discount(tree, at_leaf))
        figures["discount_sum"] = jnp.where(jnp.isnan(proof), discount, 0)

    def climb(tree: Tree, item: tuple[Any, ...]) -> tuple[Tree, None]:
        rows, leaf, value, figures, played = item
        # Proofs first: the climb with the values also renews the edges on the way.
        tree = back_up_proof(tree, (rows, leaf.node), leaf.is_new)
        return back_up_value(tree, rule, rows, leaf, value, figures, played, held), None

    return tree.for_each(climb, (batch.rows, leaves, values, figures, played))[0]
