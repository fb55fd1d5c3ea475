"""What more cores give one search, and the shares of it that bound what they can. Linux only.

The serial share is the time in which the other threads have nothing to do. Like the speed-up it
needs a quiet machine. The figures in CPU time do not: for those one thread runs the search of many.
"""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import psutil

from plyzero.engine.compiler import machine_code
from plyzero.engine.compiler.assembly import INDEX, INT, POINTER, Assembler, vector
from plyzero.engine.position import Position
from plyzero.engine.search import searcher
from plyzero.engine.settings import Settings
from plyzero.models.backends.native import thread_pool

TURNS = 5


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


@contextmanager
def on_cores(cores: list[int]) -> Iterator[None]:
    def pin(cores: Iterable[int]) -> None:
        for thread in psutil.Process().threads():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread.id, cores)

    before = os.sched_getaffinity(0)
    pin(cores)
    yield
    pin(before)


def timed(search: Callable[[], int], clock: int, totals: np.ndarray) -> Times:
    whole = time.process_time if clock == time.CLOCK_THREAD_CPUTIME_ID else time.perf_counter
    before, started, visits = totals.copy(), whole(), search()
    return Times(*np.array([whole() - started, *(totals - before) / 1e9]) / visits)


def compare_threads(
    evaluator: Any, positions: list[Position], visits: int, cores: list[int]
) -> None:
    """These cores against the last of them."""
    plain = Settings(visits, max_time=0, early_stop=False, reuse_subtree=False)

    def searches(cores: list[int], **changes: Any) -> Callable[[], int]:
        own, settings = searcher.Searcher(), replace(plain, num_threads=len(cores), **changes)

        def search(settings: Settings = settings) -> int:
            with on_cores(cores):
                return sum(own.search(each, evaluator, settings).simulations for each in positions)

        search(replace(settings, max_simulations=1))  # compiles
        return search

    alone, shared, root = searches(cores[-1:]), searches(cores), searches(cores, max_simulations=1)
    with (
        patch.object(searcher, "on_threads", lambda *_: nullcontext()),
        patch.object(time, "perf_counter", time.process_time),  # or load would shorten the slices
        metered(clock := time.CLOCK_THREAD_CPUTIME_ID) as totals,
    ):
        ends, many = (timed(each, clock, totals) for each in (root, shared))
    fixed = (ends.whole - ends.waiting) / (visits * many.whole)
    print(
        f"  Of the CPU time of a search of {visits:,}, only the tree's thread can do"
        f" {1 - many.waiting / many.whole:.1%}; the start and end, which overlap nothing,"
        f" are {fixed:.1%}",
        flush=True,
    )
    with metered(clock := time.CLOCK_MONOTONIC) as totals:
        pairs = [[timed(each, clock, totals) for each in (alone, shared)] for _ in range(TURNS)]
    ratio = statistics.median(one.whole / many.whole for one, many in pairs)
    serial = statistics.median(
        1 - (many.working - many.waiting) / ((len(cores) - 1) * many.whole) for _, many in pairs
    )
    rate = 1 / statistics.median(many.whole for _, many in pairs)
    print(
        f"  Visits a second on {len(cores)} cores: {rate:,.0f}, {ratio:.2f} times one core's,"
        f" with a serial share of {serial:.1%}",
        flush=True,
    )
