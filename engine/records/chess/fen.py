"""Chess positions in Forsyth-Edwards notation, with X-FEN and Shredder-FEN for Chess960."""

import re
from typing import cast

import numpy as np
from jax import Array

from ...compiler.compiling import compiled
from ...errors import InputError
from ...games import Game
from ...games.chess import FILES, KING, LETTERS, NO_EN_PASSANT, PAWN, AnyChess, Chess, past
from ...games.chess.board import ON_A_FILE, ORTHODOX
from ...games.pieces import PieceState
from ...position import Position

FIELDS = re.compile(
    r"([pnbrqkPNBRQK1-8/]{1,90}) ([wb])(?: (-|[KQkqA-Ha-h]{1,4})(?: (-|[a-h][36])"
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


def as_chess960(text: str) -> str:
    """X-FEN as Shredder-FEN. Outside Chess960, K and Q mean only the rooks in the corners."""
    if not (fields := FIELDS.fullmatch(plain := " ".join(text.split()))) or not fields[3]:
        return text
    rooks = _castling_rooks(fields[1], fields[3])
    letters = _letters({right: rook for right, (_, rook) in rooks.items()})
    return plain[: fields.start(3)] + (letters or "-") + plain[fields.end(3) :]


def _castling_rooks(placement: str, castling: str) -> dict[str, tuple[int, int]]:
    """The king's and the rook's file by K, Q, k and q. A right that lacks either piece is void."""
    rows, found = _rows(placement), {}
    for letter in castling.strip("-"):
        row = (rows[-1] if letter.isupper() else rows[0].swapcase())[: len(FILES)]
        king, outermost = row.find("K"), {"k": row.rfind("R"), "q": row.find("R")}
        rook = outermost.get(letter.lower(), FILES.find(letter.lower()))
        right = "k" if rook > king else "q"
        if king >= 0 and row[rook : rook + 1] == "R" and letter.lower() in FILES + right:
            found[right.upper() if letter.isupper() else right] = (king, rook)
    return found


def _letters(rooks: dict[str, int]) -> str:
    """Shredder-FEN's, from the files by K, Q, k and q."""
    named = ((right, FILES[rooks[right]]) for right in "KQkq" if right in rooks)
    return "".join(file.upper() if right.isupper() else file for right, file in named)


def _rights(placement: str, castling: str) -> list[int]:
    """White's long and short, then Black's. All are orthodox, or none."""
    if not castling.strip("KQkq-"):
        return [ORTHODOX * (right in castling) for right in "QKqk"]
    rooks = _castling_rooks(placement, castling)
    if set(rooks.values()) <= {(4, 0), (4, 7)}:
        return [ORTHODOX * (right in rooks) for right in "QKqk"]
    return [ON_A_FILE + rooks[right][1] if right in rooks else 0 for right in "QKqk"]


def _rows(placement: str) -> list[str]:
    return re.sub(r"\d", lambda gap: " " * int(gap[0]), placement).split("/")


def _parsed(game: AnyChess, text: str) -> Position:
    if not (fields := FIELDS.fullmatch(text)):
        raise InputError(f"it must be written like {game.start_fen}")
    placement, mover, castling, passed, quiet = fields.groups("")
    to_play = "wb".index(mover)
    board = _board(game, placement, to_play)
    rights = np.roll(_rights(placement, castling), 2 * to_play).tolist()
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
    rows = _rows(placement)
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
        if game.has_960_rights(position.state):
            castling = _letters({letter: rights[letter] - ON_A_FILE for letter in castling})
        if extras[4] >= 0:
            passed = f"{game.column_names()[extras[4] // game.height]}{3 if mover else 6}"
    counts = f"{position.state.quiet_moves} {position.ply // 2 + 1}"
    return (
        f"{game.placement(position.state)} {'wb'[mover]} {castling or '-'} {passed or '-'} {counts}"
    )
