"""The table of commands, and what their handlers share."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ....engine.errors import InputError
from ....engine.support.declarations import Declaration
from ..dialects import Dialect

if TYPE_CHECKING:
    from ....engine.search.searcher import Control
    from ..engine import Engine

COLOURS = {"b": "black", "black": "black", "w": "white", "white": "white"}


class Context(Protocol):
    """What a handler may ask of the server."""

    @property
    def engine(self) -> "Engine":
        """Waits until JAX and the network have loaded."""
        ...

    @property
    def received_at(self) -> float:
        """The `time.perf_counter()` at which the mover's clock began to run."""
        ...

    dialect: Dialect
    send: Callable[[str], None]  # writes to the client, ahead of the reply

    def draw(self, graphics: str) -> None:
        """Send live graphics to where the client looks for them."""

    def stream(self, text: str) -> None:
        """Begin a successful reply now if need be, and add to it."""

    def interrupted(self) -> bool: ...

    def input_arrived(self) -> bool: ...

    def control(self, interrupted: Callable[[], bool] | None = None) -> "Control":
        """For a search, with live graphics if they are on. By default `# interrupt` stops it."""
        ...

    def prepare(self) -> None:
        """Compile for the new board or settings: at once if a clock is set, else when idle."""

    def ponder(self) -> None:
        """After the reply, search on if the settings say so."""

    def run_file(self, path: Path) -> None: ...

    def stop(self) -> None: ...


Handler = Callable[..., str | None]


@dataclass(frozen=True)
class Command:
    """A handler takes the context, then a string an argument. Its docstring is the help."""

    usage: str
    handler: Handler
    group: str = ""  # only the dialects that name it offer this command

    @property
    def help(self) -> str:
        return " ".join((self.handler.__doc__ or "").split())

    def run(self, context: Context, arguments: list[str]) -> str:
        try:
            inspect.signature(self.handler).bind(context, *arguments)
        except TypeError:
            raise InputError(f"wrong number of arguments; usage: {self.usage}") from None
        return self.handler(context, *arguments) or ""


COMMANDS: dict[str, Command] = {}


def commands_in(dialect: Dialect) -> dict[str, Command]:
    return {name: item for name, item in COMMANDS.items() if dialect.offers(item.group)}


def command(usage: str, group: str = "") -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        COMMANDS[usage.split()[0]] = Command(usage, handler, group)
        return handler

    return register


def parse_colour(context: Context, word: str) -> int:
    if word.lower() not in COLOURS:
        raise InputError(f"argument 1 must be color (b, w, black or white), not {word!r}")
    return context.engine.session.game.gtp_colours.index(COLOURS[word.lower()])


def parse_number(name: str, word: str, low: float = 0) -> float:
    return Declaration(0.0, "", low, 1e9).convert(name, word)


def parse_count(name: str, word: str, low: int = 0) -> int:
    return Declaration(0, "", low, 1e9).convert(name, word)


def parse_path(words: tuple[str, ...]) -> Path:
    """GTP has no quoting, but GUIs add quotes all the same, and a name may hold spaces."""
    if not words:
        raise InputError("wrong number of arguments: a file name is missing")
    return Path(os.path.expanduser(" ".join(words).strip('"')))  # noqa: PTH111 (never raises)
