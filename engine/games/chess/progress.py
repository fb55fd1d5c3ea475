"""How far a side that is winning has got with it, by the rules of thumb of any primer."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from ..tactics import Progress
from .bitboards import Geometry
from .board import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, worth_of

EXCHANGES, LEAD, CORNERING, CLOSING_IN = 0.2, 0.15, 0.45, 0.2  # their shares of the progress
HARMLESS_DEFENCE = 9  # in pawns. Against more than this, the king had better stay at home
PROMOTION_WORTH = 4  # of a pawn that is almost there


def progress_in(geometry: Geometry, pieces: Array, fading: Array) -> Progress:
    mover = _Side(geometry, pieces, geometry.ranks)
    opponent = _Side(geometry, -pieces, geometry.size - 1 - geometry.ranks)
    winner = 1.0 * mover.has_basic_mate - (opponent.has_basic_mate & ~opponent.touches_enemy_king)
    return Progress(fading * mover.progress, fading * opponent.progress, winner)


class _Side:
    """The one with the positive pieces. `forward` is each cell's rank, as it sees the board."""

    def __init__(self, geometry: Geometry, pieces: Array, forward: Any) -> None:
        last, files, ranks = geometry.size - 1, geometry.files, geometry.ranks
        worth = worth_of(jnp.abs(pieces))
        force = jnp.sum(worth * (pieces > 0))
        force += PROMOTION_WORTH * jnp.sum((pieces == PAWN) * (forward / last) ** 2)
        defence = jnp.sum(worth * (pieces < 0))
        file, rank = (jnp.sum(line * (pieces == -KING)) for line in (files, ranks))
        across, ahead = jnp.abs(files - file), jnp.abs(ranks - rank)

        is_dark = (files + ranks) % 2 == 0
        dark, light = (jnp.any((pieces == BISHOP) & shade) for shade in (is_dark, ~is_dark))
        has_major = jnp.any((pieces == QUEEN) | (pieces == ROOK))
        can_mate = has_major | dark & light | (dark | light) & jnp.any(pieces == KNIGHT)
        self.has_basic_mate = can_mate & (defence == 0)
        self.touches_enemy_king = jnp.any((pieces > 0) & (across <= 1) & (ahead <= 1))

        # A bishop and a knight mate only in a corner of the bishop's shade.
        off_centre = (jnp.abs(2 * file - last) + jnp.abs(2 * rank - last)) / (2 * last)
        to_corner = jnp.abs(jnp.where(dark, file + rank - last, file - rank)) / last
        cornering = jnp.where(can_mate & ~has_major & (dark != light), to_corner, off_centre)
        closing_in = 1 - jnp.sum((across + ahead) * (pieces == KING)) / (2 * last)
        bareness = jnp.maximum(1 - defence / HARMLESS_DEFENCE, 0)
        self.progress = (
            EXCHANGES * HARMLESS_DEFENCE / (HARMLESS_DEFENCE + defence)
            + LEAD * jnp.tanh(jnp.maximum(force - defence, 0) / HARMLESS_DEFENCE)
            + bareness * (CORNERING * cornering + CLOSING_IN * closing_in)
        )
