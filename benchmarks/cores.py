"""What all the cores give one search, and self-play, against one core. It needs a quiet machine.

The serial share is the time in which the other threads have nothing to do. The tree's share is what
only its thread can do, and bounds the gain from any number of cores. That one is of CPU time, so
load does not change it.
"""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from typing import Any, NamedTuple
from unittest.mock import patch

import click
import numpy as np

from plyzero.engine.compiler import machine_code
from plyzero.engine.compiler.assembly import INDEX, INT, POINTER, Assembler, vector
from plyzero.engine.position import Position
from plyzero.engine.search import searcher
from plyzero.engine.settings import Settings
from plyzero.models.backends.native import thread_pool
from plyzero.selfplay.loop.pools import RemotePool
from plyzero.selfplay.loop.workers import ProcessWorker, Task
from plyzero.selfplay.play.stream import SelfPlayConfig

from .shared import subjects
from .shared.games import sampled_game
from .shared.tables import Table
from .shared.timing import all_cores, on_cores, on_cpu_time


class Times(NamedTuple):
    """Seconds for a visit."""

    whole: float
    waiting: float  # the tree's thread for the network, or helping with it
    working: float  # any thread on a board or a part of one


@contextmanager
def metered(clock: int) -> Iterator[np.ndarray]:
    """Gives the nanoseconds of WAITING and WORKING, summed over the threads."""
    totals, code = np.zeros(2, np.int64), Assembler(indices=2)
    ops, (what, step), now = code.ops, code.indices, code.variable(vector(INDEX, 2)(None))
    code.call("clock_gettime", INT, INT(clock), code.cast(now))
    seconds, rest = (ops.extract_element(ops.load(now), INT(k)) for k in range(2))
    total = code.at(ops.inttoptr(INDEX(totals.ctypes.data), POINTER), (what, 2))
    change = ops.mul(step, ops.add(code.product(seconds, 10**9), rest))
    ops.atomic_rmw("sub", total, change, "monotonic")
    with thread_pool.metered(machine_code.address_of(code.compile())):
        yield totals


def timed(search: Callable[[], int], clock: int, totals: np.ndarray) -> Times:
    whole = time.process_time if clock == time.CLOCK_THREAD_CPUTIME_ID else time.perf_counter
    before, started, visits = totals.copy(), whole(), search()
    return Times(*np.array([whole() - started, *(totals - before) / 1e9]) / visits)


def search_figures(
    evaluator: Any, positions: list[Position], visits: int, turns: int
) -> tuple[float, str, str | None, str]:
    cores = all_cores()
    plain = Settings(visits, max_time=0, early_stop=False, reuse_subtree=False)

    def searches(cores: list[int], **changes: Any) -> Callable[[], int]:
        own, settings = searcher.Searcher(), replace(plain, num_threads=len(cores), **changes)

        def search(settings: Settings = settings) -> int:
            with on_cores(cores):
                return sum(own.search(each, evaluator, settings).simulations for each in positions)

        search(replace(settings, max_simulations=1))  # compiles
        return search

    alone, shared = searches(cores[-1:]), searches(cores)
    with (
        patch.object(searcher, "on_threads", lambda *_: nullcontext()),  # one does the work of all
        on_cpu_time(),  # or load would shorten the slices
        metered(clock := time.CLOCK_THREAD_CPUTIME_ID) as totals,
    ):
        in_turn = timed(shared, clock, totals)
    with metered(clock := time.CLOCK_MONOTONIC) as totals:
        pairs = [[timed(each, clock, totals) for each in (alone, shared)] for _ in range(turns)]
    helped = statistics.median((many.working - many.waiting) / many.whole for _, many in pairs)
    return (
        1 / statistics.median(many.whole for _, many in pairs),
        f"{statistics.median(one.whole / many.whole for one, many in pairs):.2f}",
        f"{1 - helped / (len(cores) - 1):.1%}" if cores[1:] else None,
        f"{1 - in_turn.waiting / in_turn.whole:.1%}",
    )


def self_play_rate(workers: int, task: Task, seconds: float) -> float:
    with closing(RemotePool([ProcessWorker] * workers)) as pool:
        for _ in range(2):  # until every worker has compiled
            pool.collect(lambda: task, math.inf)
        started, evaluations = time.monotonic(), 0
        while time.monotonic() - started < seconds:
            results = pool.collect(lambda: task, math.inf)
            evaluations += sum(result.evaluations for result in results)
        return evaluations / (time.monotonic() - started)


@click.command(help=f"{__doc__}\n{subjects.HELP}")
@subjects.argument
@click.option("--visits", type=int, help="Of a search.  [default: 2000; 100 if none of ours]")
@click.option("--turns", default=5)
@click.option("--self-play", "seconds", default=15.0, help="Seconds for each rate, or 0 for none.")
def main(
    names: tuple[str, ...], boardsize: str | None, visits: int | None, turns: int, seconds: float
) -> None:
    cores = len(all_cores())
    heading = f"A second, on {cores} cores"
    table = Table(
        "Network", "Work", heading, "Against one core", "Serial share", "The tree's share"
    )
    for name in names:
        title, game, _, is_shipped = subject = subjects.subject_of(name, boardsize)
        count, area = visits or (2000 if is_shipped else 100), game.width * game.height
        line = sampled_game(game, area // 4)  # later, a proof may end the search at once
        found = search_figures(subject.evaluator(), [line[len(line) // 4], line[-1]], count, turns)
        table.row(title, f"Visits, in searches of {count:,}", *found)
        if is_shipped and seconds:
            task = Task({game: 1}, subject.weights(), SelfPlayConfig(), moves=4, seed=0)
            one, many = (self_play_rate(workers, task, seconds) for workers in (1, cores))
            table.row(title, "Evaluations in self-play", many, f"{many / one:.2f}")
