"""Compiling ahead of a move, and in the background so that no move has to wait for it."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait

import jax

from ..search.pruning import moves_at_a_glance
from ..search.searcher import deadlines_of
from ..settings import MAX_SIMULATIONS
from .analyst import Analyst, uses_solver
from .levels import limits_of_level
from .pass_resign import passing_of, prepare_resigning
from .task import Task

POLL_SECONDS = 0.02
LOADING_SECONDS = 0.25  # for programs from the cache; `max_time` starts after that


class Preparation:
    def __init__(self, analyst: Analyst) -> None:
        self._analyst = analyst
        self._thread = ThreadPoolExecutor(1, "plyzero-compile")
        self._latest: Future[None] | None = None

    def complete(self, task: Task) -> None:
        """It may run in another thread, beside other calls."""
        _prepare_network(task)
        self._analyst.prepare(task)
        if uses_solver(task):
            self._analyst.adviser.solver(task.position.game, task.evaluator)
        if territory := task.position.game.territory:
            territory.prepare_reading()

    def begin(self, task: Task) -> Future[None] | None:
        """Returns once a move can be made at once, if only the network's. Gives the compiling of
        the search that follows, if that is needed. It replaces any that has not begun yet."""
        if self._analyst.is_prepared(task):
            return None
        _prepare_network(task)
        if self._latest:
            self._latest.cancel()
        self._latest = self._thread.submit(self._analyst.prepare, task)
        return self._latest

    def wait_for_search(self, task: Task) -> tuple[Task, bool]:
        """For as long as the move's time allows. Gives the time left, and whether it has compiled.

        With no clock, only one that has a network, and a `max_time` that was set as its only limit,
        goes without.
        """
        settings, control, began = task.settings, task.control, time.perf_counter()
        is_uncounted = limits_of_level(task)["max_simulations"] == MAX_SIMULATIONS
        may_go_without = task.is_timed and is_uncounted and jax.tree.leaves(task.evaluator)
        if not (control.deadlines or may_go_without) or not (work := self.begin(task)):
            return task, True
        deadline, _ = control.deadlines or (began + max(settings.max_time, LOADING_SECONDS), 0)
        while not work.done() and (left := deadline - time.perf_counter()) > 0:
            if control.interrupted():
                break
            wait([work], min(left, POLL_SECONDS))
        is_ready = work.done() and work.result() is None  # which raises what the work did
        started = min(time.perf_counter(), began + LOADING_SECONDS)
        return task.with_deadlines(control.deadlines or deadlines_of(settings, started)), is_ready


def _prepare_network(task: Task) -> None:
    """All that a move without a search needs."""
    position = task.position
    task.raw_evaluation(position)
    moves_at_a_glance(position, position.legal_actions)
    passing_of(position, task.evaluator, task.settings)
    prepare_resigning(task)
    for action in position.legal_actions[:1]:
        position.play(action).with_turn(position.to_play)
