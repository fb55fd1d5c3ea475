"""Clocks that other load on the machine hardly moves. Linux only."""

import os
import resource
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from unittest.mock import patch

import psutil


def cpu_seconds_of(pid: int) -> float:
    # Linux numbers a process's CPU clock so. psutil's would count hundredths of a second.
    return time.clock_gettime(~pid << 3 | 2)


def cpu_seconds() -> float:
    """Of this process, and of the programs that it has run to their end."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + ended.ru_utime + ended.ru_stime


def timed(work: Callable[[], object], clock: Callable[[], float] = cpu_seconds) -> float:
    started = clock()
    work()
    return clock() - started


def on_cpu_time() -> AbstractContextManager[object]:
    """The searches of this process go by its CPU time, as a core to themselves would allow."""
    return patch.object(time, "perf_counter", time.process_time)


def all_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


@contextmanager
def on_cores(cores: Iterable[int]) -> Iterator[None]:
    """For this process, and the programs that it starts meanwhile."""

    def pin(cores: list[int]) -> None:
        for thread in psutil.Process().threads():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread.id, cores)

    before = all_cores()
    pin(list(cores))
    try:
        yield
    finally:
        pin(before)


def on_one_core() -> AbstractContextManager[None]:
    return on_cores(all_cores()[-1:])
