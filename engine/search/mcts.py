"""The search as pure functions of a batch of positions. Self-play and users' programs call these.

Axes: B trees, A actions. Values lie in -1..1, and are for the side to move at the root.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.core import Tracer
from jax.typing import ArrayLike

from ..compiler.compiling import in_one_kernel, suits_a_kernel
from ..games import Game, State
from ..settings import Settings
from ..support import batches
from . import arguments, gumbel, visits
from .allocation import blank_tree, new_tree, reroot, without_threats
from .descent import RootRule
from .evaluators import Evaluate, Evaluator, FunctionEvaluator
from .pruning import judge
from .selection import Selection, selection_scores
from .simulate import simulate
from .tree import NO_EXTRAS, NO_NODE, Edges, Tree, child_of, edges_of, fenced


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class GumbelRoot:
    """Sequential halving among moves that are drawn from the prior."""

    candidates: int = field(default=16, metadata={"static": True})
    value_scale: float = 0.35  # the weight of searched values against the prior
    prior_temperature: float = 1.0


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class PuctRoot:
    """AlphaZero's: PUCT with noise, and a policy in proportion to visits."""

    dirichlet_alpha: float | None = None


class Result(NamedTuple):
    action: Array  # [B]
    policy: Array  # [B, A] the search's improvement on the prior; zeros if the game is over
    value: Array  # [B] the mean of all simulations; NaN if an evaluation was not finite
    raw_value: Array  # [B] the evaluator's own
    visits: Array  # [B, A] with those that a kept tree had
    action_values: Array  # [B, A] exact where proven, and NaN where not visited
    trees: Tree


def search(
    game: Game,
    evaluate: Evaluate | None,
    params: Any,
    key: Array,
    roots: State | Tree,
    simulations: int,
    root: GumbelRoot | PuctRoot = GumbelRoot(),
    *,
    leaves: int = 1,
    explores: ArrayLike = True,
    active: ArrayLike = True,
    exploration: ArrayLike | None = None,
    rule: Selection | None = None,
) -> Result:
    """Adds `simulations` to each of `roots`: a batch of states, or trees that are kept.

    `evaluate(params, states)` gets `leaves` states for each tree. If it is None, `params` is one
    of our own evaluators. `key` is one key, or one for each tree. A tree that `explores` samples
    its action, and one that is not `active` is left as it is. `rule` is for our own callers.
    """
    arguments.check_counts(simulations=simulations, leaves=leaves)
    arguments.check_root(root, GumbelRoot, PuctRoot)
    roots = arguments.checked_roots(game, roots, simulations)
    count = batches.length(roots)
    evaluator = arguments.checked_evaluator(game, evaluate, params)
    rule = rule or Selection.of(Settings())
    if exploration is not None:
        rule = rule._replace(exploration=exploration)
    flags = arguments.checked_flags(count, explores=explores, active=active)
    each = (arguments.checked_keys(key, count), roots, *flags)
    is_traced = any(isinstance(leaf, Tracer) for leaf in jax.tree.leaves((params, each)))
    run = partial(_search if is_traced else _jitted_search, game, simulations, leaves)
    return arguments.on_each_shard(run, (evaluator, root, rule), each)


def new_trees(game: Game, states: State, capacity: int) -> Tree:
    """Trees to keep from move to move, each with room for `capacity` positions."""
    arguments.check_counts(capacity=capacity)
    states = arguments.checked_states(game, states)
    planted = partial(new_tree, game, capacity=capacity, is_lazy=False)
    return arguments.on_each_shard(planted, (), (states,))


def advance(game: Game, trees: Tree, actions: Array) -> Tree:
    """The trees after a legal action [B] each, with what they knew of the new `root_states`."""

    def advanced(trees: Tree, actions: Array) -> Tree:
        trees, before, child = fenced(
            (trees, trees.root_states, child_of(trees, trees.root, actions))
        )
        return reroot(trees, child, jax.vmap(game.step)(before, actions))

    return arguments.on_each_shard(advanced, (), (trees, arguments.checked_actions(trees, actions)))


def restart(game: Game, trees: Tree, where: ArrayLike, states: State) -> Tree:
    """The trees that `where` [B] marks forget everything, and go on from their row of `states`."""

    def restarted(trees: Tree, where: Array, states: State) -> Tree:
        # The next search frees the nodes, since it finds no room.
        roots = trees.only(where, (trees.rows, trees.root))
        return without_threats(trees, where)._replace(
            states=jax.tree.map(
                lambda old, new: old.at[roots].set(new, mode="drop"), trees.states, states
            ),
            visits=trees.visits.at[roots].set(0, mode="drop"),
            free_count=jnp.where(where, 0, trees.free_count),
        )

    count = len(trees.root)
    given = (
        *arguments.checked_flags(count, where=where),
        arguments.checked_states(game, states, count),
    )
    return arguments.on_each_shard(restarted, (), (trees, *given))


