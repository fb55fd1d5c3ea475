"""A search's report in the forms that GUIs draw."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from ..katago_figures import Figures, move_figures, win_rate

if TYPE_CHECKING:
    from ...engine.search.report import Candidate, Report

# Clients graph the best win rate of any listed move, so barely tried ones are left out.
SMALLEST_VISIT_SHARE = 0.005
LZ_KEYS = ("move", "visits", "winrate", "prior", "lcb", "order", "pv")
KATA_KEYS = (
    *("move", "visits", "winrate", "utility", "scoreLead", "scoreMean", "scoreStdev"),
    *("scoreSelfplay", "noResultValue", "prior", "lcb", "utilityLcb", "isSymmetryOf", "order"),
    *("pv", "pvVisits", "pvEdgeVisits", "movesOwnership", "movesOwnershipStdev"),
)
ON_REQUEST = ("noResultValue", "pvVisits", "pvEdgeVisits", "movesOwnership", "movesOwnershipStdev")


def short_share(share: float) -> str:
    return f"{share:.3f}".removeprefix("0")


def listed_moves(report: "Report", fewest: int = 0, most: int | None = None) -> "list[Candidate]":
    enough = max(SMALLEST_VISIT_SHARE * report.simulations, 1)
    moves = enumerate(report.candidates)
    listed = [move for rank, move in moves if move.visits >= enough or rank < max(fewest, 1)]
    return [move if move.visits else move._replace(value=report.value) for move in listed[:most]]


def info_line(listed: Sequence[Figures], as_floats: bool, extras: Collection[str] = ()) -> str:
    """Leela Zero's ten-thousandths, or KataGo's floats, which always have a decimal point."""

    def words(key: str, value: Any) -> str:
        if isinstance(value, float):
            value = f"{value:.4f}" if as_floats else round(10_000 * value)
        return f"{key} {' '.join(map(str, value)) if isinstance(value, list) else value}"

    keys = [key for key in KATA_KEYS if key in extras or key not in ON_REQUEST]
    return " ".join(
        "info " + " ".join(words(k, move[k]) for k in (keys if as_floats else LZ_KEYS) if k in move)
        for move in (move | {"pvEdgeVisits": move["pvVisits"]} for move in listed)
    )


def uct_graphics(report: "Report") -> str:
    """HexGui's and GoGui's live picture of a search."""
    position, line = report.position, []
    for action in report.best.line[: len(report.line_text(report.best.line))]:
        line.append(f"{position.gtp_colour[0].upper()} {position.format(action)}")
        position = position.play(action)
    moves = {report.position.format(move.action): move for move in listed_moves(report)}
    influence = (f"{name} {win_rate(move.value):.2f}" for name, move in moves.items())
    labels = (f"{name} {move.visits}" for name, move in moves.items())
    return (
        f"gogui-gfx:\nuct\nVAR {' '.join(line)}\nINFLUENCE {' '.join(influence)}\n"
        f"LABEL {' '.join(labels)}\nTEXT {report.summary()}\n\n"
    )


def kata_graphics(report: "Report") -> str:
    listed = move_figures(report, listed_moves(report))
    return f"gogui-gfx:\nkata {info_line(listed, as_floats=True)}\n\n"
