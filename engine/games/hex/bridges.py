"""A network input for Hex: the cells that reach each edge by touching stones or by bridges.

Two cells with two empty neighbours in common form a bridge: whichever of those the opponent
takes, the other still joins them. Bridges that overlap are not told apart, so this is a hint
and no proof. It carries news across the whole board, which a shallow network cannot do.
"""

import jax.numpy as jnp
from jax import Array

from ...support.loops import FLOOD_STRIDE, settled

# The six (row, column) steps in order around a cell. Two in a row span a bridge.
RING = ((-1, 0), (-1, 1), (0, 1), (1, 0), (1, -1), (0, -1))
SPANS = tuple(zip(RING, (*RING[1:], RING[0]), strict=True))


def bridged_to_edges(board: Array) -> list[Array]:
    """Four masks of a square board whose positive stones join the rows.

    They are the first and last row for those stones, then the first and last column for the
    others. An empty cell is marked if a stone there would be.
    """
    views = jnp.stack([board, board[::-1, ::-1], -board.T, -board.T[::-1, ::-1]])
    top, bottom, left, right = _bridged_to_first_row(views)
    return [top, bottom[::-1, ::-1], left.T, right[::-1, ::-1].T]


def _bridged_to_first_row(boards: Array) -> Array:
    """A flood fill over one machine word a row."""
    row = jnp.arange(boards.shape[-1], dtype=jnp.uint32)
    bits = 1 << row
    own, empty = (jnp.sum(mask * bits, -1, dtype=jnp.uint32) for mask in (boards > 0, boards == 0))
    open_spans = [_shifted(empty, *first) & _shifted(empty, *second) for first, second in SPANS]
    bridges_to_edge = _shifted(empty, 1, 0) & _shifted(empty, 1, -1)
    start = jnp.where(row == 0, bits.sum(), jnp.where(row == 1, bridges_to_edge, 0))

    def spread(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        reached, stones = carry[0], carry[0] & own
        for (first, second), is_open in zip(SPANS, open_spans, strict=True):
            across = _shifted(stones, first[0] + second[0], first[1] + second[1])
            reached |= _shifted(stones, *first) | (across & is_open)
        return reached, jnp.any(reached & own != stones)

    reached, _ = settled(lambda carry: carry[1], spread, (start, jnp.bool_(True)), FLOOD_STRIDE)
    return (reached & (own | empty))[..., None] & bits > 0


def _shifted(words: Array, rows: int, columns: int) -> Array:
    count = words.shape[-1]
    moved = jnp.pad(words, ((0, 0), (2, 2)))[:, 2 - rows : 2 - rows + count]
    return moved << columns if columns >= 0 else moved >> -columns
