"""Shogi positions as USI sends them."""

from typing import cast

from ...games.shogi.rules import AnyShogi
from ...position import Position

HAND_ORDER = "RBGSNLPEC"


def sfen_of(position: Position) -> str:
    game, mover = cast(AnyShogi, position.game), position.to_play
    hands = position.state.extras.reshape(2, -1).tolist()[:: -1 if mover else 1]
    held = ""
    for hand, in_case in zip(hands, (str.upper, str.lower), strict=True):
        counts = dict(zip(game.letters, hand, strict=False))
        for letter in filter(counts.get, HAND_ORDER):
            held += f"{counts[letter] if counts[letter] > 1 else ''}{in_case(letter)}"
    return f"{game.placement(position.state)} {'bw'[mover]} {held or '-'} {position.ply + 1}"
