"""A run's curves, as one picture."""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...engine.support.files import write_atomically
from ...engine.support.pictures import BLUE, GREY, ORANGE, picture_of
from .ladder import Ladder

Rows = Sequence[dict[str, Any]]

CURVES = {
    "policy_loss": "Policy loss",
    "value_loss": "Value loss",
    "q_loss": "q loss",
    "policy_accuracy": "Policy accuracy",
    "game_length": "Game length (moves)",
    "first_player_wins": "First player's wins",
}
SHARES = ("policy_accuracy", "first_player_wins")
MOST_OWN_TERMS = 12
SMOOTHED_POINTS = 60
NARROWEST_LABELLED_STAGE = 0.05
FEWEST_CALIBRATION_POSITIONS = 50


class EloPoint(NamedTuple):
    minutes: float  # of cores
    elo: float
    margin: float
    is_best: bool


def curves_in(rows: Rows) -> dict[str, str]:
    """Their titles by their names: those that this run has, and the terms of a user's own."""
    names = {name for row in rows for name, figure in row.items() if figure is not None}
    own = sorted(name for name in names - CURVES.keys() if name.endswith("_loss"))
    titles = CURVES | {name: name.replace("_", " ").capitalize() for name in own[:MOST_OWN_TERMS]}
    return {name: title for name, title in titles.items() if name in names}


def elo_points(rows: Rows, ladder: Ladder) -> list[EloPoint]:
    """A checkpoint that is older than the rows stands at the start."""
    minutes = {row["round"]: row["core_seconds"] / 60 for row in rows if _is_whole(row, "round")}
    best = rows[-1]["best_round"] if rows and _is_whole(rows[-1], "best_round") else -1
    return [
        EloPoint(minutes.get(number, 0), elo, margin, number == best)
        for number, elo, margin in ladder.standings(best)
    ]


def elo_title(ladder: Ladder) -> str:
    return f"Elo on {ladder.board}" + "".join(f", over round {n}" for n in ladder.rounds[:1] if n)


def _is_whole(row: dict[str, Any], name: str) -> bool:
    return isinstance(row.get(name), int)


def draw_progress(rows: Rows, ladder: Ladder, path: Path, title: str) -> None:
    curves = curves_in(rows)
    lines = math.ceil((len(curves) + 3) / 3)
    figure = Figure(figsize=(13, 3 * lines), layout="constrained")
    figure.suptitle(title, parse_math=False, fontsize=14)
    panels = [figure.add_subplot(lines, 3, place + 1) for place in range(len(curves) + 3)]
    _draw_elo(panels[0], rows, ladder)
    for panel, (name, label) in zip(panels[1:-2], curves.items(), strict=True):
        _draw_curve(panel, rows, name)
        panel.set_title(label)
    _draw_resignations(panels[-2], rows)
    for panel in panels[:-1]:
        _mark_boards(panel, rows)
    panels[0].set_xlim(left=-0.02 * panels[0].get_xlim()[1])  # or the axis hides the first bar
    _draw_calibration(panels[-1], rows)
    write_atomically(path, picture_of(figure))


def _series(rows: Rows, name: str) -> tuple[np.ndarray, np.ndarray]:
    known = [row for row in rows if row.get(name) is not None]
    return np.array([row["core_seconds"] / 60 for row in known]), np.array([r[name] for r in known])


def _grouped(values: np.ndarray, groups: int) -> np.ndarray:
    """Means of runs of neighbours."""
    parts = np.array_split(values, max(1, min(groups, len(values))))
    return np.array([part.mean() for part in parts if len(part)])


def _draw_curve(panel: Axes, rows: Rows, name: str) -> None:
    minutes, values = _series(rows, name)
    panel.plot(minutes, values, ".", color=BLUE, alpha=0.25, markersize=3)
    groups = min(SMOOTHED_POINTS, max(len(values) // 3, 10))
    panel.plot(_grouped(minutes, groups), _grouped(values, groups), color=BLUE)
    if name in SHARES:
        panel.set_ylim(0, 1)
        panel.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_elo(panel: Axes, rows: Rows, ladder: Ladder) -> None:
    panel.set_title(elo_title(ladder))
    if not (points := elo_points(rows, ladder)):
        panel.text(0.5, 0.5, "no match yet", color=GREY, ha="center", transform=panel.transAxes)
        panel.set_yticks([])
        return
    minutes, elo, margin, is_best = np.array(points).T
    panel.plot(minutes, elo, "o-", color=BLUE, markersize=3, clip_on=False, in_layout=False)
    bars = {"color": BLUE, "alpha": 0.4, "linewidth": 2, "clip_on": False, "in_layout": False}
    panel.vlines(minutes, elo - margin, elo + margin, label="gap to the best, 95%", **bars)
    panel.plot(minutes[is_best > 0], elo[is_best > 0], "o", color=ORANGE, label="best network")
    panel.margins(y=0.12)  # for the boards' names
    panel.legend(loc="lower right")


def _draw_resignations(panel: Axes, rows: Rows) -> None:
    minutes, checked = (_grouped(values, 12) for values in _series(rows, "resignations_checked"))
    false = _grouped(_series(rows, "false_resignations")[1], 12)
    seen = checked > 0
    panel.plot(minutes[seen], false[seen] / checked[seen], "o-", color=BLUE, markersize=4)
    panel.set_ylim(0, max(0.1, panel.get_ylim()[1]))
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.set_title("False resignations")


def _mark_boards(panel: Axes, rows: Rows) -> None:
    start, total = 0.0, max(rows[-1]["core_seconds"] / 60, 0.01)
    for board, stage in itertools.groupby(rows, lambda row: row["board"]):
        end = list(stage)[-1]["core_seconds"] / 60
        panel.axvline(start, color=GREY, linewidth=0.8, linestyle=":")
        if end - start > NARROWEST_LABELLED_STAGE * total:
            place = {"transform": panel.get_xaxis_transform(), "ha": "center", "va": "top"}
            panel.text((start + end) / 2, 0.99, board, color=GREY, fontsize=8, **place)
        start = end
    panel.set_xlim(0, total * 1.02)
    panel.set_xlabel("Core-minutes")


def _draw_calibration(panel: Axes, rows: Rows) -> None:
    recent = rows[-max(len(rows) // 4, 1) :]
    table = np.sum([row["calibration"] for row in recent], 0).reshape(-1, 3)
    count, predicted, actual = table[table[:, 0] >= FEWEST_CALIBRATION_POSITIONS].T
    panel.fill_between([0.5, 1], 0.4, [0.5, 1], color=ORANGE, alpha=0.12, linewidth=0)
    panel.text(0.98, 0.43, "overconfident", color=ORANGE, ha="right")
    panel.text(0.52, 0.95, "too cautious", color=GREY)
    panel.plot([0.5, 1], [0.5, 1], color=GREY, linewidth=0.8)
    panel.plot(predicted / count, actual / count, "o-", color=BLUE, clip_on=False, in_layout=False)
    panel.set(xlim=(0.5, 1), ylim=(0.4, 1), xlabel="Predicted for the favourite", ylabel="Won")
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    panel.set_title("Value calibration (last quarter of the run)")
