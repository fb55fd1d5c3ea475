"""Sets of cells as bits, and the tables of a square board.

JAX has no 64-bit integers by default, so a set is two uint32 words, on the last axis but one. The
last axis has a set for each cell, or length 1. Every cell is thus worked on at once, in a few
operations on whole arrays that compile quickly and need no branch and no list of moves.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

WORD = 32
NONE, ALL = np.uint32(0), np.uint32(2**WORD - 1)
IS_HIGH = np.array([[False], [True]])
OFF_BOARD = -1
# Steps are (files, ranks). Those of the four lines lead to higher cells.
LINES = ((0, 1), (1, 0), (1, 1), (1, -1))
IS_DIAGONAL = np.array([all(step) for step in LINES])[:, None, None]
JUMPS = ((-2, -1), (-2, 1), (-1, -2), (-1, 2), (2, -1), (2, 1), (1, -2), (1, 2))
PAWN_STEPS = ((0, 1), (1, 1), (-1, 1))
UNDERPROMOTIONS = "rrrbbbnnn"  # the first planes, with each of the pawn's steps


class Geometry:
    """Where there is an axis of sides, the mover comes first."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.files, self.ranks = files, ranks = np.divmod(np.arange(size * size), size)
        across, ahead = files - files[:, None], ranks - ranks[:, None]  # [origin, target]
        cells = np.arange(size * size)
        self.cell = np.where(cells // WORD == IS_HIGH, 1 << cells % WORD, 0).astype(np.uint32)

        def sets(relation: Any) -> np.ndarray:
            return self.cell @ np.swapaxes(relation, -1, -2).astype(np.uint32)

        aligned = np.array([across * rank == ahead * file for file, rank in LINES])
        self.above = sets(aligned & (cells > cells[:, None]))  # [4, 2, cells]
        self.below = sets(aligned & (cells < cells[:, None]))
        self.knight = sets(abs(across * ahead) == 2)
        self.king = sets(np.maximum(abs(across), abs(ahead)) == 1)
        self.pawn = sets([(abs(across) == 1) & (ahead == way) for way in (1, -1)])
        self.pawn_front = sets([(abs(across) <= 1) & (ahead * way > 0) for way in (1, -1)])
        is_double_step = (size == 8) & (ranks[:, None] == 1) & (ahead == 2)
        self.pushes = sets((across == 0) & ((ahead == 1) | is_double_step))
        self.targets = self._targets()

    def _targets(self) -> np.ndarray:
        """[cells, planes]: where each action leads, or OFF_BOARD. Stored games fix the order."""
        size = self.size
        distances = [distance for distance in range(1 - size, size) if distance]
        slides = [(file * n, rank * n) for file, rank in LINES for n in distances]
        across, ahead = np.array([*PAWN_STEPS * 3, *slides, *JUMPS]).T
        files, ranks = self.files[:, None] + across, self.ranks[:, None] + ahead
        exists = (files >= 0) & (files < size) & (ranks >= 0) & (ranks < size)
        exists[self.ranks != size - 2, : len(UNDERPROMOTIONS)] = False
        return np.where(exists, files * size + ranks, OFF_BOARD).astype(np.int8)

    def packed(self, mask: Array) -> Array:
        """[..., cells] of bool as one set."""
        return union(self.cell, mask)

    def unpacked(self, cells: Array) -> Array:
        return meets(self.cell, cells)


geometry_of: Callable[[int], Geometry] = cache(Geometry)


def only_if(condition: Any, sets: Any) -> Array:
    """`condition` has no axis of words."""
    return jnp.where(condition[..., None, :], sets, NONE)


def union(sets: Any, mask: Array) -> Array:
    """Of the sets of those cells that are in the mask."""
    chosen = only_if(mask, sets)
    return lax.reduce_or(chosen, [chosen.ndim - 1])[..., None]


def merged(sets: Array) -> Array:
    """The union along the first axis."""
    return lax.reduce_or(sets, [0])


def meets(first: Any, second: Any) -> Array:
    shared = first & second
    return (shared[..., 0, :] | shared[..., 1, :]) != 0


def count(sets: Array) -> Array:
    counts = lax.population_count(sets).astype(jnp.int32)
    return counts[..., 0, :] + counts[..., 1, :]


def sight(occupied: Array, above: Any, below: Any) -> Array:
    """The cells of each line, both ways, up to and with the first that is occupied."""
    higher, lower = occupied & above, occupied & below
    upwards = jnp.where(IS_HIGH & (higher[..., :1, :] != 0), NONE, higher ^ (higher - 1))
    hidden = lower >> 1
    for places in (1, 2, 4, 8, 16):
        hidden |= hidden >> places
    downwards = jnp.where(~IS_HIGH & (lower[..., 1:, :] != 0), NONE, ~hidden)
    return above & upwards | below & downwards
