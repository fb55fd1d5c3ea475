"""A run's training curves, as figures for the page to draw."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...selfplay.loop.folder import RunFolder
from ...selfplay.loop.plots import CURVES, SHARES

MOST_POINTS = 80
LARGEST_FIGURE = 1e30
TOTALS = ("round", "games", "positions", "core_seconds", "best_round")

Row = dict[str, Any]


def run_view(folder: Path) -> dict[str, Any]:
    rows = [row for row in RunFolder(folder).read_metrics() if _has(row, "core_seconds")]
    curves = [
        {"title": title, "isShare": name in SHARES, "points": _smoothed(_points(rows, name))}
        for name, title in CURVES.items()
    ]
    elo = {
        "title": "Elo",
        "points": _steps(_points(rows, "best_elo")),
        "dots": _points(rows, "candidate_elo"),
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


def _steps(points: list[list[float]]) -> list[list[float]]:
    """Only the corners of a curve that is level between its changes."""
    corners = points[:1]
    for minutes, value in points[1:]:
        if value != corners[-1][1]:
            corners += [[minutes, corners[-1][1]], [minutes, value]]
    return corners + points[1:][-1:]
