"""Saving games to a file that may hold others, or be growing in another process."""

import codecs
import os
import time
from pathlib import Path
from typing import Self

from ..errors import InputError
from ..games import Game
from ..support.files import append_whole, likely_encodings, locked, plain_text, write_atomically
from ..support.outputs import check_output
from . import charsets, formats, sgf, sgf_syntax
from .file_format import Assumed, BinaryFormat, TextFormat, strictly
from .record import GameRecord

SAVE_SECONDS = 60
SAVING_SHARE = 0.02  # of the time at most, however large a file that is written whole has grown
HEAD_BYTES = 2**20
UTF16_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def save_sgf_game(path: Path, text: str, charset: str = "") -> None:
    """As a GUI's Save: it may replace one game, but no collection and no other kind of file."""
    check_output(path, "text")
    if isinstance(formats.format_for(path), BinaryFormat):
        raise InputError(f"cannot write {path}: SGF could not be read back; choose another name")
    with locked(path):
        if path.exists() and (held := charsets.read_record_text(path).text.strip()):
            if formats.format_of_text(held) is not sgf.FORMAT:
                raise InputError(f"cannot write {path}: it is not an SGF file; choose another name")
            first = next(sgf_syntax.roots(held))
            if isinstance(first, InputError) or first[1] != held:
                raise InputError(
                    f"cannot write {path}: it holds a collection or a bad game; choose another name"
                )
        write_atomically(path, sgf.encoded(text, charset))


class RecordAppender:
    """Adds games to a file now and then, and on leaving the `with` block for any reason.

    A file that could not take the games is refused at once, before they are played.
    """

    def __init__(self, path: Path, game: Game) -> None:
        self._path, self._game = path, game
        if isinstance(named := formats.format_for(path), BinaryFormat):
            self._stored_games(named)
        else:
            self._text_format(named)
        self._waiting: list[GameRecord] = []
        self._next_save = time.monotonic() + SAVE_SECONDS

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
        started, path, named = time.monotonic(), self._path, formats.format_for(self._path)
        with locked(formats.files_of(path)[0]):
            if isinstance(named, BinaryFormat):  # it cannot be extended in place
                formats.write_records(path, self._stored_games(named) + self._waiting)
            else:
                chosen, encoding = self._text_format(named)
                text = "\n" * _lacks_ending(path, "\n".encode(encoding))
                text += formats.text_in(chosen, self._waiting)
                append_whole(path, charsets.encoded(text, encoding))
        pause = max(SAVE_SECONDS, (time.monotonic() - started) / SAVING_SHARE)
        self._waiting, self._next_save = [], time.monotonic() + pause

    def _stored_games(self, chosen: BinaryFormat) -> list[GameRecord]:
        path, game, files = self._path, self._game, chosen.files_of(self._path)
        formats.check_takes(chosen, [game])
        for file in files:
            check_output(file, chosen.kind)
        if not any(file.exists() and file.stat().st_size for file in files):
            return []
        stored = list(strictly(formats.games_in(path, Assumed(game.name, game.size_text))))
        if (held := stored[0].game) != game:
            raise InputError(
                f"{path} holds {held.name} {held.size_text} games, and takes no others"
            )
        return stored

    def _text_format(self, chosen: TextFormat) -> tuple[TextFormat, str]:
        """And its encoding. A file that holds games goes on as it began, whatever its name."""
        path, head = self._path, b""
        check_output(path, "text", appends=True)
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(HEAD_BYTES)
        encoding = UTF16_MARKS.get(head[:2], "utf-8")
        if text := plain_text(head.decode(encoding, errors="replace")).strip():
            is_as_named = chosen.suffixes and chosen.start.search(text)
            if not (held := chosen if is_as_named else formats.format_of_text(text)):
                raise InputError(f"no game can be added to {path}: it is not a game record")
            chosen = held
        formats.check_takes(chosen, [self._game])
        if chosen.is_one_game:
            raise InputError(
                f"no game can be added to {path}: a {chosen.suffixes[0]} file holds only one"
            )
        if encoding == "utf-8" and chosen is not sgf.FORMAT:  # where each game names its own
            encoding = likely_encodings(head.rpartition(b"\n")[0] or head)[0]
        return chosen, encoding


def _lacks_ending(path: Path, ending: bytes) -> bool:
    if not path.is_file() or path.stat().st_size < len(ending):
        return False
    with path.open("rb") as file:
        file.seek(-len(ending), os.SEEK_END)
        return file.read() != ending
