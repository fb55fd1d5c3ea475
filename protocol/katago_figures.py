"""A search's findings under KataGo's names, for its GTP commands and its analysis engine."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..engine.search.report import Candidate, Report
    from ..engine.search.scores import Scores

Figures = dict[str, Any]


def win_rate(value: float) -> float:
    return min(max((1 + value) / 2, 0.0), 1.0)


def value_figures(value: float, scores: "Scores | None", sign: int) -> Figures:
    """From the mover's. `sign` is -1 to report the opponent's."""
    return {
        "winrate": win_rate(sign * value),
        "utility": sign * (value + scores.bonus if scores else value),
        "scoreLead": sign * scores.lead if scores else 0.0,
        "scoreSelfplay": sign * scores.mean if scores else 0.0,
        "scoreStdev": scores.deviation if scores else 0.0,
    }


def root_figures(report: "Report", sign: int, otherwise: "Scores | None" = None) -> Figures:
    """Means over all simulations, but what is proven is exact, and the swap counts if better."""
    value, scores = report.mean_value, report.scores or otherwise
    if not math.isnan(report.proof) or abs(report.value) == 1:
        value, scores = None, scores and (report.best.scores or scores)._replace(bonus=0.0)
    value = report.value if value is None else value
    if (swapped := report.swap_value) is not None and swapped > 0:
        value = swapped
    return value_figures(value, scores, sign)


def move_figures(
    report: "Report",
    moves: "Sequence[Candidate]",
    sign: int = 1,
    replies: int | None = None,
    swap_word: str = "swap-pieces",
) -> list[Figures]:
    """In order, with the swap among them where the rules allow it. `replies` limits the lines."""
    listed = [_figures(report, move, sign, replies) for move in moves]
    if (value := report.swap_value) is not None:
        swap = report.best._replace(value=value, prior=0.0, visits=max(report.best.visits, 1))
        swap = _figures(report, swap, sign, 0) | {"move": swap_word, "pv": [swap_word]}
        listed.insert(sum(move.value >= value for move in moves) if value <= 0 else 0, swap)
    return [figures | {"order": order} for order, figures in enumerate(listed)]


def _figures(report: "Report", move: "Candidate", sign: int, replies: int | None) -> Figures:
    position, actions = report.position, move.line[: None if replies is None else replies + 1]
    is_plain = position.game.has_fixed_move_names  # playing every line out would take milliseconds
    line = list(map(position.format, actions)) if is_plain else report.line_text(actions)
    scores, rate = move.scores or report.scores, win_rate(move.value)
    doubt = 0 if move.is_proven else 1.96 * math.sqrt(rate * (1 - rate) / max(move.visits, 1))
    figures = {"move": line[0], "visits": move.visits, **value_figures(move.value, scores, sign)}
    figures |= {
        "scoreMean": figures["scoreLead"],
        "noResultValue": scores.no_result if scores else 0.0,
        "prior": move.prior,
        "lcb": win_rate(sign * (move.value - 2 * doubt)),
        "utilityLcb": figures["utility"] - sign * 2 * doubt,
        "pv": line,
        "pvVisits": [move.visits, *move.line_visits][: len(line)],
    }
    figures["pvVisits"] += [0] * (len(line) - len(figures["pvVisits"]))
    if move.symmetry_of is not None:
        figures["isSymmetryOf"] = report.position.format(move.symmetry_of)
    return figures
