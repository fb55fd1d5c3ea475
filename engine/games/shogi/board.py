"""What the pieces attack, and where the mover's may go.

All of it follows from one array: for each direction and cell, the nearest piece behind that cell.
It is a few operations on bytes, with no branch and no list of moves. Arrays without a note are
[directions, lanes], and tell of the piece that would arrive on that cell in that direction.
"""

from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .geometry import CODE_BITS, LINES, NOTHING, OPPOSITE, Geometry

MOVER, OPPONENT = 0, 1
CODE = np.uint8(2**CODE_BITS - 1)


def has_bit(sets: Any, codes: Any) -> Array:
    return sets >> jnp.asarray(codes).astype(jnp.uint32) & 1 != 0


def picked(table: Any, places: Any) -> Array:
    """Along the first axis. Unsigned places need no test for being negative."""
    return jnp.asarray(table).at[places.astype(np.uint32)].get(mode="promise_in_bounds")


def _reaches(geometry: Geometry, seen: Array) -> Array:
    return has_bit(jnp.where(seen <= CODE, geometry.steps, geometry.slides), seen & CODE)


def is_in_check(geometry: Geometry, pieces: Any) -> Array:
    """The mover. Every step asks, so this looks out from the king's cell alone."""
    codes = jnp.pad(jnp.asarray(pieces).astype(jnp.uint8), (0, 1), constant_values=NOTHING)
    king = jnp.where(codes == geometry.kings[MOVER], np.arange(len(codes)), geometry.cells).min()
    rays = picked(np.moveaxis(geometry.behind, -1, 0), king)
    seen = (picked(codes, rays) | geometry.distance_bits.min(-1)).min(0)[:, None]
    return jnp.any(_reaches(geometry, seen) & (seen & CODE >= len(geometry.kinds)))


class Board:
    """Lives for one call of the rules, and works out only what is asked for. A side may lack its
    king, as in a mating problem."""

    def __init__(self, geometry: Geometry, pieces: Any) -> None:
        self.geometry, kinds = geometry, len(geometry.kinds)
        spare = (0, geometry.lanes - geometry.cells)
        self.pieces = jnp.pad(jnp.asarray(pieces).astype(jnp.uint8), spare, constant_values=NOTHING)
        self.is_empty = self.pieces == NOTHING
        self.is_own = self.pieces < kinds
        self.is_hostile = ~self.is_own & ~self.is_empty

    def _nearest(self, values: Array) -> Array:
        """Of `values` [lanes], that of the nearest piece, with its distance in the high bits."""
        geometry = self.geometry
        padded = jnp.pad(jnp.where(self.is_empty, NOTHING, values), geometry.margin)
        window = jax.vmap(jax.vmap(lambda start: lax.dynamic_slice(padded, [start], values.shape)))
        return (window(geometry.window_starts) | geometry.distance_bits).min(0)

    def carried(self, values: Array) -> Array:
        """`values` [lanes] are of the pieces, and below CODE. CODE where no piece would arrive."""
        return self._nearest(values.astype(jnp.uint8)) & CODE

    @cached_property
    def _seen(self) -> Array:
        return self._nearest(self.pieces)

    @cached_property
    def codes(self) -> Array:
        return self._seen & CODE

    @cached_property
    def distances(self) -> Array:
        return (self._seen >> CODE_BITS) + 1

    @cached_property
    def attacks(self) -> tuple[Array, Array]:
        """By each side."""
        reaches, is_own = _reaches(self.geometry, self._seen), self.codes < len(self.geometry.kinds)
        return reaches & is_own, reaches & ~is_own

    @cached_property
    def attacked(self) -> tuple[Array, ...]:
        """[lanes], by each side."""
        return tuple(attacks.any(0) for attacks in self.attacks)

    def is_king(self, side: int) -> Array:
        """[lanes]"""
        return self.pieces == self.geometry.kings[side]

    def from_king(self, side: int) -> Array:
        return self.codes == self.geometry.kings[side]

    @cached_property
    def _ahead(self) -> Array:
        return picked(self._seen, OPPOSITE)

    def _towards_king(self, side: int) -> Array:
        return self._ahead & CODE == self.geometry.kings[side]

    def _sliders_against(self, side: int) -> Array:
        return self.attacks[1 - side] & has_bit(self.geometry.slides, self.codes)

    @cached_property
    def shields(self) -> tuple[Array, ...]:
        """[lanes], for each side: the line, if any, that joins a cell to its king and to a hostile
        slider."""
        return tuple(
            (LINES * (self._towards_king(side) & self._sliders_against(side))).max(0)
            for side in (MOVER, OPPONENT)
        )

    def _leaves(self, lines: Array) -> Array:
        """Whether the piece has left the line that `lines` [lanes] has for it."""
        line = self.carried(lines)
        return (line != 0) & (line != LINES)

    @cached_property
    def is_pinned(self) -> Array:
        return self._leaves(jnp.where(self.is_own, *self.shields))

    @cached_property
    def uncovers_check(self) -> Array:
        """For the mover's pieces."""
        return self._leaves(self.shields[OPPONENT])

    def checking_codes(self, side: int) -> Array:
        """[lanes]: a bit for the code of each piece that would check this side's king there."""
        codes = jnp.where(self._ahead <= CODE, self.geometry.steps, self.geometry.slides)
        return lax.reduce_or(jnp.where(self._towards_king(side), codes, 0), [0])

    @cached_property
    def _checks(self) -> Array:
        """[directions, 1]: those in which the mover's king is attacked."""
        return (self.attacks[OPPONENT] & self.is_king(MOVER)).any(1, keepdims=True)

    @cached_property
    def parries(self) -> Array:
        """[lanes]: where a piece other than the king may arrive, as far as checks go."""
        count = self._checks.sum()
        return (count == 0) | (count == 1) & (self._checks & self._towards_king(MOVER)).any(0)

    @cached_property
    def moves(self) -> Array:
        """The mover's legal ones, promotion aside."""
        # The king's own shadow is no shelter from a slider.
        through = (self._sliders_against(MOVER) & self.is_king(MOVER)).any(1, keepdims=True)
        is_safe = ~self.attacked[OPPONENT] & ~(through & self.from_king(MOVER)).any(0)
        is_allowed = jnp.where(self.from_king(MOVER), is_safe, self.parries & ~self.is_pinned)
        return self.attacks[MOVER] & ~self.is_own & is_allowed

    @cached_property
    def drops(self) -> Array:
        """[lanes]: the cells that are open to a piece from the mover's hand."""
        return self.is_empty & self.parries & self.geometry.exists

    @cached_property
    def pawn_mate(self) -> Array:
        """[lanes]: the cell, if it is empty, on which one more pawn of the mover's would mate."""
        is_front = self._towards_king(OPPONENT)[0] & (self._ahead[0] <= CODE)
        takes = self.attacks[OPPONENT] & ~self.from_king(OPPONENT) & ~self.is_pinned
        front = jnp.where(is_front, self.geometry.numbers, 0).max()
        is_screened = self.geometry.behind[0] == front  # the pawn stands in its own sliders' way
        is_guarded = (self.attacks[MOVER] & ~is_screened).any(0)
        flights = (self.attacks[OPPONENT] & self.from_king(OPPONENT)).any(0) & ~self.is_hostile
        return is_front & ~jnp.any(is_front & takes.any(0) | flights & ~is_guarded)
