"""WBaduk's record of one game of Go: twelve lines of facts, then moves such as PMABBREER.

After PM and two letters that count the move come its colour, its column and its row, with B for
the first line. The komi lacks its half point. An older form begins each fact with GI.
"""

import re

from ...errors import InputError
from ..file_format import TextFormat
from ..record import GameRecord
from .servers import date_in, number_in, record_of

MOVE = re.compile(r"^[ \t]*PM[A-Z]{2}([BW])([A-Z])([A-Z])", re.MULTILINE)
LINES = ("title", "size", "W", "B", "place", "handicap", "", "komi", "date", "", "result", "moves")
OLDER_LINES = ("title", "W", "B", "place", "", "date", "size", "handicap", "", "komi", "moves")
WINNERS = {"B+": "black win|white lose|흑.*승|黑.*胜", "W+": "white win|black lose|백.*승|白.*胜"}
MANNERS = {"R": "resign|불계|中盘", "T": "time|시간|时"}


def loads(text: str) -> GameRecord:
    lines = [line.strip() for line in text.strip().split("\n")]
    is_older = all(line.startswith("GI") for line in lines[: len(OLDER_LINES)])
    if len(lines) < len(names := OLDER_LINES if is_older else LINES):
        raise InputError(f"it must begin with {len(names)} lines of facts, as WBaduk's files do")
    facts = {name: line[2 * is_older :] for name, line in zip(names, lines, strict=False)}
    size, handicap = (number_in(facts[name], f"the {name}") for name in ("size", "handicap"))
    whole, _, part = facts["komi"].partition(".")
    komi = number_in(whole, "the komi")
    header = {
        "GN": facts["title"],
        "PC": facts["place"],
        "DT": date_in(facts["date"]),
        "KM": facts["komi"] if part or handicap else f"{komi}.5",
        "RE": _result(facts.get("result") or "".join(re.findall(r"IDB\[\d+\](.*)", text)[-1:])),
    }
    for colour in "BW":
        *name, rank = facts[colour].split() or [""]
        header[f"P{colour}"] = " ".join(name) or rank
        header[f"{colour}R"] = re.sub(r"DP$", "p", rank.rstrip("*")).lower() if name else ""
    for number, line in enumerate(lines[len(names) :], len(names) + 1):
        if line.startswith("PM") and not MOVE.match(line):
            raise InputError(f"line {number}: {line[:40]!r} is not a move such as PMABBREER")
    moves = [(c, ord(x) - ord("B"), ord(y) - ord("B")) for c, x, y in MOVE.findall(text)]
    return record_of(str(size), handicap, header, moves)


def _result(text: str) -> str:
    text = " ".join(text.lower()[:200].split())
    winner, manner = (
        next((key for key, words in table.items() if re.search(words, text)), "")
        for table in (WINNERS, MANNERS)
    )
    return winner and winner + (manner or "".join(re.findall(r"\d+(?:\.\d+)?", text)[:1]))


FORMAT = TextFormat(name="ngf", suffixes=(".ngf",), start=MOVE, games=lambda text, _: [loads(text)])
