"""What lc0's networks see: 112 planes, from the mover's side. A square is `8 * rank + file`."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.games import Game
from ...engine.games.chess import KING, PAWN, Chess, past
from ...engine.games.chess.board import BISHOP, KINDS, KNIGHT, QUEEN, ROOK, rook_files
from ...engine.games.pieces import PieceState
from .design import Design

PLANES, PIECE_PLANES = 112, 12
CASTLING_SQUARES, CANONICAL, HUNDREDTHS, ONLY_REPETITIONS = 2, 3, 4, 5  # from these formats on
RANKS, FILES = np.divmod(np.arange(64), 8)
CELLS = 8 * FILES + RANKS  # ours, of each square, and the reverse
FLIP, MIRROR, TRANSPOSE = 1, 2, 4  # a view's bits: of the files, the ranks, and about a8-h1
CODES = np.array([*KINDS, *(-kind for kind in KINDS), 0], np.int8)


class Inputs(NamedTuple):
    planes: Array  # [ranks, files, PLANES]
    view: Array


def plays(game: Game) -> bool:
    return isinstance(game, Chess)


def _squares_seen(view: int) -> np.ndarray:
    ranks, files = (7 - FILES, 7 - RANKS) if view & TRANSPOSE else (RANKS, FILES)
    return 8 * (ranks ^ 7 * bool(view & MIRROR)) + (files ^ 7 * bool(view & FLIP))


VIEWS = CELLS[np.array([_squares_seen(view) for view in range(8)])].astype(np.int32)  # as cells


def inputs_of(design: Design, game: Chess, state: PieceState) -> Inputs:
    version = design.input_format
    if version >= ONLY_REPETITIONS:
        boards, repeated = past.recalled_repetitions(game, state)
    else:
        boards, repeated = past.recalled(state, only_reversible=version >= CANONICAL)
    view = _canonical_view(state) if version >= CANONICAL else jnp.int32(0)
    cells = jnp.asarray(VIEWS)[view] if version >= CANONICAL else VIEWS[0]
    pieces = boards[:, cells].T[..., None]  # [squares, positions, 1]
    history = jnp.where(CODES != 0, pieces == CODES, repeated[:, None]).reshape(64, -1)

    is_black, rights = state.to_play != 0, list(state.extras[:4] > 0)
    if version >= CASTLING_SQUARES:  # no view is turned while there are rights
        squares = rook_files(jnp.asarray(state.extras)[:4]) + np.array([0, 0, 56, 56])
        rooks = (state.extras[:4] > 0)[:, None] & (squares[:, None] == np.arange(64))
        rights = [rooks[0] | rooks[2], rooks[1] | rooks[3], 0, 0]
    others = [
        *rights,
        cells == 8 * past.passed_file(state) + 7 if version >= CANONICAL else is_black,
        state.quiet_moves / (100 if version >= HUNDREDTHS else 1),
        is_black & design.is_armageddon,
        1,
    ]
    others = jnp.stack([jnp.broadcast_to(jnp.float32(plane), (64,)) for plane in others], -1)
    return Inputs(jnp.concatenate([history, others], -1).reshape(8, 8, PLANES), view)


def _canonical_view(state: PieceState) -> Array:
    """Without castling, the king goes to the right half and, without pawns, to e1-h1-e4."""
    board = jnp.asarray(state.board)
    file, rank = jnp.divmod(jnp.argmax(board == KING), 8)
    has_pawns = jnp.any(abs(board) == PAWN)
    view = FLIP * (file < 4) + MIRROR * ((rank > 3) & ~has_pawns)
    height = jnp.maximum(file, 7 - file) + jnp.minimum(rank, 7 - rank) - 7  # over the diagonal

    # On it, the last square that differs decides, in the first of these sets that has one.
    def sets(view: Array) -> Array:
        pieces = board[jnp.asarray(VIEWS[:, ::-1])[view]]
        kinds = [abs(pieces) == kind for kind in (KING, QUEEN, ROOK, KNIGHT, BISHOP)]
        return jnp.concatenate([pieces != 0, pieces > 0, *kinds])

    plain, transposed = sets(view), sets(view + TRANSPOSE)
    is_smaller = (plain & ~transposed)[jnp.argmax(plain != transposed)]
    view += TRANSPOSE * (((height > 0) | (height == 0) & is_smaller) & ~has_pawns)
    return jnp.where(jnp.any(state.extras[:4] > 0), 0, view).astype(jnp.int32)
