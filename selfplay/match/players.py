"""The Player interface, and the players that are built in."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from ...engine.games import Game
from ...engine.play.clock import Clock
from ...engine.play.live_game import Play
from ...engine.play.session import Session
from ...engine.position import Position
from ...engine.search.evaluators import Evaluator
from ...engine.search.searcher import Control
from ...engine.search.selection import Selection
from ...engine.settings import Settings
from ...engine.support import batches
from ...engine.support.devices import local_mesh, on_cpu
from ...engine.support.memory import sized_by
from ..lockstep import Orders, Tuning, plant, play_moves

RESIGN, SWAP, PASS = -1, -2, -3
WORDS: dict[int, Play] = {RESIGN: "resign", SWAP: "swap", PASS: "pass"}


class ForfeitError(Exception):
    """The player cannot go on with this game; the message says why."""


class Player(ABC):
    """Chooses moves. It is given whole positions, so it needs no news of other moves."""

    # How many positions `choose_many` takes at once. With 1, games are not interleaved.
    batch_size: int = 1

    @abstractmethod
    def choose(self, position: Position) -> int:
        """An action, or RESIGN. May raise ForfeitError."""

    def choose_many(self, positions: Sequence[Position]) -> list[int]:
        return [self.choose(position) for position in positions]

    def choose_under_swap_rule(self, position: Position) -> int:
        """The first move, or the answer to it, which may be SWAP."""
        return self.choose(position)

    def prepare(self, game: Game) -> None:  # noqa: B027
        """Called before each game, off the clock. May raise ForfeitError."""

    def close(self) -> None:  # noqa: B027
        """Stop thinking and let go of everything. It may be called from another thread."""


class RandomPlayer(Player):
    batch_size = 128

    def __init__(self, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)

    def choose(self, position: Position) -> int:
        return int(self._random.choice(position.legal_actions))

    def choose_under_swap_rule(self, position: Position) -> int:
        return SWAP if position.ply and self._random.integers(2) else self.choose(position)


class EnginePlayer(Player):
    """The engine as it plays over GTP: one tree, kept between moves, on a clock if need be."""

    def __init__(
        self, evaluator: Evaluator, settings: Settings, clock: Clock | None = None
    ) -> None:
        self._evaluator, self._settings, self._clock = evaluator, settings, clock
        self._session: Session | None = None
        self._closed = threading.Event()

    def prepare(self, game: Game) -> None:
        if self._session is None:
            self._session = Session(game, self._evaluator, self._settings)
            self._session.set_clocks({}, keeps_max_time=True)
            self._session.set_time_control(self._clock)
        self._session.new_game(game)
        self._session.prepare_search()

    def choose(self, position: Position, **changes: Any) -> int:
        if self._session is None:
            self.prepare(position.game)
        assert self._session is not None
        started = time.perf_counter()
        decision = self._session.decide(position, Control(self._closed.is_set), started, **changes)
        self._session.charge(position.to_play, time.perf_counter() - started)
        if changes:  # the players may yet trade colours
            self._session.share_lower_clock()
        return decision if isinstance(decision, int) else SWAP if decision == "swap" else RESIGN

    def choose_under_swap_rule(self, position: Position) -> int:
        return self.choose(position, allow_swap=True)

    def close(self) -> None:
        self._closed.set()


class BatchedPlayer(Player):
    """PUCT in several games at once, with `max_simulations` a move and a new tree each time."""

    def __init__(self, evaluator: Evaluator, settings: Settings) -> None:
        self.batch_size = 8 if on_cpu() else 128
        self._evaluator, self._settings = evaluator, settings
        self._random = np.random.default_rng(settings.seed)
        self._mesh = local_mesh(1)
        self._trees: dict[Game, Any] = {}
        self._opener = EnginePlayer(evaluator, settings)

    @sized_by("simulations")
    def prepare(self, game: Game) -> None:
        if game not in self._trees:
            capacity = self._settings.max_simulations
            self._trees[game] = plant(
                self._mesh, game, self.batch_size, capacity, Selection.of(self._settings)
            )
            self._search([Position.start(game)], simulations=1)

    def choose(self, position: Position) -> int:
        return self.choose_many([position])[0]

    def choose_under_swap_rule(self, position: Position) -> int:
        self._opener.prepare(position.game)
        return self._opener.choose_under_swap_rule(position)

    def choose_many(self, positions: Sequence[Position]) -> list[int]:
        self.prepare(positions[0].game)
        return self._search(positions, self._settings.max_simulations)

    @sized_by("simulations")
    def _search(self, positions: Sequence[Position], simulations: int) -> list[int]:
        game, settings = positions[0].game, self._settings
        padded = [*positions, *[positions[0]] * (self.batch_size - len(positions))]
        arrays: Any = (
            np.ones(self.batch_size, bool),
            batches.stack([position.state for position in padded]),
            np.array([position.ply < settings.sampled_moves for position in padded]),
            self._random.integers(2**32, size=self.batch_size, dtype=np.uint32),
        )
        tuning = Tuning(simulations, Selection.of(settings), settings.dirichlet_alpha)
        self._trees[game], played = play_moves(
            self._mesh, game, "puct", self._trees[game], Orders(*arrays), self._evaluator, tuning
        )
        return jax.device_get(played.action)[: len(positions)].tolist()
