"""What the text protocols share: reading ahead, interrupts, loading in the background and errors.

A protocol subclasses `LineServer` with `parse` and `answer`. It imports JAX only in work that it
gives to the background, so its handshake is answered at once.
"""

import logging
import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Generic, TypeVar

from ..engine.errors import InputError, describe

log = logging.getLogger(__name__)

Request = TypeVar("Request")
Engine = TypeVar("Engine")

# Importing JAX holds the interpreter for a while, so it can wait for a pause in the handshake.
PAUSE_SECONDS = 0.05


@dataclass
class _Arrival:
    """When a request came: the time, and the counts of lines and of interrupts until then."""

    time: float
    lines: int = 0
    interrupts: int = 0


class LineServer(ABC, Generic[Request, Engine]):
    """One thread reads, the caller's answers in order, and a third works in the background."""

    def __init__(self, send: Callable[[str], None]) -> None:
        self.send = send
        self.background = ThreadPoolExecutor(1)
        self.awaits_pause = False
        self._inbox: queue.SimpleQueue[tuple[Request, _Arrival] | None] = queue.SimpleQueue()
        self._arrival = _Arrival(time.perf_counter())  # of the request that is being answered
        self._lines = self._interrupts = 0  # only the reading thread counts them
        self._loading: tuple[object, Future[Engine]] | None = None
        self._is_stopped = False

    # What a protocol supplies

    @abstractmethod
    def parse(self, line: str) -> Request | None:
        """None for a line to ignore. It runs on the reading thread, and may call `interrupt`."""

    @abstractmethod
    def answer(self, request: Request) -> str | None:
        """The reply, if there is one."""

    def after_answer(self) -> None:
        """The reply has been sent."""

    def on_pause(self) -> None:
        """Called again and again while `awaits_pause` is set and no input comes."""

    def on_end_of_input(self) -> None:
        """All that was read has been answered, and nothing called `stop`."""

    # What it may use

    @property
    def received_at(self) -> float:
        """The `time.perf_counter()` at which this request's clock began to run."""
        return self._arrival.time

    def restart_clock(self) -> None:
        self._arrival.time = time.perf_counter()

    def interrupt(self) -> None:
        """It reaches every request that has been read, and no later one."""
        self._interrupts += 1

    def interrupted(self) -> bool:
        return self._interrupts > self._arrival.interrupts

    def ignore_interrupts_so_far(self) -> None:
        self._arrival.interrupts = self._interrupts

    def watch_for_input(self) -> Callable[[], bool]:
        """Gives a test of whether any line, or the end of the input, has followed this request."""
        lines = self._arrival.lines
        return lambda: self._lines > lines

    def next_part(self) -> Request | None:
        """For a command of several lines, whose clock starts at the last. None at the end."""
        if (item := self._inbox.get()) is None:
            self._inbox.put(None)
            return None
        self._arrival.time = max(self._arrival.time, item[1].time)
        return item[0]

    def load(self, make: Callable[[], Engine], key: object = None) -> Future[Engine]:
        """Makes the engine in the background, unless that has begun with an equal key."""
        if not self._loading or self._loading[0] != key:
            if self._loading:
                self._loading[1].cancel()
            self._loading = key, self.background.submit(make)
        return self._loading[1]

    def stop(self) -> None:
        """No request after this one is answered."""
        self._is_stopped = True

    # The conversation

    def serve(self, lines: Iterable[str]) -> None:
        """Answers in order until `stop`, or until all that was read has been answered."""
        self._inbox, answered_at = queue.SimpleQueue(), 0.0
        threading.Thread(target=self._read, args=(lines, self._inbox.put), daemon=True).start()
        while not self._is_stopped and (item := self._next_request()):
            request, self._arrival = item
            # A command that was sent ahead of time starts its clock only when its turn comes.
            self._arrival.time = max(self._arrival.time, answered_at)
            if (reply := self.answer(request)) is not None:
                self.send(reply)
                answered_at = time.perf_counter()
            self.after_answer()
        if not self._is_stopped:
            self.on_end_of_input()
        self._is_stopped = False

    def _read(
        self, lines: Iterable[str], put: Callable[[tuple[Request, _Arrival] | None], None]
    ) -> None:
        try:
            for line in lines:
                self._lines += 1
                if (request := self.parse(line)) is not None:
                    put((request, _Arrival(time.perf_counter(), self._lines, self._interrupts)))
        finally:
            self._lines += 1
            put(None)

    def _next_request(self) -> tuple[Request, _Arrival] | None:
        while self.awaits_pause:
            try:
                return self._inbox.get(timeout=PAUSE_SECONDS)
            except queue.Empty:
                self.on_pause()
        return self._inbox.get()


def explain(error: Exception, work: str, is_brief: bool = False) -> str:
    """What to tell a client, which must get its reply whatever happens, unless it has hung up.
    A bug is logged, and if `is_brief` only its type is told."""
    if isinstance(error, BrokenPipeError):
        raise error
    if isinstance(error, InputError | OSError):
        return describe(error)
    log.error(f"{work} failed", exc_info=error)
    return f"internal error: {type(error).__name__}" + ("" if is_brief else f": {error}")
