"""When a person would expect a pass or a resignation, in games of territory.

By the rules two passes score the board as it stands. People first take the dead stones off, and
do not take a pass in the middle of the game for a chance to end it.
"""

from typing import NamedTuple

from ..games import colour_sign
from ..position import Position
from ..scoring.territory import judge_territory
from ..search.evaluators import Evaluator
from ..settings import Settings

# A point is open below this sureness. The opponent's pass is evidence that it is not.
SURE, SURE_AFTER_PASS = 0.5, 0.2

# Shares of the board.
NEARLY_SETTLED = 0.06  # a seki keeps a few points open for ever
HOPELESS_DEFICIT = 0.05
EARLIEST_RESIGNATION = 0.4  # in moves


class PassResign(NamedTuple):
    due: int | None = None  # the move to make without a search
    excluded: tuple[int, ...] = ()
    may_resign: bool = True


def as_searched(position: Position, settings: Settings) -> Position:
    """With dead stones left, a second pass must not look like a win by the rules' count."""
    return position.reopened() if settings.leave_dead_stones else position


def pass_resign_of(position: Position, evaluator: Evaluator, settings: Settings) -> PassResign:
    game, passing = position.game, position.game.pass_action
    if not game.territory or passing is None:
        return PassResign()
    if not settings.leave_dead_stones and not settings.resign_below:
        return PassResign()
    territory, cells = judge_territory(position, evaluator), game.width * game.height
    deficit = -colour_sign(position.to_play) * territory.expected_margin
    is_late = position.ply > EARLIEST_RESIGNATION * cells
    pass_resign = PassResign(may_resign=is_late and deficit > HOPELESS_DEFICIT * cells)
    if not settings.leave_dead_stones or position.must_capture:
        return pass_resign
    opponent_passed = position.last_action == passing
    open_points = (territory.sureness < (SURE_AFTER_PASS if opponent_passed else SURE)).sum()
    if open_points > NEARLY_SETTLED * cells:
        return pass_resign._replace(excluded=(passing,))
    # An open point can change hands, which moves the margin by two.
    is_decided = abs(territory.margin) > 2 * open_points
    is_finished = not open_points or (opponent_passed and is_decided)
    return pass_resign._replace(due=passing if is_finished else None)
