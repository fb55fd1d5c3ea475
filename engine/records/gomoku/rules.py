"""The names and numbers by which Gomoku's records state their rule."""

import re

from ...games import Caro, ExactCaro, ExactGomoku, Game, Gomoku, Renju

# The first that fits counts. The numbers are Gomocup's, which c-gomoku-cli writes; Rapfi and Yixin
# call Renju 2.
WORDS = {
    Renju.name: r"^[24]$|renju|\brif\b|yamaguchi|soosyrv|taraguchi|tarannikov|sakata|[连連]珠|有禁",
    ExactCaro.name: r"^9$|caro.*exact|(exact|standard).*caro",
    Caro.name: r"^8$|caro",
    ExactGomoku.name: r"^1$|standard|exact",
    Gomoku.name: r"^0$|free|fastgame|无禁",
}
WRITTEN = {
    Gomoku.name: "Freestyle",
    ExactGomoku.name: "Standard",
    Renju.name: "Renju",
    Caro.name: "Caro",
    ExactCaro.name: "CaroExact",
}


def game_ruled(rule: str) -> str | None:
    """Its name, or None for an unknown rule."""
    rule = rule.strip().lower()
    return next((name for name, words in WORDS.items() if re.search(words, rule)), None)


def variant_of(name: str, rule: str, assumed: str | None) -> str:
    """The name of an SGF's game, given its RU. Any but Gomoku's stays as it is."""
    if name != Gomoku.name:
        return name
    return game_ruled(rule) or (assumed if assumed and assumed in WORDS else name)


def rule_to_state(game: Game) -> str:
    """The RU by which other programs tell a variant from freestyle."""
    return WRITTEN.get(game.name, "") if game.variant_of else ""


def has_no_scores(game: Game) -> bool:
    """c-gomoku-cli writes every win as B+1 or W+1, and how it came about in TE."""
    return isinstance(game, Gomoku)


def is_in_name(game: Game, rule: str) -> bool:
    """Whether RU says no more than the game's name does."""
    return isinstance(game, Gomoku) and game_ruled(rule) is not None
