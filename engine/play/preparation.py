"""Compiling the search in the background, so that no move has to wait for it."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

POLL_SECONDS = 0.02


class Preparation:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "plyzero-compile")
        self._latest: Future[None] | None = None

    def begin(self, prepare: Callable[[], None]) -> Future[None]:
        """It replaces one that has not begun yet."""
        if self._latest:
            self._latest.cancel()
        self._latest = self._thread.submit(prepare)
        return self._latest

    def ends_by(
        self, prepare: Callable[[], None], deadline: float, interrupted: Callable[[], bool]
    ) -> bool:
        """Waits until then at most, by `time.perf_counter()`. It raises what the work did."""
        work = self.begin(prepare)
        while (
            not work.done() and (left := deadline - time.perf_counter()) > 0 and not interrupted()
        ):
            wait([work], min(left, POLL_SECONDS))
        return work.done() and work.result() is None
