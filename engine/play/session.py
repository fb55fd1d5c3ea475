"""A game in progress: its moves, clocks and settings, the evaluator and the kept tree."""

import math
import os
import random
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import jax
import numpy as np

from ..games import BLACK, WHITE, Game, rules_named
from ..games.territory import RuleSet
from ..position import Move, Position
from ..search.blends import blended
from ..search.control import Control, without_lost_ladders
from ..search.evaluators import Evaluator
from ..search.pruning import moves_at_a_glance
from ..search.raw_evaluation import RawEvaluation, raw_evaluation_of
from ..search.report import Report, unsearched_report
from ..search.searcher import Searcher, deadlines_of
from ..settings import ENDLESS, MAX_SIMULATIONS, TOP_LEVEL, Settings
from ..solver.in_play import Adviser, Budget, can_advise
from ..solver.solver import Solver
from ..support.memory import check_fits
from .book import Book, Books, cached_book, no_books
from .clock import Clock
from .levels import LEVELS, limits_of_level, sampled, sampled_by_prior
from .live_game import LiveGame
from .pass_resign import as_searched, pass_resign_of
from .preparation import Preparation

Decision = int | Literal["resign", "swap"]

OPENINGS_SEEN = 6  # where there is no search
LOADING_SECONDS = 0.25  # for programs from the cache; `max_time` starts after that


