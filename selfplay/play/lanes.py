"""Several moves of self-play in one device call. Games end, resign and begin without the host.

Axes: B lanes, each with one game at a time; M moves; A actions.
"""

from functools import partial
from typing import Any, NamedTuple, get_args

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh, PartitionSpec

from ...engine.compiler.compiling import compiled
from ...engine.games import Game, State, colour_sign
from ...engine.games.territory import with_komi
from ...engine.records.record import Ending
from ...engine.search.evaluators import Evaluator
from ...engine.search.tree import Tree
from ...engine.support import batches
from ...engine.support.devices import AXIS, SHARED, SPLIT, across
from .moves import MoveRequests, Played, RootKind, Tuning, search_and_move

RESIGNATION_AGREEMENT = 3  # moves in a row, so both players, that must see the same winner
ENDINGS: tuple[Ending, ...] = get_args(Ending)
NOT_ENDED = -1


class Lanes(NamedTuple):
    """[B] each: what a game needs beside its tree."""

    is_running: Any
    is_played_out: Any
    ply: Any
    searched: Any  # moves since the opening
    streak: Any  # confident moves in a row; positive for Black
    verdict: Any  # Black's result, once a resignation is due


class Starts(NamedTuple):
    """[B] each: the game that a lane begins when it is free. A lane that ends that one too waits
    for the next call."""

    is_offered: Any
    is_played_out: Any
    ply: Any
    komi: Any
    states: State


class InPlay(NamedTuple):
    """What stays on the device from call to call."""

    tree: Tree
    lanes: Lanes


class Plan(NamedTuple):
    """What a program is compiled for. The number of simulations is here because an accelerator
    reports to the host at every trip of a loop of any other length."""

    mesh: Mesh
    game: Game
    root: RootKind
    simulations: int


class Recipe(NamedTuple):
    """Traced, so that a change compiles nothing."""

    evaluator: Evaluator
    tuning: Tuning
    resign_threshold: float
    sampled_moves: int


class Steps(NamedTuple):
    """[M, B] each."""

    begins: Any
    is_played: Any
    played: Played
    ending: Any  # a place in ENDINGS, or NOT_ENDED
    black_value: Any
    verdict: Any


@compiled(static_argnums=0, donate_argnums=1)
def play_moves(
    plan: Plan, games: InPlay, starts: Starts, seeds: Any, recipe: Recipe
) -> tuple[InPlay, Steps]:
    """A move for each row of `seeds` [M, B]."""
    game = plan.game

    def on_one_device(
        games: InPlay, starts: Starts, seeds: Array, recipe: Recipe
    ) -> tuple[InPlay, Steps]:
        tuning = recipe.tuning._replace(simulations=plan.simulations)
        states = jax.vmap(partial(with_komi, game))(starts.states, starts.komi)
        zeros = jnp.zeros_like(starts.ply)
        fresh = Lanes(starts.is_offered, starts.is_played_out, starts.ply, zeros, zeros, zeros)

        def move(carry: tuple[InPlay, Array], seeds: Array) -> tuple[Any, Steps]:
            (tree, lanes), is_offered = carry
            begins = is_offered & ~lanes.is_running
            lanes = batches.select(begins, fresh, lanes)
            # A lane with no game still needs a position in which a move is legal.
            restart = begins | ~lanes.is_running
            requests = MoveRequests(restart, states, lanes.searched < recipe.sampled_moves, seeds)
            tree, played = search_and_move(
                game, plan.root, tree, requests, recipe.evaluator, tuning, lanes.is_running
            )
            after, ending, black_value = _judged(game, lanes, played, recipe.resign_threshold)
            steps = Steps(begins, lanes.is_running, played, ending, black_value, after.verdict)
            return (InPlay(tree, after), is_offered & ~begins), steps

        (games, _), steps = jax.lax.scan(move, (games, starts.is_offered), seeds)
        return games, steps

    by_move = PartitionSpec(None, AXIS)
    program = across(plan.mesh, on_one_device, (SPLIT, SPLIT, by_move, SHARED), (SPLIT, by_move))
    return program(games, starts, seeds, recipe)


def _judged(
    game: Game, lanes: Lanes, played: Played, threshold: float
) -> tuple[Lanes, Array, Array]:
    """The lanes after a move, how their games ended, and Black's results."""
    value = jnp.take_along_axis(played.action_values, played.action[:, None], 1)[:, 0]
    value = colour_sign(played.colour) * value.astype(jnp.float32)
    leader = jnp.where(abs(value) > threshold, jnp.sign(value), 0).astype(jnp.int32)
    streak = jnp.where(lanes.streak * leader > 0, lanes.streak + leader, leader)
    is_due = (abs(streak) >= RESIGNATION_AGREEMENT) & (lanes.verdict == 0)
    verdict, ply = jnp.where(is_due, leader, lanes.verdict), lanes.ply + 1
    resigns = (verdict != 0) & ~lanes.is_played_out
    ending = jnp.where(ply >= game.max_moves, ENDINGS.index("move limit"), NOT_ENDED)
    ending = jnp.where(resigns, ENDINGS.index("resignation"), ending)
    ending = jnp.where(played.over, ENDINGS.index("rules"), ending)
    ending = jnp.where(lanes.is_running, ending, NOT_ENDED)
    is_running = lanes.is_running & (ending == NOT_ENDED)
    after = Lanes(is_running, lanes.is_played_out, ply, lanes.searched + 1, streak, verdict)
    return after, ending, jnp.where(played.over, played.black_value, verdict * resigns)
