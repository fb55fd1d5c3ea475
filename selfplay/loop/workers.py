"""Self-play workers: what one does, and how it is run in a thread or in a process of its own."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from typing import Any, NamedTuple, Protocol

from ...engine.games import Game
from ...engine.runtime import limit_threads
from ...engine.search.evaluators import Evaluator
from ...models.resnet.model import Model
from ..play.mix import MixedPlay
from ..play.recorder import FinishedGame
from ..play.stream import SelfPlayConfig


class Task(NamedTuple):
    """Make `moves` moves in each of a batch of games, which the boards share as `mix` says."""

    mix: dict[Game, float]
    model: Model
    config: SelfPlayConfig
    moves: float
    seed: int


class TaskResult(NamedTuple):
    games: list[FinishedGame]
    evaluations: int
    moves: int  # that were searched, in finished games or not
    core_seconds: float  # of a worker that is a process of its own


class SelfPlayWorker:
    """Keeps its unfinished games from one task to the next. The first task's config holds."""

    def __init__(self) -> None:
        self._play: MixedPlay | None = None
        self._player: tuple[Model, Evaluator] | None = None
        self.finished: list[FinishedGame] = []  # in the task at hand

    def run(self, task: Task) -> TaskResult:
        started = time.process_time()
        if not self._player or self._player[0] is not task.model:
            self._player = task.model, task.model.evaluator()
        play = self._play = self._play or MixedPlay(task.config, task.seed)
        evaluations, moves = play.evaluations, play.positions
        for game in play.play(task.mix, task.moves, self._player[1]):
            self.finished.append(game)
        games, self.finished = self.finished, []
        counts = (play.evaluations - evaluations, play.positions - moves)
        return TaskResult(games, *counts, time.process_time() - started)

    def close(self) -> None:
        if self._play:
            self._play.close()


class RemoteWorker(Protocol):
    """A SelfPlayWorker somewhere else. It takes its tasks in order."""

    # What its futures raise if it has died; any other error is the task's own.
    loss_errors: tuple[type[BaseException], ...]

    def submit(self, task: Task) -> Future[TaskResult]: ...

    def close(self) -> None: ...


WorkerFactory = Callable[[], RemoteWorker]


class ThreadWorker:
    """Keeps this process's accelerators playing while the caller writes games and trains."""

    loss_errors: tuple[type[BaseException], ...] = ()

    def __init__(self) -> None:
        self._worker, self._executor = SelfPlayWorker(), ThreadPoolExecutor(1)

    def submit(self, task: Task) -> Future[TaskResult]:
        return self._executor.submit(lambda: self._worker.run(task)._replace(core_seconds=0.0))

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
        self._worker.close()


class WorkerLostError(Exception):
    pass


class ProcessWorker:
    """A child process on one core.

    A `ProcessPoolExecutor` would wait for ever if its child died in the middle of an answer.
    """

    loss_errors: tuple[type[BaseException], ...] = (WorkerLostError,)

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, child_end = context.Pipe()
        self._child = context.Process(target=_serve, args=(child_end,), daemon=True)
        with child_end, _children_deaf_to_ctrl_c():
            self._child.start()
        self._executor = ThreadPoolExecutor(1)

    def submit(self, task: Task) -> Future[TaskResult]:
        return self._executor.submit(self._ask, task)

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
        self._child.kill()
        self._child.join()

    def _ask(self, task: Task) -> TaskResult:
        try:
            self._pipe.send(task)
            answer = self._pipe.recv()
        except (EOFError, OSError) as error:
            raise WorkerLostError("a process ended in the middle of its task") from error
        if isinstance(answer, Exception):
            raise answer
        return answer


@contextmanager
def _children_deaf_to_ctrl_c() -> Iterator[None]:
    """A child that is still importing would print a traceback; it inherits this mask."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # the first child would start it, which lifts the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Any) -> None:
    def exit_with_parent() -> None:
        """However the parent ends, kill -9 included."""
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    limit_threads(1)
    worker = SelfPlayWorker()
    with suppress(OSError):  # the parent has gone
        while True:
            try:
                answer = worker.run(pipe.recv())
            except Exception as error:
                error.add_note(traceback.format_exc())
                answer = error
            pipe.send(answer)
