"""For games of lines: what a stone on each cell would make, in each direction.

A pattern is graded by the stones still missing from a winning line through the cell. It is open
if the last of them could go on either of two cells, so that one block is not enough. In Gomoku's
words the grades are five, open four, four, open three, three, open two, two, and so on.

A pattern has two halves, which run outwards from the cell. Nothing beyond the first opposing stone
or the edge matters, so there are few halves, and a table of all their pairs is small.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))  # (row, column) steps
OPPOSING, EDGE, EMPTY, OWN = range(4)  # a half's cells
NO_ROOM = 100  # the grade where no line fits any more


class LineRule(NamedTuple):
    """What wins for one colour."""

    length: int
    overlines_win: bool = True
    closed_wins: bool = True  # a line of just that length, between two opposing stones


class Patterns(NamedTuple):
    """Each has the axes [half, half], for a stone between those two."""

    grades: np.ndarray
    runs: np.ndarray  # the stones in a row with it
    grown: np.ndarray  # [..., cells along the line] the flat place with a stone more on each


def grade(missing: int, is_open: bool = False) -> int:
    """Lower is stronger."""
    return 2 * missing - is_open


def half_number(cells: Sequence[Any]) -> Any:
    """From arrays of a half's cells, the nearest first."""
    number = 0
    for cell in reversed(cells):
        number = cell + 2 * number * (cell >= EMPTY)
    return number


def line_grades(board: Array, rules: tuple[LineRule, LineRule]) -> Array:
    """[2, directions, rows, columns]: for positive stones, then negative. NO_ROOM on a stone."""
    reach, (height, width) = rules[0].length, board.shape

    def grades_for(stones: Array, rule: LineRule) -> Array:
        cells = jnp.where(stones < 0, OPPOSING, EMPTY + stones).astype(jnp.int32)
        cells = jnp.pad(cells, reach, constant_values=EDGE)

        def half(rows: int, columns: int) -> Array:
            corners = [(reach + rows * far, reach + columns * far) for far in range(1, reach + 1)]
            return half_number([cells[top:, left:][:height, :width] for top, left in corners])

        table = patterns_of(rule).grades
        places = [half(-r, -c) * len(table) + half(r, c) for r, c in DIRECTIONS]
        return jnp.asarray(table.ravel()).at[jnp.stack(places)].get(mode="promise_in_bounds")

    grades = jnp.stack([grades_for(board, rules[0]), grades_for(-board, rules[1])])
    return jnp.where(board == 0, grades, NO_ROOM)


@cache
def patterns_of(rule: LineRule) -> Patterns:
    length = rule.length
    halves = np.arange(half_number([OWN] * length) + 1)
    cells, rest = [], halves
    for _ in range(length):
        cells.append(np.where(rest < EMPTY, rest, EMPTY + rest % 2))
        rest = (rest - cells[-1]) // 2
    cells = np.stack(cells, 1)
    run = np.cumprod(cells == OWN, 1).sum(1)
    is_closed = cells[halves, np.minimum(run, length - 1)] == OPPOSING
    runs = 1 + run[:, None] + run
    wins = (runs == length) & (rule.closed_wins | ~(is_closed[:, None] & is_closed))
    wins |= (runs > length) & rule.overlines_win

    longer = halves[:, None] + ((cells == EMPTY) << np.arange(length))
    before = longer[:, None, ::-1] * len(halves) + halves[:, None]
    after = halves[:, None, None] * len(halves) + longer
    grown = np.concatenate([before, after], -1)
    ways = wins.ravel()[grown].sum(-1)
    grades = np.select([wins, ways > 1, ways == 1], [0, grade(1, True), grade(1)], NO_ROOM)
    for _ in range(length - 2):
        grades = np.minimum(grades, grades.ravel()[grown].min(-1) + grade(1))
    return Patterns(grades.astype(np.int8), runs, grown)
