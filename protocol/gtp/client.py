"""An outside GTP program, as a conversation and as a player."""

import contextlib
import io
import os
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import IO, cast

import psutil

from ...engine.errors import IllegalMoveError, InputError, MalformedMoveError
from ...engine.games import Game
from ...engine.position import Position
from ...engine.records.tree import SWAPS
from ...selfplay.match.players import PASS, RESIGN, SWAP, ForfeitError, Player

LONGEST_LINE = 1 << 16
LONGEST_REPLY_LINES = 10_000
QUIT_SECONDS = 1.0
WATCH_SECONDS = 0.5


class RefusalError(ForfeitError):
    """The program answered `?`."""


class GtpProcess:
    """Every way in which the program can fail becomes a ForfeitError that says what happened."""

    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._timeout = timeout
        self._lines: queue.Queue[str | None] = queue.Queue(LONGEST_REPLY_LINES)
        self._last_complaint = ""
        pipe = subprocess.PIPE
        try:
            # In its own session, a Ctrl-C meant for us does not look like its crash.
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
            )
        except OSError as error:
            raise ForfeitError(f"cannot start {command[0]}: {error.strerror}") from error
        self._stdin, self._is_closed = cast(IO[bytes], self._process.stdin), False
        self._descendants: set[psutil.Process] = set()
        self._reader, self._drainer = _started(self._read_replies), _started(self._drain_stderr)
        self._has_ended = threading.Event()
        _started(self._watch)

    def send(self, command: str) -> str:
        with contextlib.suppress(OSError, ValueError):  # a dead program is noticed below
            self._stdin.write(f"{command}\n".encode())
        deadline = time.monotonic() + self._timeout
        while not (first := self._next_line(command, deadline)).startswith(("=", "?")):
            pass  # banners and live graphics
        lines = [first[1:]]
        while line := self._next_line(command, deadline):
            if len(lines) < LONGEST_REPLY_LINES:
                lines.append(line)
        text = "\n".join(lines).strip()
        if first.startswith("?"):
            raise RefusalError(f"refused `{command}`: {text[:200]}")
        return text

    def close(self, patience: float = QUIT_SECONDS) -> None:
        """Ask it to quit; then kill it, and any processes that it started."""
        self._is_closed = True
        self._note_descendants()
        with contextlib.suppress(OSError, ValueError), self._stdin:
            self._stdin.write(b"quit\n")
        if not self._has_ended.wait(patience):
            self._process.kill()
            self._has_ended.wait()

    def _watch(self) -> None:
        """A child that outlives the program keeps its pipes open, so their end is no sign."""
        while self._process.poll() is None:
            self._note_descendants()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(WATCH_SECONDS)
        if os.name == "posix":
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        for process in self._descendants:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._has_ended.set()
        self._reader.join(QUIT_SECONDS)
        self._deliver(None)

    def _note_descendants(self) -> None:
        """For those that leave the program's process group: orphans cannot be traced."""
        if self._process.returncode is None:
            with contextlib.suppress(psutil.Error):
                found = psutil.Process(self._process.pid).children(recursive=True)
                self._descendants = {*found, *filter(psutil.Process.is_running, self._descendants)}

    def _next_line(self, command: str, deadline: float) -> str:
        try:
            if (left := deadline - time.monotonic()) <= 0:
                raise queue.Empty
            line = self._lines.get(timeout=left)
        except queue.Empty:
            raise ForfeitError(f"no reply to `{command}` within {self._timeout:g} s") from None
        if line is None:
            self._drainer.join(QUIT_SECONDS)
            last_words = f"; its last words: {self._last_complaint}" if self._last_complaint else ""
            raise ForfeitError(f"exited during `{command}`{last_words}")
        return line

    def _read_replies(self) -> None:
        for line in _lines_of(self._process.stdout):
            self._deliver(line)
        self._deliver(None)

    def _deliver(self, line: str | None) -> None:
        """The queue is bounded, so a program that floods its output cannot fill our memory."""
        while True:
            try:
                return self._lines.put(line, timeout=QUIT_SECONDS)
            except queue.Full:
                if self._is_closed:
                    return None

    def _drain_stderr(self) -> None:
        for line in _lines_of(self._process.stderr):
            self._last_complaint = line.strip()[:200] or self._last_complaint


