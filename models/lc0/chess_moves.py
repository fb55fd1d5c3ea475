"""Where each of our actions lies among the outputs of lc0's three kinds of policy head."""

from functools import cache

import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.games.chess import KING, PAWN
from ...engine.games.chess.bitboards import UNDERPROMOTIONS, geometry_of
from ...engine.games.chess.board import CASTLINGS, KING_HOME, ORTHODOX
from ...engine.games.pieces import PieceState
from ..layers import Arrays
from .chess_inputs import CELLS, FILES, FLIP, MIRROR, RANKS, TRANSPOSE
from .design import PolicyKind

DENSE_MOVES, POLICY_PLANES = 1858, 73
ACROSS, AHEAD = FILES - FILES[:, None], RANKS - RANKS[:, None]  # [origin, target]
_IS_ALIGNED = (ACROSS * AHEAD == 0) | (abs(ACROSS) == abs(AHEAD))
REACHES = (_IS_ALIGNED | (abs(ACROSS * AHEAD) == 2)) & ~np.eye(64, dtype=bool)
PROMOTES = (RANKS[:, None] == 6) & (RANKS == 7) & (abs(ACROSS) <= 1)
PROMOTIONS = "nqrb"  # a knight's is the plain move
# In the order of the convolutional head's planes, as (files, ranks).
DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
JUMPS = ((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))
OTHER, PAWNS, KINGS = range(3)  # kinds of piece whose actions mean different things


def logits_of(kind: PolicyKind, state: PieceState, view: Array, outputs: Arrays) -> Array:
    """[actions] of one position."""
    if kind == "attention":
        queries, keys = (outputs[name].reshape(64, -1) for name in ("queries", "keys"))
        pairs = jnp.matmul(queries, keys.T, precision="highest")
        promotions = pairs[48:56, 56:, None] + outputs["promotions"][-1]
        numbers = jnp.concatenate([pairs.ravel(), promotions.ravel()])
    else:
        numbers = outputs["policy"].ravel()
    places = jnp.asarray(_places(kind, outputs["policy"].shape[-1] if kind != "attention" else 0))
    is_orthodox = jnp.all(state.extras[:4] <= ORTHODOX)  # Chess960's castling is lc0's already
    pieces = (state.board == PAWN) * PAWNS + ((state.board == KING) & is_orthodox) * KINGS
    rows = places.at[
        view % TRANSPOSE | (FLIP + MIRROR) * (view >= TRANSPOSE), pieces, np.arange(64)
    ]
    return numbers.at[rows.get(mode="promise_in_bounds").ravel()].get(
        mode="promise_in_bounds", wrap_negative_indices=False
    )


@cache
def _places(kind: PolicyKind, planes: int) -> np.ndarray:
    """[views, kinds of piece, cells, our planes]. Under a view that transposes the board, lc0 turns
    the moves by half a circle instead, and its networks have learned that."""
    targets = np.tile(np.maximum(geometry_of(8).targets, 0), (3, 1, 1))
    for rook, step in CASTLINGS:  # the king takes its rook
        moves = targets[KINGS, KING_HOME]
        moves[moves == KING_HOME + 2 * step] = rook
    promotions = np.zeros_like(targets)
    promotions[PAWNS, np.arange(64) % 8 == 6] = PROMOTIONS.index("q")
    promotions[..., : len(UNDERPROMOTIONS)] = list(map(PROMOTIONS.index, UNDERPROMOTIONS))
    table = _table(kind, planes)
    turns = [7 * bool(view & FLIP) + 56 * bool(view & MIRROR) for view in range(TRANSPOSE)]
    places = [table[CELLS[:, None] ^ turn, CELLS[targets] ^ turn, promotions] for turn in turns]
    return np.array(places, np.int32)


def _table(kind: PolicyKind, planes: int) -> np.ndarray:
    """[origin, target, PROMOTIONS]; anything in range for a move that cannot be."""
    table, (origins, targets) = np.zeros((64, 64, len(PROMOTIONS)), int), np.nonzero(PROMOTES)
    if kind == "dense":
        table[REACHES, 0] = np.arange(REACHES.sum())
        table[PROMOTES, 1:] = np.arange(REACHES.sum(), DENSE_MOVES).reshape(-1, 3)
    elif kind == "attention":
        table[..., 0] = np.arange(64**2).reshape(64, 64)
        table[48:56, 56:, 1:] = 64**2 + np.arange(8 * 8 * 3).reshape(8, 8, 3)
    else:
        slides = [(file * n, rank * n) for file, rank in DIRECTIONS for n in range(1, 8)]
        for plane, (files, ranks) in enumerate([*slides, *JUMPS]):
            table[(files == ACROSS) & (ranks == AHEAD), 0] = plane
        by_piece = np.array(["rbq".index(piece) for piece in PROMOTIONS[1:]])
        table[PROMOTES, 1:] = 64 + 3 * (ACROSS[origins, targets, None] + 1) + by_piece
        table += planes * np.arange(64)[:, None, None]
    return table
