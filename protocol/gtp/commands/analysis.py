"""What the last search found, and HexGui's menu of analysis commands."""

from typing import TYPE_CHECKING

from ....engine.errors import InputError
from ..reports import short_share, win_rate
from . import solving
from .table import Context, command, parse_colour, parse_count

if TYPE_CHECKING:
    from ....engine.search.report import Report

MENU = """\
pspairs/Policy/nn-policy
gfx/Policy Heat Map/nn-policy-gfx
pspairs/Q Values/nn-q-values
pspairs/Policy and Q (MoHex style)/nn_evaluate_actions
string/Network Evaluation/nn_evaluate
pspairs/Search: Top Moves/mohex-find-top-moves %m
none/Search: Live, until stopped/gogui-gfx-analyze %m
pspairs/Last Search: Visits/mohex-visits
pspairs/Last Search: Values/mohex-values
pspairs/Last Search: Priors/mohex-prior-values
var/Last Search: Best Line/mohex-get-pv
string/Last Search: Statistics/mohex-search-statistics
param/Settings/param
param/Settings in MoHex's Names/param_mohex
param/Game Settings/param_game
param/Network Settings/param_nn
string/List Networks/nn_ls
none/Load Network/nn_load %r
string/Show Board/showboard"""


def _last_report(context: Context) -> "Report":
    if not (report := context.engine.session.last_report):
        raise InputError("No previous search")
    return report


@command("hexgui-analyze_commands")
def hexgui_menu(context: Context) -> str:
    """The entries of HexGui's analyze menu."""
    return f"{MENU}\n{solving.MENU}"


@command("mohex-values")
def values(context: Context) -> str:
    """`move .559@145`: the mover's win rate and the visits. `W` and `L` are proven."""
    report, words = _last_report(context), []
    for move in report.candidates:
        value = (
            "WL"[move.value < 0]
            if move.is_proven and move.value
            else short_share(win_rate(move.value))
        )
        words += [
            report.position.format(move.action),
            f"{value}@{move.visits}" if move.visits else "0",
        ]
    return " ".join(words)


@command("mohex-visits")
def visits(context: Context) -> str:
    """`move visits` for the moves that were searched."""
    report = _last_report(context)
    return " ".join(
        f"{report.position.format(c.action)} {c.visits}" for c in report.candidates if c.visits
    )


@command("mohex-prior-values")
def prior_values(context: Context) -> str:
    """`move prior` at the root of the last search."""
    report = _last_report(context)
    return " ".join(f"{report.position.format(c.action)} {c.prior:.3f}" for c in report.candidates)


@command("mohex-get-pv")
def best_line(context: Context) -> str:
    """The best line of the last search."""
    report = _last_report(context)
    return " ".join(report.line_text(report.best.line))


@command("mohex-search-statistics")
def statistics(context: Context) -> str:
    """Simulations, time, rate, win rate and best line of the last search."""
    report = _last_report(context)
    rows = {
        "Count": report.simulations,
        "GamesPlayed": report.simulations - report.inherited,
        "Time": f"{report.seconds:.2f}",
        "Games/s": f"{report.rate:.1f}",
        "Score": f"{win_rate(report.value):.2f}",
        "Sequence": best_line(context),
    }
    return "".join(f"\n{name:15}{value}" for name, value in rows.items())


@command("mohex-find-top-moves COLOUR [N]")
def top_moves(context: Context, colour: str, count: str = "10") -> str:
    """Search, and give `move rank@win-rate` for the best N moves."""
    side, most = parse_colour(context, colour), parse_count("the number of moves", count, low=1)
    report = context.engine.analyse(side, context.control())
    searched = [move for move in report.candidates if move.visits] or [report.best]
    return " ".join(
        f"{report.position.format(move.action)}"
        f" {rank}@{win_rate(move.value if move.visits else report.value):.3f}"
        for rank, move in enumerate(searched[:most], 1)
    )
