"""The games, by name."""

import inspect
import re
from typing import Any

from ..errors import InputError
from ..support import own_games
from .chess import Chess, GardnerChess
from .connect4 import ConnectFour
from .core import BLACK, COLOUR_NAMES, WHITE, Encoding, State, colour_sign
from .go.rules import Go
from .gomoku.caro import Caro, ExactCaro
from .gomoku.renju import Renju
from .gomoku.rules import ExactGomoku, Gomoku, TicTacToe
from .hex.rules import Hex
from .interface import Game
from .pgx import pgx_rules
from .shogi.rules import AnimalShogi, Shogi
from .territory import RuleSet, Territory

__all__ = [
    "BLACK",
    "COLOUR_NAMES",
    "DEFAULT_GAME",
    "GAMES",
    "WHITE",
    "AnimalShogi",
    "Caro",
    "Chess",
    "ConnectFour",
    "Encoding",
    "ExactCaro",
    "ExactGomoku",
    "Game",
    "GardnerChess",
    "Go",
    "Gomoku",
    "Hex",
    "Renju",
    "Shogi",
    "State",
    "TicTacToe",
    "colour_sign",
    "make_game",
    "of_size",
    "register_game",
    "rules_named",
    "usual_territory",
]

GAMES: dict[str, type[Game]] = {
    game.name: game
    for games in (
        (Hex, Go, Gomoku, ExactGomoku, Renju, Caro, ExactCaro, ConnectFour, TicTacToe),
        (Chess, GardnerChess, Shogi, AnimalShogi),
    )
    for game in games
}
DEFAULT_GAME = Hex.name  # where a command or a file names none
REQUIRED_ATTRIBUTES = ("name", "encoding", "default_size", "size_range")

_registered: dict[str, type[Game]] = {}


def register_game(rules: Any) -> type[Game]:
    """Make a user's class known by its name, which is all that weights and records store."""
    if not (inspect.isclass(rules) and issubclass(rules, Game)):
        raise InputError(f"{getattr(rules, '__name__', rules)} is not a subclass of plyzero's Game")
    missing = [name for name in REQUIRED_ATTRIBUTES if not hasattr(rules, name)]
    if missing := missing + sorted(rules.__abstractmethods__):
        raise InputError(f"{rules.__name__} must define {', '.join(missing)}")
    for part in ("territory", "repetition"):
        if inspect.isroutine(getattr(rules, part)):
            raise InputError(f"{rules.__name__} must rename its method {part}: that names a part")
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", str(rules.name)):
        raise InputError(f"the name of {rules.__name__} must be one word in lower case")
    if GAMES.get(rules.name, rules) is not rules:
        raise InputError(f"{rules.__name__} needs a name of its own: {rules.name} is taken")
    _registered[rules.name] = rules
    return rules


def make_game(name: str, size: int | str | None = None) -> Game:
    """`size` is a side such as 11, or columns by rows such as "7x5".

    The name may come from a file: it causes no import that `own_games.allow` has not allowed.
    """
    name = str(name)  # a damaged header may hold anything
    if name.startswith(own_games.PGX_PREFIX):
        return of_size(pgx_rules(name), size)
    own = {key: register_game(rules) for key, rules in own_games.allowed_classes().items()}
    rules = (GAMES | _registered | own).get(name)
    if rules is None and own_games.is_reference(name):
        raise InputError(f"the game {name} is imported only if you give --game {name}")
    if rules is None:
        raise InputError(
            f"unknown game {name!r}; choose from {', '.join(GAMES | _registered)},"
            " one of pgx's with pgx:NAME, or name your own with --game module:Class"
        )
    return of_size(rules, size)


def of_size(rules: type[Game], size: int | str | None = None) -> Game:
    text = str(rules.default_size if size is None else size)
    match = re.fullmatch(r"([0-9]{1,4})(?:[x:]([0-9]{1,4}))?", text.strip().lower())
    if not match:
        raise InputError(f"unacceptable size {text!r}: write it like 11 or 7x5")
    return rules(int(match[1]), int(match[2] or match[1]))


def usual_territory() -> Territory:
    """For settings that name a rule set before a game is chosen, or outlast a change of game."""
    return Go(19, 19).territory


def rules_named(game: Game, text: str) -> RuleSet | None:
    """None if the game has only one set of rules. Even so, an unknown name raises InputError."""
    rules = (game.territory or usual_territory()).rules_named(text)
    return rules if game.territory else None
