"""A game in progress with the engine's settings and evaluator, and an object for each job."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..games import Game, rules_named
from ..games.territory import RuleSet
from ..position import Position
from ..search.control import Control
from ..search.evaluators import Evaluator
from ..search.raw_evaluation import RawEvaluation
from ..search.report import Report
from ..settings import Settings
from ..solver.solver import Solver
from ..support.memory import check_fits
from .analyst import Analyst
from .chooser import Chooser, Decision
from .live_game import LiveGame
from .opening_rules import Step
from .pass_resign import as_searched
from .preparation import Preparation
from .ranks import check_rank
from .repertoire import Repertoire, check_book
from .task import Task
from .timekeeper import Timekeeper


class Session:
    """Every method either succeeds or raises InputError and changes nothing.

    Its jobs keep no settings or evaluator of their own: each call hands them a `Task`.
    """

    def __init__(self, game: Game, evaluator: Evaluator, settings: Settings) -> None:
        check_book(settings)
        check_rank(game, settings.rank)
        self.evaluator, self.settings = evaluator, settings
        self.live = LiveGame.start(game, rules=_rules_for(game, settings))
        self.random = np.random.default_rng(settings.seed)
        self.timekeeper = Timekeeper()
        self.repertoire = Repertoire(self.random)
        self.analyst = Analyst(self.random)
        self._preparation = Preparation(self.analyst)
        self._chooser = Chooser(self.analyst, self._preparation, self.repertoire, self.random)

    @property
    def game(self) -> Game:
        return self.live.game

    @property
    def last_report(self) -> Report | None:
        return self.analyst.last_report

    def configure(self, changes: Mapping[str, Any]) -> None:
        settings = self.settings.updated(changes)
        if "max_memory" in changes:
            check_fits(settings.max_memory, "max_memory")
        check_book(settings)
        check_rank(self.game, settings.rank)
        if "rules" in changes:
            self.live.tree.rules = rules_named(self.game, settings.rules)
        self.settings = settings
        self.timekeeper.keeps_max_time |= "max_time" in changes
        if "seed" in changes:
            self.reseed()

    def set_settings(self, settings: Settings) -> None:
        is_reseeded, self.settings = settings.seed != self.settings.seed, settings
        if is_reseeded:
            self.reseed()

    def reseed(self) -> None:
        """In place, since the jobs share the generator."""
        fresh = np.random.default_rng(self.settings.seed)
        self.random.bit_generator.state = fresh.bit_generator.state

    def new_game(self, game: Game, live: LiveGame | None = None) -> None:
        self.live = live or LiveGame.after(self.empty_board(game))
        self.analyst.last_report = None
        self._chooser.new_game()
        self.timekeeper.start(self.timekeeper.time_control)

    def empty_board(self, game: Game) -> Position:
        """With the present komi, and the rules of the settings."""
        start = Position.start(game, self.live.position.komi)
        return start.with_rules(_rules_for(game, self.settings))

    def prepare_search(self) -> None:
        """Compile ahead of the first move. It may run in another thread, beside other calls."""
        self._preparation.complete(self._task(self.live.position, Control()))

    def prepare_for_clock(self) -> None:
        """Returns once a move can be made at once, if only the network's. The rest follows."""
        self._preparation.begin(self._task(self.live.position, Control()))

    def solver(self) -> Solver:
        """It keeps its table for as long as the board size and the evaluator stay the same."""
        return self.analyst.adviser.solver(self.game, self.evaluator)

    def raw_evaluation(self, position: Position) -> RawEvaluation:
        return self._task(position, Control()).raw_evaluation(position)

    def search(self, position: Position, control: Control, **changes: Any) -> Report:
        """At full strength whatever the level, with these changes to the settings."""
        task = self._task(position, control, **changes)
        keeps_max_time = task.keeps_max_time or "max_time" in changes
        return self.analyst.search(replace(task, keeps_max_time=keeps_max_time))

    def analyse(self, position: Position, control: Control) -> Report:
        """The search and the solver together, as they choose a move."""
        return self.analyst.analyse(self._task(position, control))

    def ponder(self, position: Position, interrupted: Callable[[], bool], **changes: Any) -> None:
        """Grow the tree for the next move. It too may run in another thread."""
        self.analyst.ponder(self._task(position, Control(interrupted), **changes))

    def decide(
        self,
        position: Position,
        control: Control,
        started: float | None = None,
        step: Step | None = None,
        **changes: Any,
    ) -> Decision:
        """What to do in `position`, within the level and the mover's clock. Nothing is played.

        `started` is the `time.perf_counter()` at which the mover's clock began to run. `step` is
        the live game's `opening_step`; without one, `allow_swap` stands for the swap rule.
        `changes` to the settings hold for this move.
        """
        started, task = started or time.perf_counter(), self._task(position, control, **changes)
        task = replace(task, position=as_searched(position, task.settings))
        if not step and task.settings.allow_swap:
            step = self._chooser.opener.step_under_swap_rule(task.position)
        return self._chooser.decide(self.timekeeper.on_the_clock(task, started), step)

    def _task(self, position: Position, control: Control, **changes: Any) -> Task:
        settings = self.settings.updated(changes) if changes else self.settings
        return Task(position, self.evaluator, settings, control, self.timekeeper.keeps_max_time)


def _rules_for(game: Game, settings: Settings) -> RuleSet | None:
    rules = rules_named(game, settings.rules)
    return rules if game.territory and rules != game.territory.default_rules else None