class Session:
    """Every method either succeeds or raises InputError and changes nothing."""

    def __init__(self, game: Game, evaluator: Evaluator, settings: Settings) -> None:
        check_book(settings)
        self.evaluator, self.settings = evaluator, settings
        self.books: Books = no_books  # that go with the evaluator
        self.live = LiveGame.start(game, rules=_rules_for(game, settings))
        self.time_control: Clock | None = None  # each player's clock at the start of a game
        self.clocks: dict[int, Clock] = {}
        self.last_report: Report | None = None
        self.max_time_was_set = False
        self.adviser = Adviser()
        self._random = np.random.default_rng(settings.seed)
        self._own_opening: tuple[Move, ...] = ()
        self._searcher = Searcher()
        self._searcher_in_use = threading.Lock()
        self._preparation = Preparation()

    @property
    def game(self) -> Game:
        return self.live.game

    def configure(self, changes: Mapping[str, Any]) -> None:
        settings = self.settings.updated(changes)
        if "max_memory" in changes:
            check_fits(settings.max_memory, "max_memory")
        check_book(settings)
        if "rules" in changes:
            self.live.tree.rules = rules_named(self.game, settings.rules)
        self.settings = settings
        self.max_time_was_set |= "max_time" in changes
        if "seed" in changes:
            self.reseed()

    def set_settings(self, settings: Settings) -> None:
        is_reseeded, self.settings = settings.seed != self.settings.seed, settings
        if is_reseeded:
            self.reseed()

    def set_evaluator(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator

    def forget_tree(self) -> None:
        with self._searcher_in_use:
            self._searcher.forget()

    def reseed(self) -> None:
        self._random = np.random.default_rng(self.settings.seed)

    def draw_seed(self) -> int:
        return int(self._random.integers(2**32))

    def new_game(self, game: Game, live: LiveGame | None = None) -> None:
        self.live = live or LiveGame.after(self.empty_board(game))
        self.last_report, self._own_opening = None, ()
        self.set_time_control(self.time_control)

    def empty_board(self, game: Game) -> Position:
        """With the present komi, and the rules of the settings."""
        start = Position.start(game, self.live.position.komi)
        return start.with_rules(_rules_for(game, self.settings))

    def set_time_control(self, clock: Clock | None) -> None:
        self.time_control = clock
        self.clocks = dict.fromkeys((BLACK, WHITE), clock) if clock else {}

    def set_clocks(self, clocks: Mapping[int, Clock], keeps_max_time: bool | None = None) -> None:
        """As a client states them. Unless it is kept, they replace `max_time`."""
        self.clocks = dict(clocks)
        if keeps_max_time is not None:
            self.max_time_was_set = keeps_max_time

    def raw_evaluation(self, position: Position) -> RawEvaluation:
        return raw_evaluation_of(position, blended(self.evaluator, self.settings))

    def prepare_search(self) -> None:
        """Compile ahead of the first move. It may run in another thread, beside other calls."""
        position = self.live.position
        self._prepare_network(position)
        self._prepare_searcher(position)
        if self._uses_solver(position.game):
            self.adviser.solver(position.game, self.evaluator)

    def prepare_for_clock(self) -> None:
        """Returns once a move can be made at once, if only the network's. The rest follows."""
        position = self.live.position
        if not self._searcher.is_prepared(position.game, self.evaluator, self.settings):
            self._prepare_network(position)
            self._preparation.begin(partial(self._prepare_searcher, position))

    def solver(self) -> Solver:
        """It keeps its table for as long as the board size and the evaluator stay the same."""
        return self.adviser.solver(self.game, self.evaluator)

    def search(self, position: Position, control: Control, **changes: Any) -> Report:
        """At full strength whatever the level, with these changes to the settings."""
        seed = self.draw_seed()
        with self._searcher_in_use:
            settings = replace(self.settings, **changes)
            self.last_report = self._searcher.search(
                position, self.evaluator, settings, control, seed
            )
            return self.last_report

    def analyse(self, position: Position, control: Control) -> Report:
        """The search and the solver together, as they choose a move."""
        invites_swap = self.settings.allow_swap and position.is_opening  # the solver seeks a win
        is_free = control.avoided is None  # and knows of no bans below the root
        if self._uses_solver(position.game) and not invites_swap and is_free:
            return self._search_with_solver(position, control)
        return self.search(position, control, **limits_of_level(self.settings))

    def ponder(self, position: Position, interrupted: Callable[[], bool]) -> None:
        """Grow the tree for the next move. It too may run in another thread."""
        with self._searcher_in_use:
            limits = {**ENDLESS, **limits_of_level(self.settings), "extend_unstable": False}
            settings = replace(
                self.settings, **limits | {"max_time": self.settings.max_ponder_time}
            )
            if not position.is_over and not interrupted():
                self._searcher.search(position, self.evaluator, settings, Control(interrupted))

    def decide(
        self, position: Position, control: Control, started: float | None = None, **changes: Any
    ) -> Decision:
        """What to do in `position`, within the level and the mover's clock. Nothing is played.

        `started` is the `time.perf_counter()` at which the mover's clock began to run. `changes` to
        the settings last for this move.
        """
        usual = self.settings
        self.settings = usual.updated(changes) if changes else usual
        try:
            decision = self._decide(position, control, started or time.perf_counter())
            if self.settings.allow_swap and position.is_opening and isinstance(decision, int):
                self._own_opening = (Move(BLACK, decision),)
            return decision
        finally:
            self.settings = usual

    def charge(self, colour: int, seconds: float) -> None:
        if colour in self.clocks:
            self.clocks[colour] = self.clocks[colour].after_move(seconds)

    def share_lower_clock(self) -> None:
        """After a swap it is not yet known which player has which colour."""
        if self.clocks:
            lower = min(self.clocks.values(), key=lambda clock: clock.main)
            self.clocks = dict.fromkeys(self.clocks, lower)

    def _decide(self, position: Position, control: Control, started: float) -> Decision:
        settings, level = self.settings, LEVELS[self.settings.level]
        position = as_searched(position, settings)
        if position.is_over:
            return "resign"
        permitted = control.permitted(position)
        if (known := self._from_book(position, control)) is not None:
            return known
        control = self._on_the_clock(position, control, started)
        simulations = min(settings.max_simulations, level.simulations)
        control, can_search = self._wait_for_search(position, control, simulations)
        pass_resign = pass_resign_of(position, self.evaluator, settings)
        if pass_resign.due is not None and pass_resign.due in permitted:
            return pass_resign.due
        control = control.discouraging(pass_resign.excluded)
        if can_search:
            report = self.analyse(position, control)
        else:
            discouraged = without_lost_ladders(control, position, self.evaluator).discouraged
            moves = moves_at_a_glance(position, permitted)
            moves = [move for move in moves if move not in discouraged] or moves
            report = unsearched_report(position, self.raw_evaluation(position), moves)
            self.last_report = report
        if settings.allow_swap and position.is_opening:
            is_searched = report.simulations > 1
            return report.best.action if is_searched else self._even_at_a_look(position, permitted)
        if self._may_swap(position) and report.value < 0 and not control.must_move:
            book = None if control.has_bans else self.book(position.game)
            if not book or book.value_of(position) is None:
                return "swap"
        may_resign = pass_resign.may_resign and not control.has_bans
        if (1 + report.value) / 2 < settings.resign_below and may_resign:
            return "resign"
        if level.temperature:
            return sampled_by_prior(report, level, self._random)
        if position.ply < settings.sampled_moves:
            return sampled(report, [move.share for move in report.candidates], self._random)
        return report.best.action

    def _on_the_clock(self, position: Position, control: Control, started: float) -> Control:
        if not (clock := self.clocks.get(position.to_play)):
            return control
        plies = position.game.plies_to_plan_for(len(position.legal_actions))
        usual, hard = clock.allowance(plies, self.settings.lag_margin)
        if self.max_time_was_set and (limit := self.settings.max_time):
            usual, hard = min(usual, limit), min(hard, limit)
        return replace(control, deadlines=(started + usual, started + hard))

    def _wait_for_search(
        self, position: Position, control: Control, simulations: int
    ) -> tuple[Control, bool]:
        """For as long as the move's time allows. Gives the time left, and whether it has compiled.

        With no clock, only one that has a network, and a `max_time` that was set as its only limit,
        goes without.
        """
        settings, began = self.settings, time.perf_counter()
        is_timed = self.max_time_was_set and settings.max_time and simulations == MAX_SIMULATIONS
        is_timed = control.deadlines or (is_timed and jax.tree.leaves(self.evaluator))
        if not is_timed or self._searcher.is_prepared(position.game, self.evaluator, settings):
            return control, True
        self._prepare_network(position)
        deadline, _ = control.deadlines or (began + max(settings.max_time, LOADING_SECONDS), 0)
        prepare = partial(self._prepare_searcher, position)
        is_ready = self._preparation.ends_by(prepare, deadline, control.interrupted)
        started = min(time.perf_counter(), began + LOADING_SECONDS)
        return replace(
            control, deadlines=control.deadlines or deadlines_of(settings, started)
        ), is_ready

    def _prepare_network(self, position: Position) -> None:
        """All that a move without a search needs."""
        self.raw_evaluation(position)
        moves_at_a_glance(position, position.legal_actions)
        pass_resign_of(position, self.evaluator, self.settings)
        for action in position.legal_actions[:1]:
            position.play(action).with_turn(position.to_play)

    def _prepare_searcher(self, position: Position) -> None:
        with self._searcher_in_use:
            self._searcher.prepare(position, self.evaluator, self.settings)

    def _uses_solver(self, game: Game) -> bool:
        settings = self.settings
        is_wanted = settings.use_solver and settings.level == TOP_LEVEL
        return is_wanted and can_advise(game, settings.max_simulations)

    def _search_with_solver(self, position: Position, control: Control) -> Report:
        settings, is_counted = self.settings, self.settings.max_simulations < MAX_SIMULATIONS
        # `max_time` starts after any compiling. Only a counted search, which must give the same
        # move every time, waits for the solver's.
        self._prepare_searcher(position)
        if is_counted and not control.deadlines:
            self.adviser.solver(position.game, self.evaluator)
        deadlines = control.deadlines or deadlines_of(settings, time.perf_counter())
        simulations = settings.max_simulations if is_counted else math.inf
        budget = Budget(deadlines[0], simulations, control.interrupted)
        advice = self.adviser.advise(position, self.evaluator, budget, control.excluded)
        if advice.proven:
            self.last_report = advice.proven
            return advice.proven
        # A move that the solver drops may be the best that the bans have left.
        control = control if control.excluded else control.discouraging(advice.excluded)
        report = self.search(position, replace(control, deadlines=deadlines))
        self.adviser.load(position.game, self.evaluator)  # only now, or it would slow this search
        self.last_report = replace(report, value=-1.0) if advice.is_lost else report
        return self.last_report

    def _even_at_a_look(self, position: Position, moves: list[int]) -> int:
        def lean(action: int) -> float:
            return abs(self.raw_evaluation(position.play(action)).value)

        q = self.raw_evaluation(position).action_values
        return min(sorted(moves, key=lambda a: abs(q[a]))[:OPENINGS_SEEN], key=lean)

    def book(self, game: Game) -> Book | None:
        name = self.settings.book
        return self.books(game) if name == "auto" else check_book(self.settings)

    def _from_book(self, position: Position, control: Control) -> Decision | None:
        """The shipped books are too shallow for more than the swap rule's two decisions."""
        settings = self.settings
        is_swap_phase = settings.allow_swap and position.ply < 2
        plays_on = settings.book != "auto" and settings.level == TOP_LEVEL
        book = self.book(position.game) if is_swap_phase or plays_on else None
        if not book or control.has_bans:
            return None
        lots = random.Random(self.draw_seed())
        if is_swap_phase and position.is_opening:
            return book.even_opening(position, lots)
        if self._may_swap(position) and (book.value_of(position) or 0) < 0:
            return "swap"
        return book.best_move(position, lots) if plays_on else None

    def _may_swap(self, position: Position) -> bool:
        # HexGui does not report a swap of sides: answering its own opening is the only sign of one.
        is_own = position.moves[:1] == self._own_opening
        return self.settings.allow_swap and position.answers_opening and not is_own


def check_book(settings: Settings) -> Book | None:
    """The book that the settings name, if they do. Raises InputError."""
    is_named = settings.book not in ("auto", "none")
    return cached_book(Path(os.path.expanduser(settings.book))) if is_named else None  # noqa: PTH111


def _rules_for(game: Game, settings: Settings) -> RuleSet | None:
    rules = rules_named(game, settings.rules)
    return rules if game.territory and rules != game.territory.default_rules else None
