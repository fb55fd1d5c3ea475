"""A match's folder: what was to be played, the results so far, and a record of every game."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from ...engine.errors import InputError
from ...engine.records.formats import write_records
from ...engine.support.files import append_whole, check_writable, read_text, write_atomically
from ...engine.support.limits import check_game_length
from ...engine.support.outputs import check_unused
from ...engine.support.tensors import check_version
from .ratings import Result
from .referee import PlayedGame

FORMAT_VERSION = 1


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


class MatchResults:
    """Opens a folder that the caller has locked. A game counts once its line is in the results."""

    def __init__(self, folder: Path, terms: dict[str, Any]) -> None:
        self._games = folder / "games"
        self._results = folder / "results.jsonl"
        if not (folder / "match.json").exists():
            check_unused(folder, "a match", self._games, self._results)
        self._check_terms(folder / "match.json", {"version": FORMAT_VERSION, **terms})
        self._games.mkdir(exist_ok=True)
        for path in (self._games / "game", self._results):
            check_writable(path)
        self.entries = self._read_results()
        names = {player["name"] for player in terms.get("players", ())}
        if names and any({entry.black, entry.white} - names for entry in self.entries):
            raise InputError(f"{self._results} is damaged: it names a player of another match")

    def add(self, game: PlayedGame) -> Entry:
        record = game.record
        ending = "forfeit" if record.ending == "time" else record.ending
        entry = Entry(*game.result, ending, record.comment, game.seconds, game.moves_made)
        write_records(self._games / f"{game.number + 1:05}{record.game.record_suffix}", [record])
        append_whole(self._results, json.dumps(entry._asdict()) + "\n")
        self.entries.append(entry)
        return entry

    @staticmethod
    def _check_terms(path: Path, terms: dict[str, Any]) -> None:
        text = json.dumps(terms, indent=2) + "\n"
        if not path.exists():
            write_atomically(path, text)
            return
        try:
            stored = dict(json.loads(read_text(path)))
        except (OverflowError, RecursionError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged: {error}") from error
        check_version(path, "match", stored.get("version"), FORMAT_VERSION)
        for name in (wanted := json.loads(text)) | stored:
            if stored.get(name) != wanted.get(name):
                raise InputError(
                    f"{path.parent} holds a match that differs in its {name}; choose another --out"
                )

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
