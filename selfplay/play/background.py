"""Compiling on the host's spare cores, while an accelerator works."""

from collections.abc import Callable, Container, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from ...engine.runtime import available_cores

Result = TypeVar("Result")


class Background:
    def __init__(self) -> None:
        # More would only queue to trace, which takes Python's lock from the thread that plays.
        self._threads = ThreadPoolExecutor(min(max(available_cores() // 2, 1), 4))
        self._jobs: dict[Hashable, Future[Any]] = {}

    def job(self, name: Hashable, work: Callable[[], Result]) -> Future[Result]:
        """The first call with a name begins the work."""
        if name not in self._jobs:
            self._jobs[name] = self._threads.submit(work)
        return self._jobs[name]

    def forget(self, name: Hashable) -> None:
        self._jobs.pop(name, None)

    def keep_only(self, names: Container[Hashable]) -> None:
        self._jobs = {name: job for name, job in self._jobs.items() if name in names}

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
