"""Chess positions in Forsyth-Edwards notation."""

import re
from typing import cast

import numpy as np
from jax import Array

from ...compiler.compiling import compiled
from ...errors import InputError
from ...games import Game
from ...games.chess import FILES, KING, LETTERS, NO_EN_PASSANT, PAWN, AnyChess, Chess, past
from ...games.pieces import PieceState
from ...position import Position

FIELDS = re.compile(
    r"([pnbrqkPNBRQK1-8/]{1,90}) ([wb])(?: (-|[KQkq]{1,4})(?: (-|[a-h][36])"
    r"(?: ([0-9]{1,4})(?: [0-9]{1,9})?)?)?)?"
)
MOST_PIECES = 16  # of a colour


def position_from_fen(game: Game, text: str) -> Position:
    """The fields after the side to move may be left out. Raises InputError."""
    try:
        if not isinstance(game, AnyChess):
            raise InputError(f"{game.name} has no such notation")
        return _parsed(game, " ".join(text.split()))
    except InputError as error:
        raise InputError(f"bad FEN {text[:100]!r}: {error}") from error


def _parsed(game: AnyChess, text: str) -> Position:
    if not (fields := FIELDS.fullmatch(text)):
        raise InputError(f"it must be written like {game.start_fen}")
    placement, mover, castling, passed, quiet = fields.groups("")
    to_play = "wb".index(mover)
    board = _board(game, placement, to_play)
    rights = [letter in castling for letter in ("qkQK" if to_play else "QKqk")]
    if isinstance(game, Chess):
        extras = [*rights, _passed_cell(game, board, passed)]
    else:
        extras = Position.start(game).state.extras
    state, takes_king = _set_up(game, board, np.array(extras, np.int8), to_play, int(quiet or 0))
    if isinstance(game, Chess):
        is_start = [placement, mover] == game.start_fen.split()[:2] and all(rights)
        earlier = past.presumed(int(quiet or 0), _passed_file(game, board, passed))
        state = state._replace(past=past.BEFORE_THE_START if is_start else earlier)
    if takes_king:
        raise InputError("the side that is not to move is in check")
    position = Position.start(game, state=state)
    if (moves := len(position.legal_actions)) > game.most_legal_moves:
        raise InputError(f"it has {moves} legal moves, and a search holds {game.most_legal_moves}")
    return position


# Compiled, or a process's first FEN would wait seconds for hundreds of separate operations.
@compiled(static_argnums=0, on_host=True)
def _set_up(
    game: AnyChess, board: np.ndarray, extras: np.ndarray, to_play: int, quiet: int
) -> tuple[PieceState, Array]:
    """And whether the side that is not to move is in check."""
    state = game.state_of(board, extras, to_play, quiet)
    return state, game.in_check(game.with_turn(state, 1 - to_play))


@compiled(static_argnums=0, on_host=True)
def _if_open(game: Chess, board: np.ndarray, cell: int) -> Array:
    return game.if_open(board, cell)


def _board(game: AnyChess, placement: str, to_play: int) -> np.ndarray:
    rows = re.sub(r"\d", lambda gap: " " * int(gap[0]), placement).split("/")
    if [len(row) for row in rows] != [game.width] * game.height:
        raise InputError(f"it needs {game.height} ranks of {game.width} squares")
    board = np.zeros(game.cells, np.int8)
    for row, letters in enumerate(rows):
        for column, letter in enumerate(letters):
            sign = 1 if letter.isupper() != bool(to_play) else -1
            board[game.index_of(to_play, row, column)] = sign * LETTERS.index(letter.upper())
    if any((own == KING).sum() != 1 or (own > 0).sum() > MOST_PIECES for own in (board, -board)):
        raise InputError(f"each side needs one king, and at most {MOST_PIECES} pieces")
    if "p" in (rows[0] + rows[-1]).lower():
        raise InputError("a pawn stands on the first or last rank")
    return board


def _passed_file(game: Chess, board: np.ndarray, square: str) -> int:
    """It counts only if a pawn can have made a double step there."""
    if square in ("", "-"):
        return past.NO_FILE
    file, ranks = FILES.index(square[0]), board.reshape(game.width, game.height)
    return file if ranks[file, 4:6].tolist() == [-PAWN, 0] else past.NO_FILE


def _passed_cell(game: Chess, board: np.ndarray, square: str) -> int:
    """As in the game's own states, it counts only if a pawn may capture there."""
    file, ranks = _passed_file(game, board, square), board.reshape(game.width, game.height)
    is_open = file != past.NO_FILE and PAWN in ranks[max(file - 1, 0) : file + 2, 4]
    return int(_if_open(game, board, file * game.height + 5)) if is_open else NO_EN_PASSANT


def fen_of(position: Position) -> str:
    game, mover = cast(AnyChess, position.game), position.to_play
    extras = position.state.extras.tolist()
    castling = passed = ""
    if isinstance(game, Chess):
        rights = dict(zip("qkQK" if mover else "QKqk", extras, strict=False))
        castling = "".join(letter for letter in "KQkq" if rights[letter])
        if extras[4] >= 0:
            passed = f"{game.column_names()[extras[4] // game.height]}{3 if mover else 6}"
    counts = f"{position.state.quiet_moves} {position.ply // 2 + 1}"
    return (
        f"{game.placement(position.state)} {'wb'[mover]} {castling or '-'} {passed or '-'} {counts}"
    )
