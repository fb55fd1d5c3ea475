"""The jitted programs that the host calls to search one tree, a few milliseconds at a time."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ..compiler.compiling import compiled, in_one_kernel
from ..games import Game, State
from ..games.tactics import ReadsThreats
from ..support import batches
from .allocation import blank_tree, reroot, thin, without_threats
from .descent import NO_ACTION
from .evaluators import Evaluation, Evaluator
from .haste import mean_discount, with_haste
from .pruning import Bans, judge_root
from .scores import seen_by
from .selection import Selection, best_of, selection_scores, with_rave
from .simulate import Batch, Restriction, gather, simulate, take_in
from .symmetry import representatives
from .tree import (
    EXCLUDED,
    NO_NODE,
    UNPROVEN,
    WIN_SCORE,
    Edges,
    Extras,
    Tree,
    child_of,
    edges_of,
    listed,
    mean_draw,
)
from .visits import move_ranks, noise_of, ranks_with_lcb, visit_shares, with_noise
from .widening import Widening

LINE_LENGTH = 16
# The root reads further than a leaf, so that a forced win that was begun is found again.
ROOT_FORCING_FACTOR = 100


class Root(NamedTuple):
    """What stays fixed during one search."""

    allowed: Array  # [1, A]
    noise: Array  # [1, A]
    dirichlet_alpha: Array
    seed: Array
    proof: Array  # for the mover, by the rules' tactics
    representatives: Array  # [A] for each move, the one that is searched in its place
    copies: Array  # [A] how many moves each stands for
    forced_line: Any = None  # as in `Judgement`, like the next
    slowest_loss: Any = None
    invites_swap: Any = False  # the opponent may take any move over, so the most even is best
    lcb_margin: Any = 0.0
    avoided: Any = None  # as in `Restriction`, like the next
    reopens: Any = False
    widening: Widening | None = None

    @property
    def restriction(self) -> Restriction:
        moves = jnp.asarray(self.allowed)[0, self.representatives]
        return Restriction(moves, self.proof, self.avoided, self.reopens)


class Rooting(NamedTuple):
    """What `move_root` needs beside the position."""

    max_kept: int  # simulations
    bans: Bans
    discouraged: Any  # [A]
    dirichlet_alpha: float
    log_gammas: Any  # [A]
    seed: Any
    merges: bool  # moves that are equal by symmetry are searched as one
    forcing_nodes: int
    threat_nodes: int
    follows_on: bool  # from the last root, under the same terms


class Quota(NamedTuple):
    batches: int  # in this slice
    simulations: int  # at the root, in all
    horizon: int  # stop once this many simulations could not change the best move; 0 = never


class Progress(NamedTuple):
    simulations: Any
    is_settled: Any  # nothing more is to be gained within the quota
    is_full: Any


class Findings(NamedTuple):
    edges: Edges
    ranks: Array  # [M]
    shares: Array  # [M]
    values: Array  # [M]
    bounds: Array  # [M] the selection scores
    estimates: Array  # [M] the values, blended with RAVE's if it is on
    lines: Array  # [M, LINE_LENGTH] the best replies to each move, padded with NO_ACTION
    proof: Array
    evaluations: Array
    line_visits: Array  # [M, LINE_LENGTH]
    representatives: Array  # [A]
    scores: Array | None  # [M + 1, len(Scores)] after each move, and then the root's own
    draws: Array | None  # [M + 1] their chances, likewise
    discounts: Array | None  # [M + 1] what `haste` took off the values, likewise


@compiled(static_argnums=(0, 1, 2), on_host=True)
def allocate_tree(game: Game, capacity: int, extras: Extras) -> Tree:
    """It has no root until `move_root` gives it one."""
    return blank_tree(game, 1, capacity, extras)


@compiled(static_argnums=0, donate_argnums=1, on_host=True)
def move_root(game: Game, tree: Tree, path: Any, state: State, terms: Rooting) -> tuple[Tree, Root]:
    """Follow `path`, padded with NO_ACTION, and keep what is there if it is really `state`."""

    def moved(tree: Tree, root: Root) -> Tree:
        def follow(node: Array, action: Array) -> tuple[Array, None]:
            return jnp.where(action == NO_ACTION, node, child_of(tree, node, action)), None

        node, _ = jax.lax.scan(follow, tree.root, path)
        found = batches.take(tree.states, (0, node[0]))
        matches = jnp.all(jnp.array(jax.tree.leaves(jax.tree.map(jnp.array_equal, found, state))))
        keeps = matches & _serves(tree, node, root, terms)
        return reroot(tree, jnp.where(keeps, node, NO_NODE), batches.repeat(state, 1))

    def tactics(_: object) -> Root:
        allowed, proof, line, slowest = judge_root(
            game, state, terms.bans, terms.discouraged, nodes[0], threats
        )
        alpha = terms.dirichlet_alpha
        actions = jnp.arange(game.num_actions)
        firsts = jnp.where(terms.merges, representatives(game, state, allowed), actions)
        copies = jnp.zeros(game.num_actions).at[firsts].add(1)
        allowed = (allowed & (firsts == actions))[None]
        noise = noise_of(terms.log_gammas[None], alpha, allowed)
        return Root(
            allowed, noise, jnp.float32(alpha), terms.seed, proof, firsts, copies, line, slowest
        )

    nodes = ROOT_FORCING_FACTOR * jnp.array([terms.forcing_nodes, terms.threat_nodes])
    tree, threats = without_threats(tree, ~jnp.array([terms.follows_on])), None
    if isinstance(game, ReadsThreats) and tree.threat_memory is not None:
        asked = (tree.rows, batches.repeat(state, 1), nodes[None])
        memory, threats = game.read_threats(tree.threat_memory, *asked)
        tree, threats = tree._replace(threat_memory=memory), batches.take(threats, 0)
    root = in_one_kernel(tactics, ())
    return in_one_kernel(moved, tree, root), root


def _serves(tree: Tree, node: Array, root: Root, terms: Rooting) -> Array:
    """Whether a node's subtree may be kept for this root, which it was not grown for."""
    edges, moves = edges_of(tree, node).by_action(tree.num_actions), root.restriction.root_moves
    has_all_moves = jnp.all(edges.allowed | ~moves)
    # A win by a move that is not searched is no use, and its node may have no priors.
    is_won = tree.sign[0, node] * tree.proof[0, node] > 0
    still_wins = (root.proof > 0) | jnp.any(root.allowed & (edges.proof > 0))
    # Visits to moves that are now left out still count against the quota, and in the root's mean.
    is_spent = 2 * jnp.sum(edges.visits * ~root.allowed) > terms.max_kept
    is_spent |= jnp.any(terms.bans.moves & (edges.visits > 0))
    fits = tree.visits[0, node] <= terms.max_kept
    return fits & has_all_moves & (~is_won | still_wins) & ~is_spent


