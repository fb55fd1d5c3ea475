"""Chooses a record format by the file's name or content."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from ..errors import InputError
from ..files import append_whole, check_writable, read_text, write_atomically
from ..games import Game
from . import mohex, packed, sgf
from .record import GameRecord

SAVE_SECONDS = 60


def read_records(path: Path, board: Game | None = None) -> list[GameRecord]:
    """`board` is for MoHex's training files, which do not state their size."""
    if path.suffix.lower() == packed.SUFFIX:
        return packed.read(path)
    text = read_text(path)
    is_sgf = path.suffix.lower() in sgf.SUFFIXES or sgf.START.search(text)
    try:
        records = list(sgf.loads(text)) if is_sgf else mohex.loads(text, board)
    except InputError as error:
        raise InputError(f"{path}, {error}") from error
    if not records:
        raise InputError(f"{path} holds no games")
    return records


def read_sgf_game(path: Path, max_moves: int | None) -> GameRecord:
    """The file's first game."""
    text = read_text(path)
    try:
        return next(sgf.loads(text, max_moves))
    except InputError as error:
        raise InputError(f"{path}, {error}") from error


def write_records(path: Path, records: Sequence[GameRecord]) -> None:
    """Any name but *.games and *.sgf means MoHex's format."""
    if path.suffix.lower() == packed.SUFFIX:
        packed.write(path, records)
    else:
        write_atomically(path, _text_of(path, records))


def _text_of(path: Path, records: Sequence[GameRecord]) -> str:
    is_sgf = path.suffix.lower() in sgf.SUFFIXES
    return "".join(map(sgf.dumps, records)) if is_sgf else mohex.dumps(records)


class RecordAppender:
    """Adds games to a file now and then, and on leaving the `with` block for any reason.

    A file that could not take the games is refused at once, before they are played.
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
            append_whole(
                self._path, _missing_newline(self._path) + _text_of(self._path, self._waiting)
            )
        self._waiting, self._saved_at = [], time.monotonic()


def _missing_newline(path: Path) -> str:
    if not path.is_file() or not path.stat().st_size:
        return ""
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return "" if file.read(1) == b"\n" else "\n"
