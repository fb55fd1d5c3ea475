"""An outside program that is sent lines and answers in lines."""

import contextlib
import io
import math
import os
import re
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import IO, cast

import psutil

from ...engine.errors import ForfeitError

CHUNK = 1 << 16
MOST_KEPT = 1 << 22  # bytes, so that a program that floods its output cannot fill our memory
QUIT_SECONDS = 1.0
WATCH_SECONDS = 0.5


def line_starting(start: str) -> re.Pattern[bytes]:
    """For `Process.read_through`."""
    return re.compile(f"^(?:{start}).*\n".encode(), re.MULTILINE)


class Process:
    """Every way in which the program can fail becomes a ForfeitError that says what happened.

    The caller's own thread reads, in whole chunks, since a teacher is asked millions of times.
    Another thread ends a silence by killing the program.
    """

    def __init__(self, command: Sequence[str], timeout: float, farewell: str = "quit") -> None:
        self.timeout, self._farewell = timeout, farewell
        self._unread = bytearray()
        self._asked, self._last_complaint = "", ""
        self._deadline, self._is_late = math.inf, False
        pipe = subprocess.PIPE
        try:
            # In its own session, a Ctrl-C meant for us does not look like its crash.
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
            )
        except OSError as error:
            raise ForfeitError(f"cannot start {command[0]}: {error.strerror}") from error
        self._stdin = cast(IO[bytes], self._process.stdin)
        self._stdout = cast(IO[bytes], self._process.stdout)
        self._descendants: set[psutil.Process] = set()
        self._has_ended = threading.Event()
        self._drainer = _started(self._drain_stderr)
        _started(self._watch)

    def write(self, *lines: str) -> None:
        self._asked, self._deadline = lines[-1], time.monotonic() + self.timeout
        with contextlib.suppress(OSError, ValueError):  # a dead program is noticed in reading
            self._stdin.write("\n".join([*lines, ""]).encode())
        self._deadline = math.inf

    def read_through(self, last_line: re.Pattern[bytes]) -> str:
        """All that the program says, up to the end of the first such line."""
        unread, searched = self._unread, 0
        self._deadline = time.monotonic() + self.timeout
        try:
            while not (found := last_line.search(unread, searched)):
                del unread[:-MOST_KEPT]
                searched = unread.rfind(b"\n") + 1
                unread += self._next_chunk()
        finally:
            self._deadline = math.inf
        text = unread[: (end := found.end())].decode(errors="replace")
        del unread[:end]
        return text

    def ask(self, *lines: str, until: re.Pattern[bytes]) -> str:
        self.write(*lines)
        return self.read_through(until)

    def speaks_within(self, seconds: float) -> bool:
        """On Windows, where a pipe cannot be polled, it is taken to."""
        if sys.platform == "win32":
            return True
        (pipes := select.poll()).register(self._stdout, select.POLLIN)
        return bool(pipes.poll(1000 * seconds))

    def close(self, patience: float = QUIT_SECONDS) -> None:
        """Ask it to quit; then kill it, and any processes that it started."""
        self._note_descendants()
        with contextlib.suppress(OSError, ValueError), self._stdin:
            if patience:
                self._stdin.write(f"{self._farewell}\n".encode())
        if not self._has_ended.wait(patience):
            self._process.kill()
            self._has_ended.wait()

    def __del__(self) -> None:
        """Not in `close`, which another thread may call in the middle of a read."""
        if stdout := getattr(self, "_stdout", None):
            stdout.close()

    def _next_chunk(self) -> bytes:
        # A child that outlives the program keeps its pipes open, so they may never end.
        while not (speaks := self.speaks_within(WATCH_SECONDS)) and not self._has_ended.is_set():
            pass
        if speaks and not self._is_late and (chunk := self._stdout.read(CHUNK)):
            return chunk
        if self._is_late:
            raise ForfeitError(f"no reply to `{self._asked}` within {self.timeout:g} s")
        self._drainer.join(QUIT_SECONDS)
        last_words = f"; its last words: {self._last_complaint}" if self._last_complaint else ""
        raise ForfeitError(f"exited during `{self._asked}`{last_words}")

    def _watch(self) -> None:
        while self._process.poll() is None:
            self._note_descendants()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(WATCH_SECONDS)
            if time.monotonic() > self._deadline:
                self._is_late = True
                self._process.kill()
        if os.name == "posix":
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        for process in self._descendants:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._has_ended.set()

    def _note_descendants(self) -> None:
        """For those that leave the program's process group: orphans cannot be traced."""
        if self._process.returncode is None:
            with contextlib.suppress(psutil.Error):
                found = psutil.Process(self._process.pid).children(recursive=True)
                self._descendants = {*found, *filter(psutil.Process.is_running, self._descendants)}

    def _drain_stderr(self) -> None:
        with io.BufferedReader(self._process.stderr) as reader:  # pyright: ignore[reportArgumentType]
            while line := reader.readline(CHUNK):
                complaint = line.decode(errors="replace").strip()[:200]
                self._last_complaint = complaint or self._last_complaint


def _started(work: Callable[[], None]) -> threading.Thread:
    (thread := threading.Thread(target=work, daemon=True)).start()
    return thread
