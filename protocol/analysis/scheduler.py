"""Which of the open positions is searched when.

Searches of like length share a queue, in order of priority and then of arrival, so a game's turns
follow each other and inherit the tree. The queues run side by side: a short search never waits for
a long one.
"""

import heapq
import itertools
import threading
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from ...engine.search.searcher import Searcher
from .queries import Query

ENDLESS = 5  # the queue of 8^5 visits and more
VISITS_A_SECOND = 1000  # only to sort time limits among the others


@dataclass(eq=False)
class Job:
    query: Query
    turn: int
    is_started: bool = False
    is_stopped: bool = False


@dataclass
class _Queue:
    waiting: list[tuple[int, int, Job]] = field(default_factory=list)  # a heap
    threads: int = 0
    spare: Searcher | None = None  # with the last tree


class Scheduler:
    def __init__(self, work: Callable[[Job, Searcher], None]) -> None:
        """`work` runs in threads of the scheduler's, and must not raise."""
        self._work = work
        self._queues: dict[int, _Queue] = defaultdict(_Queue)
        self._open: dict[str, dict[Job, None]] = {}  # by the query's id, in order
        self._arrivals = itertools.count()
        self._changed = threading.Condition()
        self.open_count = 0

    def add(self, query: Query, at_once: int) -> None:
        """`at_once` is how many searches the network can serve together."""
        settings = query.settings
        visits = min(settings.max_simulations, VISITS_A_SECOND * settings.max_time or 8**ENDLESS)
        length = min((max(int(visits), 1).bit_length() - 1) // 3, ENDLESS)
        threads = max(at_once, query.options.numAnalysisThreads) if length == ENDLESS else at_once
        with self._changed:
            queue = self._queues[length]
            for turn, priority in query.priorities.items():
                self._open.setdefault(query.id, {})[job := Job(query, turn)] = None
                heapq.heappush(queue.waiting, (-priority, next(self._arrivals), job))
                self.open_count += 1
                if queue.threads < threads:
                    queue.threads += 1
                    threading.Thread(target=self._serve, args=(queue,), daemon=True).start()

    def stop(self, name: str | None, turns: Collection[int] | None) -> list[Job]:
        """The jobs of one query or of all. Gives those that had not begun, and never will."""
        with self._changed:
            groups = self._open.values() if name is None else [self._open.get(name, {})]
            jobs = [job for group in groups for job in group if turns is None or job.turn in turns]
            for job in jobs:
                job.is_stopped = True
            for job in (dropped := [job for job in jobs if not job.is_started]):
                self._close(job)
            for queue in self._queues.values():
                if len(queue.waiting) > 2 * self.open_count:
                    queue.waiting = sorted(e for e in queue.waiting if not e[2].is_stopped)
            return dropped

    def forget_trees(self) -> None:
        with self._changed:
            for queue in self._queues.values():
                queue.spare = None

    def wait(self) -> None:
        with self._changed:
            while self.open_count:
                self._changed.wait(0.2)  # on Windows only a wait with an end can be interrupted

    def _serve(self, queue: _Queue) -> None:
        with self._changed:
            searcher, queue.spare = queue.spare or Searcher(), None
        while job := self._next(queue, searcher):
            self._work(job, searcher)
            with self._changed:
                self._close(job)

    def _next(self, queue: _Queue, searcher: Searcher) -> Job | None:
        with self._changed:
            while queue.waiting:
                if not (job := heapq.heappop(queue.waiting)[2]).is_stopped:
                    job.is_started = True
                    return job
            queue.threads, queue.spare = queue.threads - 1, searcher
            return None

    def _close(self, job: Job) -> None:
        del (jobs := self._open[job.query.id])[job]
        if not jobs:
            del self._open[job.query.id]
        self.open_count -= 1
        self._changed.notify_all()
