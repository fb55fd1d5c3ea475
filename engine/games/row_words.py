"""Boards as one machine word a row, where bit c is column c, for the games of lines."""

import operator
from collections.abc import Callable
from functools import reduce
from itertools import accumulate

import jax.numpy as jnp
import numpy as np
from jax import Array

from .line_patterns import DIRECTIONS


def column_bits(width: int) -> np.ndarray:
    return 1 << np.arange(width, dtype=np.uint32)


def words_of(marks: Array) -> Array:
    """[..., height, width] as [..., height]."""
    return jnp.sum(marks * column_bits(marks.shape[-1]), -1, dtype=jnp.uint32)


def viewer(words: Array, reach: int) -> Callable[[int, int], Array]:
    """Gives the words that mark each cell with a mark so many rows and columns away."""
    height = words.shape[-1]
    padded = jnp.pad(words, [(0, 0)] * (words.ndim - 1) + [(reach, reach)])

    def view(rows: int, columns: int) -> Array:
        moved = padded[..., reach + rows : reach + rows + height]
        return moved >> columns if columns >= 0 else moved << -columns

    return view


def completing(stones: Array, length: int, overlines_win: bool) -> Array:
    """Where one more stone would make a line. That may be on a stone, or past the last column."""
    view = viewer(stones, length)

    def runs(rows: int, columns: int) -> list[Array]:
        """Item n marks the cells with n stones next to them that way; no more, if it counts."""
        views = [view(rows * distance, columns * distance) for distance in range(1, length + 1)]
        at_least = accumulate(views[:-1], operator.and_, initial=~jnp.zeros_like(stones))
        if overlines_win:
            return list(at_least)
        return [run & ~beyond for run, beyond in zip(at_least, views, strict=True)]

    lines = (
        ahead & behind
        for rows, columns in DIRECTIONS
        for ahead, behind in zip(runs(rows, columns), runs(-rows, -columns)[::-1], strict=True)
    )
    return reduce(operator.or_, lines)
