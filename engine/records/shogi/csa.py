"""CSA, the record of the Computer Shogi Association and of the servers where programs play."""

import re
from collections.abc import Iterator

from rsshogi.record import Record

from ...errors import InputError
from .. import charsets, sgf
from ..file_format import Read, attempts, numbered
from ..record import GameRecord
from . import kifu
from .sfen import IN_A_SET

BOARD = re.compile(r"^P[I1+-]", re.MULTILINE)
BETWEEN_GAMES = re.compile(r"^/[ \t]*$|^(?=V[23](?:\.\d)?[ \t]*$)", re.MULTILINE)
# rsshogi keeps only the comments that begin with one star.
COMMENT = re.compile(r"^'(?!CSA )\*?", re.MULTILINE)
TURN = re.compile(r"^[+-][ \t]*$", re.MULTILINE)
REST = re.compile(r"^(P[+-].*)00AL", re.MULTILINE)
HELD = ("FU", "KY", "KE", "GI", "KA", "HI", "KI")
UTF8_HEADER = "'CSA encoding=UTF-8\n"


def games(text: str) -> Iterator[Read]:
    parts = BETWEEN_GAMES.split(text)
    return attempts(_record, numbered(part for part in parts if re.search(r"^[^'\s]", part, re.M)))


def _record(text: str) -> GameRecord:
    if not BOARD.search(text) or not (turn := TURN.search(text)):
        raise InputError(
            "it needs a position, such as PI, and then a line with + or - for the turn"
        )
    heading, moves = text[: turn.end()], COMMENT.sub("'* ", text[turn.end() :])
    written = kifu.parsed(Record.from_csa_str, _with_rest_listed(heading) + moves)
    return kifu.record_of(written, written)


def _with_rest_listed(heading: str) -> str:
    """`00AL` gives a hand all the other pieces, of which rsshogi would count only half."""
    if not REST.search(heading):
        return heading
    placed = kifu.parsed(Record.from_csa_str, REST.sub(r"\1", heading)).init_position_sfen
    board, _, hands = placed.upper().split()[:3]
    letters = board + re.sub(r"(\d+)(.)", lambda held: int(held[1]) * held[2], hands)
    rest = "".join(
        f"00{name}" * int(count - letters.count(letter))
        for name, letter, count in zip(HELD, kifu.GAME.letters, IN_A_SET, strict=False)
    )
    return REST.sub(rf"\g<1>{rest}", heading)


def dumps(record: GameRecord, usual: tuple[str, ...]) -> str:
    text = kifu.main_line_text(
        sgf.tree_of(record), record, Record.to_csa, {"FORFEIT": "ILLEGAL_MOVE"}
    )
    # rsshogi sets the star of an empty square a column to the left of where programs look for it.
    text = re.sub(r"(?m)^P[1-9].*", lambda rank: rank[0].replace("*  ", " * "), text)
    return UTF8_HEADER * (charsets.fitting(text, usual) == charsets.UTF8) + text
