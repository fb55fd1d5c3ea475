"""The Player interface, and the players that are built in."""

import copy
import math
import random
import threading
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ...engine.games import Game
from ...engine.games.interface import Cell
from ...engine.play.book import Books, no_books
from ...engine.play.clock import Clock
from ...engine.play.live_game import Play
from ...engine.play.opening_rules import Step
from ...engine.play.session import Session
from ...engine.position import Position
from ...engine.scoring.final_count import final_count
from ...engine.search.batching import MOST_SEARCHES, searches_at_once
from ...engine.search.evaluators import Evaluator
from ...engine.search.fitting import with_fitting_tree
from ...engine.search.searcher import Control
from ...engine.settings import Settings

RESIGN, SWAP, PASS, ADD_TWO = -1, -2, -3, -4
WORDS: dict[int, Play] = {RESIGN: "resign", SWAP: "swap", PASS: "pass", ADD_TWO: "add-two"}
CODES = {word: code for code, word in WORDS.items()}
CENTIPAWNS_PER_LOGIT, SUREST_VALUE = 400 / math.log(10), 0.9999  # as `plyzero uci` reports


class Player(ABC):
    """Chooses moves. It is given whole positions, so it needs no news of other moves."""

    games_at_once: int = 1  # that it can play, each through `for_game`
    shares_batches = False  # its games go faster side by side
    # The referee sets these before each move: the player's own clock, and the opponent's.
    clocks: tuple[Clock | None, Clock | None] = (None, None)
    score = math.nan  # what it thought of its last move, in centipawns

    @abstractmethod
    def choose(self, position: Position) -> int:
        """An action, or RESIGN. May raise ForfeitError."""

    def for_game(self, number: int) -> Self:
        """Who plays that game of a match. Its moves may not depend on the other games."""
        return self

    def choose_in_opening(self, position: Position, step: Step) -> int:
        """One stone under an opening rule, or the code of one of the step's choices."""
        return self.choose(position)

    def dead_stones(self, position: Position) -> frozenset[Cell]:
        """Its claim after two passes, in a game of territory. May raise ForfeitError."""
        return frozenset()

    def clean_up(self, position: Position) -> int:
        """A move once the claims have differed: it should capture what it calls dead."""
        return self.choose(position)

    def compile(self, position: Position) -> None:  # noqa: B027
        """Called once before a match with clocks."""

    def prepare(self, game: Game) -> None:  # noqa: B027
        """Called before each game, off the clock. May raise ForfeitError."""

    def close(self) -> None:  # noqa: B027
        """Stop thinking and let go of everything. It may be called from another thread."""


class SeededPlayer(Player):
    """One that remembers nothing of a game, and draws lots."""

    games_at_once = MOST_SEARCHES

    def __init__(self, seed: int = 0) -> None:
        self._seed, self._random = seed, random.Random(seed)

    def for_game(self, number: int) -> Self:
        player = copy.copy(self)
        player._random = random.Random(_seed_for_game(self._seed, number))
        return player


class RandomPlayer(SeededPlayer):
    def choose(self, position: Position) -> int:
        return self._random.choice(position.legal_actions)

    def choose_in_opening(self, position: Position, step: Step) -> int:
        lot = self._random.randrange(len(step.choices) + 1) if step.choices else 0
        return CODES[step.choices[lot - 1]] if lot else self.choose(position)


class EnginePlayer(Player):
    """The engine as it plays over GTP: one tree, kept between moves, on a clock if need be."""

    def __init__(
        self,
        evaluator: Evaluator,
        settings: Settings,
        has_clock: bool = False,
        books: Books = no_books,
    ) -> None:
        self._evaluator, self._settings, self._books = evaluator, settings, books
        self._session: Session | None = None
        self._closed = threading.Event()
        # Searches that are timed must have the machine to themselves.
        self.games_at_once = 1 if has_clock or settings.max_time else searches_at_once(evaluator)
        self.shares_batches = self.games_at_once > 1

    def for_game(self, number: int) -> Self:
        player = copy.copy(self)
        seed = _seed_for_game(self._settings.seed, number)
        player._session, player._settings = None, replace(self._settings, seed=seed)
        return player

    def compile(self, position: Position) -> None:
        (player := self.for_game(0)).prepare(position.game)
        if position.game.territory:
            player.dead_stones(position)

    def prepare(self, game: Game) -> None:
        if self._session is None:
            self._session = Session(game, self._evaluator, with_fitting_tree(game, self._settings))
            self._session.repertoire.shipped = self._books
        self._session.new_game(game)
        self._session.prepare_search()

    def choose(self, position: Position, step: Step | None = None, **changes: Any) -> int:
        if self._session is None:
            self.prepare(position.game)
        assert self._session is not None
        session, clock = self._session, self.clocks[0]
        # The referee's own clock has no lag to allow for.
        clocks = {position.to_play: replace(clock, moves_unconfirmed=0)} if clock else {}
        session.timekeeper.set_clocks(clocks, keeps_max_time=True)
        decision = session.decide(position, Control(self._closed.is_set), None, step, **changes)
        if (report := session.last_report) and report.position.ply == position.ply:
            value = min(max(report.value, -SUREST_VALUE), SUREST_VALUE)
            self.score = CENTIPAWNS_PER_LOGIT * 2 * math.atanh(value)
        return decision if isinstance(decision, int) else CODES[decision]

    def choose_in_opening(self, position: Position, step: Step) -> int:
        return self.choose(position, step)

    def dead_stones(self, position: Position) -> frozenset[Cell]:
        """Unless it leaves them, it has played for a count in which every stone lives."""
        is_judging = self._settings.leave_dead_stones
        return final_count(position, self._evaluator).dead if is_judging else frozenset()

    def clean_up(self, position: Position) -> int:
        return self.choose(position, leave_dead_stones=False)

    def close(self) -> None:
        self._closed.set()


def _seed_for_game(seed: int, number: int) -> int:
    return int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
