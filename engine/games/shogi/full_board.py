"""The pieces of full shogi, and the rules that depend on their kind."""

from functools import cached_property
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from .board import MOVER, OPPONENT, Board, has_bit, picked
from .geometry import (
    AROUND,
    AS_GOLD,
    AS_SILVER,
    DIAGONAL,
    DIRECTIONS,
    FORWARD,
    JUMPS,
    STRAIGHT,
    Geometry,
    Kind,
)

KINDS = (
    Kind("P", 1, FORWARD),
    Kind("L", 3, slides=FORWARD),
    Kind("N", 4, JUMPS),
    Kind("S", 5, AS_SILVER),
    Kind("B", 8, slides=DIAGONAL),
    Kind("R", 10, slides=STRAIGHT),
    Kind("G", 6, AS_GOLD),
    Kind("K", 0, AROUND),
    *(Kind(f"+{letter}", 6, AS_GOLD) for letter in "PLNS"),
    Kind("+B", 10, STRAIGHT, DIAGONAL),
    Kind("+R", 12, DIAGONAL, STRAIGHT),
)
PAWN, LANCE, KNIGHT, SILVER, BISHOP, ROOK, GOLD, KING = range(8)
PROMOTED = 8  # added to a kind below GOLD
HELD = np.arange(KING, dtype=np.uint8)[:, None]  # the kinds that a hand has
GEOMETRY = Geometry(9, 9, KINDS, KING)

MOVE_PLANES = 10  # the next as many promote, and the rest are drops
ZONE = 3  # ranks
MOST_PINS = 4  # by the rooks and bishops; a lance's leaves the step forward
# Each side's promotion zone, and the cells from which each of its held kinds could still move.
RANKS = np.array([GEOMETRY.ranks, GEOMETRY.height - 1 - GEOMETRY.ranks])
ZONES = RANKS < ZONE
IS_ALIVE = RANKS[:, None] >= np.array([1, 1, 2, 0, 0, 0, 0])[:, None]
# A step forward onto the mover's own first rank is no move, so its number is free for this.
DECLARATION = GEOMETRY.height - 1
PIECES_TO_DECLARE, POINTS_TO_DECLARE, MAJOR_POINTS = 10, 27, 5
POINTS = np.array([MAJOR_POINTS if kind.letter[-1] in "BR" else 1 for kind in KINDS])
POINTS[KING] = 0


def by_code(values: Any, codes: Array, other: int = 0) -> Array:
    """`values` has a byte for each kind; `other` is for no piece. Unlike a look-up in a table,
    comparisons take a register at a time."""
    values = np.tile(values, 2)
    result = jnp.full(codes.shape, other, jnp.uint8)
    for value in set(values.tolist()) - {other}:
        members = np.uint32(sum(1 << int(code) for code in np.flatnonzero(values == value)))
        result = jnp.where(has_bit(members, codes), np.uint8(value), result)
    return result


class ShogiBoard(Board):
    def __init__(self, pieces: Any, hands: Any, to_play: Any) -> None:
        super().__init__(GEOMETRY, pieces)
        self.hands, self.to_play = jnp.reshape(hands, (2, -1)), to_play

    def open_to(self, side: int) -> Array:
        """[held kinds, lanes]: where a side could drop each kind that it holds, checks aside."""
        is_pawn = self.pieces[: GEOMETRY.cells] == PAWN + side * len(KINDS)
        has_pawn = is_pawn.reshape(GEOMETRY.width, GEOMETRY.height).any(1)
        is_second_pawn = (HELD == PAWN) & picked(has_pawn, GEOMETRY.files * GEOMETRY.exists)
        is_open = IS_ALIVE[side] & GEOMETRY.exists & self.is_empty & ~is_second_pawn
        return is_open & (self.hands[side, :, None] > 0)

    def entry(self, side: int) -> tuple[Array, Array, Array]:
        """Whether a side's king is in its zone, how many other pieces are, and its points."""
        is_inside = (self.is_own, self.is_hostile)[side] & ZONES[side]
        points = by_code(POINTS, self.pieces) * is_inside
        held = jnp.sum(self.hands[side] * POINTS[:KING])
        has_entered = jnp.any(self.is_king(side) & is_inside)
        return has_entered, jnp.sum(points > 0), points.sum().astype(jnp.int32) + held

    @cached_property
    def in_check(self) -> Array:
        return self._checks.any()

    @cached_property
    def may_declare(self) -> Array:
        """By the 27-point rule, under which the first player needs one point more."""
        has_entered, pieces, points = self.entry(MOVER)
        is_enough = (pieces >= PIECES_TO_DECLARE) & (points + self.to_play > POINTS_TO_DECLARE)
        return has_entered & is_enough & ~self.in_check

    @property
    def may_be_stalemated(self) -> Array:
        """False where a glance shows a move: a drop, or more steps forward than could be pinned."""
        goes_forward = has_bit(GEOMETRY.steps[0] & (1 << len(KINDS)) - 1, self.pieces[1:])
        steps = jnp.sum(goes_forward & ~self.is_own[:-1] & (GEOMETRY.ranks[1:] > 0))
        return (steps <= MOST_PINS + 1) & ~self.hands[
            MOVER, SILVER:
        ].any()  # the king's may be barred

    @cached_property
    def legal(self) -> tuple[Array, Array, Array]:
        """[planes, lanes]: the moves that do not promote, those that do, and the drops."""
        moves, codes = self.moves[:MOVE_PLANES], self.codes[:MOVE_PLANES]
        ranks = GEOMETRY.ranks.astype(np.uint8)
        is_dead = (codes <= LANCE) & ~IS_ALIVE[MOVER, PAWN]
        is_dead |= (codes == KNIGHT) & ~IS_ALIVE[MOVER, KNIGHT]
        retreats = np.array([rank > 0 for _, rank in DIRECTIONS[:MOVE_PLANES]])[:, None]
        leaves_zone = retreats & (ranks < ZONE + self.distances[:MOVE_PLANES])
        promotes = (codes < GOLD) & (ZONES[MOVER] | leaves_zone)
        drops = self.open_to(MOVER) & self.drops & ~((HELD == PAWN) & self.pawn_mate)
        return moves & ~is_dead, moves & promotes, drops

    @cached_property
    def checks(self) -> tuple[Array, Array, Array]:
        """Those of `legal` that give check."""
        plain, promoting, drops = self.legal
        checking, codes = self.checking_codes(OPPONENT), self.codes[:MOVE_PLANES]
        uncovers = self.uncovers_check[:MOVE_PLANES]
        return (
            plain & (has_bit(checking, codes) | uncovers),
            promoting & (has_bit(checking, codes + PROMOTED) | uncovers),
            drops & has_bit(checking, HELD),
        )

    def actions(self, planes: tuple[Array, Array, Array]) -> Array:
        """These moves as a mask, with the declaration if it may be made."""
        mask = jnp.concatenate([part[:, : GEOMETRY.cells] for part in planes]).ravel()
        return mask.at[DECLARATION].set(self.may_declare)
