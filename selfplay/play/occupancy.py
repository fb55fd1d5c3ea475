"""How long this process leaves its device with nothing to do."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Occupancy:
    def __init__(self) -> None:
        self._lock, self._calls = threading.Lock(), 0
        self._idle_since, self._idle_before = time.monotonic(), 0.0

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Around device calls and the wait for their results, in any thread."""
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)

    def idle_seconds(self) -> float:
        return self._count(0)

    def _count(self, change: int) -> float:
        with self._lock:
            now = time.monotonic()
            if not self._calls:
                self._idle_before += now - self._idle_since
            self._calls, self._idle_since = self._calls + change, now
            return self._idle_before


device = Occupancy()
