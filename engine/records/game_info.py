"""What the root of an SGF game says: the game, its komi, its rules and its result."""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from ..errors import InputError
from ..games import GAMES, Game, colour_sign, make_game
from ..games.territory import DEFAULT_RULES, RuleSet
from .gomoku.rules import has_no_scores, is_in_name, rule_to_state, variant_of
from .node import Node, Properties
from .record import Ending

COLOUR_LETTERS = "BW"
GAME_NAME = "PZ"  # our own property, for the games and variants that GM cannot name
FACTS = {GAME_NAME, "GM", "SZ", "KM", "RU", "HA", "RE"}  # of the whole game
FACTS |= {"PB", "PW", "BR", "WR", "GN", "GC", "EV", "DT"}
ENDING_WORDS: dict[Ending, str] = {"resignation": "Resign", "forfeit": "Forfeit", "time": "Time"}
ENDING_LETTERS: dict[str, Ending] = {word[0]: ending for ending, word in ENDING_WORDS.items()}
TERMINATIONS: dict[str, Ending] = {  # in c-gomoku-cli's TE
    "time forfeit": "time",
    "adjudication": "resignation",
    **dict.fromkeys(("crash", "illegal move", "forbidden move"), "forfeit"),
}
NUMBER = re.compile(r"[+-]?[0-9]{0,6}[.,]?[0-9]{1,20}|[+-]?[0-9]{1,6}\.")
RULE_WORDS = {DEFAULT_RULES: "", "aga": "AGA", "new-zealand": "NZ"}  # where SGF has its own
USUAL_STONES = (2.25, 2.75, 3.25, 3.75)
LEAST_HUNDREDTHS = 150  # a komi of this many points is all but unknown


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
        return cls(0.0 if text.lower() in ("0", "d", "draw", "jigo") else None)

    def __str__(self) -> str:
        """As SGF's RE and GTP's final_score write it; empty if unknown."""
        if not self.black_value:
            return "" if self.black_value is None else "0"
        manner = ENDING_WORDS.get(self.ending) or (f"{abs(self.margin):g}" if self.margin else "")
        return f"{COLOUR_LETTERS[self.black_value < 0]}+{manner}"


def result_of(root: Node, game: Game) -> Result:
    result = Result.parse(root.text("RE"))
    if result.margin and has_no_scores(game):
        words = next((words for words in TERMINATIONS if words in root.text("TE")), "")
        return Result(result.black_value, TERMINATIONS.get(words, "rules"))
    return result


def root_for(game: Game) -> Node:
    number = str(game.sgf_number or "")
    header = {
        "FF": "4",
        "GM": number,
        GAME_NAME: "" if _numbered(number) == game.name else game.name,
        "CA": "UTF-8",
        "SZ": str(game.width) if game.width == game.height else f"{game.width}:{game.height}",
        "RU": rule_to_state(game),
    }
    return Node(None, {name: [text] for name, text in header.items() if text})


@lru_cache(maxsize=64)
def _numbered(number: str) -> str | None:
    return next((name for name, rules in GAMES.items() if str(rules.sgf_number) == number), None)


def borrow(root: Node) -> Properties:
    """Gives the root the game's facts that only later nodes of the main line state. SGF allows
    that for all but the game and the size, with which some programs do it too."""
    borrowed: Properties = {}
    for node in root.onward():
        if not FACTS.isdisjoint(node.properties):
            for name in FACTS & node.properties.keys():
                if node.text(name) and not root.text(name):
                    root.properties[name] = borrowed[name] = node.properties[name]
    return borrowed


def game_of(root: Node, assumed: str | None = None) -> Game:
    """The `assumed` game is taken only for a Gomoku that states no rule."""
    name, number = root.text(GAME_NAME), root.text("GM")
    if not (name or number):  # SGF's default is Go, whose points have no digits
        points = (node.text(kind) for node in root.onward() for kind in ("B", "W", "AB"))
        number = "11" if re.search(r"\d", "".join(points)) else "1"
    if not (name := name or _numbered(number)):
        raise InputError(f"it is not a game that plyzero plays, but has GM[{number[:20]}]")
    return make_game(variant_of(name, root.text("RU"), assumed), root.text("SZ") or None)


def unapplied(root: Node, game: Game) -> tuple[str, ...]:
    """Warnings of all that the game states, that could change an answer, and that has no effect."""
    found = []
    if (rules := root.text("RU")) and not (rules_of(root, game) or is_in_name(game, rules)):
        instead = "Go with area scoring" if game.territory else game.name
        found.append(f"RU[{rules[:40]}] is unknown, so the game is played as {instead}")
    if not game.territory:
        return tuple(found)
    line = list(root.onward())
    for name in ("KM", "RU"):
        later = {node.text(name) for node in line if name in node.properties} - {root.text(name)}
        found += [
            f"{name}[{text[:40]}] is passed over for the earlier {name}[{root.text(name)[:40]}]"
            for text in sorted(later - {""})
        ]
    if re.fullmatch(r"[2-9]|[1-9]\d", handicap := root.text("HA")):
        opening = takewhile(lambda node: "W" not in node.properties, line)
        if all(node.properties.keys().isdisjoint(("AB", "B")) for node in opening):
            found.append(f"HA[{handicap}] is passed over, since no handicap stones are placed")
    return tuple(found)


def komi_of(root: Node, game: Game) -> float | None:
    """In points. Fox writes hundredths, and Chinese sources count stones, worth two points each."""
    if not game.territory:
        return None
    if not (text := root.text("KM")) and not NUMBER.fullmatch(text := root.text("KO")):
        return None
    if not NUMBER.fullmatch(text):
        raise InputError(f"KM[{text[:20]}] is not a number")
    komi = float(text.replace(",", "."))
    if text.lstrip("+-").isdecimal() and komi % 25 == 0 and _is_in_hundredths(komi, root, game):
        komi /= 100
        return 2 * komi if komi in (*USUAL_STONES, 3.5) else komi
    return 2 * komi if komi in USUAL_STONES and len(text) == len("3.75") else komi


def _is_in_hundredths(komi: float, root: Node, game: Game) -> bool:
    """Fox also calls itself GNU Go, which itself always writes a decimal point."""
    is_fox = not {"foxwq", "GNU Go:3.8"}.isdisjoint(root.properties.get("AP", ()))
    return is_fox or abs(komi) >= LEAST_HUNDREDTHS or (komi == 50 and game.width == 19)


def rules_of(root: Node, game: Game) -> RuleSet | None:
    with suppress(InputError):
        return game.territory.rules_named(root.text("RU")) if game.territory else None
    return None


def rules_text(rules: RuleSet) -> str:
    name = rules.name
    return RULE_WORDS.get(name, name.title() if name.islower() else name)


def komi_text(komi: float) -> str:
    """With more digits where it could be taken for hundredths or stones."""
    return f"{komi:.3f}" if komi in USUAL_STONES or (komi and komi % 25 == 0) else f"{komi:g}"
