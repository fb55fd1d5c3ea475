"""The earlier positions that some networks see. The rules never read them.

A tree has a state in every node, so a state keeps no earlier board. Its `past` has a row for each
of the last moves, newest first, with what the move changed as its player saw the board.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...support import batches
from ..pieces import PieceGame, PieceState, key_factors
from .board import PAWN, turned

PLIES, RANKS = 7, 8
MOST_CHANGES = 4  # by castling
NO_CELL, NO_FILE = 64, -1
# A row's columns: cells, what stood on them, the file of a double step that invited a capture in
# passing, and flags.
CELLS, PIECES, PASSED, FLAGS = slice(0, MOST_CHANGES), slice(MOST_CHANGES, -2), -2, -1
EXISTS, WAS_REPEATED, IS_REVERSIBLE = 1, 2, 4

BEFORE_THE_START = np.tile(
    np.array([NO_CELL] * MOST_CHANGES + [0] * MOST_CHANGES + [NO_FILE, 0], np.int8), (PLIES, 1)
)


class Recalled(NamedTuple):
    """A position and those before it, newest first, as the present mover sees them."""

    boards: Array  # [1 + PLIES, cells], empty where there is none
    repeated: Array  # [1 + PLIES] it had occurred before


def presumed(quiet_moves: int = 0, passed_file: int = NO_FILE) -> np.ndarray:
    """For a position that was set up: it always stood so, but for a pawn's double step."""
    past = BEFORE_THE_START.copy()
    past[:, FLAGS] = EXISTS + IS_REVERSIBLE * (quiet_moves > 0 and passed_file == NO_FILE)
    if passed_file != NO_FILE:
        past[0, CELLS][:2] = RANKS * passed_file + np.array([1, 3])
        past[0, PIECES][0], past[0, PASSED] = PAWN, passed_file
    return past


def extended(before: PieceState, after: PieceState) -> Array:
    """The past of the position after a move."""
    board, past = jnp.asarray(before.board), jnp.asarray(before.past)
    changed = board != turned(after.board)
    cells = batches.true_places(changed, MOST_CHANGES, NO_CELL)
    pieces = board.at[cells].get(mode="clip")
    is_beside_a_pawn = jnp.any((abs(jnp.arange(len(board)) - cells[1]) == RANKS) & (board == -PAWN))
    invites = (pieces[0] == PAWN) & (cells[1] - cells[0] == 2) & is_beside_a_pawn
    keeps_rights = jnp.all(before.extras[:4] == jnp.roll(after.extras[:4], 2))
    is_reversible = (after.quiet_moves > 0) & keeps_rights & (past[0, PASSED] == NO_FILE)
    was_repeated = jnp.any(before.keys[1:] == before.keys[0])
    flags = EXISTS + WAS_REPEATED * was_repeated + IS_REVERSIBLE * is_reversible
    facts = jnp.stack([jnp.where(invites, cells[0] // RANKS, NO_FILE), flags])
    row = jnp.concatenate([cells, pieces, facts]).astype(jnp.int8)
    return jnp.concatenate([row[None], past[:-1]])


def passed_file(state: PieceState) -> Array:
    """Of a pawn that has just made a double step beside another, though that may be pinned."""
    return jnp.asarray(state.past)[0, PASSED]


def recalled(state: PieceState, only_reversible: bool = False) -> Recalled:
    """With `only_reversible`, they stop at the last move that can never be undone."""
    past, boards = jnp.asarray(state.past), [jnp.asarray(state.board)]
    for ply, row in enumerate(past):
        cells, pieces = row[CELLS].astype(jnp.int32), row[PIECES]
        cells, pieces = (cells, pieces) if ply % 2 else (cells ^ RANKS - 1, -pieces)
        boards.append(boards[-1].at[cells].set(pieces, mode="drop"))
    is_missing = past[:, FLAGS] & (IS_REVERSIBLE if only_reversible else EXISTS) == 0
    is_shown = jnp.append(True, jnp.cumsum(is_missing) == 0)
    is_repeated = jnp.any(state.keys[1:] == state.keys[0])
    repeated = jnp.append(is_repeated, past[:, FLAGS] & WAS_REPEATED != 0)
    return Recalled(jnp.stack(boards) * is_shown[:, None], repeated & is_shown)


def recalled_repetitions(game: PieceGame, state: PieceState) -> Recalled:
    """Of the earlier positions only those that were repetitions, and could still come again.

    They may lie a hundred plies back, so each move on the way is found from the keys.
    """
    state = jax.tree.map(jnp.asarray, state)
    keys, plies = state.keys, np.arange(len(state.keys))
    repeated = jnp.any((keys[:, None] == keys) & (plies[:, None] < plies), 1) & (keys != 0)
    deepest = jnp.max(repeated * plies)

    def go_back(carry: tuple[Array, ...]) -> tuple[Array, ...]:
        ply, count, board, boards = carry
        ply, board = ply + 1, turned(board)
        rights = jnp.where(ply % 2, jnp.roll(state.extras[:4], 2), state.extras[:4])
        unmoved = game.state_of(board, state.extras.at[:4].set(rights), state.to_play ^ ply % 2)
        board, is_found = _taken_back(board, keys[ply] - unmoved.keys[0])
        seen = jnp.where(ply % 2, turned(board), board)
        is_shown = is_found & repeated[ply]
        boards = boards.at[jnp.where(is_shown, count, len(boards))].set(seen, mode="drop")
        return jnp.where(is_found, ply, deepest), count + is_shown, board, boards

    boards = jnp.pad(state.board[None], ((0, PLIES), (0, 0)))
    start = (jnp.int32(0), jnp.int32(1), state.board, boards)
    _, count, _, boards = jax.lax.while_loop(lambda carry: carry[0] < deepest, go_back, start)
    return Recalled(boards, jnp.append(repeated[0], jnp.arange(1, 1 + PLIES) < count))


def _taken_back(board: Array, change: Array) -> tuple[Array, Array]:
    """The board before the move that changes a key by so much, and whether there is one. There is
    none where a right was lost."""
    factors, cells = key_factors(len(board)), jnp.arange(len(board))
    changes = board.astype(jnp.uint32)[:, None] * (factors - factors[:, None])  # [target, origin]
    fits = (changes == change) & (board > PAWN)[:, None] & (board == 0)
    target, origin = jnp.argmax(fits.any(1)), jnp.argmax(fits.any(0))
    return jnp.where(cells == origin, board[target], board * (cells != target)), fits.any()
