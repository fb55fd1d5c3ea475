"""Chooses a record format by the file's name or content."""

import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from ..errors import InputError
from ..games import Game, Hex, make_game
from ..support.files import append_whole, check_writable, read_text, write_atomically
from . import guerzhoy, mohex, packed, pgn, psq, sgf, sgf_syntax
from .record import GameRecord
from .stone_lists import Assumed, is_of_stones

SAVE_SECONDS = 60
SAVING_SHARE = 0.02  # of the time at most, however large a file that is written whole has grown
BINARY_WRITERS = {packed.SUFFIX: packed.write, guerzhoy.SUFFIX: guerzhoy.write}


def read_records(path: Path, board: Game | None = None) -> list[GameRecord]:
    """`board` is for files that do not state their game or its size."""
    return _read(path, Assumed(board.name, board.size_text) if board else Assumed())


def read_files(
    paths: Iterable[Path], game: str | None = None, size: str | None = None
) -> list[GameRecord]:
    """The games of all these files, and of the .npy files in these folders.

    `game` and `size` are for files that do not state theirs. A batch of three .npy files is read
    once, however many of them are named.
    """
    records, batches = [], set()
    for path in paths:
        files = guerzhoy.files_under(path) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path} is a folder with no s.npy or 1v2.npy; name the files to read")
        for file in files:
            first, *others = guerzhoy.files_of(file)
            if not others or first.resolve() not in batches:
                batches.add(first.resolve())
                records += _read(file, Assumed(game, size))
    return records


def _read(path: Path, assumed: Assumed) -> list[GameRecord]:
    suffix = path.suffix.lower()
    if suffix == packed.SUFFIX:
        return packed.read(path)
    records = guerzhoy.read(path, assumed) if suffix == guerzhoy.SUFFIX else _parse(path, assumed)
    if not records:
        raise InputError(f"{path} holds no games")
    return records


def _parse(path: Path, assumed: Assumed) -> list[GameRecord]:
    text, suffix = read_text(path), path.suffix.lower()
    try:
        if suffix == pgn.SUFFIX:
            return list(pgn.loads(text))
        if suffix in sgf.SUFFIXES or (suffix != psq.SUFFIX and sgf_syntax.START.search(text)):
            return list(sgf.loads(text))
        if suffix == psq.SUFFIX or psq.HEADING.match(text):
            return [psq.loads(text, assumed)]
        board = make_game(assumed.game or Hex.name, assumed.size) if any(assumed) else None
        return mohex.loads(text, board)
    except InputError as error:
        raise InputError(f"{path}, {error}") from error


def read_sgf_game(path: Path, max_moves: int | None) -> GameRecord:
    """The file's first game."""
    text = read_text(path)
    try:
        return next(sgf.loads(text, max_moves))
    except InputError as error:
        raise InputError(f"{path}, {error}") from error


def files_written(path: Path) -> list[Path]:
    """All that `write_records` would replace."""
    return guerzhoy.files_of(path)


def write_records(path: Path, records: Sequence[GameRecord]) -> None:
    """Any name but *.games, *.npy, *.pgn, *.psq and *.sgf means MoHex's format."""
    if write := BINARY_WRITERS.get(path.suffix.lower()):
        write(path, records)
    else:
        write_atomically(path, _text_of(path, records))


def _text_of(path: Path, records: Sequence[GameRecord]) -> str:
    suffix = path.suffix.lower()
    if suffix in sgf.SUFFIXES:
        return "".join(map(sgf.dumps, records))
    if suffix == pgn.SUFFIX:
        return "".join(map(pgn.dumps, records))
    return psq.dumps(records) if suffix == psq.SUFFIX else mohex.dumps(records)


class RecordAppender:
    """Adds games to a file now and then, and on leaving the `with` block for any reason.

    A file that could not take the games is refused at once, before they are played.
    """

    def __init__(self, path: Path, game: Game) -> None:
        self._path, suffix = path, path.suffix.lower()
        check_writable(path, appends=suffix not in BINARY_WRITERS)
        if suffix == psq.SUFFIX:
            raise InputError(f"no game can be added to {path}: a {suffix} file holds only one")
        if suffix == guerzhoy.SUFFIX and not is_of_stones(game):
            raise InputError(f"{suffix} files hold Gomoku and its relatives, not {game.name}")
        if suffix == pgn.SUFFIX != game.record_suffix:
            raise InputError(f"{suffix} files hold chess, not {game.name}")
        self._waiting: list[GameRecord] = []
        self._next_save = time.monotonic() + SAVE_SECONDS
        # A binary file cannot be extended in place, so it is written whole each time.
        self._is_binary = suffix in BINARY_WRITERS
        exists = any(file.exists() for file in files_written(path))
        self._stored = read_records(path, game) if self._is_binary and exists else []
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
        if time.monotonic() > self._next_save:
            self._save()

    def _save(self) -> None:
        if not self._waiting:
            return
        started = time.monotonic()
        if self._is_binary:
            write_records(self._path, self._stored + self._waiting)
            self._stored += self._waiting
        else:
            append_whole(
                self._path, _missing_newline(self._path) + _text_of(self._path, self._waiting)
            )
        pause = max(SAVE_SECONDS, (time.monotonic() - started) / SAVING_SHARE)
        self._waiting, self._next_save = [], time.monotonic() + pause


def _missing_newline(path: Path) -> str:
    if not path.is_file() or not path.stat().st_size:
        return ""
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return "" if file.read(1) == b"\n" else "\n"
