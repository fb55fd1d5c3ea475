"""Hands tasks to self-play workers, and replaces the workers that are lost."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Protocol

from ...engine.errors import InputError
from ..play.recorder import FinishedGame
from .workers import RemoteWorker, SelfPlayWorker, Task, TaskResult, WorkerFactory

log = logging.getLogger(__name__)

TASKS_PER_ROUND = 4  # for each worker; small tasks keep uneven workers busy
LOSSES_IN_A_ROW = 3  # for each worker, before giving up


class WorkerPool(Protocol):
    size: int

    def collect(self, next_task: Callable[[], Task], deadline: float) -> list[TaskResult]:
        """A round's self-play, or less if `time.monotonic()` passes the deadline."""
        ...

    def leftovers(self) -> list[FinishedGame]:
        """After an interrupt: the finished games that `collect` has not handed over."""
        ...

    def close(self) -> None: ...


class InlinePool:
    """One worker in this thread, for one core. Playing and training take turns."""

    size = 1

    def __init__(self) -> None:
        self._worker = SelfPlayWorker()
        self._results: list[TaskResult] = []

    def collect(self, next_task: Callable[[], Task], deadline: float) -> list[TaskResult]:
        while len(self._results) < TASKS_PER_ROUND and time.monotonic() < deadline:
            self._results.append(self._worker.run(next_task())._replace(core_seconds=0.0))
        results, self._results = self._results, []
        return results

    def leftovers(self) -> list[FinishedGame]:
        return [game for result in self._results for game in result.games] + self._worker.finished

    def close(self) -> None:
        pass


class RemotePool:
    """Each worker always has a round's tasks queued, so it plays on while the caller trains."""

    def __init__(self, factories: Sequence[WorkerFactory]) -> None:
        self.size = len(factories)
        self._factories = {make_worker(): make_worker for make_worker in factories}
        self._queues: dict[RemoteWorker, list[Future[TaskResult]]] = {
            worker: [] for worker in self._factories
        }
        self._results: list[TaskResult] = []
        self._losses_in_a_row = 0

    def collect(self, next_task: Callable[[], Task], deadline: float) -> list[TaskResult]:
        while True:
            for worker in list(self._queues):
                self._tend(worker, next_task)
            left = deadline - time.monotonic()
            if len(self._results) >= TASKS_PER_ROUND * self.size or left <= 0:
                results, self._results = self._results, []
                return results
            oldest = [queue[0] for queue in self._queues.values() if queue]
            wait(oldest, min(left, 1), FIRST_COMPLETED)

    def leftovers(self) -> list[FinishedGame]:
        futures = [future for queue in self._queues.values() for future in queue]
        done = [future.result() for future in futures if future.done() and not future.exception()]
        return [game for result in self._results + done for game in result.games]

    def close(self) -> None:
        for worker in self._queues:
            worker.close()

    def _tend(self, worker: RemoteWorker, next_task: Callable[[], Task]) -> None:
        queue = self._queues[worker]
        try:
            while queue and queue[0].done():
                self._results.append(queue.pop(0).result())
                self._losses_in_a_row = 0
            while len(queue) < TASKS_PER_ROUND:
                queue.append(worker.submit(next_task()))
        except worker.loss_errors as error:
            self._losses_in_a_row += 1
            if self._losses_in_a_row > LOSSES_IN_A_ROW * self.size:
                raise InputError(f"the self-play workers keep dying: {error}") from error
            log.warning("a self-play worker was lost with its unfinished games; starting another")
            del self._queues[worker]
            worker.close()
            make_worker = self._factories.pop(worker)
            successor = make_worker()
            self._factories[successor], self._queues[successor] = make_worker, []