@compiled(static_argnums=(0, 1), donate_argnums=2, on_host=True)
def run_slice(
    game: Game,
    leaf_batch: int,
    tree: Tree,
    evaluator: Evaluator,
    root: Root,
    rule: Selection,
    quota: Quota,
) -> tuple[Tree, Progress]:
    """The result of a search does not depend on how it is cut into slices."""
    restriction = root.restriction

    def run_batch(carry: tuple[Tree, Progress, Array]) -> tuple[Tree, Progress, Array]:
        tree, before, count = carry
        hasty = with_haste(rule, tree)
        tree = simulate(
            game,
            evaluator,
            tree,
            jax.random.fold_in(jax.random.key(root.seed), before.simulations),
            rule=hasty,
            root_rule=partial(_root_scores, root, hasty),
            target=jnp.asarray(quota.simulations)[None],
            leaves_per_tree=leaf_batch,
            restriction=restriction,
        )
        return tree, progress(tree, root, quota, leaf_batch), count + 1

    def goes_on(carry: tuple[Tree, Progress, Array]) -> Array:
        _, so_far, count = carry
        return ~so_far.is_settled & ~so_far.is_full & (count < quota.batches)

    start = (tree, progress(tree, root, quota, leaf_batch), jnp.int32(0))
    return jax.lax.while_loop(goes_on, run_batch, start)[:2]


