"""What the root of an SGF game says: the game, its komi and its result."""

import re
from typing import NamedTuple

from ..errors import InputError
from ..games import GAMES, Game, colour_sign, make_game
from .node import Node
from .record import Ending

COLOUR_LETTERS = "BW"
GAME_NAME = "PZ"  # our own property, for the games and variants that GM cannot name
ENDING_WORDS: dict[Ending, str] = {"resignation": "Resign", "forfeit": "Forfeit", "time": "Time"}
ENDING_LETTERS: dict[str, Ending] = {word[0]: ending for ending, word in ENDING_WORDS.items()}
FOX_KOMI = {325: 6.5, 375: 7.5, 650: 6.5, 750: 7.5}  # hundredths, of points or of stones


class Result(NamedTuple):
    black_value: float | None = None  # None if unknown
    ending: Ending = "rules"
    margin: float | None = None  # Black's lead in points

    @classmethod
    def parse(cls, text: str) -> "Result":
        if match := re.match(r"([BW])(?:$|\+(?:([0-9]{1,6}(?:\.[0-9]+)?)|(.?)))", text.upper()):
            value = float(colour_sign(COLOUR_LETTERS.index(match[1])))
            margin = value * float(match[2]) if match[2] else None
            return cls(value, ENDING_LETTERS.get(match[3], "rules"), margin)
        return cls(0.0 if text.lower() in ("0", "draw", "jigo") else None)

    def __str__(self) -> str:
        """As SGF's RE and GTP's final_score write it; empty if unknown."""
        if not self.black_value:
            return "" if self.black_value is None else "0"
        manner = ENDING_WORDS.get(self.ending) or (f"{abs(self.margin):g}" if self.margin else "")
        return f"{COLOUR_LETTERS[self.black_value < 0]}+{manner}"


def root_for(game: Game) -> Node:
    number = str(game.sgf_number or "")
    header = {
        "FF": "4",
        "GM": number,
        GAME_NAME: "" if _numbered(number) == game.name else game.name,
        "CA": "UTF-8",
        "SZ": str(game.width) if game.width == game.height else f"{game.width}:{game.height}",
    }
    return Node(None, {name: [text] for name, text in header.items() if text})


def _numbered(number: str) -> str | None:
    return next((name for name, rules in GAMES.items() if str(rules.sgf_number) == number), None)


def game_of(root: Node) -> Game:
    if not (number := root.text("GM")):  # SGF's default is Go, whose points have no digits
        points = (node.text(name) for node in root.onward() for name in ("B", "W", "AB"))
        number = "11" if re.search(r"\d", "".join(points)) else "1"
    if not (name := root.text(GAME_NAME) or _numbered(number)):
        raise InputError(f"it is not a game that plyzero plays, but has GM[{number[:20]}]")
    return make_game(name, root.text("SZ") or None)


def komi_of(root: Node, game: Game) -> float | None:
    if game.default_komi is None or not (text := root.text("KM")):
        return None
    if not re.fullmatch(r"[+-]?[0-9]{0,6}[.,]?[0-9]{1,20}", text):
        raise InputError(f"KM[{text[:20]}] is not a number")
    komi = float(text.replace(",", "."))
    return FOX_KOMI.get(int(komi), komi) if "foxwq" in root.properties.get("AP", ()) else komi
