"""The table of commands, and what their handlers share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from ...engine.errors import InputError

if TYPE_CHECKING:
    from ..engine import Engine

COLOURS = {"b": 0, "black": 0, "w": 1, "white": 1}


class Context(Protocol):
    """What a handler may ask of the server."""

    @property
    def engine(self) -> "Engine":
        """Waits until JAX and the network have loaded."""
        ...

    def interrupted(self) -> bool: ...

    def prepare_in_background(self) -> None: ...

    def stop(self) -> None: ...


Handler = Callable[..., str | None]


@dataclass(frozen=True)
class Command:
    """A handler takes the context, then a string an argument. Its docstring is the help."""

    usage: str
    handler: Handler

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


def command(usage: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        COMMANDS[usage.split()[0]] = Command(usage, handler)
        return handler

    return register


def parse_colour(word: str) -> int:
    if word.lower() not in COLOURS:
        raise InputError(f"argument 1 must be color (b, w, black or white), not {word!r}")
    return COLOURS[word.lower()]
