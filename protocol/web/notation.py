"""Games and moves in the words of the people who play them."""

import re
from functools import lru_cache
from typing import cast

from ...engine.games import Game
from ...engine.play.live_game import LiveGame, Play
from ...engine.position import Position
from ...engine.records.node import Node
from .chess_pieces import chess_pieces
from .piece_set import PieceSet
from .shogi_pieces import shogi_pieces


@lru_cache(maxsize=64)
def pieces_of(game: Game) -> PieceSet | None:
    return chess_pieces(game) or shogi_pieces(game)


def title_of(game: Game) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(game).__name__)


def sides_of(game: Game) -> list[str]:
    """The first player's name, and the second's."""
    return [name.capitalize() for name in game.colour_names]


def style_of(game: Game) -> str:
    return pieces.style if (pieces := pieces_of(game)) else game.board_style


def name_of(position: Position, action: int) -> str:
    return _piece_name(position, action) if pieces_of(position.game) else position.format(action)


@lru_cache(maxsize=4096)
def _piece_name(position: Position, action: int) -> str:
    """Each view names all the moves of its game, and a name depends on the other legal moves."""
    return cast(PieceSet, pieces_of(position.game)).name_of(position, action)


def name_at(live: LiveGame, node: Node) -> str:
    """Of the node's turn."""
    if (turn := live.turn_at(node)) and isinstance(turn.action, int) and pieces_of(live.game):
        return name_of(live.tree.position(node.parent).with_turn(turn.colour), turn.action)
    return live.word_at(node)


def parse(live: LiveGame, text: str) -> Play:
    """Raises InputError."""
    if pieces := pieces_of(live.game):
        return pieces.action_of(live.position, text)
    return live.parse(text)
