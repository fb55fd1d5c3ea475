"""A network input for games of lines: what a stone on each cell would make, in each direction.

A pattern is graded by the stones still missing from a winning line through the cell. It is open
if the last of them could go on either of two cells, so that one block is not enough. In Gomoku's
words the grades are five, open four, four, open three, three, open two, two, and so on.
"""

from functools import cache

import jax.numpy as jnp
import numpy as np
from jax import Array

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))  # (row, column) steps
EMPTY, OWN, BLOCKED = 0, 1, 2  # the digits of a pattern's number, in base 3
NO_ROOM = 100  # the grade where no line fits any more


def grade(missing: int, is_open: bool = False) -> int:
    """Lower is stronger."""
    return 2 * missing - is_open


def line_grades(board: Array, length: int, overlines_win: bool) -> Array:
    """[2, directions, rows, columns]: for positive stones, then negative. NO_ROOM on a stone."""
    table, offsets = _grade_table(length, overlines_win)
    reach, (height, width) = max(offsets), board.shape
    sides = jnp.stack([board, -board])
    digits = jnp.where(sides < 0, BLOCKED, sides).astype(jnp.int32)
    digits = jnp.pad(digits, ((0, 0), (reach, reach), (reach, reach)), constant_values=BLOCKED)
    numbers = [
        sum(
            3**place
            * digits[:, reach + rows * offset :, reach + columns * offset :][:, :height, :width]
            for place, offset in enumerate(offsets)
        )
        for rows, columns in DIRECTIONS
    ]
    grades = jnp.asarray(table).at[jnp.stack(numbers, 1)].get(mode="promise_in_bounds")
    return jnp.where(board == 0, grades, NO_ROOM)


@cache
def _grade_table(length: int, overlines_win: bool) -> tuple[np.ndarray, list[int]]:
    """The grade of every pattern around a stone, and the offsets of the pattern's cells."""
    reach = length - overlines_win
    places = 3 ** np.arange(2 * reach)
    numbers = np.arange(3 ** (2 * reach))[:, None]
    digits = numbers // places % 3
    halves = digits[:, reach - 1 :: -1], digits[:, reach:]
    run = 1 + sum(np.cumprod(half == OWN, 1).sum(1) for half in halves)
    wins = np.asarray(run >= length if overlines_win else run == length)
    grown = np.where(digits == EMPTY, numbers + OWN * places, numbers)
    ways = wins[grown].sum(1)
    grades = np.select([wins, ways > 1, ways == 1], [0, grade(1, True), grade(1)], NO_ROOM)
    for _ in range(length - 2):
        grades = np.minimum(grades, grades[grown].min(1) + grade(1))
    return grades.astype(np.int8), [*range(-reach, 0), *range(1, reach + 1)]
