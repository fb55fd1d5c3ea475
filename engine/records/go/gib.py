r"""Tygem's record of one game of Go.

    \HS
    \[GAMEBLACKNAME=someone (3K)\]
    \[GAMEINFOMAIN=GRLT:0,ZIPSU:35,DUM:0,GONGJE:65\]
    \HE
    \GS
    INI 0 1 0 &4
    STO 0 2 1 15 3
    SKI 0 3
    \GE

INI has the handicap. STO has the move's number, its colour, the column and the row; SKI is a pass.
The komi (GONGJE) and the winner's lead (ZIPSU) are in tenths, and DUM is komi for Black.
"""

import re
from collections.abc import Iterator

from ...errors import InputError
from ..file_format import TextFormat
from ..record import GameRecord
from .servers import date_in, number_in, record_of

START = re.compile(r"^[ \t]*\\(?:HS|\[GAME)", re.MULTILINE)
FIELD = re.compile(r"\\\[(\w+)=((?:[^\\]|\\[^\[\]])*+)\\\]")
RESULTS = {"0": "B+", "1": "W+", "3": "B+R", "4": "W+R", "7": "B+T", "8": "W+T"}
TAG_LETTERS = {"W": "GRLT", "Z": "ZIPSU", "G": "GONGJE", "D": "DUM"}  # of older files' GAMETAG


def loads(text: str) -> GameRecord:
    if not (START.search(text) and "\\GE" in text):
        raise InputError("it must begin with \\HS and end with \\GE, as Tygem's files do")
    fields = dict(FIELD.findall(text))
    tag = re.findall(r"\b([WZGD])(\d+),", fields.get("GAMETAG", "").partition("I:")[0])
    facts = {TAG_LETTERS[letter]: value for letter, value in tag}
    for name in ("GAMEINFOMAIN", "GAMEINFOSUB", "BUSERINFO", "WUSERINFO"):
        facts |= re.findall(r"(\w+):([^,]+)", fields.get(name, ""))
    header = {
        "GN": fields.get("GAMENAME") or facts.get("GNAME", ""),
        "PC": fields.get("GAMEPLACE") or facts.get("GPLC", ""),
        "GC": fields.get("GAMECOMMENT", ""),
        "DT": date_in(facts.get("GDATE") or fields.get("GAMEDATE") or fields.get("GAMETAG", "")),
        "RE": RESULTS.get(facts.get("GRLT", ""), ""),
    }
    lead, komi, reverse = (number_in(facts.get(k, "0"), k) for k in ("ZIPSU", "GONGJE", "DUM"))
    if lead and header["RE"].endswith("+"):
        header["RE"] += f"{lead / 10:g}"
    if "GONGJE" in facts:
        header["KM"] = f"{komi / 10 or -reverse:g}"
    for colour in ("BLACK", "WHITE"):
        player = fields.get(f"GAME{colour}NAME") or facts.get(f"{colour[0]}ID", "")
        ranked = re.fullmatch(r"(.*)\((.*)\)\s*", player)
        header[f"P{colour[0]}"], header[f"{colour[0]}R"] = (
            ranked.groups() if ranked else (player, "")
        )
    handicap = int(found[1]) if (found := re.search(r"\bINI +\d+ +\d+ +(\d{1,3})", text)) else 0
    return record_of(facts.get("LINE", "19"), handicap, header, _moves(text, handicap))


def _moves(text: str, handicap: int) -> Iterator[tuple[str, int, int]]:
    last = "B" if handicap > 1 else "W"
    for number, line in enumerate(text.split("\n"), 1):
        if stone := re.fullmatch(r"STO +\d+ +\d+ +([12]) +(\d{1,3}) +(\d{1,3})\b.*", line.strip()):
            yield (last := "BW"[stone[1] == "2"]), int(stone[2]), int(stone[3])
        elif line.split()[:1] == ["SKI"]:
            yield (last := "BW"[last == "B"]), -1, -1
        elif line.split()[:1] == ["STO"]:
            raise InputError(f"line {number}: {line[:40]!r} is not a move such as STO 0 2 1 15 3")


FORMAT = TextFormat(
    name="gib", suffixes=(".gib",), start=START, games=lambda text, _: [loads(text)]
)
