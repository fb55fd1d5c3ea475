"""The names and numbers by which Gomoku's records state their rule."""

import re

from ...errors import InputError
from ...games import ExactGomoku, Game, Gomoku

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


def variant_of(name: str, rule: str, assumed: str | None) -> str:
    """The name of an SGF's game, given its RU. Any but Gomoku's stays as it is."""
    if name != Gomoku.name:
        return name
    return game_ruled(rule) or (assumed if assumed and assumed in PLAYED else name)


def is_in_name(game: Game, rule: str) -> bool:
    """Whether RU says no more than the game's name does."""
    return isinstance(game, Gomoku) and game_ruled(rule) is not None
