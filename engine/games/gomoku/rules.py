"""Gomoku, and tic-tac-toe as its smallest relative."""

from dataclasses import dataclass

from jax import Array
from jax.typing import ArrayLike

from ..in_a_row import InARow, RowState
from ..interface import Encoding, ForcedWin, Game, Observation
from ..tactics import Threats
from .continuous_fours import continuous_fours
from .inputs import ENCODING, observation
from .threats import native

ROW_RULES = (
    "Players take turns to fill an empty place. {} in a row win: across, upright or diagonal."
    " A full board is a draw."
)


@dataclass(frozen=True)
class Gomoku(InARow):
    """Freestyle: five or more in a row win."""

    name = "gomoku"
    rules_text = ROW_RULES.format("Five or more")
    encoding = ENCODING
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

    def threat_memory(self, tree_nodes: int) -> int:
        """0 for a user's subclass, whose rules or boards the native code may not know."""
        is_ours = type(self).__module__.rpartition(".")[0] == __package__
        return native.memory_size(tree_nodes) * is_ours

    def read_threats(
        self, memory: Array, trees: Array, states: RowState, nodes: Array
    ) -> tuple[Array, Threats]:
        return native.read_threats(self, memory, trees, states, nodes)

    def observe(self, state: RowState) -> Observation:
        """Planes 0 to 2 are the mover's stones, the opponent's, and ones. The rest say what a stone
        on each empty cell would make. 3 to 11, for the mover: the directions with a five, an open
        four, a four, an open three, a three (halved), an open two (halved), a two (quartered) and
        any room (quartered), and whether it forks. 12 to 20: the same for the opponent.
        21 to 36, for the mover, across, down and along the falling and the rising diagonal: a four
        or better, an open three, a three, an open two. 37 to 43: two fours, four and open three,
        two open threes, a four and a lesser line (a three or an open two), an open three and a
        lesser line, two lesser lines, a foul. 44 to 66: the same for the opponent.
        The scalars: the mover needs exactly five, the mover has fouls, the same two for the
        opponent, a closed five does not win, ln(cells / 225), and the share of cells with a stone.
        """
        return observation(self, state, super().observe(state).planes)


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
