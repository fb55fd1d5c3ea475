"""What the pieces attack, and where the mover's may go. Sets of cells are as in `bitboards`."""

import math
from functools import cached_property
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from .bitboards import (
    ALL,
    IS_DIAGONAL,
    UNDERPROMOTIONS,
    WORD,
    Geometry,
    count,
    meets,
    merged,
    only_if,
    sight,
    union,
)

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = KINDS = range(1, 7)
WORTH = np.array([0, 1, 3, 3, 5, 9, 0])  # in pawns, by kind
MOVER, OPPONENT = 0, 1
SIGNS = np.array([[1], [-1]], np.int8)  # of each side's pieces
KING_HOME = 32
# The rook's cell, and a file's step towards it: long castling and then short.
CASTLINGS = ((0, -8), (56, 8))
CASTLED_KING, CASTLED_ROOK = np.array([2, 6]), np.array([3, 5])  # their files, likewise
# A right to castle is 0, ORTHODOX or, in Chess960, ON_A_FILE plus its rook's file. The action is
# then the king's move onto that rook, since the king itself may go one step or none.
ORTHODOX, ON_A_FILE = 1, 2


class Board:
    """Lives for one call of the rules, and works out only what is asked for."""

    def __init__(self, geometry: Geometry, pieces: Any) -> None:
        self.geometry, self.pieces = geometry, jnp.asarray(pieces)
        self.kinds = jnp.abs(self.pieces)
        self.is_of_side = self.pieces * SIGNS > 0  # [sides, cells]
        self.sides = geometry.packed(self.is_of_side)
        self.occupied = self.sides[MOVER] | self.sides[OPPONENT]
        by_kind = geometry.packed(self.kinds == np.array(KINDS, np.int8)[:, None])
        self.of_kind = dict(zip(KINDS, by_kind, strict=True))  # of both sides
        self.is_king = self.pieces == KING
        self.king = self.of_kind[KING] & self.sides[MOVER]

    @cached_property
    def sliders(self) -> Array:
        """For each line, the pieces of both sides that move along it."""
        of_kind = self.of_kind
        return jnp.where(IS_DIAGONAL, of_kind[BISHOP], of_kind[ROOK]) | of_kind[QUEEN]

    @cached_property
    def lines(self) -> Array:
        """[4, 2, cells]: what each cell sees along each line."""
        return sight(self.occupied, self.geometry.above, self.geometry.below)

    @cached_property
    def attacks(self) -> Array:
        """[2, cells]: by the piece on each cell."""
        geometry, kinds, lines = self.geometry, self.kinds, self.lines
        return (
            only_if((kinds == ROOK) | (kinds == QUEEN), lines[0] | lines[1])
            | only_if((kinds == BISHOP) | (kinds == QUEEN), lines[2] | lines[3])
            | only_if(kinds == KNIGHT, geometry.knight)
            | only_if(kinds == KING, geometry.king)
            | merged(only_if(self.pieces == PAWN * SIGNS, geometry.pawn))
        )

    @cached_property
    def attacked(self) -> Array:
        """By the opponent."""
        return union(self.attacks, self.is_of_side[OPPONENT])

    @cached_property
    def in_check(self) -> Array:
        return meets(self.attacked, self.king)[0]

    def attackers(self, lines: Array, at: Any = lambda table: table) -> Array:
        """Both sides' pieces that attack the cells with these lines, which `at` picks."""
        geometry, of_kind = self.geometry, self.of_kind
        pawns = at(geometry.pawn) & self.sides[::-1] & of_kind[PAWN]
        near = at(geometry.knight) & of_kind[KNIGHT] | at(geometry.king) & of_kind[KING]
        return merged(lines & self.sliders) | merged(pawns) | near

    def shields(self, side: int) -> Array:
        """[4, cells]: whether a line joins the cell to this side's king and to a hostile slider."""
        king, hostile = self.of_kind[KING] & self.sides[side], self.sliders & self.sides[1 - side]
        return meets(self.lines, king) & meets(self.lines, hostile)

    def targets(self, *special: Array) -> Array:
        """[2, cells]: of the legal moves from each cell, given castling and en passant."""
        geometry, lines, attacks = self.geometry, self.lines, self.attacks
        own, hostile = self.sides
        pushes = lines[0] & geometry.pushes & ~self.occupied
        free = jnp.where(self.kinds == PAWN, attacks & hostile | pushes, attacks & ~own)

        is_checker = self.is_of_side[OPPONENT] & meets(attacks, self.king)
        checkers, kings_lines = geometry.packed(is_checker), union(lines, self.is_king)
        between = union(merged(lines & kings_lines), is_checker)
        parries = jnp.where(self.in_check, only_if(count(checkers) == 1, between | checkers), ALL)
        pin = merged(only_if(self.shields(MOVER), lines))
        unpinned = jnp.where(meets(pin, ALL), pin, ALL)
        # The king's own shadow is no shelter from a slider.
        shadow = merged(only_if(meets(kings_lines, self.sliders & hostile), kings_lines))
        safe = ~(self.attacked | shadow & ~checkers)
        parts = [
            only_if(self.is_king, free & safe),
            only_if(~self.is_king, free & parries & unpinned),
        ]
        # XLA stores a reduction's result. With `|` it would work the sets out anew for each action.
        return merged(only_if(self.is_of_side[MOVER], jnp.stack([*parts, *special])))

    def castlings(self, rights: Array) -> Array:
        """[2, cells]: the king's targets, given its long and short right."""
        geometry, files = self.geometry, np.arange(8)
        home, is_attacked = (
            cells.reshape(8, 8)[:, 0] for cells in (self.pieces, geometry.unpacked(self.attacked))
        )
        king, rooks = jnp.argmax(home == KING), rook_files(rights)[:, None]

        def way(start: Array, ends: np.ndarray) -> Any:
            """[long and short, files]."""
            return (files >= jnp.minimum(start, ends)) & (files <= jnp.maximum(start, ends))

        kings_way, rooks_way = way(king, CASTLED_KING[:, None]), way(rooks, CASTLED_ROOK[:, None])
        is_in_the_way = (kings_way | rooks_way) & (home != 0) & (files != king) & (files != rooks)
        is_barred = is_in_the_way | kings_way & is_attacked | (files == rooks) & (home != ROOK)
        # A rook on the b-file may have hidden the king's target from the corner.
        uncovers = (rooks[:, 0] == 1) & ((home[0] == -ROOK) | (home[0] == -QUEEN))
        is_orthodox = rights == ORTHODOX
        is_at_home = jnp.where(is_orthodox, home[KING_HOME // 8] == KING, rights > ORTHODOX)
        may = is_at_home & ~is_barred.any(-1) & ~(uncovers & np.array([True, False]))
        targets = 8 * jnp.where(is_orthodox, CASTLED_KING, rooks[:, 0])
        is_target = (np.arange(len(self.pieces)) == targets[:, None]) & may[:, None]
        return only_if(self.is_king, geometry.packed(is_target.any(0)))

    def en_passant(self, passed: Array) -> Array:
        """[2, cells]. Two pawns leave their lines at once, so each capture is tried out."""
        geometry, king = self.geometry, jnp.argmax(self.is_king)
        cells = jnp.arange(len(self.pieces))
        target = geometry.packed(cells == passed)
        victim = geometry.packed((cells == passed - 1) & (self.pieces == -PAWN))
        is_origin = cells == passed - 1 + geometry.size * SIGNS  # [left and right, cells]
        origins = geometry.packed(is_origin & (self.pieces == PAWN))

        def at_king(table: np.ndarray) -> Array:
            return jnp.asarray(table).at[..., king].get(mode="promise_in_bounds")[..., None]

        after = (self.occupied ^ victim ^ target) ^ origins[..., 0].T
        lines = sight(after, at_king(geometry.above), at_king(geometry.below))
        is_exposed = meets(self.attackers(lines, at_king), self.sides[OPPONENT] & ~victim)
        takers = merged(only_if(~is_exposed[:, None] & meets(victim, ALL), origins))
        return only_if(geometry.unpacked(takers), target)

    def actions(self, targets: Array) -> Array:
        """The mask of the actions that lead to these targets."""
        leads_to = self.geometry.targets
        low, high = targets[..., None]
        places = jnp.asarray(leads_to)
        bits = jnp.where(places < WORD, low, high) >> (places & (WORD - 1)).astype(jnp.uint32)
        is_plain = jnp.arange(leads_to.shape[1]) >= len(UNDERPROMOTIONS)
        is_possible = (places >= 0) & (is_plain | (self.kinds == PAWN)[:, None])
        return ((bits & 1 != 0) & is_possible).ravel()


def rook_files(rights: Array) -> Array:
    """For long and short rights in turn. One that is lost gives its corner."""
    corners = np.resize([0, 7], len(rights))
    return jnp.where(rights > ORTHODOX, rights.astype(jnp.int32) - ON_A_FILE, corners)


def turned(pieces: Array) -> Array:
    """As the other player sees them."""
    return -pieces.reshape(math.isqrt(len(pieces)), -1)[:, ::-1].ravel()


def worth_of(kinds: Array) -> Array:
    return sum((kinds == kind) * int(WORTH[kind]) for kind in KINDS[:-1])  # pyright: ignore[reportReturnType]
