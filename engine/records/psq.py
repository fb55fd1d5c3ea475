"""Piskvork's record of one game of Gomoku.

    Piskvorky 15x15, 11:11, 0
    8,8,0
    9,7,1250
    pbrain-first.exe
    pbrain-second.exe
    -1

The heading ends with which of the two players began. A move is a column and a row from 1, and
perhaps a time. Neither the rule nor the result is stored.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ..errors import InputError
from ..games import ExactGomoku
from .record import GameRecord
from .stone_lists import Assumed, cells_of, replayed

SUFFIX = ".psq"
HEADING = re.compile(
    r"^[^\S\n]*Piskvorky\s+([0-9]+)\s*x\s*([0-9]+)(?:\s*,[^,\n]*,\s*([01]))?.*",
    re.IGNORECASE | re.MULTILINE,
)
MOVE = re.compile(r"([0-9]{1,9})\s*,\s*([0-9]{1,9})(?:\s*,\s*(?:-?[0-9]+)?)?")
BROKEN_MOVE = re.compile(r"[0-9]+[\s,;]+([0-9]|$)")
STATUS = re.compile(r"-?[0-9]+(?:,.*)?")


def dumps(records: Sequence[GameRecord]) -> str:
    if len(records) != 1:
        raise InputError(f"a {SUFFIX} file holds one game, not {len(records)}")
    (cells,), record = cells_of(records), records[0]
    width = record.game.width
    moves = [f"{cell % width + 1},{cell // width + 1},0" for cell in cells]
    names = [" ".join(name.split()) or "?" for name in (record.black, record.white)]
    trailer = [*names, "-1"] if record.black or record.white else ["-1"]
    return "\n".join([f"Piskvorky {record.game.size_text}, 11:11, 0", *moves, *trailer, ""])


def loads(text: str, assumed: Assumed) -> GameRecord:
    if not (heading := HEADING.search(text)):
        raise InputError("a heading such as 'Piskvorky 15x15, 11:11, 0' must come first")
    size = f"{heading[1]}x{heading[2]}"
    game, cells, trailer = assumed.gomoku(size), [], []
    first_number = text[: heading.end()].count("\n") + 1
    for number, line in enumerate(map(str.strip, text[heading.end() :].split("\n")), first_number):
        if not (move := MOVE.fullmatch(line)):
            trailer += [(number, line)] if line else []
        elif trailer:
            raise _not_a_move(*trailer[0])
        elif 1 <= int(move[1]) <= game.width and 1 <= int(move[2]) <= game.height:
            cells.append((int(move[2]) - 1) * game.width + int(move[1]) - 1)
        else:
            raise InputError(f"line {number}: {line} is not on a board of {size}, counted from 1")
    if trailer and BROKEN_MOVE.match(trailer[0][1]):
        raise _not_a_move(*trailer[0])
    names = [line for _, line in trailer[:2]] if len(trailer) > 2 else []
    names = names or [line for _, line in trailer if not STATUS.fullmatch(line)]
    black, white = [*names, "", ""][:2][:: -1 if heading[3] == "1" else 1]
    return replace(_by_either_rule(assumed, size, cells), black=black, white=white)


def _not_a_move(number: int, line: str) -> InputError:
    return InputError(f"line {number}: {line[:40]!r} is not a move such as 8,8,0")


def _by_either_rule(assumed: Assumed, size: str, cells: list[int]) -> GameRecord:
    """A game that goes on after six in a row was played by the rule of exactly five."""
    try:
        return replayed(assumed.gomoku(size), cells).record
    except InputError:
        if assumed.game is None:
            with suppress(InputError):
                return replayed(Assumed(ExactGomoku.name).gomoku(size), cells).record
        raise
