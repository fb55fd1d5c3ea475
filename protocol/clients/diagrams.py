"""Positions as UCI and USI send them: FEN and SFEN."""

import re
from typing import cast

from ...engine.games.chess import Chess
from ...engine.games.pieces import PieceGame
from ...engine.games.shogi.rules import AnyShogi
from ...engine.position import Position

GAP = re.compile(r"\.+")
HAND_ORDER = "RBGSNLPEC"


def fen_of(position: Position) -> str:
    game, mover, extras = position.game, position.to_play, position.state.extras.tolist()
    castling = passed = ""
    if isinstance(game, Chess):
        rights = dict(zip("qkQK" if mover else "QKqk", extras, strict=False))
        castling = "".join(letter for letter in "KQkq" if rights[letter])
        if extras[4] >= 0:
            passed = f"{game.column_names()[extras[4] // game.height]}{3 if mover else 6}"
    counts = f"{position.state.quiet_moves} {position.ply // 2 + 1}"
    return f"{_placement(position)} {'wb'[mover]} {castling or '-'} {passed or '-'} {counts}"


def sfen_of(position: Position) -> str:
    game, mover = cast(AnyShogi, position.game), position.to_play
    hands = position.state.extras.reshape(2, -1).tolist()[:: -1 if mover else 1]
    held = ""
    for hand, in_case in zip(hands, (str.upper, str.lower), strict=True):
        counts = dict(zip(game.letters, hand, strict=False))
        for letter in filter(counts.get, HAND_ORDER):
            held += f"{counts[letter] if counts[letter] > 1 else ''}{in_case(letter)}"
    return f"{_placement(position)} {'bw'[mover]} {held or '-'} {position.ply + 1}"


def _placement(position: Position) -> str:
    game = cast(PieceGame, position.game)
    # Plain lists are several times quicker to index than arrays.
    state = position.state._replace(board=position.state.board.tolist(), to_play=position.to_play)
    rows = (
        "".join(game.letter_at(state, row, column) or "." for column in range(game.width))
        for row in range(game.height)
    )
    return GAP.sub(lambda gap: str(len(gap[0])), "/".join(rows))
