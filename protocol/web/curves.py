"""A run's training curves, as figures for the page to draw."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...selfplay.loop.folder import RunFolder
from ...selfplay.loop.plots import SHARES, curves_in, elo_points, elo_title

MOST_POINTS = 80
LARGEST_FIGURE = 1e30
TOTALS = ("round", "games", "positions", "core_seconds", "best_round")

Row = dict[str, Any]


def run_view(folder: Path) -> dict[str, Any]:
    run = RunFolder(folder)
    rows = [row for row in run.read_metrics() if _has(row, "core_seconds")]
    curves = [
        {"title": title, "isShare": name in SHARES, "points": _smoothed(_points(rows, name))}
        for name, title in curves_in(rows).items()
    ]
    rated = elo_points(rows, ladder := run.ladder(rows))
    elo = {
        "title": elo_title(ladder),
        "points": [[each.minutes, each.elo] for each in rated],
        "margins": [each.margin for each in rated],
        "marked": next((place for place, each in enumerate(rated) if each.is_best), -1),
    }
    boards = [row.get("board") for row in rows]
    return {
        "totals": {name: rows[-1][name] for name in TOTALS if rows and _has(rows[-1], name)},
        "curves": [curve for curve in (elo, *curves) if curve["points"]],
        "stages": [
            {"board": str(board), "from": rows[index - 1]["core_seconds"] / 60 if index else 0}
            for index, board in enumerate(boards)
            if board and (index == 0 or board != boards[index - 1])
        ],
    }


def _has(row: Row, name: str) -> bool:
    return isinstance(row.get(name), int | float) and abs(row[name]) < LARGEST_FIGURE


def _points(rows: Sequence[Row], name: str) -> list[list[float]]:
    """Core-minutes, and the figure."""
    return [[row["core_seconds"] / 60, row[name]] for row in rows if _has(row, name)]


def _smoothed(points: list[list[float]]) -> list[list[float]]:
    if len(points) <= MOST_POINTS:
        return points
    return [part.mean(0).tolist() for part in np.array_split(np.array(points), MOST_POINTS)]
