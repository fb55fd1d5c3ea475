"""Searches and plays a move in every game of a batch, all in step."""

from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh

from ...engine.compiler.compiling import compiled
from ...engine.games import Game, State
from ...engine.search import mcts
from ...engine.search.allocation import bytes_per_node, new_tree
from ...engine.search.evaluators import Evaluator
from ...engine.search.selection import Selection
from ...engine.search.tree import Extras, Tree, fenced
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
    dirichlet_alpha: float | None = None  # for the PUCT root
    gumbel: mcts.GumbelRoot = mcts.GumbelRoot()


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
    tree = mcts.restart(game, tree, requests.restart, requests.states)
    found = mcts.search(
        game,
        None,
        evaluator,
        jax.vmap(jax.random.key)(requests.seeds),
        tree,
        tuning.simulations,
        tuning.gumbel if root == "gumbel" else mcts.PuctRoot(tuning.dirichlet_alpha),
        explores=requests.explores,
        active=active,
        rule=tuning.rule,
    )
    tree = found.trees
    tree, colour, evaluations = fenced(
        (tree, jax.vmap(game.to_play)(tree.root_states), tree.evaluations)
    )
    tree = mcts.advance(game, tree, found.action)
    tree, after = fenced((tree, tree.root_states))
    played = Played(
        colour,
        found.action,
        found.policy.astype(jnp.float16),
        found.action_values.astype(jnp.float16),
        found.raw_value,
        *jax.vmap(game.outcome)(after),
        evaluations,
    )
    return tree, played