@compiled(static_argnums=(0, 1), donate_argnums=2, on_host=True)
def gather_leaves(
    game: Game, lanes: int, tree: Tree, root: Root, rule: Selection, target: int
) -> tuple[Tree, Batch]:
    rule = with_haste(rule, tree)
    root_rule = partial(_root_scores, root, rule)
    return gather(game, tree, rule, root_rule, jnp.asarray(target)[None], lanes, root.restriction)


@compiled(donate_argnums=0, on_host=True)
def take_in_leaves(
    tree: Tree, root: Root, rule: Selection, quota: Quota, batch: Batch, evaluation: Evaluation
) -> tuple[Tree, Progress]:
    tree = take_in(tree, rule, batch, evaluation.of_moves(batch.moves))
    return tree, progress(tree, root, quota, len(batch.rows))


@compiled(on_host=True)
def progress(tree: Tree, root: Root, quota: Quota, leaf_batch: int) -> Progress:
    return in_one_kernel(lambda _: _progress(tree, root, quota, leaf_batch), ())


@compiled(donate_argnums=0, on_host=True)
def make_room(tree: Tree, min_visits: int) -> Tree:
    return in_one_kernel(thin, tree, jnp.asarray(min_visits))


@compiled(on_host=True)
def findings(tree: Tree, root: Root, rule: Selection) -> Findings:
    return in_one_kernel(lambda _: _findings(tree, root, rule), ())


def _findings(tree: Tree, root: Root, rule: Selection) -> Findings:
    edges = _restricted(edges_of(tree, tree.root), root)
    # The rules know of a win in one after each move, though the tree may have none or a slower.
    is_lost = edges.allowed & (root.proof < 0) & ~(edges.proof < root.proof)
    edges = edges._replace(proof=jnp.where(is_lost, root.proof - 1, edges.proof))
    top = (tree.rows[0], tree.root[0])
    children = tree.unpadded(tree.children[top])
    _, (lines, line_visits) = tree.for_each(
        lambda tree, node: (tree, _best_line(tree, node)), children
    )
    # A line that misses the win in one would mislead.
    lines = jnp.where(((edges.visits > 0) & ~is_lost)[0, :, None], lines, NO_ACTION)
    if (forced := root.forced_line) is not None:  # it was read outside the tree
        replies = jnp.pad(forced[1:], (0, LINE_LENGTH), constant_values=NO_ACTION)[:LINE_LENGTH]
        begins = (tree.action_in(top, jnp.arange(len(lines))) == forced[0])[:, None]
        lines, line_visits = jnp.where(begins, replies, lines), jnp.where(begins, 0, line_visits)
    estimates = with_rave(edges, edges.values, rule.rave) if rule.rave else edges.values
    ranks = ranks_with_lcb(edges, root.lcb_margin)
    columns = (ranks, visit_shares(edges), edges.values, selection_scores(edges, rule))
    by_move = batches.take((edges, *columns, estimates), 0)
    nodes = jnp.append(children, tree.root)
    scores, draws = None, None if tree.draw_sum is None else mean_draw(tree, (top[0], nodes))
    if tree.score_sum is not None:
        means = tree.score_sum[0, nodes] / jnp.maximum(tree.visits[0, nodes], 1)[:, None]
        scores = seen_by(tree.sign[top], means)
    discounts = None
    if tree.discount_sum is not None:
        discounts = tree.sign[top] * mean_discount(tree, (top[0], nodes))
    proof, evaluations = _root_proof(root, edges), tree.evaluations[0]
    firsts = root.representatives
    return Findings(
        *by_move, lines, proof, evaluations, line_visits, firsts, scores, draws, discounts
    )


