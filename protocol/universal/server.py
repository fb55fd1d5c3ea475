"""The server. It answers at once what cannot wait, and does all else in the background."""

from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from itertools import dropwhile
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ...engine.errors import InputError, describe, printable
from ...engine.settings import Settings
from ...engine.support.limits import LINE_TOO_LONG, LONGEST_LINE
from ...engine.version import VERSION
from ..line_server import LineServer, explain
from .go_command import GoCommand
from .options import Options

if TYPE_CHECKING:
    from .engine import UniversalEngine


class Request(NamedTuple):
    words: list[str]  # from the command on
    is_too_long: bool


class UniversalServer(LineServer[Request, "UniversalEngine"]):
    greeting: ClassVar[str]  # the protocol's name, which begins three of its words
    no_move: ClassVar[str]
    options: ClassVar[Options]
    file_options: ClassVar[tuple[str, ...]] = ("Model",)  # only the engine can check them

    def __init__(self, model: str | None, settings: Settings, send: Callable[[str], None]) -> None:
        super().__init__(send)
        self._options = self.options.first_values(settings, model)
        self._engine: UniversalEngine | None = None
        self._searches: list[tuple[GoCommand, Future[None]]] = []
        self.commands: dict[str, Callable[[list[str]], object]] = {
            self.greeting: self._identify,
            "isready": self._get_ready,
            "setoption": lambda words: self._later(self._set_option, *self.options.parsed(words)),
            f"{self.greeting}newgame": lambda _: self._later(self._set_position, ["startpos"]),
            "position": lambda words: self._later(self._set_position, words),
            "go": self._start_search,
            "stop": self._stop_searches,
            "ponderhit": self._release_searches,
            "quit": lambda _: self.stop(),
            **dict.fromkeys(("debug", "register"), lambda _: None),
        }

    @abstractmethod
    def new_engine(self, options: dict[str, Any]) -> "UniversalEngine":
        """It runs in the background, and is the first to import JAX."""

    def parse(self, line: str) -> Request:
        words = line.lstrip("\ufeff").split()
        # Unknown words before a command are skipped, as the specification asks.
        words = list(dropwhile(lambda word: word not in self.commands, words)) or words
        return Request(words, len(line) > LONGEST_LINE)

    def answer(self, request: Request) -> None:
        words = request.words
        if request.is_too_long:
            self._say(LINE_TOO_LONG)
            # Without their arguments, so that no move is made in an older position.
            words = [word for word in words[:1] if word in ("position", "go")]
        self._searches = [(go, work) for go, work in self._searches if not work.done()]
        if words and words[0] in self.commands:
            self._reporting_errors(self.commands[words[0]], words[1:])
        elif words:
            self._say(printable(f"unknown command: {words[0][:50]}"))

    def on_end_of_input(self) -> None:
        """Every search with a limit is finished."""
        for go, _ in self._searches:
            if go.flags & {"infinite", "ponder"}:
                go.stop()
        self.background.shutdown()

    # Commands

    def _identify(self, _: list[str]) -> None:
        names = [f"id name plyzero {VERSION}", "id author the plyzero project"]
        self.send("\n".join([*names, *self.options.lines(self._options), f"{self.greeting}ok"]))

    def _get_ready(self, _: list[str]) -> None:
        if self._searches:
            return self.send("readyok")
        self._later(lambda: self._loaded().prepare())
        self._later(self.send, "readyok")

    def _stop_searches(self, _: list[str]) -> None:
        for go, _work in self._searches:
            go.stop()

    def _release_searches(self, _: list[str]) -> None:
        for go, _work in self._searches:
            go.started = self.received_at
            go.released.set()

    def _start_search(self, words: list[str]) -> None:
        try:
            go = GoCommand.parse(words)
        except InputError as error:  # a GUI waits for a move whatever it sent
            self._say(f"{describe(error)}; searching without limits of its own")
            go = GoCommand()
        go.started = self.received_at

        def search() -> None:
            answer = self.no_move
            try:
                answer = self._loaded().search(go) or self.no_move
            except InputError as error:
                self._say(describe(error))
            finally:
                if go.flags & {"infinite", "ponder"}:
                    (go.stopped if "infinite" in go.flags else go.released).wait()
                self.send(f"bestmove {answer}")

        self._searches.append((go, self._later(search)))

    # In the background

    def _set_position(self, words: list[str]) -> None:
        self._loaded().set_position(words)

    def _set_option(self, name: str, value: Any) -> None:
        if self._engine or name in self.file_options:
            self._loaded({name: value}).configure(self._options | {name: value})
        self._options[name] = value

    def _loaded(self, changes: dict[str, Any] | None = None) -> "UniversalEngine":
        self._engine = self._engine or self.new_engine(self._options | (changes or {}))
        return self._engine

    # What they share

    def _later(self, work: Callable[..., None], *arguments: Any) -> Future[None]:
        return self.background.submit(self._reporting_errors, work, *arguments)

    def _reporting_errors(self, work: Callable[..., object], *arguments: Any) -> None:
        try:
            work(*arguments)
        except Exception as error:
            self._say(explain(error, f"a {self.greeting.upper()} command"))

    def _say(self, message: str) -> None:
        self.send(f"info string error: {' '.join(message.split())}")
