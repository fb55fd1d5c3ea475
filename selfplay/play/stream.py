"""Self-play as an endless stream: a batch of games in which each is replaced as it ends."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, cast

import jax
import numpy as np
from jax.sharding import Mesh

from ...engine.compiler.compiling import compile_ahead
from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.position import Position
from ...engine.records.record import GameRecord
from ...engine.search.allocation import bytes_per_node
from ...engine.search.evaluators import Evaluator, check_finite
from ...engine.search.mcts import GumbelRoot
from ...engine.search.selection import Selection
from ...engine.settings import Settings
from ...engine.support import batches
from ...engine.support.declarations import Declared, setting
from ...engine.support.devices import SPLIT, local_mesh, on_cpu, place
from ...engine.support.memory import device_bytes, host_bytes, sized_by
from . import occupancy
from .lanes import InPlay, Lanes, Plan, Recipe, Starts, play_moves
from .moves import RootKind, Tuning, allocate_trees
from .openings import draw_komi, draw_openings, evened
from .recorder import Chunk, FinishedGame, Recorder, move_bytes

NODES_PER_SIMULATION = 3  # room for the subtree that is kept from the move before
SIZING_SETTINGS = "parallel_games or simulations"
DRAWN_AT_ONCE = 64  # openings
ACCELERATOR_MOVES = 8  # in a call. A CPU gains nothing from more than one, and would stop later
CPU_GAMES, ACCELERATOR_GAMES = 32, 16_384  # on each device, if they fit
MEMORY_SHARE = 1 / 3  # for them; training and its window need the rest
LAYER_BYTES = 2048  # for each cell of a board that a large network is evaluating
USUAL_MOVES = 256  # of a long game, which the host keeps until it ends


@dataclass(frozen=True)
class SelfPlayConfig(Declared):
    simulations: int = setting(16, "Simulations a move, on top of those kept.", 2, 100_000)
    root: str = setting("gumbel", "How the root's moves are tried.", choices=("gumbel", "puct"))
    candidates: int = setting(8, "Gumbel: moves sampled at the root.", 1, 1024)
    value_scale: float = setting(0.35, "Gumbel: weight of searched values against the prior.")
    prior_temperature: float = setting(
        1.3, "Gumbel: flattens the prior at the root and in the policy target.", 0.1, 10
    )
    dirichlet_alpha: float = setting(0.15, "PUCT: root noise. 0 turns it off.", high=1000)
    sampled_moves: int = setting(20, "PUCT: moves chosen in proportion to visits.")
    random_moves: int = setting(
        3, "A game opens with up to this many random moves, which are not learned.", high=1000
    )
    even_share: float = setting(
        0.0, "Games whose random moves are chosen so that neither side is ahead.", high=1
    )
    komi_spread: float = setting(
        3.0,
        "Points by which komi typically differs from game to game, where there is any.",
        high=100,
    )
    resign_threshold: float = setting(
        0.9, "Stop once three moves in a row value the game beyond this. 1 never stops.", high=1
    )
    played_out_share: float = setting(
        0.2, "Games that never stop early; they measure false resignations.", high=1
    )
    parallel_games: int = setting(
        0, "Games in each worker's batch. 0 chooses for the device.", high=2**20
    )

    def batch_size(self, game: Game, devices: int) -> int:
        wanted = self.parallel_games or devices * self._games_on_a_device(game, devices)
        return -(-wanted // devices) * devices

    def _games_on_a_device(self, game: Game, devices: int) -> int:
        if on_cpu():
            return CPU_GAMES
        tree = NODES_PER_SIMULATION * self.simulations * bytes_per_node(game)
        there = device_bytes() / (tree + LAYER_BYTES * game.width * game.height)
        here = host_bytes() / (devices * min(game.max_moves, USUAL_MOVES) * move_bytes(game))
        fitting = max(MEMORY_SHARE * min(there, here), 1)
        return min(2 ** int(math.log2(fitting)), ACCELERATOR_GAMES)


class SelfPlay:
    """Games from `start` on. With a `limit`, only that many are begun, and all are finished.

    On an accelerator a thread keeps the device one call ahead of the caller.
    """

    @sized_by(SIZING_SETTINGS)
    def __init__(
        self,
        start: Position,
        config: SelfPlayConfig,
        seed: int,
        *,
        limit: int | None = None,
        rule: Selection | None = None,
        mesh: Mesh | None = None,
        most_moves: int = ACCELERATOR_MOVES,
    ) -> None:
        if start.is_over:
            raise InputError("the game is over, so there is nothing to play")
        self._start, self._config = start, config
        mesh, root = mesh or local_mesh(), cast(RootKind, config.root)
        self._plan = Plan(mesh, start.game, root, config.simulations)
        self._random = np.random.default_rng(seed)
        self.moves_per_call = 1 if on_cpu() else min(most_moves, ACCELERATOR_MOVES)
        self.batch_size = size = config.batch_size(start.game, mesh.size)
        if limit is not None:
            self.batch_size = size = min(size, -(-limit // mesh.size) * mesh.size)
        self._games_to_offer = self._games_to_finish = math.inf if limit is None else limit
        rule, capacity = rule or Selection.of(Settings()), NODES_PER_SIMULATION * config.simulations
        tree = allocate_trees(mesh, start.game, size, capacity, rule, SIZING_SETTINGS)
        self._tuning = Tuning(
            config.simulations,
            rule,
            config.dirichlet_alpha,
            GumbelRoot(config.candidates, config.value_scale, config.prior_temperature),
        )
        sampled = config.sampled_moves if config.root == "puct" else start.game.max_moves
        self._sampled_moves = min(sampled, start.game.max_moves)
        self._is_running = np.zeros(size, bool)
        lanes = Lanes(*np.zeros((2, size), bool), *np.zeros((4, size), np.int32))
        self._games = InPlay(tree, place(lanes, mesh, SPLIT))
        # Real starts need the evaluator. These only fill the lanes, and are never offered.
        blanks = self._draw_starts(np.random.default_rng(0), None)
        self._stock = batches.take(blanks, slice(0))
        self._offers = batches.take(blanks, np.arange(size))
        self._recorder = Recorder(start, size)
        self._ahead = None if on_cpu() else ThreadPoolExecutor(1)
        self._pending: Future[Chunk] | None = None
        self.evaluations = 0  # positions that the evaluator was asked about
        self.positions = 0  # moves that were searched

    def play_all(
        self, evaluator: Evaluator, interrupted: Callable[[], bool] = lambda: False
    ) -> Iterator[GameRecord]:
        while self._games_to_finish and not interrupted():
            yield from (finished.record for finished in self.advance(evaluator))

    def prepare(self, evaluator: Evaluator) -> None:
        """Compiles what the first `advance` would: on an accelerator, its parts side by side."""
        if self._ahead:
            seeds = np.zeros((self.moves_per_call, self.batch_size), np.uint32)
            arguments = self._arguments(seeds, evaluator)
            offering = self._ahead.submit(self._offer_games, evaluator)
            compile_ahead(play_moves, *arguments)
            offering.result()

    @sized_by(SIZING_SETTINGS)
    def advance(self, evaluator: Evaluator) -> list[FinishedGame]:
        """`moves_per_call` moves in every game. The evaluator may change between calls."""
        if self._ahead:
            older = self._pending or self._ahead.submit(self._play_moves, evaluator)
            self._pending = self._ahead.submit(self._play_moves, evaluator)
            chunk = older.result()
        else:
            chunk = self._play_moves(evaluator)
        check_finite(chunk.steps.played.evaluator_value[chunk.steps.is_played])
        self.evaluations += int(chunk.steps.played.evaluations.sum())
        self.positions += int(chunk.steps.is_played.sum())
        finished = self._recorder.take_in(chunk)
        self._games_to_finish -= len(finished)
        return finished

    def _play_moves(self, evaluator: Evaluator) -> Chunk:
        self._offer_games(evaluator)
        starts, openings = self._offers
        seeds = self._random.integers(
            2**32, size=(self.moves_per_call, self.batch_size), dtype="u4"
        )
        with occupancy.device.in_use():
            self._games, steps = play_moves(*self._arguments(seeds, evaluator))
            steps, self._is_running = jax.device_get((steps, self._games.lanes.is_running))
        is_offered = starts.is_offered & ~steps.begins.any(0)
        self._offers = (starts._replace(is_offered=is_offered), openings)
        return Chunk(starts, openings, steps)

    def _arguments(self, seeds: np.ndarray, evaluator: Evaluator) -> tuple[Any, ...]:
        recipe = Recipe(evaluator, self._tuning, self._config.resign_threshold, self._sampled_moves)
        return self._plan, self._games, self._offers[0], seeds, recipe

    def _offer_games(self, evaluator: Evaluator) -> None:
        """To each lane that has none in hand. The last games go only to lanes that are free."""
        lacks = ~self._offers[0].is_offered
        if self._games_to_offer < self.batch_size:
            lacks &= ~self._is_running
        lanes = np.flatnonzero(lacks)[: int(min(self._games_to_offer, self.batch_size))]
        if not (count := len(lanes)):
            return
        if batches.length(self._stock) < count:
            self._stock = self._draw_starts(self._random, evaluator)

        def with_new(old: np.ndarray, new: np.ndarray) -> np.ndarray:
            old = old.copy()  # the recorder may still be reading it
            old[lanes] = new[:count]
            return old

        self._offers = jax.tree.map(with_new, self._offers, self._stock)
        self._offers[0].is_offered[lanes] = True
        self._stock = batches.take(self._stock, slice(count, None))
        self._games_to_offer -= count

    def _draw_starts(
        self, random: np.random.Generator, judge: Evaluator | None
    ) -> tuple[Starts, np.ndarray]:
        """With their random moves."""
        config, count = self._config, max(self.batch_size, DRAWN_AT_ONCE)
        longest = config.random_moves
        openings = draw_openings(self._start, min(1, longest), longest, count, random)
        if config.even_share and judge is not None:
            openings = evened(self._start, openings, config.even_share, judge, random)
        komi = draw_komi(self._start, config.komi_spread, count, random)
        starts = Starts(
            is_offered=np.zeros(count, bool),
            is_played_out=random.random(count) < config.played_out_share,
            ply=openings.lengths + len(self._start.moves),
            komi=komi,
            states=openings.states,
        )
        return starts, openings.moves
