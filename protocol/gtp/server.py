"""The GTP server. It answers the handshake at once, and loads the engine in the background."""

import logging
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ...engine.errors import InputError, describe
from ...engine.support.files import read_text
from ...engine.support.limits import LINE_TOO_LONG
from .commands import COMMANDS
from .dialects import HEX, Dialect
from .framing import INTERRUPT, Request, format_reply, format_streamed_end, parse_request

if TYPE_CHECKING:
    from ...engine.search.searcher import Control
    from .engine import Engine

log = logging.getLogger(__name__)

# Importing JAX holds the interpreter for a while, so it waits for a pause in the handshake.
QUIET_SECONDS = 0.05


class StartUpError(InputError):
    """The engine could not be made, so no command can work."""


@dataclass
class _Call:
    request: Request
    interrupt: threading.Event = field(default_factory=threading.Event)
    followed: threading.Event = field(default_factory=threading.Event)  # by any input, or its end
    received_at: float = field(default_factory=time.perf_counter)
    is_streaming: bool = False


class Server:
    """The public methods above `execute` are the `Context` that commands get."""

    def __init__(
        self,
        make_engine: "Callable[[], Engine]",
        send: Callable[[str], None],
        dialect: Dialect = HEX,
    ) -> None:
        self._make_engine, self.send, self.dialect = make_engine, send, dialect
        self._background = ThreadPoolExecutor(1)
        self._loading: Future[Engine] | None = None
        self._wants_preparing, self._wants_pondering = True, False
        self._inbox: queue.Queue[_Call | None] = queue.Queue()
        self._call = _Call(Request("", "", []))
        self._open_files: list[Path] = []
        self._is_stopped = False

    @property
    def engine(self) -> "Engine":
        try:
            return self._start_loading().result()
        except (InputError, OSError) as error:
            raise StartUpError(describe(error)) from error

    @property
    def received_at(self) -> float:
        return self._call.received_at

    def interrupted(self) -> bool:
        return self._call.interrupt.is_set()

    def input_arrived(self) -> bool:
        return self._call.followed.is_set() or bool(self._open_files)

    def stream(self, text: str) -> None:
        if not self._open_files:
            self.send(text if self._call.is_streaming else f"={self._call.request.id}\n{text}")
            self._call.is_streaming = True

    def draw(self, graphics: str) -> None:
        if self.dialect.graphics_on_stdout:
            self.send(graphics)
        else:
            print(graphics, end="", file=sys.stderr, flush=True)

    def control(self, interrupted: Callable[[], bool] | None = None) -> "Control":
        return self.engine.control(interrupted or self.interrupted, self.draw)

    def prepare(self) -> None:
        # Otherwise it waits for a pause, when the settings have stopped changing.
        self._wants_preparing = True
        if self.engine.session.clocks:
            self.engine.session.prepare_for_clock()

    def ponder(self) -> None:
        self._wants_pondering = self.engine.session.settings.ponder

    def run_file(self, path: Path) -> None:
        lines = read_text(path).split("\n")
        if path.resolve() in self._open_files:
            raise InputError(f"{path} runs itself")
        self._open_files.append(path.resolve())
        try:
            for number, request in enumerate(map(parse_request, lines), 1):
                self._call.received_at = time.perf_counter()
                succeeded, text = self.execute(request) if request else (True, "")
                if not succeeded:
                    raise InputError(f"{path}, line {number}: {text}")
        finally:
            self._open_files.pop()

    def stop(self) -> None:
        self._is_stopped = True

    def execute(self, request: Request) -> tuple[bool, str]:
        """Whether the command succeeded, and its text."""
        if request.is_too_long:
            return False, LINE_TOO_LONG
        log.debug(f"> {request.name} {' '.join(request.arguments)}")
        if request.name not in COMMANDS or not self.dialect.offers(COMMANDS[request.name].group):
            return False, describe(InputError(f"unknown command: {request.name}"))
        try:
            return True, COMMANDS[request.name].run(self, request.arguments)
        except (StartUpError, BrokenPipeError):
            raise
        except (InputError, OSError) as error:
            return False, describe(error)
        except Exception as error:  # a GUI must get its reply whatever happens
            log.exception(f"{request.name} failed")
            return False, f"internal error: {type(error).__name__}: {error}"

    def serve(self, lines: Iterable[str]) -> None:
        """Answer in order until `quit`, or until all that was read has been answered."""
        threading.Thread(target=self._read, args=(lines,), daemon=True).start()
        answered_at = 0.0
        while not self._is_stopped and (call := self._next_call()):
            # A command that was sent ahead of time starts its clock only when its turn comes.
            self._call, call.received_at = call, max(call.received_at, answered_at)
            succeeded, text = self.execute(call.request)
            if not succeeded and (fixed := self.dialect.error_text(text)) != text:
                log.info(text)
                text = fixed
            if call.is_streaming:
                self.send(format_streamed_end(text))
            else:
                self.send(format_reply(call.request.id, succeeded, text))
            answered_at = time.perf_counter()
            # HexGui follows every move with `showboard`.
            self._wants_pondering &= (
                call.request.name == "showboard" or "genmove" in call.request.name
            )
            if self._wants_pondering:
                session = self.engine.session
                self._background.submit(session.ponder, session.live.position, call.followed.is_set)

    def _read(self, lines: Iterable[str]) -> None:
        # Commands share an event until an interrupt sets it, so it reaches no later command.
        interrupt, last = threading.Event(), self._call
        try:
            for line in lines:
                last.followed.set()
                if line.strip() == INTERRUPT:
                    interrupt.set()
                    interrupt = threading.Event()
                elif request := parse_request(line):
                    self._inbox.put(last := _Call(request, interrupt))
        finally:
            last.followed.set()
            self._inbox.put(None)

    def _next_call(self) -> _Call | None:
        while self._wants_preparing:
            try:
                return self._inbox.get(timeout=QUIET_SECONDS)
            except queue.Empty:
                if self._start_loading().done():
                    self._background.submit(self.engine.session.prepare_search)
                    self._wants_preparing = False
        return self._inbox.get()

    def _start_loading(self) -> "Future[Engine]":
        self._loading = self._loading or self._background.submit(self._make_engine)
        return self._loading
