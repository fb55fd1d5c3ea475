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
from ...engine.position import Position
from ...engine.runtime import limit_threads
from ...models.resnet.model import Model
from ..play.recorder import FinishedGame
from ..play.stream import SelfPlay, SelfPlayConfig


class Task(NamedTuple):
    """Make `moves` moves in each game of the worker's batch for this board."""

    game: Game
    model: Model
    config: SelfPlayConfig
    moves: int
    seed: int


class TaskResult(NamedTuple):
    games: list[FinishedGame]
    evaluations: int
    core_seconds: float  # of a worker that is a process of its own


class SelfPlayWorker:
    """Keeps a batch of unfinished games for each board from one task to the next."""

    def __init__(self) -> None:
        self._streams: dict[tuple[Game, SelfPlayConfig], SelfPlay] = {}
        self.finished: list[FinishedGame] = []  # in the task at hand

    def run(self, task: Task) -> TaskResult:
        started = time.process_time()
        key = (task.game, task.config)
        if key not in self._streams:
            self._streams[key] = SelfPlay(
                Position.start(task.game), task.config, task.seed, most_moves=task.moves
            )
        stream, evaluator = self._streams[key], task.model.evaluator()
        before = stream.evaluations
        for _ in range(0, task.moves, stream.moves_per_call):
            self.finished += stream.advance(evaluator)
        games, self.finished = self.finished, []
        return TaskResult(games, stream.evaluations - before, time.process_time() - started)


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
