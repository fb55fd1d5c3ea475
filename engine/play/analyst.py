"""Judges positions with the search, whose tree it keeps, and the solver."""

import math
import threading
import time
from dataclasses import replace

import numpy as np

from ..search.control import without_lost_ladders
from ..search.evaluators import hints_of
from ..search.mates import with_shortest_mate
from ..search.pruning import moves_at_a_glance
from ..search.report import Report, unsearched_report
from ..search.searcher import Searcher, deadlines_of
from ..settings import ENDLESS, MAX_SIMULATIONS
from ..solver.in_play import Adviser, Budget, can_advise
from .levels import draw_seed, limits_of_level
from .task import Task


class Analyst:
    """`prepare`, `is_prepared` and `ponder` may run in other threads, beside other calls."""

    def __init__(self, random: np.random.Generator) -> None:
        self.adviser = Adviser()
        self.last_report: Report | None = None
        self._random = random
        self._searcher, self._searcher_in_use = Searcher(), threading.Lock()

    def is_prepared(self, task: Task) -> bool:
        return self._searcher.is_prepared(task.position.game, task.evaluator, task.settings)

    def prepare(self, task: Task) -> None:
        """Compiles the search."""
        with self._searcher_in_use:
            self._searcher.prepare(task.position, task.evaluator, task.settings)

    def forget_tree(self) -> None:
        with self._searcher_in_use:
            self._searcher.forget()

    def glance(self, task: Task) -> Report:
        """The network's opinion, with no search."""
        position, control = task.position, task.control
        discouraged = without_lost_ladders(control, position, task.evaluator).discouraged
        moves = moves_at_a_glance(position, control.permitted(position))
        moves = [move for move in moves if move not in discouraged] or moves
        self.last_report = unsearched_report(position, task.raw_evaluation(position), moves)
        return self.last_report

    def search(self, task: Task) -> Report:
        """At full strength whatever the level."""
        seed, control = draw_seed(self._random), task.control
        with self._searcher_in_use:
            report = self._searcher.search(
                task.position, task.evaluator, task.settings, control, seed
            )
        self.last_report = report if task.is_timed else with_shortest_mate(report, control)
        return self.last_report

    def analyse(self, task: Task) -> Report:
        """The search and the solver together, as they choose a move."""
        if (
            task.settings.max_simulations == 1
            and hints_of(task.evaluator, task.position.game).imitates
        ):
            started, report = time.perf_counter(), self.glance(task)
            seconds = time.perf_counter() - started
            self.last_report = replace(report, simulations=1, evaluations=1, seconds=seconds)
            return self.last_report
        # The solver seeks a win, and knows of no bans below the root.
        invites_swap = task.settings.allow_swap and task.position.is_opening
        if uses_solver(task) and not invites_swap and task.control.avoided is None:
            return self._search_with_solver(task)
        return self.search(task.with_settings(**limits_of_level(task)))

    def ponder(self, task: Task) -> None:
        """Grows the tree for the next move."""
        limits = ENDLESS | limits_of_level(task)
        limits |= {"max_time": task.settings.max_ponder_time, "extend_unstable": False}
        settings = replace(task.settings, **limits)
        with self._searcher_in_use:
            if not task.position.is_over and not task.control.interrupted():
                self._searcher.search(task.position, task.evaluator, settings, task.control)

    def _search_with_solver(self, task: Task) -> Report:
        position, settings, control = task.position, task.settings, task.control
        is_counted = settings.max_simulations < MAX_SIMULATIONS
        # `max_time` starts after any compiling. Only a counted search, which must give the same
        # move every time, waits for the solver's.
        self.prepare(task)
        if is_counted and not control.deadlines:
            self.adviser.solver(position.game, task.evaluator)
        deadlines = control.deadlines or deadlines_of(settings, time.perf_counter())
        simulations = settings.max_simulations if is_counted else math.inf
        budget = Budget(deadlines[0], simulations, control.interrupted)
        advice = self.adviser.advise(position, task.evaluator, budget, control.excluded)
        if advice.proven:
            self.last_report = advice.proven
            return advice.proven
        # A move that the solver drops may be the best that the bans have left.
        control = control if control.excluded else control.discouraging(advice.excluded)
        report = self.search(replace(task, control=control).with_deadlines(deadlines))
        self.adviser.load(position.game, task.evaluator)  # only now, or it would slow this search
        self.last_report = replace(report, value=-1.0) if advice.is_lost else report
        return self.last_report


def uses_solver(task: Task) -> bool:
    settings = task.settings
    is_wanted = settings.use_solver and settings.is_full_strength
    return is_wanted and can_advise(task.position.game, settings.max_simulations)