def _started(work: Callable[[], None]) -> threading.Thread:
    (thread := threading.Thread(target=work, daemon=True)).start()
    return thread


def _lines_of(pipe: IO[bytes] | None) -> Iterator[str]:
    with io.BufferedReader(pipe) as reader:  # pyright: ignore[reportArgumentType]
        while line := reader.readline(LONGEST_LINE):
            yield line.decode(errors="replace").rstrip("\r\n")


class GtpPlayer(Player):
    """After any failure the program is killed, and started again for the next game."""

    def __init__(
        self, command: Sequence[str], setup: Sequence[str], timeout: float, time_settings: str = ""
    ) -> None:
        self._command, self._setup = command, setup
        self._timeout, self._time_settings = timeout, time_settings
        self._process: GtpProcess | None = None
        self._told: Position | None = None  # what the program has on its board
        self._seconds_used: float | None = None  # counted under the swap rule

    def prepare(self, game: Game) -> None:
        self._seconds_used = None
        self._clear_board(game)

    def _clear_board(self, game: Game) -> None:
        with self._dropped_on_failure():
            if self._process is None:
                self._process = process = GtpProcess(self._command, self._timeout)
                self._configure(process, game)
            self._process.send("clear_board")
            self._told = Position.start(game)

    def choose_under_swap_rule(self, position: Position) -> int:
        """The rule is on for this move alone. Programs disagree on what a swap does to their board,
        so they are never sent one, and get the position afresh after it."""
        if self._process is None:
            self.prepare(position.game)
        self._seconds_used = self._seconds_used or 0.0
        self._offer("param_game allow_swap 1")
        action = self.choose(position)
        self._offer("param_game allow_swap 0")
        return action

    def choose(self, position: Position) -> int:
        known = self._told.moves if self._process and self._told else None
        if known is None or position.moves[: len(known)] != known:
            self._clear_board(position.game)
        with self._dropped_on_failure():
            process, told = self._process, self._told
            if process is None or told is None:
                raise ForfeitError("was closed")
            letters = [name[0] for name in position.game.colour_names]
            for colour, action in position.moves[told.ply :]:
                process.send(f"play {letters[colour]} {told.with_turn(colour).format(action)}")
                told = told.with_turn(colour).play(action)
            reply = self._generate(process, letters[position.to_play])
            word, self._told = reply.lower(), None
            if word == "resign" or word in ("swap", *SWAPS):
                return RESIGN if word == "resign" else SWAP
            if word == "pass" and position.game.may_skip_turn:
                return PASS
            try:
                self._told = position.play_text(reply)
            except IllegalMoveError as error:
                raise ForfeitError(str(error)) from error
            except MalformedMoveError as error:
                raise ForfeitError(f"illegal move: {str(error)[:200]}") from error
            return self._told.moves[-1].action

    def close(self, patience: float = QUIT_SECONDS) -> None:
        process, self._process = self._process, None
        if process:
            process.close(patience)

    def _generate(self, process: GtpProcess, letter: str) -> str:
        """A swap clears a program's clocks with its board, or gives it the other colour's."""
        seconds, started = int(self._time_settings.partition(" ")[0] or 0), time.monotonic()
        if seconds and self._seconds_used:
            self._offer(f"time_left {letter} {max(seconds - self._seconds_used, 0):.0f} 0")
        reply = process.send(f"genmove {letter}")
        if self._seconds_used is not None:
            self._seconds_used += time.monotonic() - started
        return reply

    def _offer(self, command: str) -> None:
        """One that the program need not know."""
        with self._dropped_on_failure(), contextlib.suppress(RefusalError):
            if self._process:
                self._process.send(command)

    def _configure(self, process: GtpProcess, game: Game) -> None:
        rows = "" if game.width == game.height else f" {game.height}"
        try:
            process.send(f"boardsize {game.width}{rows}")
            if game.default_komi is not None:
                process.send(f"komi {game.default_komi:g}")
            for command in self._setup:
                process.send(command)
            if self._time_settings:
                self._offer(f"time_settings {self._time_settings}")  # MoHex has no such command
        except RefusalError as error:  # it would happen in every game, so it is the user's error
            raise InputError(f"{self._command[0]} {error}") from error

    @contextlib.contextmanager
    def _dropped_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (ForfeitError, InputError):
            self.close(patience=0)
            raise
