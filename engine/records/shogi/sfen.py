"""Shogi positions in SFEN, the notation of USI."""

import re
from typing import TypeGuard, cast

import numpy as np

from ...compiler.compiling import compiled
from ...errors import InputError
from ...games import Game, State
from ...games.shogi.full_board import GEOMETRY, IS_ALIVE, KINDS, KING, PAWN, PROMOTED
from ...games.shogi.rules import AnyShogi, Shogi
from ...position import Position

START = f"{Shogi.first_placement} b - 1"
FIELDS = re.compile(r"(\S{1,200}) ([bw]) (-|(?:[0-9]{0,2}[PLNSBRGplnsbrg]){1,40})(?: [0-9]{1,9})?")
HAND_ORDER = "RBGSNLPEC"
IN_A_SET = np.array([18, 4, 4, 4, 2, 2, 4, 2])  # of each kind


def has_sfen(game: Game) -> TypeGuard[Shogi]:
    return isinstance(game, Shogi)


def sfen_of(position: Position) -> str:
    game, mover = cast(AnyShogi, position.game), position.to_play
    hands = position.state.extras.reshape(2, -1).tolist()[:: -1 if mover else 1]
    held = ""
    for hand, in_case in zip(hands, (str.upper, str.lower), strict=True):
        counts = dict(zip(game.letters, hand, strict=False))
        for letter in filter(counts.get, HAND_ORDER):
            held += f"{counts[letter] if counts[letter] > 1 else ''}{in_case(letter)}"
    return f"{game.placement(position.state)} {'bw'[mover]} {held or '-'} {position.ply + 1}"


def position_from_sfen(game: Game, text: str) -> Position:
    """The move number may be left out, and so may a king. Raises InputError."""
    try:
        if not has_sfen(game):
            raise InputError(f"{game.name} has no such notation")
        return _parsed(game, " ".join(text.split()))
    except (InputError, ValueError) as error:
        raise InputError(f"bad SFEN {text[:150]!r}: {error}") from error


def _parsed(game: Shogi, text: str) -> Position:
    if not (fields := FIELDS.fullmatch(text)):
        raise InputError(f"it must be written like {START}")
    board, hands = game.board_of(fields[1]), np.zeros((2, KING), int)
    for count, letter in re.findall(r"(\d*)([a-zA-Z])", fields[3]):
        hands[int(letter.islower()), game.letters.index(letter.upper())] += int(count or 1)
    _check_pieces(board, hands)
    position = Position.start(game, state=_state_of(game, board, hands.ravel()))
    to_play = "bw".index(fields[2])
    if game.in_check(position.with_turn(1 - to_play).state):
        raise InputError("the side that is not to move is in check")
    return position.with_turn(to_play)


@compiled(static_argnums=0, on_host=True)
def _state_of(game: Shogi, board: np.ndarray, hands: np.ndarray) -> State:
    return game.state_of(board, hands)


def _check_pieces(board: np.ndarray, hands: np.ndarray) -> None:
    counts = np.bincount(board[board >= 0] % len(KINDS) % PROMOTED, minlength=PROMOTED)
    for kind in np.flatnonzero(counts + np.append(hands.sum(0), 0) > IN_A_SET):
        raise InputError(f"a set has only {IN_A_SET[kind]} of {KINDS[kind].letter}")
    for side, own in enumerate((board, board - len(KINDS))):
        if np.sum(own == KING) > 1:
            raise InputError("a side has two kings")
        if np.sum(own.reshape(GEOMETRY.width, -1) == PAWN, 1).max() > 1:
            raise InputError("a side has two pawns on one file")
        if np.any((own == np.arange(KING)[:, None]) & ~IS_ALIVE[side, :, : len(board)]):
            raise InputError("a pawn, lance or knight stands where it could never move")
