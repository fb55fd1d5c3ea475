"""Renju's forbidden points: where a black stone makes an overline, two fours or two threes.

A stone that makes exactly five is never forbidden. Boards are [height] row words.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from .windows import FIVE, all_but_one, all_of, any_of, lines_through, two_of, windows

DEEPEST = 20  # double threes that each depend on the next; the last is taken at face value


class Shapes(NamedTuple):
    """The empty cells on which a black stone would make each."""

    five: Array
    overline: Array  # this and the next two leave out the cells of those before
    double_four: Array
    double_three: Array  # to the eye: a three may have no allowed way to become a straight four
    straight_fours: Array  # [directions, height]


def shapes_of(black: Array, empty: Array) -> Shapes:
    stones, gaps = lines_through(black, FIVE, True), lines_through(empty, FIVE, False)
    before, *inside, after = windows(stones, FIVE + 2)
    is_exact, full = ~before & ~after, all_of(inside)
    fours = all_but_one(inside, windows(gaps, FIVE + 2)[1:-1]) & is_exact
    # A straight four lies in two neighbouring windows, and counts once.
    straight = fours[1:] & fours[:-1]
    distinct = jnp.concatenate([fours[:1], fours[1:] & ~straight])

    before, _, *inside, _, after = windows(stones, FIVE + 3)
    _, left, *between, right, _ = windows(gaps, FIVE + 3)
    threes = all_but_one(inside, between) & left & right & ~before & ~after

    five = any_of(any_of(full & is_exact)) & empty
    overline = any_of(any_of(full)) & (left_over := empty & ~five)
    double_four = (any_of(two_of(distinct)) | two_of(any_of(fours))) & left_over & ~overline
    double_three = two_of(any_of(threes)) & left_over & ~overline & ~double_four
    return Shapes(five, overline, double_four, double_three, any_of(straight) & empty)


def sure_fouls(black: Array, empty: Array) -> Array:
    """Some of the forbidden points, with no loop: all but the double threes."""
    shapes = shapes_of(black, empty)
    return shapes.overline | shapes.double_four


def suspects(black: Array, empty: Array) -> Array:
    """All the forbidden points and a few more, with no loop."""
    shapes = shapes_of(black, empty)
    return shapes.overline | shapes.double_four | shapes.double_three


class _Trial(NamedTuple):
    """Of double threes. At depth n the stones of n of them are down, and the last is on trial."""

    placed: Array  # [DEEPEST + 1, height]
    straight_fours: Array  # [DEEPEST + 1, directions, height]
    tried: Array  # [DEEPEST + 1, height] double threes of that depth's board
    cleared: Array  # [DEEPEST + 1, height] those of them that are allowed
    depth: Array  # -1 at the end
    fouls: Array


def fouls(black: Array, empty: Array) -> Array:
    """A three counts only if a point that makes it a straight four is allowed in its turn, and
    makes no five. That is recursive, so this keeps a stack. Most boards take one trip."""

    def trip(trial: _Trial) -> _Trial:
        depth = trial.depth
        above, below = jnp.maximum(depth - 1, 0), jnp.minimum(depth + 1, DEEPEST)
        placed, tried = trial.placed[depth], trial.tried[depth]
        shapes = shapes_of(black | placed, empty & ~placed)
        untried = jnp.where(depth < DEEPEST, shapes.double_three & ~tried, 0)
        barred = shapes.overline | shapes.double_four | shapes.double_three & ~trial.cleared[depth]

        points = shapes.straight_fours & ~trial.straight_fours[above] & ~shapes.five
        is_real = jnp.any(points & ~barred != 0, 1)
        doubtful = jnp.where(is_real[:, None], 0, points & untried)
        is_foul = is_real.sum() > 1
        is_open = ~is_foul & (jnp.sum(is_real | jnp.any(doubtful != 0, 1)) > 1)
        stone = _first_of(jnp.where(depth == 0, untried, jnp.where(is_open, any_of(doubtful), 0)))

        goes_down = jnp.any(stone != 0)
        acquitted = jnp.where(goes_down | is_foul, 0, placed ^ trial.placed[above])
        cleared = trial.cleared[above] | acquitted
        return _Trial(
            trial.placed.at[below].set(placed | stone),
            trial.straight_fours.at[depth].set(shapes.straight_fours),
            trial.tried.at[depth].set(tried | stone).at[below].set(0),
            trial.cleared.at[above].set(cleared).at[below].set(0),
            jnp.where(goes_down, depth + 1, depth - 1),
            barred,
        )

    stack = jnp.zeros((DEEPEST + 1, *black.shape), jnp.uint32)
    by_direction = jnp.zeros((DEEPEST + 1, 4, *black.shape), jnp.uint32)
    start = _Trial(stack, by_direction, stack, stack, jnp.int32(0), jnp.zeros_like(black))
    return jax.lax.while_loop(lambda trial: trial.depth >= 0, trip, start).fouls


def _first_of(words: Array) -> Array:
    return jnp.where(jnp.arange(len(words)) == jnp.argmax(words != 0), words & (~words + 1), 0)
