"""Every run of cells through every cell at once, for the rules that mind what lies around a five.

Arrays are row words of [places, directions, height]. A place is a distance along the direction or,
once cells are grouped, the start of a window.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..line_patterns import DIRECTIONS

FIVE = 5


def lines_through(words: Array, reach: int, middle: bool | None = None) -> Array:
    """Place `reach + n` marks the cells that have a mark n steps on. Bits past the last column mean
    nothing. A `middle` stands in for the mark of the cell itself."""
    (height,), steps = words.shape, np.arange(-reach, reach + 1)[:, None, None]
    rows, columns = np.array(DIRECTIONS).T[..., None]
    padded = jnp.pad(words << reach, reach)
    moved = jnp.stack([padded[start : start + height] for start in range(len(steps))])
    lines = jnp.where(rows > 0, moved[:, None], moved[reach])
    lines >>= (reach + steps * columns).astype(np.uint32)
    if middle is None:
        return lines
    return jnp.where(steps == 0, ~np.uint32(0) if middle else np.uint32(0), lines)


def windows(lines: Array, length: int) -> list[Array]:
    """Item n is the nth cell of each window of this length."""
    return [lines[at : at + len(lines) - length + 1] for at in range(length)]


def all_of(cells: list[Array]) -> Array:
    return cells[0] & all_of(cells[1:]) if len(cells) > 1 else cells[0]


def all_but_one(stones: list[Array], empty: list[Array]) -> Array:
    """The windows that are full of stones but for one empty cell."""
    full, gapped = stones[0], empty[0]
    for stone, gap in zip(stones[1:], empty[1:], strict=True):
        full, gapped = full & stone, gapped & stone | full & gap
    return gapped


def any_of(words: Array) -> Array:
    """Along the first axis."""
    return jax.lax.reduce_or(words, [0])


def two_of(words: Array) -> Array:
    """The cells that at least two of these mark."""
    once, twice = words[0], jnp.zeros_like(words[0])
    for each in words[1:]:
        once, twice = once | each, twice | once & each
    return twice
