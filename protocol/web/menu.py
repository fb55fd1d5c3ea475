"""What a new game may be: the games on offer, and the choices that set one up."""

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...engine.errors import InputError
from ...engine.games import GAMES, Game, make_game, usual_territory
from ...engine.games.pieces import PieceGame
from ...engine.games.territory import DEFAULT_RULES, komi_or_default
from ...engine.play.live_game import allows_swap
from ...engine.settings import TOP_LEVEL
from ...engine.support.declarations import Declared, setting, unknown_name
from .networks import Networks

PLAYERS = ("person", "engine")
DEFAULT_LEVEL = 7  # the lowest that searches, and so makes sense without a network too


class EngineSeat(NamedTuple):
    level: int
    network: str


@dataclass(frozen=True)
class Setup(Declared):
    game: str = setting("hex", "The game's name.")
    size: str = setting("", "Like 11 or 7x5; empty for the game's own.")
    komi: float = setting(0.0, "For games that have it.", -1000, 1000)
    rules: str = setting(DEFAULT_RULES, "Of Go.", choices=tuple(usual_territory().rule_sets))
    swap: bool = setting(False, "The second player may take over the first move.")
    seconds: float = setting(2.0, "The most that the engine takes for a move.", 0.05, 600)
    black: str = setting("person", "Who moves first.", choices=PLAYERS)
    black_level: int = setting(DEFAULT_LEVEL, "Of an engine there.", 1, TOP_LEVEL)
    black_network: str = setting("", "Of an engine there; empty for the default.")
    white: str = setting("engine", "Who moves second.", choices=PLAYERS)
    white_level: int = setting(DEFAULT_LEVEL, "Of an engine there.", 1, TOP_LEVEL)
    white_network: str = setting("", "Of an engine there; empty for the default.")

    def seats(self) -> list[EngineSeat | None]:
        """By the colour that each starts with. None is a person."""
        return [
            EngineSeat(self.black_level, self.black_network) if self.black == "engine" else None,
            EngineSeat(self.white_level, self.white_network) if self.white == "engine" else None,
        ]


class Menu:
    def __init__(self, game: str, size: str | None, level: int, networks: Networks) -> None:
        """The arguments are the command line's. Only there can a game of one's own be named."""
        first = make_game(game, size)
        if isinstance(first, PieceGame):
            raise InputError(f"the page draws no pieces; try plyzero play --game {first.name}")
        self.networks = networks
        self.first_setup = Setup(
            first.name,
            first.size_text,
            komi_or_default(first),
            black_level=level,
            white_level=level,
        )

    def board(self, setup: Setup) -> Game:
        if setup.game not in self._names:
            raise unknown_name("game", setup.game, self._names)
        return make_game(setup.game, setup.size or None)

    def settled(self, setup: Setup, is_strict: bool) -> Setup:
        """With every default spelled out. Unless strict, a network that has gone is replaced."""
        game, names = self.board(setup), {}
        for key in ("black_network", "white_network"):
            asked = getattr(setup, key)
            names[key] = self.networks.known(asked, game)
            if is_strict and asked not in ("", names[key]):
                raise InputError(f"there is no network {asked} for {game.name}")
        return replace(setup, size=game.size_text, swap=setup.swap and allows_swap(game), **names)

    def games(self) -> list[dict[str, Any]]:
        return [
            {
                "name": game.name,
                "title": title_of(game),
                "style": game.board_style,
                "size": [game.width, game.height],
                "sizeRange": game.size_range,
                "komi": game.territory and game.territory.default_komi,
                "ruleSets": list(game.territory.rule_sets) if game.territory else [],
                "allowsSwap": allows_swap(game),
                "networks": self.networks.names(game),
            }
            for game in map(make_game, self._names)
        ]

    @property
    def _names(self) -> list[str]:
        of_stones = [name for name, rules in GAMES.items() if not issubclass(rules, PieceGame)]
        return list(dict.fromkeys([*of_stones, self.first_setup.game]))


def title_of(game: Game) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(game).__name__)
