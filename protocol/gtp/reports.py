"""A search's report in the forms that GUIs draw."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...engine.search.report import Candidate, Report

# Clients graph the best win rate of any listed move, so barely tried ones are left out.
SMALLEST_VISIT_SHARE = 0.005


def win_rate(value: float) -> float:
    return min(max((1 + value) / 2, 0), 1)


def short_share(share: float) -> str:
    return f"{share:.3f}".removeprefix("0")


def listed_moves(report: "Report", fewest: int = 0, most: int | None = None) -> "list[Candidate]":
    enough = max(SMALLEST_VISIT_SHARE * report.simulations, 1)
    moves = enumerate(report.candidates)
    listed = [move for rank, move in moves if move.visits >= enough or rank < max(fewest, 1)]
    return [move if move.visits else move._replace(value=report.value) for move in listed[:most]]


def info_line(
    report: "Report",
    moves: "list[Candidate]",
    as_floats: bool,
    leads: Mapping[int, float] | None = None,
) -> str:
    """Leela Zero's ten-thousandths, or KataGo's floats, which always have a decimal point."""

    def number(share: float) -> str:
        return f"{share:.4f}" if as_floats else str(round(10_000 * share))

    blocks = []
    for order, move in enumerate(moves):
        rate = win_rate(move.value)
        error = 0 if move.is_proven else math.sqrt(rate * (1 - rate) / max(move.visits, 1))
        lead = leads[move.action] if leads else 0
        kata = f" utility {move.value:.4f} scoreLead {lead:.1f}" if as_floats else ""
        line = report.line_text(move.line)
        blocks.append(
            f"info move {line[0]} visits {move.visits} winrate {number(rate)}{kata}"
            f" prior {number(move.prior)} lcb {number(max(rate - 1.96 * error, 0))}"
            f" order {order} pv {' '.join(line)}"
        )
    return " ".join(blocks)


def uct_graphics(report: "Report") -> str:
    """HexGui's and GoGui's live picture of a search."""
    position, line = report.position, []
    for action in report.best.line[: len(report.line_text(report.best.line))]:
        line.append(f"{position.mover_name[0].upper()} {position.format(action)}")
        position = position.play(action)
    moves = {report.position.format(move.action): move for move in listed_moves(report)}
    influence = (f"{name} {win_rate(move.value):.2f}" for name, move in moves.items())
    labels = (f"{name} {move.visits}" for name, move in moves.items())
    return (
        f"gogui-gfx:\nuct\nVAR {' '.join(line)}\nINFLUENCE {' '.join(influence)}\n"
        f"LABEL {' '.join(labels)}\nTEXT {report.summary()}\n\n"
    )


def kata_graphics(report: "Report") -> str:
    return f"gogui-gfx:\nkata {info_line(report, listed_moves(report), as_floats=True)}\n\n"
