"""Gomoku's victory by continuous fours (VCF): each move threatens five, until one does so twice.

The defender never has a choice, so a depth-first search reads far for little. It may miss a win,
but what it finds is one.
"""

import operator
from functools import cache, reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ..interface import ForcedWin
from ..line_patterns import DIRECTIONS
from ..row_words import column_bits, completing, viewer, words_of
from .fouls import suspects

FIVE = 5
MOST_FOURS = 20


class _Search(NamedTuple):
    """Each stack is [MOST_FOURS + 1, height] row words, with the attacker to move."""

    own: Array
    other: Array
    untried: Array
    depth: Array
    nodes: Array
    is_won: Array


def continuous_fours(
    board: Array, overlines_win: bool, nodes: ArrayLike, is_black: Array | None = None
) -> ForcedWin:
    """For the positive stones of [height, width], which must have no five to make.

    Under Renju, `is_black` tells whose they are, and `overlines_win` is ignored. A line in which
    Black would need a point that may be forbidden is then left to the search.
    """
    own_overlines, other_overlines = (
        (overlines_win, overlines_win) if is_black is None else (~is_black, is_black)
    )
    height, width = board.shape
    on_board, rows = column_bits(width).sum(dtype=np.uint32), jnp.arange(height)

    def first_of(words: Array) -> tuple[Array, Array]:
        """A cell, and the words that mark only it."""
        row = jnp.argmax(words != 0)
        bit = words[row] & (~words[row] + 1)
        column = jax.lax.population_count(bit - 1).astype(jnp.int32)
        return row * width + column, jnp.where(rows == row, bit, 0)

    def enter(search: _Search) -> _Search:
        depth = search.depth
        own, other, near = search.own[depth], search.other[depth], search.untried[depth]
        empty = on_board & ~own & ~other
        threats = _fives(other, other_overlines) & empty
        count = jax.lax.population_count(threats).sum()
        free = jnp.where(count == 0, empty, jnp.where(count == 1, threats, 0))
        if is_black is None:
            fours, doubles = _fours(own, empty, own_overlines)
        else:
            barred = suspects(jnp.where(is_black, own, other), empty)
            (fours, unblockable), (doubles, _) = _fours(own, jnp.stack([empty, barred]), ~is_black)
            free &= ~jnp.where(is_black, barred, unblockable)
        is_won = jnp.any(doubles & free != 0) & (depth < MOST_FOURS)
        tried = jnp.where(is_won, doubles, fours & (near | threats)) & free
        untried = search.untried.at[depth].set(tried)
        search = search._replace(untried=untried, nodes=search.nodes + 1, is_won=is_won)

        def is_spent(depth: Array) -> Array:
            return (depth >= 0) & ((depth == MOST_FOURS) | jnp.all(untried[depth] == 0))

        return search._replace(depth=jax.lax.while_loop(is_spent, lambda depth: depth - 1, depth))

    def make_four(search: _Search) -> _Search:
        depth = search.depth
        move, stone = first_of(search.untried[depth])
        own, other = search.own[depth] | stone, search.other[depth]
        block = _fives(own, own_overlines) & on_board & ~own & ~other
        # A four that owes nothing to the last one could have come first.
        left, near = search.untried[depth] ^ stone, jnp.asarray(_stars(height, width))[move]
        return search._replace(
            own=search.own.at[depth + 1].set(own),
            other=search.other.at[depth + 1].set(other | block),
            untried=search.untried.at[depth].set(left).at[depth + 1].set(near),
            depth=depth + 1,
        )

    def goes_on(search: _Search) -> Array:
        return ~search.is_won & (search.depth >= 0) & (search.nodes < nodes)

    def step(search: _Search) -> _Search:
        search = enter(search)
        is_stuck, depth = search.depth < 0, jnp.maximum(search.depth, 0)
        search = make_four(search._replace(depth=depth))
        return search._replace(depth=jnp.where(is_stuck, -1, search.depth))

    def line_of(search: _Search) -> Array:
        """The last four has two blocks: the defender takes one, and the other makes five."""
        stones, blocks = (stack[1:] ^ stack[:-1] for stack in (search.own, search.other))
        (fours, _), (replies, taken) = jax.lax.map(first_of, stones), jax.lax.map(first_of, blocks)
        five, _ = first_of((blocks ^ taken)[search.depth - 1])
        line = jnp.append(jnp.stack([fours, replies], 1), 0)
        return line.at[2 * search.depth].set(five)

    blank = jnp.zeros((MOST_FOURS + 1, height), jnp.uint32)
    own, other, empty = (blank.at[0].set(words_of(board == stone)) for stone in (1, -1, 0))
    zero = jnp.int32(0)
    start = _Search(own, other, empty, zero, zero, jnp.bool_(False))
    end = jax.lax.while_loop(goes_on, step, start)
    first, _ = first_of(end.own[1] ^ end.own[0])  # so that a leaf need not pay for the line
    return ForcedWin(first, jnp.where(end.is_won, 2 * end.depth + 1, 0), line_of(end))


def _fives(stones: Array, overlines_win: bool | Array) -> Array:
    if isinstance(overlines_win, bool):
        return completing(stones, FIVE, overlines_win)
    return jnp.where(overlines_win, _fives(stones, True), _fives(stones, False))


def _fours(own: Array, empty: Array, overlines_win: bool | Array) -> tuple[Array, Array]:
    """The cells on which a stone would leave a five to make, and those that would leave two."""
    once = twice = jnp.zeros_like(empty)
    too_long = jnp.where(overlines_win, np.uint32(0), ~np.uint32(0))
    view_own, view_empty = viewer(own, FIVE), viewer(empty, FIVE)
    for rows, columns in DIRECTIONS:
        stones = {at: view_own(rows * at, columns * at) for at in range(-FIVE, FIVE + 1) if at}
        for gap in {*range(1 - FIVE, FIVE)} - {0}:
            lines = []
            for start in range(max(gap, 0) + 1 - FIVE, min(gap, 0) + 1):
                needed = [stones[at] for at in range(start, start + FIVE) if at not in (0, gap)]
                if overlines_win is not True:
                    needed.append(~((stones[start - 1] | stones[start + FIVE]) & too_long))
                lines.append(reduce(operator.and_, needed))
            four = reduce(operator.or_, lines) & view_empty(rows * gap, columns * gap)
            once, twice = once | four, twice | once & four
    return once, twice


@cache
def _stars(height: int, width: int) -> np.ndarray:
    """[cells, height] row words: the cells that could be in one five with each."""
    rows, columns = np.divmod(np.arange(height * width), width)
    down, across = abs(rows[:, None] - rows), abs(columns[:, None] - columns)
    star = ((down * across == 0) | (down == across)) & (np.maximum(down, across) < FIVE)
    return (star.reshape(-1, height, width) * column_bits(width)).sum(-1, dtype=np.uint32)
