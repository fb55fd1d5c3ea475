"""KIF, the record of Kifu for Windows and of most shogi programs and sites.

rsshogi stops reading at a game's ending, or at any line that it does not know. So it is given the
main line for the result, and then all lines without their endings for the moves.
"""

import re

from rsshogi.record import Record

from ...errors import InputError
from .. import charsets, sgf
from ..record import GameRecord
from . import kifu
from .formats import KIF_START
from .sfen import START

HEADING = re.compile(r"^[ \t]*手数[-－―]", re.MULTILINE)
NUMBERED = re.compile(r"([0-9]+)\s*(\S.*)")
MOVE = re.compile(
    r"(?:[1-9１-９][一二三四五六七八九1-9]|同)\s*成?\w(?:不?成)?\s*(?:打|[(（][1-9]{2}[)）])"
)
ENDING = re.compile(
    "投了|詰み?|切れ負け|反則(?:勝ち|負け)|入玉(?:宣言|勝ち)|不戦[勝敗]|千日手|最大手数|持将棋|中断|不詰"
)
SYNONYMS = {"時間切れ": "切れ負け", "Time-up": "切れ負け", "封じ手": "中断", "宣言勝ち": "入玉勝ち"}
TURNS = {"下手番": "先手番", "上手番": "後手番"}
HAND = re.compile("^[先後上下]手の持駒.*", re.MULTILINE)
# The last move, and the ending that says that it was illegal.
FOUL = re.compile(r"^([0-9]+) (.*)\n((?:\*.*\n)*)[0-9]+ 反則勝ち.*", re.MULTILINE)
UTF8_HEADER = "#KIF version=2.0 encoding=UTF-8\n"


def games(text: str) -> list[GameRecord]:
    if len(HEADING.findall(text)) > 1:
        raise InputError("it has several games, and a KIF file holds one")
    if not KIF_START.search(text) and not MOVE.search(text):
        raise InputError("it is no KIF record: it has neither a header such as 手合割 nor a move")
    main, *variations = re.split(
        "^(?=変化)", _hands_in_kanji("".join(_lines(text))), flags=re.MULTILINE
    )
    try:
        main_line = kifu.parsed(Record.from_kif_str, main)
    except InputError:
        main = FOUL.sub(r"*\2\n\3\1 反則負け", main)
        main_line = kifu.parsed(Record.from_kif_str, main)
    handicap = main_line.metadata.attributes.get(kifu.HANDICAP, "")
    if handicap not in ("", "平手") and main_line.init_position_sfen == START and "+--" not in main:
        raise InputError(f"the handicap {handicap[:20]} is unknown, and there is no diagram")
    endings = re.compile(rf"^(?:[0-9]+ (?:{ENDING.pattern})|まで).*\n", re.MULTILINE)
    moves = endings.sub("", "".join([main, *variations]))
    whole = kifu.parsed(Record.from_kif_str, moves)
    if (count := len(re.findall(r"^[0-9]", endings.sub("", main), re.M))) != main_line.move_count:
        raise InputError(f"move {main_line.move_count + 1} of {count} cannot be read")
    return [kifu.record_of(whole, main_line)]


def _lines(text: str) -> list[str]:
    """In the forms that rsshogi reads whole."""
    lines = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line[:1] in ("*", "&"):  # a bookmark becomes a comment, and further stars stay
            lines.append(f"* {line.removeprefix('*')}\n")
        elif found := NUMBERED.fullmatch(line):
            words = found[2]
            for word, usual in SYNONYMS.items():
                words = words.replace(word, usual)
            if not (MOVE.match(words) or ENDING.match(words)):
                raise InputError(f"line {number}: {line[:40]!r} is no move such as 1 ７六歩(77)")
            lines.append(f"{found[1]} {words.replace('不成', '')}\n")
        elif line and not line.startswith("#"):
            lines.append(f"{TURNS.get(line, line)}\n")
    return lines


def _hands_in_kanji(text: str) -> str:
    """rsshogi writes a count above ten in digits, and takes any digits for one piece."""

    def in_kanji(count: re.Match[str]) -> str:
        tens, ones = divmod(int(count[0]), 10)
        return "十" * tens + " 一二三四五六七八九"[ones].strip()

    return HAND.sub(lambda hand: re.sub(r"\d\d?", in_kanji, hand[0]), text)


def dumps(record: GameRecord, usual: tuple[str, ...]) -> str:
    """rsshogi would write the variations in an order that puts them on the wrong lines."""
    tree = sgf.tree_of(record)
    text = kifu.main_line_text(tree, record, Record.to_kif, {"MAX_PLIES": "IMPASSE"})
    for number, game in kifu.variation_texts(tree, Record.to_kif):
        moves = re.split(rf"^(?= *{number} )", game, flags=re.MULTILINE)[-1]
        text += f"\n変化：{number}手\n{moves.rstrip()}\n"
    return UTF8_HEADER * (charsets.fitting(text, usual) == charsets.UTF8) + _hands_in_kanji(text)
