"""Looks for a win in two moves. A search stops at the first win that it proves, however long, and
a network may steer it away from a sacrifice."""

import math
from collections.abc import Callable
from dataclasses import replace

from ..position import Position
from .report import Report
from .tree import WIN_SCORE

WIN_IN_TWO_MOVES = WIN_SCORE - 3
LONG_SEARCH = 2000  # simulations


def with_shortest_mate(report: Report, interrupted: Callable[[], bool]) -> Report:
    """For games whose players take turns. It can take a second, so it is not for use on a clock."""
    # After a search this long, the look costs little beside it.
    was_long = report.simulations >= max(len(report.position.legal_actions) ** 2, LONG_SEARCH)
    if not (0 < report.proof < WIN_IN_TWO_MOVES or (was_long and math.isnan(report.proof))):
        return report
    for move in report.candidates:
        if interrupted():
            break
        after = report.position.play(move.action)
        if not after.is_over and all(map(_wins_at_once, map(after.play, after.legal_actions))):
            best = move._replace(value=1.0, is_proven=True, line=(move.action,))
            others = (other for other in report.candidates if other is not move)
            return replace(report, candidates=(best, *others), proof=WIN_IN_TWO_MOVES)
    return report


def _wins_at_once(position: Position) -> bool:
    results = (position.play(action).black_value for action in position.legal_actions)
    return not position.is_over and any(results)
