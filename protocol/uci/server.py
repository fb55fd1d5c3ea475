"""The UCI server. One thread reads and answers what cannot wait; another does all else in order."""

import logging
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import dropwhile
from typing import TYPE_CHECKING, Any

from ...engine.errors import InputError, describe
from ...engine.settings import Settings
from ...engine.support.limits import LINE_TOO_LONG, LONGEST_LINE
from ...engine.version import VERSION
from .go_command import GoCommand
from .options import first_values, option_lines, parsed_option

if TYPE_CHECKING:
    from .engine import UciEngine

log = logging.getLogger(__name__)

COMMANDS = {
    *("uci", "debug", "isready", "setoption", "register", "ucinewgame", "position", "go"),
    *("stop", "ponderhit", "quit"),
}
NO_MOVE = "0000"


class UciServer:
    def __init__(self, model: str | None, settings: Settings, send: Callable[[str], None]) -> None:
        self._send, self._options = send, first_values(settings, model)
        self._worker = ThreadPoolExecutor(1)
        self._engine: UciEngine | None = None
        self._searches: list[tuple[GoCommand, Future[None]]] = []

    def serve(self, lines: Iterable[str]) -> None:
        """Until `quit`, or until the input has ended and every search with a limit is done."""
        for line in lines:
            words = line.lstrip("\ufeff").split()
            # Unknown words before a command are skipped, as the specification asks.
            words = list(dropwhile(lambda word: word not in COMMANDS, words)) or words
            if len(line) > LONGEST_LINE:
                self._say(LINE_TOO_LONG)
                # Without their arguments, so that no move is made in an older position.
                words = [word for word in words[:1] if word in ("position", "go")]
            if words[:1] == ["quit"]:
                return
            if words:
                self._reporting_errors(self._obey, words[0], words[1:])
        for go, _ in self._searches:
            if go.flags & {"infinite", "ponder"}:
                go.stop()
        self._worker.shutdown()

    def _obey(self, command: str, words: list[str]) -> None:
        self._searches = [(go, work) for go, work in self._searches if not work.done()]
        match command:
            case "uci":
                names = [f"id name plyzero {VERSION}", "id author the plyzero project"]
                self._send("\n".join([*names, *option_lines(self._options), "uciok"]))
            case "isready" if self._searches:
                self._send("readyok")
            case "isready":
                self._later(lambda: self._loaded().prepare())
                self._later(lambda: self._send("readyok"))
            case "setoption":
                name, value = parsed_option(words)
                self._later(lambda: self._set_option(name, value))
            case "ucinewgame":
                self._later(lambda: self._loaded().set_position(["startpos"]))
            case "position":
                self._later(lambda: self._loaded().set_position(words))
            case "go":
                self._start_search(words)
            case "stop":
                for go, _ in self._searches:
                    go.stop()
            case "ponderhit":
                for go, _ in self._searches:
                    go.started = time.perf_counter()
                    go.released.set()
            case "debug" | "register":
                pass
            case _:
                raise InputError(f"unknown command: {command[:50]}")

    def _start_search(self, words: list[str]) -> None:
        try:
            go = GoCommand.parse(words)
        except InputError as error:  # a GUI waits for a move whatever it sent
            self._say(f"{describe(error)}; searching without limits of its own")
            go = GoCommand()

        def search() -> None:
            answer = NO_MOVE
            try:
                answer = self._loaded().search(go) or NO_MOVE
            except InputError as error:
                self._say(describe(error))
            finally:
                if go.flags & {"infinite", "ponder"}:
                    (go.stopped if "infinite" in go.flags else go.released).wait()
                self._send(f"bestmove {answer}")

        self._searches.append((go, self._later(search)))

    def _set_option(self, name: str, value: Any) -> None:
        if self._engine or name == "Model":
            self._loaded({name: value}).configure(self._options | {name: value})
        self._options[name] = value

    def _loaded(self, changes: dict[str, Any] | None = None) -> "UciEngine":
        from .engine import UciEngine

        self._engine = self._engine or UciEngine(self._options | (changes or {}), self._send)
        return self._engine

    def _later(self, work: Callable[[], None]) -> Future[None]:
        return self._worker.submit(self._reporting_errors, work)

    def _reporting_errors(self, work: Callable[..., None], *arguments: Any) -> None:
        try:
            work(*arguments)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            self._say(describe(error))
        except Exception as error:
            log.exception("a UCI command failed")
            self._say(f"internal error: {type(error).__name__}: {error}")

    def _say(self, message: str) -> None:
        self._send(f"info string error: {' '.join(message.split())}")