def _search(
    game: Game,
    simulations: int,
    leaves: int,
    evaluator: Evaluator,
    root: GumbelRoot | PuctRoot,
    rule: Selection,
    keys: Array,
    roots: State | Tree,
    explores: Array,
    active: Array,
) -> Result:
    keys = jax.vmap(lambda key: jax.random.split(key, 3))(keys)
    luck = jax.vmap(lambda key: jax.random.gumbel(key, (game.num_actions,)))(keys[:, 0])
    luck *= explores[:, None]
    if isinstance(roots, Tree):
        tree, states = fenced((roots, roots.root_states))
    else:
        tree, states = blank_tree(game, len(active), simulations + 1, NO_EXTRAS, False), roots
    noise = _noise(game, states, root, keys[:, 1]) if isinstance(root, PuctRoot) else None
    # A user's function takes no key, and a kernel could not make one.
    is_users = isinstance(evaluator, FunctionEvaluator)
    key: Any = None if is_users else keys[0, 2]

    def searched(tree: Tree) -> tuple[Tree, Edges, gumbel.Gumbel | None]:
        tree = reroot(tree, jnp.where(tree.free_count < simulations, NO_NODE, tree.root), states)
        if isinstance(root, GumbelRoot):
            tree, draw = _gumbel_draw(tree, root, simulations, luck)
            root_rule: RootRule = partial(gumbel.halving_scores, gumbel=draw)
        else:
            draw, root_rule = None, partial(_puct_scores, root, noise, rule)
        tree = _grown(game, simulations, leaves, tree, evaluator, key, rule, root_rule, active)
        return tree, _root_edges(tree), draw

    # A function with no matrix product joins the tree's kernel, and XLA is left out of the loop.
    given = jax.eval_shape(lambda: batches.take(states, jnp.arange(leaves * len(active))))
    is_plain = is_users and tree.threat_memory is None
    is_plain = is_plain and suits_a_kernel(lambda at: evaluator(game, at, key), given)
    tree, edges, draw = in_one_kernel(searched, tree) if is_plain else searched(tree)
    if draw is not None:
        action, policy = gumbel.chosen_action(edges, draw), gumbel.policy_target(edges, draw)
    else:
        policy = visits.visit_shares(edges)
        scores = jnp.where(explores[:, None], jnp.log(policy) + luck, visits.move_ranks(edges))
        action = jnp.argmax(scores, -1)
    is_searched = (edges.node_visits > 0) & edges.allowed.any(-1, keepdims=True)
    counts = jnp.where(is_searched, edges.visits, 0)
    return Result(
        action,
        jnp.where(is_searched, policy, 0),
        edges.node_value[:, 0],
        edges.own_value[:, 0],
        counts,
        jnp.where(counts > 0, edges.values, jnp.nan),
        tree,
    )


_jitted_search = jax.jit(_search, static_argnums=(0, 1, 2))


def _root_edges(tree: Tree) -> Edges:
    return edges_of(tree, tree.root).by_action(tree.num_actions)


def _gumbel_draw(
    tree: Tree, root: GumbelRoot, simulations: int, luck: Array
) -> tuple[Tree, gumbel.Gumbel]:
    inherited = jnp.where(tree.root_visits[:, None] > 0, _root_edges(tree).visits, 0)
    tree, inherited = fenced((tree, inherited))
    schedule = jnp.asarray(gumbel.halving_schedule(simulations, root.candidates))
    return tree, gumbel.Gumbel(luck, inherited, schedule, root.value_scale, root.prior_temperature)


def _noise(game: Game, states: State, root: PuctRoot, keys: Array) -> Array | None:
    if root.dirichlet_alpha is None:
        return None
    allowed, _ = jax.vmap(lambda state: judge(game, state, game.has_fast_tactics))(states)
    return jax.vmap(visits.draw_noise, (0, None, 0))(keys, root.dirichlet_alpha, allowed)


def _puct_scores(root: PuctRoot, noise: Array | None, rule: Selection, edges: Edges) -> Array:
    if noise is not None and root.dirichlet_alpha is not None:
        edges = visits.with_noise(edges, noise, root.dirichlet_alpha)
    return selection_scores(edges, rule)


def _grown(
    game: Game,
    simulations: int,
    leaves: int,
    tree: Tree,
    evaluator: Evaluator,
    key: Any,
    rule: Selection,
    root_rule: RootRule,
    active: Array,
) -> Tree:
    tree, target = fenced((tree, tree.root_visits + simulations * active))

    def grow(index: Array, tree: Tree) -> Tree:
        return simulate(
            game,
            evaluator,
            tree,
            jax.tree.map(lambda key: jax.random.fold_in(key, index), key),
            rule=rule,
            root_rule=root_rule,
            target=target,
            leaves_per_tree=leaves,
        )

    # An accelerator need not report to the host in a loop of a fixed length.
    tree = jax.lax.fori_loop(0, -(-simulations // leaves), grow, tree)
    if leaves == 1:
        return tree

    # Descents that met at one leaf are made up for.
    def is_short(carry: tuple[Array, Tree, Array]) -> Array:
        _, tree, before = carry
        return jnp.any((before < tree.root_visits) & (tree.root_visits < target))

    def again(carry: tuple[Array, Tree, Array]) -> tuple[Array, Tree, Array]:
        index, tree, _ = carry
        tree, before = fenced((tree, tree.root_visits))
        return index + 1, grow(index, tree), before

    return jax.lax.while_loop(is_short, again, (jnp.int32(simulations), tree, 0 * target))[1]
