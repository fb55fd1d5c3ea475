"""The names and numbers by which Gomoku's records state their rule."""

import re

from ...errors import InputError
from ...games import ExactGomoku, Gomoku

# The numbers are Gomocup's, which c-gomoku-cli writes; Rapfi and Yixin call Renju 2.
NOT_PLAYED = {
    "Renju": r"^[24]$|renju|\brif\b|yamaguchi|soosyrv|taraguchi|tarannikov|sakata|[连連]珠|有禁",
    "caro": r"^[89]$|caro",
}
PLAYED = {ExactGomoku.name: r"^1$|standard|exact", Gomoku.name: r"^0$|free|fastgame|无禁"}


def game_ruled(rule: str) -> str | None:
    """Its name, or None for an unknown rule. Raises InputError for one that we cannot play."""
    rule = rule.strip().lower()
    for name, words in NOT_PLAYED.items():
        if re.search(words, rule):
            raise InputError(f"it is a game of {name}, whose rules plyzero does not play")
    return next((name for name, words in PLAYED.items() if re.search(words, rule)), None)
