"""PGN's text as tags and words, with the usual other spellings made standard."""

import re
from collections.abc import Iterator
from typing import NamedTuple

RESULTS = {1.0: "1-0", -1.0: "0-1", 0.0: "1/2-1/2", None: "*"}
VALUES = {text: value for value, text in RESULTS.items()} | {"½-½": 0.0, "1/2": 0.0, "=-=": 0.0}
VALUES |= {"0.5-0.5": 0.0, "1:0": 1.0, "0:1": -1.0, "½:½": 0.0, "1/2:1/2": 0.0}
NULL_MOVES = ("--", "Z0", "0000", "@@@@", "null")
# By the numbers of their NAGs.
SYMBOLS = {
    1: "!", 2: "?", 3: "!! ‼", 4: "?? ⁇", 5: "!? ⁉", 6: "?! ⁈", 7: "□", 10: "=", 13: "∞ ~",
    14: "+= +/= ⩲", 15: "=+ =/+ ⩱", 16: "+/- ±", 17: "-/+ ∓", 18: "+-", 19: "-+", 20: "+--",
    21: "--+", 22: "⨀", 32: "⟳", 36: "↑", 40: "→", 44: "=/∞ =∞", 132: "⇆", 140: "∆ Δ", 146: "N TN",
}  # fmt: skip
NAGS = {symbol: f"${nag}" for nag, symbols in SYMBOLS.items() for symbol in symbols.split()}
DASHES = str.maketrans(dict.fromkeys("\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}", "-"))
TAG = r'\[\s*(?P<tag>\w+)\s*"(?P<text>(?:[^"\\\n]|\\.)*+)"\s*\]'
TOKEN = re.compile(
    rf"{TAG}|^%.*|\d+(?:\.(?!5-0\.5)|…)+|[.…]+|e\.p\.|[1-9]\d*(?!\S)"  # numbers are passed over
    r"|(?P<comment>\{[^}]*\}?|;.*)|(?P<word>\$\d+|[!?]+|[()*]|[^\s(){;$!?]+)",
    re.MULTILINE,
)
TAGS_THAT_COUNT = {tag.lower(): tag for tag in ("Variant", "FEN", "Result", "Termination")}


class GameText(NamedTuple):
    tags: dict[str, str]
    words: list[str]  # moves, brackets, NAGs, and comments with their opening mark
    ending: str = "*"  # the result after the moves


def games_in(text: str) -> Iterator[GameText]:
    tags, words, depth, has_moves = {}, [], 0, False
    for token in TOKEN.finditer(text):
        if token["tag"]:
            tag = TAGS_THAT_COUNT.get(token["tag"].lower(), token["tag"])
            if has_moves or tag in tags:  # the game before had no result at its end
                yield GameText(tags, words)
                tags, words, depth, has_moves = {}, [], 0, False
            tags[tag] = re.sub(r'\\(["\\])', r"\1", token["text"])
        elif token["comment"]:
            words.append(token["comment"])
        elif (word := (token["word"] or "").translate(DASHES)) in VALUES:
            if not depth:
                yield GameText(tags, words, word)
                tags, words, has_moves = {}, [], False
        elif word and (depth or word != ")"):
            depth += (word == "(") - (word == ")")
            has_moves = True
            words += _standard(word)
    if tags or has_moves:
        yield GameText(tags, words)


def value_of(result: str) -> float | None:
    """The first player's."""
    return VALUES.get("".join(result.translate(DASHES).split()))


def _standard(word: str) -> list[str]:
    """A symbol may stand alone, or be joined to its move, as in Nf3+=."""
    if word in NAGS or word[0] in "!?":
        return [NAGS.get(word, "$0")]
    for length in (3, 2, 1):
        move, symbol = word[:-length], word[-length:]
        is_promotion = symbol == "N" and move.endswith(("1", "8", "=")) and move[:1].islower()
        if symbol in NAGS and re.search(r"[1-8O0NBRQ][+#]?$", move) and not is_promotion:
            return [move, NAGS[symbol]]
    return [word]
