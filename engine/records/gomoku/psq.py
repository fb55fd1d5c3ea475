"""Piskvork's record of one game of Gomoku.

    Piskvorky 15x15, 11:11, 0
    8,8,0
    9,7,1250
    pbrain-first.exe
    pbrain-second.exe
    -1
    1,Freestyle15_1

The heading ends with which of the two players began. A move is a column and a row from 1, and
perhaps a time. Gomocup's archives add the last line: the winner (0 is a draw) and the league.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...errors import InputError
from ...games import Caro, ExactCaro, ExactGomoku, Renju
from ..file_format import Assumed, TextFormat
from ..node import one_line
from ..record import GameRecord
from .rules import WRITTEN, game_ruled
from .stone_lists import cells_of, gomoku_of, is_of_stones, replayed

SUFFIX = ".psq"
HEADING = re.compile(
    r"^[^\S\n]*Piskvorky\s+([0-9]+)\s*x\s*([0-9]+)(?:\s*,[^,\n]*,\s*([01]))?.*",
    re.IGNORECASE | re.MULTILINE,
)
MOVE = re.compile(r"([0-9]{1,9})\s*,\s*([0-9]{1,9})(?:\s*,\s*(?:-?[0-9]+)?)?")
BROKEN_MOVE = re.compile(r"[0-9]+[\s,;]+([0-9]|$)")
STATUS = re.compile(r"-?[0-9]+(?:,.*)?")
OUTCOME = re.compile(r"([012])\s*,\s*([A-Za-z]+).*")
BLACK_VALUES = (0.0, 1.0, -1.0)
OTHER_LEAGUE = "Other"
# By the game that is stated: the one that was meant, if play goes on after six in a row.
WITHOUT_OVERLINES = {None: ExactGomoku.name, Caro.name: ExactCaro.name}


def dumps(records: Sequence[GameRecord]) -> str:
    (cells,), record = cells_of(records), records[0]
    width = record.game.width
    moves = [f"{cell % width + 1},{cell // width + 1},0" for cell in cells]
    names = [one_line(name) or "?" for name in (record.black, record.white)]
    trailer = [*names, "-1"] if record.black or record.white else ["-1"]
    if record.black_value in BLACK_VALUES:
        league = WRITTEN.get(record.game.name, OTHER_LEAGUE)
        trailer.append(f"{BLACK_VALUES.index(record.black_value)},{league}")
    return "\n".join([f"Piskvorky {record.game.size_text}, 11:11, 0", *moves, *trailer, ""])


def loads(text: str, assumed: Assumed) -> GameRecord:
    if not (heading := HEADING.search(text)):
        raise InputError("a heading such as 'Piskvorky 15x15, 11:11, 0' must come first")
    size = f"{heading[1]}x{heading[2]}"
    game, cells, trailer = gomoku_of(assumed.game, size), [], []
    first_number = text[: heading.end()].count("\n") + 1
    for number, line in enumerate(map(one_line, text[heading.end() :].split("\n")), first_number):
        if not (move := MOVE.fullmatch(line.strip())):
            trailer += [(number, line)] if line.strip() else []
        elif trailer:
            raise _not_a_move(*trailer[0])
        elif 1 <= int(move[1]) <= game.width and 1 <= int(move[2]) <= game.height:
            cells.append((int(move[2]) - 1) * game.width + int(move[1]) - 1)
        else:
            raise InputError(f"line {number}: {line} is not on a board of {size}, counted from 1")
    if trailer and BROKEN_MOVE.match(trailer[0][1]):
        raise _not_a_move(*trailer[0])
    outcome = OUTCOME.fullmatch(trailer[-1][1]) if trailer else None
    names = [line for _, line in trailer[:2]] if len(trailer) > 2 + bool(outcome) else []
    names = names or [line for _, line in trailer if not STATUS.fullmatch(line)]
    black, white = [*names, "", ""][:2][:: -1 if heading[3] == "1" else 1]
    rule = outcome and game_ruled(outcome[2])
    record = _by_either_rule(rule or assumed.game, size, cells)
    if not (outcome or assumed.game) and _ends_in_a_foul(size, cells):
        warning = (
            f"it states no rule, and is played as {record.game.name};"
            f" under --game {Renju.name} its last move would be a foul"
        )
        record = replace(record, warnings=(warning,))
    # A five outranks the line, except under a rule that we do not know.
    if outcome and (record.black_value is None or not rule):
        record = replace(record, black_value=BLACK_VALUES[int(outcome[1])])
    if outcome and not rule and outcome[2] != OTHER_LEAGUE:
        warning = f"the league {outcome[2][:40]} is unknown, so the game is played as"
        record = replace(record, warnings=(f"{warning} {record.game.name}",))
    return replace(record, black=black, white=white)


def _not_a_move(number: int, line: str) -> InputError:
    return InputError(f"line {number}: {line[:40]!r} is not a move such as 8,8,0")


def _by_either_rule(name: str | None, size: str, cells: list[int]) -> GameRecord:
    try:
        return replayed(gomoku_of(name, size), cells).record
    except InputError:
        if name in WITHOUT_OVERLINES:
            with suppress(InputError):
                return replayed(gomoku_of(WITHOUT_OVERLINES[name], size), cells).record
        raise


def _ends_in_a_foul(size: str, cells: list[int]) -> bool:
    """Piskvork stores no rule, and stops a game of Renju at Black's first foul."""
    if size == "15x15" and len(cells) % 2:
        with suppress(InputError):
            return replayed(gomoku_of(Renju.name, size), cells).record.black_value == -1
    return False


FORMAT = TextFormat(
    name="psq",
    suffixes=(SUFFIX,),
    keeps=("players' names", "results"),
    takes=is_of_stones,
    holds="Gomoku and its relatives",
    start=HEADING,
    games=lambda text, assumed: [loads(text, assumed)],
    dumps=dumps,
    is_one_game=True,
)
