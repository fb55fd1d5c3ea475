"""What a module declares to be a record format. `formats.FORMATS` lists them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from ..errors import InputError
from ..games import Game
from ..support.outputs import HEAD_BYTES
from .record import GameRecord

S = TypeVar("S")
T = TypeVar("T")
Read = GameRecord | InputError  # a game, or why it could not be read
# What a game may have beyond its moves, in the words that tell a user it was left out.
Part = Literal[
    "variations",
    "comments",
    "other properties",
    "players' names",
    "results",
    "how games ended",
    "scores",
    "komi",
    "rules",
    "which stones were set up",
    "prisoners and handicap from before a set-up",
    "the side to move",
    "moves before set-up stones",
    "swaps",
    "passes",
    "the search's policies",
    "the search's values",
]


class Assumed(NamedTuple):
    """What the user says of files that do not state their game or its size."""

    game: str | None = None
    size: str | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class _Described:
    name: str
    suffixes: tuple[str, ...]
    keeps: tuple[Part, ...] = ()
    properties: tuple[str, ...] = ()  # those of SGF that it keeps besides
    takes: Callable[[Game], bool] = lambda _: True
    holds: str = ""  # the games that it takes, in words


@dataclass(frozen=True, eq=False, kw_only=True)
class TextFormat(_Described):
    start: re.Pattern[str]  # how its text begins, perhaps after a mail's heading or the like
    games: Callable[[str, Assumed], Iterable[Read]]
    dumps: Callable[[Sequence[GameRecord]], str] | None = None  # None if it is only read
    is_one_game: bool = False
    charsets: tuple[str, ...] = ()  # UTF-8 and one other, the usual first; empty if it may be any


@dataclass(frozen=True, eq=False, kw_only=True)
class BinaryFormat(_Described):
    kind: str  # as `outputs.kind_of` calls it
    read: Callable[[Path, Assumed], Iterable[Read]]
    write: Callable[[Path, Sequence[GameRecord]], None]
    files_of: Callable[[Path], list[Path]] = lambda path: [path]  # all that one name stands for


Format = TextFormat | BinaryFormat


def check_is_text(text: str) -> None:
    """A picture or an archive has, somewhere, what looks like the start of a record."""
    head = text[:HEAD_BYTES].rstrip("\0")  # some servers pad their files
    if "\0" in head.partition("(;")[0] or head.startswith("%PDF"):
        raise InputError("it is no game record, but a picture, an archive or other binary data")


def attempts(read: Callable[[S], T], sources: Iterable[tuple[str, S]]) -> Iterator[T | InputError]:
    """One bad game spoils no other. Each source comes with its place, which begins its error."""
    for place, source in sources:
        try:
            yield read(source)
        except InputError as error:
            yield InputError(f"{place}: {error}")


def numbered(sources: Iterable[T]) -> Iterator[tuple[str, T]]:
    return ((f"game {number}", source) for number, source in enumerate(sources, 1))


def strictly(games: Iterable[T | InputError]) -> Iterator[T]:
    for game in games:
        if isinstance(game, InputError):
            raise game
        yield game
