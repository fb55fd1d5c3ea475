"""The GTP server. It answers the handshake at once, and loads the engine in the background."""

import logging
import queue
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

from ..engine.errors import InputError, describe
from .commands import COMMANDS
from .framing import INTERRUPT, Request, format_reply, parse_request

if TYPE_CHECKING:
    from .engine import Engine

log = logging.getLogger(__name__)

# Importing JAX holds the interpreter for a while, so it waits for a pause in the handshake.
QUIET_SECONDS = 0.05


class StartUpError(InputError):
    """The engine could not be made, so no command can work."""


class _Queued(NamedTuple):
    request: Request
    interrupt: threading.Event


class Server:
    def __init__(self, make_engine: "Callable[[], Engine]") -> None:
        self._make_engine = make_engine
        self._background = ThreadPoolExecutor(1)
        self._loading: Future[Engine] | None = None
        self._wants_preparing = True
        self._inbox: queue.Queue[_Queued | None] = queue.Queue()
        self._interrupt = threading.Event()
        self.is_stopped = False

    # What commands may call

    @property
    def engine(self) -> "Engine":
        try:
            return self._start_loading().result()
        except (InputError, OSError) as error:
            raise StartUpError(describe(error)) from error

    def interrupted(self) -> bool:
        return self._interrupt.is_set()

    def prepare_in_background(self) -> None:
        """Compile for the present settings at the next pause, when they have stopped changing."""
        self._wants_preparing = True

    def stop(self) -> None:
        self.is_stopped = True

    # Serving

    def execute(self, request: Request) -> tuple[bool, str]:
        """Whether the command succeeded, and its text."""
        if request.name not in COMMANDS:
            return False, f"unknown command: {request.name}"
        try:
            return True, COMMANDS[request.name].run(self, request.arguments)
        except StartUpError:
            raise
        except (InputError, OSError) as error:
            return False, describe(error)
        except Exception as error:  # a GUI must get its reply whatever happens
            log.exception(f"{request.name} failed")
            return False, f"internal error: {type(error).__name__}: {error}"

    def serve(self, lines: Iterable[str], send: Callable[[str], None]) -> None:
        """Answer in order until `quit`, or until all that was read has been answered."""
        threading.Thread(target=self._read, args=(lines,), daemon=True).start()
        while not self.is_stopped and (queued := self._next_request()):
            self._interrupt = queued.interrupt
            send(format_reply(queued.request.id, *self.execute(queued.request)))

    def _read(self, lines: Iterable[str]) -> None:
        # Commands share an event until an interrupt sets it, so it reaches no later command.
        interrupt = threading.Event()
        try:
            for line in lines:
                if line.strip() == INTERRUPT:
                    interrupt.set()
                    interrupt = threading.Event()
                elif request := parse_request(line):
                    self._inbox.put(_Queued(request, interrupt))
        finally:
            self._inbox.put(None)

    def _next_request(self) -> _Queued | None:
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
