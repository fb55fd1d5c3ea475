"""What a network is told beside the pieces: facts that a small one would be slow to learn."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..exchanges import CAPTURES, exchange_gains
from .bitboards import ALL, count, meets, merged, only_if, sight, union
from .board import (
    BISHOP,
    KINDS,
    KING,
    KNIGHT,
    MOVER,
    OPPONENT,
    PAWN,
    QUEEN,
    ROOK,
    SIGNS,
    WORTH,
    Board,
    worth_of,
)

PLANES, SCALARS = 33, 3
KING_WORTH = 50  # more than any exchange wins
MANY_ATTACKERS, MANY_MOVES = 4, 8
LARGE_LEAD, ALL_MATERIAL = 5, 78  # pawns
PIECE_CODES = (SIGNS * np.array(KINDS, np.int8)).reshape(-1, 1)


def tactical_inputs(board: Board, targets: Array) -> tuple[list[Array], Array]:
    """Planes, in groups of [planes, cells], and scalars. `targets` are of the legal moves."""
    geometry, is_of_side = board.geometry, board.is_of_side
    is_own, worth = is_of_side[MOVER], worth_of(board.kinds)
    attackers, capturers = _attackers(board)
    gains = exchange_gains(worth, attackers, capturers) * is_of_side[::-1]
    reached = union(targets, is_own)
    winnings = gains[MOVER] * geometry.unpacked(reached)
    safe = targets & _safe_cells(board, attackers, capturers[OPPONENT, 0])
    checking_cells, checks = _checks(board, targets)
    shields = jnp.stack([board.shields(side).any(0) for side in (MOVER, OPPONENT)])
    pawns = board.of_kind[PAWN] & board.sides
    cell_sets = jnp.stack([reached, union(safe, is_own), union(checks, is_own)])
    won = geometry.packed(winnings > 0)

    planes = [
        geometry.unpacked(union(board.attacks, board.pieces == PIECE_CODES)),
        attackers / MANY_ATTACKERS,
        jnp.sqrt(jnp.stack([gains[OPPONENT], winnings]) / WORTH[QUEEN]),
        shields & is_of_side,  # pinned
        (shields & is_of_side[::-1]).any(0),  # would uncover a check
        geometry.unpacked(checking_cells),
        geometry.unpacked(cell_sets),
        # A move's plane belongs to its origin, so that is where the network needs these.
        meets(targets, ALL),
        count(safe) / MANY_MOVES,
        meets(checks, ALL),
        meets(targets & won, _cheapest_or_safe(board, capturers[MOVER, 0], safe)),
        (board.pieces == PAWN * SIGNS) & ~meets(geometry.pawn_front, pawns[::-1]),  # passed
        geometry.files / (geometry.size - 1),
    ]
    own, opposing = jnp.sum(worth * is_of_side, -1)
    lead = jnp.tanh((own - opposing) / LARGE_LEAD)
    scalars = jnp.stack([board.in_check, lead, (own + opposing) / ALL_MATERIAL])
    return [jnp.atleast_2d(plane).astype(jnp.float32) for plane in planes], scalars


def _attackers(board: Board) -> tuple[Array, Array]:
    """[sides, cells] their number, and [sides, CAPTURES, cells] their worth, in order of capture.

    A slider behind another of its side counts, but cannot go first.
    """
    geometry, sides = board.geometry, board.sides
    blockers = board.occupied & ~(board.sliders[:, None] & sides)
    lines = sight(blockers, geometry.above[:, None], geometry.below[:, None])
    direct = board.attackers(board.lines) & sides
    pieces = direct | merged(lines & board.sliders[:, None]) & sides
    first, ranked = _cheapest(board, direct, 1), _cheapest(board, pieces, CAPTURES)
    others = jnp.where(ranked[:, :-1] < first, ranked[:, :-1], ranked[:, 1:])
    return count(pieces), jnp.concatenate([first, others], 1)


def _cheapest(board: Board, pieces: Array, number: int) -> Array:
    """[sides, number, cells]: the worth of so many pieces, and a king's once they run out."""
    of_kind = board.of_kind
    cheaper, worth = of_kind[PAWN], WORTH[PAWN]
    for joining, rise in (
        (of_kind[KNIGHT] | of_kind[BISHOP], WORTH[KNIGHT] - WORTH[PAWN]),
        (of_kind[ROOK], WORTH[ROOK] - WORTH[KNIGHT]),
        (of_kind[QUEEN], WORTH[QUEEN] - WORTH[ROOK]),
        (of_kind[KING], KING_WORTH - WORTH[QUEEN]),
    ):
        worth += rise * (count(pieces & cheaper)[:, None] <= np.arange(number)[:, None])
        cheaper |= joining
    return worth


def _safe_cells(board: Board, attackers: Array, cheapest_threat: Array) -> Array:
    """[2, cells]: where each of the mover's pieces would be unattacked, or guarded and attacked by
    nothing cheaper, or would have taken its own worth."""
    worth = WORTH[PAWN:, None]
    # Any piece but a pawn is among the attackers of the cell that it moves to.
    guards = attackers[MOVER] - (np.array(KINDS) != PAWN)[:, None]
    is_safe = (attackers[OPPONENT] == 0) | (guards > 0) & (cheapest_threat >= worth)
    is_safe |= worth_of(board.kinds) >= worth
    return _by_kind(board, board.geometry.packed(is_safe))


def _cheapest_or_safe(board: Board, cheapest: Array, safe: Array) -> Array:
    """[2, cells]: where each of the mover's pieces is fit to begin an exchange."""
    return safe | _by_kind(board, board.geometry.packed(cheapest == WORTH[PAWN:, None]))


def _checks(board: Board, targets: Array) -> tuple[Array, Array]:
    """The cells from which a pawn, a knight, a bishop and a rook would give check, and [2, cells]
    the targets at which each piece would."""
    geometry, is_king = board.geometry, board.pieces == -KING
    file, rank, rising, falling = union(board.lines, is_king)
    pawn, knight = union(geometry.pawn, is_king)[OPPONENT], union(geometry.knight, is_king)
    bishop, rook = rising | falling, file | rank
    cells = jnp.stack([pawn, knight, bishop, rook, bishop | rook])
    return cells[:-1], targets & _by_kind(board, cells)


def _by_kind(board: Board, sets: Array) -> Array:
    """[2, cells]: for each of the mover's pieces, the set for its kind."""
    return merged(only_if(board.pieces == PIECE_CODES[: len(sets)], sets))
