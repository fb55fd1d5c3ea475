"""The games, by name."""

import re

from ..errors import InputError
from .connect4 import ConnectFour
from .go import Go
from .gomoku import ExactGomoku, Gomoku, TicTacToe
from .hex import Hex
from .interface import BLACK, COLOUR_NAMES, WHITE, Encoding, Game, State, colour_sign

__all__ = [
    "BLACK",
    "COLOUR_NAMES",
    "GAMES",
    "WHITE",
    "ConnectFour",
    "Encoding",
    "ExactGomoku",
    "Game",
    "Go",
    "Gomoku",
    "Hex",
    "State",
    "TicTacToe",
    "colour_sign",
    "make_game",
]

GAMES: dict[str, type[Game]] = {
    game.name: game for game in (Hex, Go, Gomoku, ExactGomoku, ConnectFour, TicTacToe)
}


def make_game(name: str, size: int | str | None = None) -> Game:
    """`size` is a side such as 11, or columns by rows such as "7x5"."""
    if name not in GAMES:
        raise InputError(f"unknown game {name!r}; choose from {', '.join(GAMES)}")
    rules = GAMES[name]
    text = str(rules.default_size if size is None else size)
    match = re.fullmatch(r"([0-9]{1,4})(?:[x:]([0-9]{1,4}))?", text.strip().lower())
    if not match:
        raise InputError(f"unacceptable size {text!r}: write it like 11 or 7x5")
    return rules(int(match[1]), int(match[2] or match[1]))
