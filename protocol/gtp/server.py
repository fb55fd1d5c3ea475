"""The GTP server. It answers the handshake at once, and loads the engine in the background."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ...engine.errors import InputError, describe
from ...engine.support.files import read_text
from ...engine.support.limits import LINE_TOO_LONG
from ..line_server import LineServer, explain
from .commands import COMMANDS
from .dialects import HEX, Dialect
from .framing import INTERRUPT, Request, format_reply, format_streamed_end, parse_request

if TYPE_CHECKING:
    from ...engine.search.searcher import Control
    from .engine import Engine

log = logging.getLogger(__name__)


class StartUpError(InputError):
    """The engine could not be made, so no command can work."""


class Server(LineServer[Request, "Engine"]):
    """It is the `Context` that commands get."""

    def __init__(
        self,
        make_engine: "Callable[[], Engine]",
        send: Callable[[str], None],
        dialect: Dialect = HEX,
    ) -> None:
        super().__init__(send)
        self._make_engine, self.dialect = make_engine, dialect
        self.awaits_pause, self._wants_pondering = True, False
        self._request, self._is_streaming = Request("", "", []), False
        self._open_files: list[Path] = []

    @property
    def engine(self) -> "Engine":
        try:
            return self.load(self._make_engine).result()
        except (InputError, OSError) as error:
            raise StartUpError(describe(error)) from error

    def input_arrived(self) -> bool:
        return self.watch_for_input()() or bool(self._open_files)

    def stream(self, text: str) -> None:
        if not self._open_files:
            self.send(text if self._is_streaming else f"={self._request.id}\n{text}")
            self._is_streaming = True

    def draw(self, graphics: str) -> None:
        if self.dialect.graphics_on_stdout:
            self.send(graphics)
        else:
            print(graphics, end="", file=sys.stderr, flush=True)

    def control(self, interrupted: Callable[[], bool] | None = None) -> "Control":
        return self.engine.control(interrupted or self.interrupted, self.draw)

    def prepare(self) -> None:
        # Otherwise it waits for a pause, when the settings have stopped changing.
        self.awaits_pause = True
        if self.engine.session.timekeeper.clocks:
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
                self.restart_clock()
                succeeded, text = self.execute(request) if request else (True, "")
                if not succeeded:
                    raise InputError(f"{path}, line {number}: {text}")
        finally:
            self._open_files.pop()

    def execute(self, request: Request) -> tuple[bool, str]:
        """Whether the command succeeded, and its text."""
        if request.is_too_long:
            return False, LINE_TOO_LONG
        log.debug(f"> {request.name} {' '.join(request.arguments)}")
        if request.name not in COMMANDS or not self.dialect.offers(COMMANDS[request.name].group):
            return False, describe(InputError(f"unknown command: {request.name}"))
        try:
            return True, COMMANDS[request.name].run(self, request.arguments)
        except StartUpError:
            raise
        except Exception as error:
            return False, explain(error, request.name)

    def parse(self, line: str) -> Request | None:
        if line.strip() == INTERRUPT:
            self.interrupt()
        return parse_request(line)

    def answer(self, request: Request) -> str:
        self._request, self._is_streaming = request, False
        succeeded, text = self.execute(request)
        if not succeeded and (fixed := self.dialect.error_text(text)) != text:
            log.info(text)
            text = fixed
        if self._is_streaming:
            return format_streamed_end(text)
        return format_reply(request.id, succeeded, text)

    def after_answer(self) -> None:
        # HexGui follows every move with `showboard`.
        self._wants_pondering &= (
            self._request.name == "showboard" or "genmove" in self._request.name
        )
        if self._wants_pondering:
            ponder, position = self.engine.katago.ponder, self.engine.session.live.position
            self.background.submit(ponder, position, self.watch_for_input())

    def on_pause(self) -> None:
        if self.load(self._make_engine).done():
            self.background.submit(self.engine.session.prepare_search)
            self.awaits_pause = False