def _best_line(tree: Tree, node: Array) -> tuple[Array, Array]:
    """[..., LINE_LENGTH] moves and their visits, for one node of the first tree or for several."""
    rows = jnp.zeros_like(node)

    def extend(carry: tuple[Array, ...]) -> tuple[Array, ...]:
        length, node, line, visits = carry
        replies = edges_of(tree, node, rows)
        slot, has_move = best_of(move_ranks(replies))
        action = tree.action_in((rows, node), slot)
        child = child_of(tree, node, action, rows)
        # A win in one is known from the rules, without a node for it.
        is_known = (child != NO_NODE) | (tree.sign[0, node] * tree.proof[0, node] > 0)
        line = line.at[..., length].set(jnp.where(is_known & has_move, action, NO_ACTION))
        return length + 1, child, line, visits.at[..., length].set(tree.visits[0, child])

    def goes_on(carry: tuple[Array, ...]) -> Array:
        return (carry[0] < LINE_LENGTH) & jnp.any(carry[1] != NO_NODE)

    blank = jnp.full((*node.shape, LINE_LENGTH), NO_ACTION)
    start = (jnp.int32(0), node, blank, jnp.zeros_like(blank))
    *_, line, visits = jax.lax.while_loop(goes_on, extend, start)
    return line, visits


def _root_scores(root: Root, rule: Selection, edges: Edges) -> Array:
    noisy = with_noise(_restricted(edges, root), root.noise, root.dirichlet_alpha)
    scores = selection_scores(noisy, rule)
    return scores + root.widening.added_scores(noisy, rule.exploration) if root.widening else scores


def _restricted(edges: Edges, root: Root) -> Edges:
    """What a kept tree knows of a move that is now ruled out must weigh on no other."""
    allowed = listed(root.allowed, edges.moves, False) & edges.allowed
    copies = listed(root.copies[None], edges.moves)
    edges = edges._replace(
        prior=jnp.where(allowed, copies * edges.prior, EXCLUDED),
        visits=jnp.where(allowed, edges.visits, 0),
        proof=jnp.where(allowed, edges.proof, UNPROVEN),
    )
    return jax.tree.map(partial(jnp.where, root.invites_swap), _facing_swap(edges), edges)


def _facing_swap(edges: Edges) -> Edges:
    """Each move is worth the worse side of it, and the policy has nothing to say."""
    assert edges.q is not None
    lean = jnp.where(edges.visits > 0, edges.values, jnp.nan_to_num(edges.q))
    prior = jnp.where(edges.allowed, jnp.square(1.05 - jnp.abs(lean)), 0)
    return edges._replace(
        prior=jnp.where(edges.allowed, prior / (prior.sum() + 1e-9), EXCLUDED),
        **{name: -jnp.abs(getattr(edges, name)) for name in ("value_sum", "q", "proof")},
    )


def _root_proof(root: Root, edges: Edges) -> Array:
    """For the mover. The tree's own would count moves that are ruled out at the root."""
    is_open = jnp.isnan(edges.proof)
    best = jnp.max(jnp.where(edges.allowed & ~is_open, edges.proof, -jnp.inf))
    if root.slowest_loss is not None:
        best = jnp.maximum(best, root.slowest_loss - 1 - WIN_SCORE)
    is_proven = (edges.node_visits[0, 0] > 0) & ((best > 0) | ~jnp.any(edges.allowed & is_open))
    by_moves = jnp.where(is_proven, best - jnp.sign(best), UNPROVEN)
    return jnp.where((root.proof > 0) & jnp.logical_not(root.invites_swap), root.proof, by_moves)


def _progress(tree: Tree, root: Root, quota: Quota, leaf_batch: int) -> Progress:
    simulations = tree.root_visits[0]
    edges = _restricted(edges_of(tree, tree.root), root)
    contenders = edges.allowed[0] & ~(edges.proof[0] < 0)
    visits = jnp.where(contenders, edges.visits[0], 0)
    lead = visits.max() - visits.at[visits.argmax()].set(0).max()
    is_chosen = visits[best_of(ranks_with_lcb(edges, root.lcb_margin)[0])[0]] == visits.max()
    is_decided = (contenders.sum() <= 1) | (is_chosen & (lead > quota.horizon - simulations))
    is_settled = (
        (simulations >= quota.simulations)
        | ~jnp.isnan(_root_proof(root, edges))
        | jnp.isnan(edges.node_value[0, 0])  # the evaluator has failed
        | (is_decided & (quota.horizon > 0))
    )
    return Progress(simulations, is_settled & (simulations > 0), tree.free_count[0] < leaf_batch)
