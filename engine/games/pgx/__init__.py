"""pgx's two-player games of perfect information. pgx is imported only once its rules are needed."""

from importlib.util import find_spec

from ...errors import InputError
from ...support.own_games import PGX_PREFIX
from .adapter import PgxGame
from .connect4 import PgxConnectFour
from .hex import PgxHex
from .pieces import PgxAnimalShogi, PgxChess, PgxGardnerChess, PgxShogi
from .stones import PgxGo9, PgxGo19, PgxOthello, PgxTicTacToe

PGX_GAMES: dict[str, type[PgxGame]] = {
    game.name: game
    for games in (
        (PgxConnectFour, PgxGo9, PgxGo19, PgxHex, PgxOthello, PgxTicTacToe),
        (PgxAnimalShogi, PgxChess, PgxGardnerChess, PgxShogi),
    )
    for game in games
}
REFUSED = {
    "has one player": ("2048", "minatar-"),
    "has dice": ("backgammon",),
    "has hidden cards": ("kuhn_poker", "leduc_holdem"),
    "has four players and hidden cards": ("bridge_bidding",),
    "has more than two players and hidden tiles": ("mahjong", "sparrow_mahjong"),
}


def pgx_rules(name: str) -> type[PgxGame]:
    if name in PGX_GAMES:
        if not find_spec("pgx"):
            raise InputError(f"{name} needs pgx: install plyzero's pgx extra")
        return PGX_GAMES[name]
    reasons = (why for why, ids in REFUSED.items() if name.removeprefix(PGX_PREFIX).startswith(ids))
    if reason := next(reasons, None):
        raise InputError(
            f"{name} {reason}, and plyzero plays games of two players with nothing hidden and no"
            f" chance; choose from {', '.join(PGX_GAMES)}"
        )
    raise InputError(f"unknown game {name!r}; of pgx's, choose from {', '.join(PGX_GAMES)}")
