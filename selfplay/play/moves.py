"""Searches and plays a move in every game of a batch, all in step."""

from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh

from ...engine.compiler.compiling import compiled
from ...engine.games import Game, State
from ...engine.search import gumbel, visits
from ...engine.search.allocation import bytes_per_node, new_tree, reroot
from ...engine.search.evaluators import Evaluator
from ...engine.search.pruning import judge
from ...engine.search.selection import Selection, selection_scores
from ...engine.search.simulate import simulate
from ...engine.search.tree import NO_NODE, Edges, Extras, Tree, child_of, edges_of, fenced
from ...engine.support import batches
from ...engine.support.devices import SPLIT, place
from ...engine.support.memory import check_fits

RootKind = Literal["gumbel", "puct"]


class MoveRequests(NamedTuple):
    """For each game, before a move."""

    restart: Array  # [B] drop the game in this place, and go on from `states`
    states: State  # [B, ...]
    explores: Array  # [B] sample the move, and do not just take the best
    seeds: Array  # [B]; one a game, so that results do not depend on the number of devices


class Tuning(NamedTuple):
    simulations: int
    rule: Selection
    dirichlet_alpha: float = 0.0  # for the PUCT root
    schedule: Any = None  # for the Gumbel root, as are the two below
    value_scale: float = 0.0
    prior_temperature: float = 1.0


class Played(NamedTuple):
    """Values are for the player who moved."""

    colour: Array  # [B]
    action: Array  # [B]
    policy: Array  # [B, A] the search's improvement on the prior
    action_values: Array  # [B, A]; NaN where not searched
    evaluator_value: Array  # [B] before any search; NaN if any evaluation was not finite
    over: Array  # [B]
    black_value: Array  # [B]
    evaluations: Array  # [B] simulations that needed the evaluator


def allocate_trees(
    mesh: Mesh,
    game: Game,
    games: int,
    capacity: int,
    rule: Selection,
    sizing_settings: str,
) -> Tree:
    size = games * capacity * bytes_per_node(game, rule.extras) / mesh.size
    check_fits(size, sizing_settings)
    return place(_allocated(game, games, capacity, rule.extras), mesh, SPLIT)


@compiled(static_argnums=(0, 1, 2, 3))
def _allocated(game: Game, games: int, capacity: int, extras: Extras) -> Tree:
    return new_tree(game, batches.repeat(game.start(), games), capacity, extras)


def search_and_move(
    game: Game,
    root: RootKind,
    tree: Tree,
    requests: MoveRequests,
    evaluator: Evaluator,
    tuning: Tuning,
    active: Array,
) -> tuple[Tree, Played]:
    """The trees come back rooted after the move, with what they knew of that position.

    Games that are not `active` [B] get no search, and a move that means nothing.
    """
    states = batches.select(requests.restart, requests.states, tree.root_states)
    starts_afresh = requests.restart | (tree.free_count < tuning.simulations)
    tree = reroot(tree, jnp.where(starts_afresh, NO_NODE, tree.root), states)

    keys = jax.vmap(lambda seed: jax.random.split(jax.random.key(seed), 3))(requests.seeds)
    shape = (game.num_actions,)
    luck = requests.explores[:, None] * jax.vmap(lambda key: jax.random.gumbel(key, shape))(
        keys[:, 0]
    )
    if root == "gumbel":
        inherited = jnp.where(tree.root_visits[:, None] > 0, edges_of(tree, tree.root).visits, 0)
        tree, inherited = fenced((tree, inherited))
        draw = gumbel.Gumbel(
            luck, inherited, tuning.schedule, tuning.value_scale, tuning.prior_temperature
        )

        def root_rule(edges: Edges) -> Array:
            return gumbel.halving_scores(edges, draw)

        def decide(edges: Edges) -> tuple[Array, Array]:
            return gumbel.chosen_action(edges, draw), gumbel.policy_target(edges, draw)
    else:
        alpha = tuning.dirichlet_alpha
        allowed, _ = jax.vmap(lambda state: judge(game, state, game.has_fast_tactics))(states)
        noise = jax.vmap(visits.draw_noise, (0, None, 0))(keys[:, 1], alpha, allowed)

        def root_rule(edges: Edges) -> Array:
            return selection_scores(visits.with_noise(edges, noise, alpha), tuning.rule)

        def decide(edges: Edges) -> tuple[Array, Array]:
            shares = visits.visit_shares(edges)
            sampled = jnp.log(shares) + luck
            scores = jnp.where(requests.explores[:, None], sampled, visits.move_ranks(edges))
            return jnp.argmax(scores, -1), shares

    def run_simulation(index: Array, tree: Tree) -> Tree:
        return simulate(
            game,
            evaluator,
            tree,
            jax.random.fold_in(keys[0, 2], index),
            rule=tuning.rule,
            root_rule=root_rule,
            target=tree.root_visits + active,
            leaves_per_tree=1,
        )

    tree = jax.lax.fori_loop(0, tuning.simulations, run_simulation, tree)
    edges = edges_of(tree, tree.root)
    action, policy = decide(edges)
    after = jax.vmap(game.step)(states, action)
    played = Played(
        jax.vmap(game.to_play)(states),
        action,
        policy.astype(jnp.float16),
        jnp.where(edges.visits > 0, edges.values, jnp.nan).astype(jnp.float16),
        edges.own_value[:, 0],
        *jax.vmap(game.outcome)(after),
        tree.evaluations,
    )
    return reroot(tree, child_of(tree, tree.root, action), after), played
