"""A match's folder: what was to be played, the results so far, and a record of every game."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from ...engine.compiler import sources
from ...engine.errors import InputError
from ...engine.records.formats import write_records
from ...engine.support.files import (
    append_whole,
    check_writable,
    read_bytes,
    read_text,
    write_atomically,
)
from ...engine.support.limits import check_game_length
from ...engine.support.outputs import check_unused
from ...engine.support.tensors import check_version
from ...engine.version import VERSION
from .ratings import Result
from .referee import PlayedGame
from .scoresheets import result_as_pgn, scoresheet

FORMAT_VERSION = 2
# The source too, since a working copy changes between releases.
ENGINE = f"{VERSION} {sources.OURS.digest}"


class Entry(NamedTuple):
    number: int
    black: str
    white: str
    black_value: float
    ending: str
    comment: str
    seconds: tuple[float, float]  # by colour, like the moves made
    moves_made: tuple[int, int]

    @property
    def result(self) -> Result:
        return Result(self.number, self.black, self.white, self.black_value)

    @property
    def is_forfeit(self) -> bool:
        return self.ending in ("forfeit", "time")


class MatchResults:
    """Opens a folder that the caller has locked. A game counts once its line is in the results."""

    def __init__(self, folder: Path, terms: dict[str, Any], is_ours: bool = True) -> None:
        """`is_ours` if plyzero is among the players."""
        self._games, self._all_games = folder / "games", folder / "games.pgn"
        self._results, path = folder / "results.jsonl", folder / "match.json"
        terms = {"version": FORMAT_VERSION, "plyzero": ENGINE if is_ours else None} | terms
        if not path.exists():
            check_unused(folder, "a match", self._games, self._results, self._all_games)
            write_atomically(path, json.dumps(terms, indent=2) + "\n")
        # Two engines' games would be counted in one rating.
        self.is_closed = _is_of_another_engine(path, json.loads(json.dumps(terms)))
        self.entries = self._read_results()
        names = set(_names_in(terms))
        if names and any({entry.black, entry.white} - names for entry in self.entries):
            raise InputError(f"{self._results} is damaged: it names a player of another match")
        if not self.is_closed:
            self._games.mkdir(exist_ok=True)
            for path in (self._games / "game", self._results):
                check_writable(path)
            # A crash may have come between a game's two lines.
            write_atomically(self._all_games, b"".join(map(self._as_pgn, self.entries)))

    def add(self, game: PlayedGame) -> Entry:
        record = scoresheet(game)
        ending = "adjudication" if game.is_adjudicated else record.ending
        entry = Entry(*game.result, ending, record.comment, game.seconds, game.moves_made)
        write_records(self._file_of(entry, record.game.record_suffix), [record])
        append_whole(self._results, json.dumps(entry._asdict()) + "\n")
        self.entries.append(entry)
        append_whole(self._all_games, self._as_pgn(entry))
        return entry

    def _file_of(self, entry: Entry, suffix: str) -> Path:
        return self._games / f"{entry.number + 1:05}{suffix}"

    def _as_pgn(self, entry: Entry) -> bytes:
        if (path := self._file_of(entry, ".pgn")).exists():
            return read_bytes(path)
        return result_as_pgn(entry.result).encode(errors="replace")

    def _read_results(self) -> list[Entry]:
        if not self._results.exists():
            return []
        *lines, unfinished = read_text(self._results).split("\n")
        if unfinished:  # cut short by a power failure; that game is played again
            write_atomically(self._results, "".join(f"{line}\n" for line in lines))
        try:
            return [_entry_of(line) for line in lines if line.strip()]
        except (OverflowError, RecursionError, TypeError, ValueError) as error:
            raise InputError(f"{self._results} is damaged: {error}") from error


def _is_of_another_engine(path: Path, wanted: dict[str, Any]) -> bool:
    """Raises InputError if it is another match altogether."""
    try:
        stored = dict(json.loads(read_text(path)))
        stored_names = _names_in(stored)
    except (KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if stored.get("version") != 1:
        check_version(path, "match", stored.get("version"), FORMAT_VERSION)
    is_other = any(stored.get(key) != wanted[key] for key in ("version", "plyzero"))
    if is_other:  # it had other settings, so only what its report needs must agree
        stored, wanted = (
            {"game": terms.get("game"), "players": names, "gauntlet": bool(terms.get("gauntlet"))}
            for terms, names in ((stored, stored_names), (wanted, _names_in(wanted)))
        )
    for name in wanted | stored:
        if stored.get(name) != wanted.get(name):
            raise InputError(
                f"{path.parent} holds a match that differs in its {name}; choose another --out"
            )
    return is_other


def _names_in(terms: dict[str, Any]) -> list[str]:
    return [player["name"] for player in terms.get("players", ())]


def _entry_of(line: str) -> Entry:
    number, black, white, value, ending, comment, seconds, moves = Entry(**json.loads(line))
    (black_seconds, white_seconds), (black_moves, white_moves) = (
        map(float, seconds),
        map(int, moves),
    )
    if value not in (-1, 0, 1):
        raise ValueError(f"{value!r} is no result")
    check_game_length(abs(black_moves) + abs(white_moves))
    totals = (black_seconds, white_seconds), (black_moves, white_moves)
    return Entry(int(number), str(black), str(white), value, str(ending), str(comment), *totals)
