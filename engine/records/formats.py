"""Chooses a record format by the file's name."""

import os
import time
from pathlib import Path
from typing import Self

from ..errors import InputError
from ..files import append_whole, check_writable, read_text
from ..games import Game
from . import mohex, packed, sgf
from .record import GameRecord

SAVE_SECONDS = 60


def read_records(path: Path) -> list[GameRecord]:
    suffix = path.suffix.lower()
    if suffix == packed.SUFFIX:
        return packed.read(path)
    if suffix == sgf.SUFFIX:
        raise InputError(f"{path}: SGF is written but not read; use .games or MoHex's format")
    text = read_text(path)
    try:
        records = mohex.loads(text)
    except InputError as error:
        raise InputError(f"{path}, {error}") from error
    if not records:
        raise InputError(f"{path} holds no games")
    return records


class RecordAppender:
    """Adds games to a file now and then, and on leaving the `with` block for any reason.

    Any name but *.games and *.sgf means MoHex's format. A file that could not take the games
    is refused at once, before they are played.
    """

    def __init__(self, path: Path, game: Game) -> None:
        check_writable(path)
        self._path, self._suffix = path, path.suffix.lower()
        self._waiting: list[GameRecord] = []
        self._saved_at = time.monotonic()
        # A .games file cannot be extended in place, so it is written whole each time.
        self._stored = packed.read(path) if self._suffix == packed.SUFFIX and path.exists() else []
        if self._stored and (held := self._stored[0].game) != game:
            raise InputError(
                f"{path} holds {held.name} {held.size_text} games, and takes no others"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._save()

    def add(self, record: GameRecord) -> None:
        self._waiting.append(record)
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self._save()

    def _save(self) -> None:
        if not self._waiting:
            return
        if self._suffix == packed.SUFFIX:
            packed.write(self._path, self._stored + self._waiting)
            self._stored += self._waiting
        else:
            is_sgf = self._suffix == sgf.SUFFIX
            text = "".join(map(sgf.dumps, self._waiting)) if is_sgf else mohex.dumps(self._waiting)
            append_whole(self._path, _missing_newline(self._path) + text)
        self._waiting, self._saved_at = [], time.monotonic()


def _missing_newline(path: Path) -> str:
    if not path.is_file() or not path.stat().st_size:
        return ""
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return "" if file.read(1) == b"\n" else "\n"
