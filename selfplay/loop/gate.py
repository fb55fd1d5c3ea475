"""Matches between a candidate and an older network. The games stay on the device."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.compiler.compiling import compiled
from ...engine.games import Game, State
from ...engine.position import Position
from ...engine.records.record import GameRecord
from ...engine.search.evaluators import Evaluator
from ...engine.search.selection import Selection
from ...engine.search.tree import Tree
from ...engine.settings import Settings
from ...engine.support import batches
from ...engine.support.devices import SPLIT, local_mesh, on_cpu, place
from ...engine.support.memory import sized_by
from ...models.resnet.model import Model
from ..match.ratings import HeadToHead, Result
from ..play.moves import MoveRequests, Tuning, allocate_trees, search_and_move
from ..play.openings import NO_MOVE, Openings, draw_openings, moves_of
from .config import GateConfig

SIZING_SETTINGS = "the gate's games or simulations"
# The players are deterministic, so an opening that came twice would be counted twice.
DISTINCT_OPENINGS = 1000
TURNS_BETWEEN_WAITS = 16
MOST_FURTHER_MATCHES = 10
SMALLEST_SCORE_OF_NOTE = 0.52


class _Games(NamedTuple):
    states: State  # [B, ...]
    moves_left: Array  # [B]; 0 once a game has ended


def results_of(records: Sequence[GameRecord], names: Sequence[str]) -> HeadToHead:
    """Of the first of two players, from games that come in pairs."""
    results = (Result(n, r.black, r.white, r.black_value or 0) for n, r in enumerate(records))
    return HeadToHead.of(results, *names)


@sized_by(SIZING_SETTINGS)
def gating_match(
    game: Game, models: Mapping[str, Model], config: GateConfig, random: np.random.Generator
) -> list[GameRecord]:
    """Each opening is played twice, with the colours exchanged."""
    pairs = (config.games + 1) // 2
    players = [(name, model.evaluator()) for name, model in models.items()]
    records: list[GameRecord] = []
    while len(records) < 2 * pairs:
        openings = _openings(game, config, random)
        halves = (_play(game, openings, seats, config) for seats in (players, players[::-1]))
        records += itertools.chain(*zip(*halves, strict=True))
    return records[: 2 * pairs]


def rehearse_match(game: Game, model: Model, config: GateConfig) -> None:
    """One turn, which compiles all that a match needs."""
    openings = _openings(game, config, np.random.default_rng(0))
    next(_turns(game, openings, [model.evaluator()] * 2, config))


def proves_stronger(
    mix: Mapping[Game, float],
    models: Mapping[str, Model],
    config: GateConfig,
    random: np.random.Generator,
) -> tuple[bool, list[GameRecord]]:
    """Whether the first model is, with 95% confidence, over these boards, and weaker on none.

    Each board gets a match. More follow by the boards' shares, for as long as it is in doubt.
    """
    played: dict[Game, list[GameRecord]] = {board: [] for board in mix}
    records: list[GameRecord] = []
    for _ in range(len(mix) + MOST_FURTHER_MATCHES):
        board = min(mix, key=lambda board: (len(played[board]) / mix[board], -mix[board]))
        games = gating_match(board, models, config, random)
        played[board] += games
        records += games
        low, high = results_of(records, list(models)).score_interval()
        is_weaker_here = results_of(played[board], list(models)).score_interval()[1] < 0.5
        if is_weaker_here or high < SMALLEST_SCORE_OF_NOTE:
            break
        if low > 0.5 and all(played.values()):
            return True, records
    return False, records


def games_at_once(config: GateConfig) -> int:
    return min((config.games + 1) // 2, 32 if on_cpu() else 1024)


def _openings(game: Game, config: GateConfig, random: np.random.Generator) -> Openings:
    start, width = Position.start(game), games_at_once(config)
    length = max(2, math.ceil(math.log(DISTINCT_OPENINGS, max(len(start.legal_actions), 2))))
    return draw_openings(start, length, length, width, random)


def _turns(
    game: Game, openings: Openings, evaluators: Sequence[Evaluator], config: GateConfig
) -> Iterator[tuple[Any, Any]]:
    """The moves and outcomes of `_take_turn`, Black's first. Nothing comes back from the device
    but for a look, now and then, at whether any game is left."""
    mesh, rule = local_mesh(1), Selection.of(Settings())
    # A tree with no free node is not searched, not even its root.
    tree = allocate_trees(
        mesh, game, len(openings.moves), config.simulations + 1, rule, SIZING_SETTINGS
    )
    moves_left: Any = game.max_moves - openings.lengths
    games = place(_Games(openings.states, moves_left), mesh, SPLIT)
    while True:
        for turn in range(TURNS_BETWEEN_WAITS):
            tree, games, moves, ends = _take_turn(
                game, config.simulations, tree, games, turn % 2, evaluators[turn % 2], rule
            )
            yield moves, ends
        if not np.any(np.asarray(games.moves_left) > 0):
            return


def _play(
    game: Game, openings: Openings, players: Sequence[tuple[str, Evaluator]], config: GateConfig
) -> list[GameRecord]:
    """The first player has Black."""
    (black, white), evaluators = zip(*players, strict=True)
    turns = list(_turns(game, openings, evaluators, config))
    lines, ends = jax.device_get(([openings.moves, *(moves for moves, _ in turns)], turns[-1][1]))
    return [
        GameRecord(
            game,
            tuple(moves_of(line)),
            float(value) if over else 0.0,
            "rules" if over else "move limit",
            black=black,
            white=white,
        )
        for line, over, value in zip(np.concatenate(lines, 1), *ends, strict=True)
    ]


@compiled(static_argnums=(0, 1), donate_argnums=2)
def _take_turn(
    game: Game,
    simulations: int,
    tree: Tree,
    games: _Games,
    colour: int,
    evaluator: Evaluator,
    rule: Selection,
) -> tuple[Tree, _Games, Any, Any]:
    """A move [B, 1, 2] in each game where it is this colour's turn, and every game's outcome."""
    moves = (games.moves_left > 0) & (jax.vmap(game.to_play)(games.states) == colour)
    everywhere = jnp.ones_like(moves)
    requests = MoveRequests(
        everywhere, games.states, ~everywhere, jnp.zeros_like(moves, jnp.uint32)
    )
    tuning = Tuning(simulations, rule)
    tree, played = search_and_move(game, "puct", tree, requests, evaluator, tuning, moves)
    states = batches.select(moves, tree.root_states, games.states)
    outcome = jax.vmap(game.outcome)(states)
    move = jnp.stack([played.colour, jnp.where(moves, played.action, NO_MOVE)], -1)
    moves_left = jnp.where(outcome.over, 0, games.moves_left - moves)
    return tree, _Games(states, moves_left), move[:, None], outcome
