"""Whose the points of a board are with every stone alive, by floods over a word a row."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from ...support.loops import FLOOD_STRIDE, settled
from .rule_sets import Rules, Tax

GROUP_TAX = 2  # points, for the eyes that a group could never fill


def owners(board: Array) -> Array:
    """[rows, columns] of signs, for stones and for the empty points that reach one colour only."""
    stones, empty = _words(jnp.stack([board > 0, board < 0])), _words(board == 0)

    def spread(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        further = carry[0] | empty & _beside(carry[0])
        return further, jnp.any(further != carry[0])

    reached, _ = settled(lambda carry: carry[1], spread, (stones, jnp.bool(True)), FLOOD_STRIDE)
    black, white = reached[..., None] & _bits(board) > 0
    return black.astype(jnp.float32) - white


class _Count(NamedTuple):
    """Arrays have a first axis for Black and White."""

    reached: Array
    way: Array  # where the flood may go
    area: Array  # all zero until the first flood has found it
    tax: Array
    goes_on: Array


def taxed_lead(board: Array, in_atari: Array, rules: Rules, is_wanted: ArrayLike) -> Array:
    """Black's area less White's, after the tax. One loop finds the areas, and then each group.

    A group that touches a point of nobody's, or has a stone in atari, is in seki: that is KataGo's
    count. But a friendly pass leaves such points open, so then it must also be short of eyes.
    """
    stones = _words(jnp.stack([board > 0, board < 0]))
    empty, weak = _words(jnp.stack([board == 0, in_atari]))

    def step(count: _Count) -> _Count:
        further = count.reached | count.way & _beside(count.reached)
        has_stopped, is_group = count.goes_on & jnp.all(further == count.reached), count.area.any()
        area = jnp.where(has_stopped & ~is_group, further & ~further[::-1], count.area)
        eyes = _ones(further & empty)
        is_seki = jnp.any(further & (weak | _beside(empty & ~(area[0] | area[1]))) != 0, -1)
        is_seki &= (rules.friendly_pass == 0) | (eyes < GROUP_TAX)
        owed = jnp.where(is_seki, eyes, GROUP_TAX * (rules.tax == Tax.ALL) * further.any(-1))
        left = jnp.where(is_group, count.way & ~further, area) * (rules.tax != Tax.NONE)
        is_first_row = jnp.arange(len(board)) == jnp.argmax(left != 0, -1)[:, None]
        return _Count(
            jnp.where(has_stopped, is_first_row * (left & -left), further),
            jnp.where(has_stopped, left, count.way),
            area,
            count.tax + (has_stopped & is_group) * owed,
            count.goes_on & (~has_stopped | left.any()),
        )

    way, nothing = jnp.stack([empty, empty]), jnp.zeros(2, jnp.int32)
    start = _Count(stones, way, 0 * stones, nothing, jnp.asarray(is_wanted))
    count = settled(lambda count: count.goes_on, step, start, FLOOD_STRIDE)
    black, white = _ones(count.area) - count.tax
    return (black - white).astype(jnp.float32)


def _bits(grid: Array) -> Array:
    return 1 << jnp.arange(grid.shape[-1], dtype=jnp.uint32)


def _words(grids: Array) -> Array:
    return jnp.sum(grids * _bits(grids), -1, dtype=jnp.uint32)


def _beside(words: Array) -> Array:
    rows = jnp.pad(words, [(0, 0)] * (words.ndim - 1) + [(1, 1)])
    return words << 1 | words >> 1 | rows[..., 2:] | rows[..., :-2]


def _ones(words: Array) -> Array:
    return jnp.bitwise_count(words).sum(-1, dtype=jnp.int32)
