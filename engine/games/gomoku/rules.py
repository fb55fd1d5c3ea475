"""Gomoku, and tic-tac-toe as its smallest relative."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from ..in_a_row import InARow, RowState
from ..interface import Encoding, ForcedWin, Game, Observation
from ..line_patterns import NO_ROOM, grade, line_grades
from .continuous_fours import continuous_fours

FIVE, OPEN_FOUR, FOUR, OPEN_THREE = grade(0), grade(1, True), grade(1), grade(2, True)
GRADES_COUNTED = grade(3) + 1  # from a five down to a two
ROW_RULES = (
    "Players take turns to fill an empty place. {} in a row win: across, upright or diagonal."
    " A full board is a draw."
)


@dataclass(frozen=True)
class Gomoku(InARow):
    """Freestyle: five or more in a row win."""

    name = "gomoku"
    rules_text = ROW_RULES.format("Five or more")
    encoding = Encoding(input_planes=3 + 2 * (GRADES_COUNTED + 2))
    default_size = 15
    size_range = (5, 20)
    sgf_number = 4
    usual_opening = "swap2"
    has_fixed_move_names = True
    board_style = "intersections"
    line_length = 5

    def smaller_boards(self) -> list[Game]:
        """Below 9x9 nearly every well-played game is drawn, which teaches little."""
        return [type(self)(side, side) for side in (9, 11) if side < min(self.width, self.height)]

    def forced_win(self, state: RowState, nodes: ArrayLike) -> ForcedWin | None:
        return continuous_fours(self.own_view(state), self.overlines_win, nodes)

    def observe(self, state: RowState) -> Observation:
        """The stones, then for each side what a stone on each empty cell would make.

        That is how many lines of each grade, how many with any room, and whether it is a fork.
        """
        grades = line_grades(self.own_view(state), self.line_length, self.overlines_win)
        # Each plane counts the directions whose grade lies between two bounds.
        lowest = np.array([*range(GRADES_COUNTED), FIVE], np.int8)
        highest = np.array([*range(GRADES_COUNTED), NO_ROOM - 1], np.int8)
        counted = (grades[..., None] >= lowest) & (grades[..., None] <= highest)
        counts = counted.sum(1, dtype=jnp.float32)
        fours, threes = counts[..., FOUR], counts[..., OPEN_THREE]
        forks = (counts[..., OPEN_FOUR] > 0) | (fours + threes > 1)
        scale = np.array([1, 1, 1, 1, 0.5, 0.5, 0.25, 0.25], np.float32)
        own, other = jnp.concatenate([counts * scale, forks[..., None]], -1)
        stones, scalars = super().observe(state)
        return Observation(jnp.concatenate([stones, own, other], -1), scalars)


@dataclass(frozen=True)
class ExactGomoku(Gomoku):
    """Six or more in a row do not win, for either colour."""

    name = "gomoku-exact"
    variant_of = "gomoku"
    overlines_win = False
    rules_text = ROW_RULES.format("Exactly five")


@dataclass(frozen=True)
class TicTacToe(InARow):
    name = "tictactoe"
    rules_text = ROW_RULES.format("Three")
    encoding = Encoding(input_planes=3)
    default_size = 3
    size_range = (3, 3)
    line_length = 3
