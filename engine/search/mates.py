"""A search stops at the first win that it proves. This looks whether two moves would have done."""

from collections.abc import Callable
from dataclasses import replace

from ..position import Position
from .report import Report
from .tree import WIN_SCORE

WIN_IN_TWO_MOVES = WIN_SCORE - 3


def with_shortest_mate(report: Report, interrupted: Callable[[], bool]) -> Report:
    """For games whose players take turns. It can take a second, so it is not for use on a clock."""
    if not 0 < report.proof < WIN_IN_TWO_MOVES:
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
