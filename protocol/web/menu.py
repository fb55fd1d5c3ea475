"""What a new game may be: the games on offer, and the choices that set one up."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...engine.errors import InputError
from ...engine.games import BLACK, GAMES, WHITE, Game, make_game, rules_named, usual_territory
from ...engine.games.territory import DEFAULT_RULES, komi_or_default, territory_of
from ...engine.play.levels import SUITS
from ...engine.play.live_game import allows_swap
from ...engine.play.opening_rules import OPENING_RULES, SWAP2, SWAP_RULE
from ...engine.play.ranks import check_rank, offered_ranks, strength_name
from ...engine.position import Move
from ...engine.records import sgf
from ...engine.records.record import GameRecord
from ...engine.records.tree import GameTree
from ...engine.settings import LOWEST_LEVEL, NO_RANK, TOP_LEVEL, Settings
from ...engine.support.declarations import Declared, setting, unknown_name
from .networks import Networks
from .notation import pieces_of, sides_of, style_of, title_of
from .territory import title_of_rules

PLAYERS = ("person", "engine")
DEFAULT_LEVEL = 7  # the lowest that searches, and so makes sense without a network too


class EngineSeat(NamedTuple):
    level: int
    network: str
    rank: str = NO_RANK  # in place of the level

    @property
    def strength(self) -> str:
        return strength_name(Settings(level=self.level, rank=self.rank))


@dataclass(frozen=True)
class Setup(Declared):
    game: str = setting("hex", "The game's name.")
    size: str = setting("", "Like 11 or 7x5; empty for the game's own.")
    komi: float = setting(0.0, "For games that have it.", -1000, 1000)
    rules: str = setting(DEFAULT_RULES, "Of Go.", choices=tuple(usual_territory().rule_sets))
    handicap: int = setting(0, "Black's stones on the standard points.", 0, 9)
    opening: str = setting("", "The opening rule, if any.", choices=("", *OPENING_RULES))
    clock: str = setting("", "Each player's, such as 300+3; empty for none.")
    seconds: float = setting(2.0, "The engine's most for a move, without a clock.", 0.05, 600)
    black: str = setting("person", "Who moves first.", choices=PLAYERS)
    black_level: int = setting(DEFAULT_LEVEL, "Of an engine there.", LOWEST_LEVEL, TOP_LEVEL)
    black_rank: str = setting(NO_RANK, "In place of that level.")
    black_network: str = setting("", "Of an engine there; empty for the default.")
    white: str = setting("engine", "Who moves second.", choices=PLAYERS)
    white_level: int = setting(DEFAULT_LEVEL, "Of an engine there.", LOWEST_LEVEL, TOP_LEVEL)
    white_rank: str = setting(NO_RANK, "In place of that level.")
    white_network: str = setting("", "Of an engine there; empty for the default.")

    def seats(self) -> list[EngineSeat | None]:
        """By the colour that each starts with. None is a person."""
        black = EngineSeat(self.black_level, self.black_network, self.black_rank)
        white = EngineSeat(self.white_level, self.white_network, self.white_rank)
        return [
            black if self.black == "engine" else None,
            white if self.white == "engine" else None,
        ]


class Menu:
    def __init__(
        self, game: str, size: str | None, level: int, networks: Networks, rank: str = NO_RANK
    ) -> None:
        """The arguments are the command line's. Only there can a game of one's own be named."""
        first = make_game(game, size)
        self.networks, rank = networks, _checked_rank(first, rank)
        self.first_setup = Setup(
            first.name,
            first.size_text,
            komi_or_default(first),
            black_level=level,
            white_level=level,
            black_rank=rank,
            white_rank=rank,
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
        for key in ("black_rank", "white_rank"):
            names[key] = _checked_rank(game, getattr(setup, key))
        opening = setup.opening * (setup.opening in _openings_of(game))
        handicap = setup.handicap * bool(game.territory)
        return replace(setup, size=game.size_text, opening=opening, handicap=handicap, **names)

    def empty_tree(self, setup: Setup) -> GameTree:
        game = self.board(setup)
        points = territory_of(game).fixed_handicap(setup.handicap) if setup.handicap else []
        stones, first = tuple(Move(BLACK, point) for point in points), WHITE if points else None
        tree = sgf.tree_of(GameRecord(game, stones, setup=len(stones), next_colour=first))
        tree.komi, tree.rules = setup.komi, rules_named(game, setup.rules)
        return tree

    def levels(self) -> list[dict[str, Any]]:
        return [{"level": level, "title": f"{level}: {whom}"} for level, whom in SUITS.items()]

    def games(self) -> list[dict[str, Any]]:
        return [
            {
                "name": game.name,
                "title": title_of(game),
                "style": style_of(game),
                "sides": sides_of(game),
                "hasGoalEdges": game.has_goal_edges,
                "size": [game.width, game.height],
                "sizeRange": None if pieces_of(game) else game.size_range,
                "openings": _openings_of(game),
                "ranks": offered_ranks(game),
                "networks": self.networks.names(game),
                **_terms_of(game),
            }
            for game in map(make_game, self._names)
        ]

    @property
    def _names(self) -> list[str]:
        return list(dict.fromkeys([*GAMES, self.first_setup.game]))


def _checked_rank(game: Game, text: str) -> str:
    check_rank(game, rank := Settings(rank=text).rank)
    return rank


def _openings_of(game: Game) -> list[str]:
    if pieces_of(game) or not allows_swap(game):
        return []
    return [SWAP_RULE.name, *[SWAP2.name] * (game.usual_opening == SWAP2.name)]


def _terms_of(game: Game) -> dict[str, Any]:
    """Each rule set with its usual komi, and the most handicap stones by a square board's side."""
    if not game.territory:
        return {"ruleSets": [], "handicaps": {}}
    low, high = game.size_range
    return {
        "ruleSets": [
            {"name": name, "title": title_of_rules(name), "komi": rules.terms.komi}
            for name, rules in game.territory.rule_sets.items()
        ],
        "handicaps": {
            side: territory_of(make_game(game.name, side)).most_fixed_stones
            for side in range(low, high + 1)
        },
    }
