"""When a person would expect a pass or a resignation.

By the rules two passes score the board as it stands. People first take the dead stones off, and
do not take a pass in the middle of the game for a chance to end it. They resign well into the
game, and only once it has looked lost for a while.
"""

from typing import NamedTuple

from ..games import colour_sign
from ..games.trail import Move
from ..position import Position
from ..scoring.territory import judge_territory
from ..search.evaluators import Evaluator
from ..search.report import Report
from ..settings import Settings
from .levels import level_of
from .task import Task

# A point is open below this sureness. The opponent's pass is evidence that it is not.
SURE, SURE_AFTER_PASS = 0.5, 0.2
NEARLY_SETTLED = 0.06  # a share of the board: a seki keeps a few points open for ever

# The earliest resignation, in moves for each cell of the board.
OF_TERRITORY, OF_STONES = 0.4, 0.2
EARLIEST_PLY = 30  # where pieces move, unless the loss is proven
HOPELESS_SHARE = 0.05  # of the board, in points behind
HOPELESS_POINTS = 15  # and at least so many below full strength, where both sides go on erring


class Passing(NamedTuple):
    due: int | None = None  # the move to make without a search
    excluded: tuple[int, ...] = ()


def as_searched(position: Position, settings: Settings) -> Position:
    """With dead stones left, a second pass must not look like a win by the rules' count."""
    return position.reopened() if settings.leave_dead_stones else position


def passing_of(position: Position, evaluator: Evaluator, settings: Settings) -> Passing:
    game, passing = position.game, position.game.pass_action
    if not (game.territory and settings.leave_dead_stones) or passing is None:
        return Passing()
    if position.must_capture:
        return Passing()
    territory, opponent_passed = (
        judge_territory(position, evaluator),
        position.last_action == passing,
    )
    sureness = territory.sureness
    open_points = (sureness < (SURE_AFTER_PASS if opponent_passed else SURE)).sum()
    if not open_points:
        return Passing(due=passing)
    if open_points > NEARLY_SETTLED * game.width * game.height:
        return Passing(excluded=(passing,))
    # An open point can change hands, which moves the margin by two.
    if opponent_passed and abs(territory.margin) > 2 * open_points:
        # All that is left is to close the borders and fill the dame.
        cells = {action: game.cell_of(position.state, action) for action in position.legal_actions}
        return Passing(excluded=tuple(a for a, c in cells.items() if c and sureness[c] >= SURE))
    return Passing()


class Resigner:
    def __init__(self) -> None:
        # By colour: the game up to its last turn, and how many turns in a row had looked lost.
        self._runs: dict[int, tuple[tuple[Move, ...], int]] = {}

    def new_game(self) -> None:
        self._runs.clear()

    def resigns(self, task: Task, report: Report) -> bool:
        """To be asked at each turn, so that it can count them."""
        position, settings = task.position, task.settings
        if (1 + report.value) / 2 >= settings.resign_below or task.control.has_bans:
            self._runs.pop(position.to_play, None)
            return False
        is_certain = report.proof < 0
        has_lasted = self._turns_lost(position) >= settings.resign_turns or is_certain
        return has_lasted and _is_late(position, is_certain) and _is_far_behind(task)

    def _turns_lost(self, position: Position) -> int:
        before, turns = self._runs.get(position.to_play, ((), 0))
        moves = position.moves
        turns = turns + (moves != before) if moves[: len(before)] == before else 1
        self._runs[position.to_play] = moves, max(turns, 1)
        return max(turns, 1)


def prepare_resigning(task: Task) -> None:
    if task.settings.resign_below:
        _is_far_behind(task)


def _is_late(position: Position, is_certain: bool) -> bool:
    game = position.game
    if game.territory or game.fills_up:
        share = OF_TERRITORY if game.territory else OF_STONES
        return position.ply >= share * game.existing_cells().sum()
    return is_certain or position.ply >= EARLIEST_PLY


def _is_far_behind(task: Task) -> bool:
    """True where there are no points. A player that does not search plays on to the count."""
    position, game = task.position, task.position.game
    if not game.territory:
        return True
    if level_of(task).simulations == 1:
        return False
    margin = judge_territory(position, task.evaluator).expected_margin
    least = 0 if task.settings.is_full_strength else HOPELESS_POINTS
    hopeless = max(HOPELESS_SHARE * game.width * game.height, least)
    return -colour_sign(position.to_play) * margin > hopeless
