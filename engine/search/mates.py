"""Looks for a mate in two moves. A search stops at the first win that it proves, however long, and
a network may steer it away from a sacrifice."""

import math
from dataclasses import replace

from ..games import colour_sign
from ..games.pieces import PieceGame
from ..position import Position
from .control import Control
from .report import Report
from .tree import WIN_SCORE

WIN_IN_TWO_MOVES = WIN_SCORE - 3
LONG_SEARCH = 2000  # simulations


def with_shortest_mate(report: Report, control: Control) -> Report:
    """It can take a second, so it is not for use on a clock."""
    position, game = report.position, report.position.game
    # The look knows of no bans below the root.
    if not isinstance(game, PieceGame) or control.avoided is not None:
        return report
    # After a search this long, the look costs little beside it.
    was_long = report.simulations >= max(len(position.legal_actions) ** 2, LONG_SEARCH)
    if not (0 < report.proof < WIN_IN_TWO_MOVES or (was_long and math.isnan(report.proof))):
        return report
    for move in report.candidates:
        if control.interrupted():
            break
        after = position.play(move.action)
        if not after.is_over and all(map(_wins_at_once, map(after.play, after.legal_actions))):
            visits = max(move.visits, 1)  # front ends list only moves that have one
            best = move._replace(visits=visits, value=1.0, is_proven=True)
            best = best._replace(line=(move.action,), line_visits=())
            others = (other for other in report.candidates if other is not move)
            return replace(report, candidates=(best, *others), value=1.0, proof=WIN_IN_TWO_MOVES)
    return report


def _wins_at_once(position: Position) -> bool:
    results = (position.play(action).black_value for action in position.legal_actions)
    return not position.is_over and colour_sign(position.to_play) in results
