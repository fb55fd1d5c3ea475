"""Ladders as our networks see them, with no loop, so that any device finds them at a fixed cost.

A ladder is a zigzag whose end depends on the first stones near it. So all zigzags of the board are
followed at once, in strides that double. Ladders that turn, and other sequences of ataris, are left
to the network; `ladders` reads those too.
"""

from typing import TYPE_CHECKING

import jax.numpy as jnp
import numpy as np
from jax import Array

from .state import without_repeats

if TYPE_CHECKING:
    from .rules import Go

OFF_BOARD = 2
# Each turns one of the four diagonals into the one that leads down and to the right.
FLIPS = ((), (-1,), (-2,), (-2, -1))
# One sum for each chain counts, in two bits each, its liberties at which:
RUN_FAILS, ATARI_HOLDS, BOTH = 0, 2, 4


def ladder_planes(game: "Go", board: Array, chain: Array, liberties: Array) -> tuple[Array, Array]:
    """[cells] each: the stones that a ladder catches, and the moves of +1 that begin one.

    A chain in atari is taken to be on the move, and one with two liberties to be attacked first.
    """
    is_empty, sides = board == 0, np.array([[1], [-1]], np.int8)
    colours, free = jnp.stack(game.around(board, OFF_BOARD)), jnp.stack(game.around(liberties, 0))
    labels = jnp.stack(without_repeats(game.around(chain, 0))) * is_empty

    def any_beside(colour: np.ndarray, count: int) -> Array:
        return jnp.any((colours == colour[:, None]) & (free == count), 1)

    # These have a row for a stone of +1 on each point, and one for a stone of -1.
    room = jnp.sum(colours == 0, 0, dtype=jnp.int8)
    spare = jnp.sum((colours == sides[:, None]) * (labels > 0) * (free - 1), 1, dtype=jnp.int8)
    breaths = room + spare + 2 * any_beside(-sides, 1).astype(jnp.int8)
    runs_in_vain = _zigzags(game, board, liberties) & (room == 2) & ~any_beside(-sides, 2)

    def for_chains(rows: Array) -> Array:
        return jnp.where(colours > 0, rows[0], rows[1])

    left = for_chains(breaths) - (free - 1)  # once any other liberty has been filled
    fails = (left <= 1) | (left == 2) & for_chains(runs_in_vain)
    holds = for_chains(breaths[::-1]) >= 2
    marks = (fails << RUN_FAILS) + (holds << ATARI_HOLDS) + ((fails & holds) << BOTH)
    totals = jnp.zeros(game.cells + 1, jnp.int32)
    can_capture = totals.at[chain].add(jnp.any((colours == -board) & (free == 1), 0)) > 0
    totals = totals.at[labels.ravel()].add(marks.ravel()) * ~can_capture

    failing, holding, both = (totals[chain] >> at & 3 for at in (RUN_FAILS, ATARI_HOLDS, BOTH))
    is_caught = (liberties == 1) & (failing > 0) | (liberties == 2) & (failing * holding > both)
    beside = jnp.stack(game.around(failing * (board * liberties == -2), 0))
    return is_caught, jnp.any((labels > 0) & holds & (beside > fails), 0)


def _zigzags(game: "Go", board: Array, liberties: Array) -> Array:
    """[2, cells]: where a stone of +1, or of -1, that extends its chain is driven to its capture.

    A byte holds both colours under all `FLIPS`, and rows are laid end to end with a gap.
    """
    pitch = game.width + 2

    def colours(own: Array, opposing: Array) -> Array:
        """Bit 0 is for a runner of +1."""
        first = (board > 0) & own | (board < 0) & opposing
        return first + 2 * ((board < 0) & own | (board > 0) & opposing).astype(jnp.uint8)

    no, yes = jnp.bool(False), jnp.bool(True)
    masks = [3 * (board == 0).astype(jnp.uint8), colours(yes, no), colours(no, yes)]
    masks += [colours(liberties > 1, liberties == 1), colours(no, liberties <= 2)]
    grids = jnp.stack(masks).reshape(-1, game.height, game.width)
    packed = sum(jnp.flip(grids, axes) << 2 * k for k, axes in enumerate(FLIPS))
    packed = jnp.pad(packed, ((0, 0), (0, 0), (0, 2))).reshape(len(masks), -1)
    empty, own, opposing, helps, frail = packed

    def at(points: Array, offset: int) -> Array:
        padded = jnp.pad(points, (max(-offset, 0), max(offset, 0)))
        return padded[max(offset, 0) :][: len(points)]

    def step(ahead: int, aside: int) -> tuple[Array, Array]:
        """For a runner that comes from behind along a wall: whether it is caught near by, and
        whether an atari from ahead safely sends it aside."""
        is_alone = empty & ~at(helps, ahead) & ~at(helps, aside)
        is_held = is_alone & ~at(frail, -aside)
        # An atari from aside sends it against the edge or another wall, along which it cannot run.
        meets_wall = ~(at(is_open, 2 * ahead) | at(is_open, 2 * ahead + aside))
        is_helped = at(helps, ahead + aside) | at(helps, ahead - aside) | at(own, 2 * aside)
        is_pinned = is_held & meets_wall & ~(is_helped | at(helps, ahead + 2 * aside))
        outside = (2 * ahead, ahead - aside)  # the liberties of the stone that gives atari
        is_cut = at(own, outside[0]) & ~at(opposing, outside[1])
        is_cut |= at(own, outside[1]) & ~at(opposing, outside[0])
        return is_alone & ~(at(empty, ahead) & at(empty, aside)) | is_pinned, is_held & ~is_cut

    is_open = empty | helps
    (ends_down, downwards), (ends_right, rightwards) = step(pitch, 1), step(1, pitch)
    lost, goes_on = ends_down | downwards & at(ends_right, 1), downwards & at(rightwards, 1)
    for doubling in range((min(game.width, game.height) - 1).bit_length()):
        stride = pitch + 1 << doubling
        lost, goes_on = lost | goes_on & at(lost, stride), goes_on & at(goes_on, stride)
    lost_rightwards = ends_right | rightwards & at(lost, pitch)
    begun = at(own, -pitch) & at(lost_rightwards, 1) | at(own, -1) & at(lost, pitch)
    grid = begun.reshape(game.height, pitch)[:, : game.width]
    found = jnp.uint8(0)
    for k, axes in enumerate(FLIPS):
        found |= jnp.flip(grid, axes) >> 2 * k
    return found.ravel() & np.array([[1], [2]], np.uint8) > 0
