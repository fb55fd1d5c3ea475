"""Pictures of tabular learning: learning curves, a table's values, and errors on the walk."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from ...engine.support.files import write_atomically
from ...engine.support.pictures import picture_of
from ...models.tabular.table import ValueTable

HISTOGRAM_BINS = 41


def draw_curves(
    path: Path, title: str, games: Sequence[int], scores: Mapping[str, Sequence[float]]
) -> None:
    """`scores` has one curve for each opponent that a learner trained against."""
    figure = _figure(title, 8)
    axes = figure.subplots()
    for name, curve in scores.items():
        axes.plot(games, curve, marker="o", markersize=3, label=name.replace("$", r"\$"))
    axes.set(xlabel="Games of training", ylabel="Test score", xlim=(0, games[-1]), ylim=(0, 1.02))
    axes.legend(title="Trained against", loc="lower right")
    _save(figure, path)


def draw_histogram(path: Path, table: ValueTable) -> None:
    title = f"{table.game.name}: the values of {len(table):,} states after {table.games:,} games"
    figure, values = _figure(title, 8), table.arrays()[1]
    axes = figure.subplots()
    span = values.min(initial=0), values.max(initial=1)
    axes.hist(values, HISTOGRAM_BINS, range=span, edgecolor="white")
    axes.set(xlabel="Value for the player who has just moved (0 loss, 1 win)", ylabel="States")
    _save(figure, path)


def draw_sweep(
    path: Path, title: str, rates: np.ndarray, errors: Mapping[str, Mapping[float, np.ndarray]]
) -> None:
    """`errors` has a panel for each parameter's symbol, and in it a curve for each value."""
    figure = _figure(title, 12)
    panels = figure.subplots(1, len(errors), sharey=True, squeeze=False)[0]
    for axes, (symbol, curves) in zip(panels, errors.items(), strict=True):
        colours = colormaps["turbo"](np.linspace(0.05, 0.95, len(curves)))
        for colour, (value, curve) in zip(colours, curves.items(), strict=True):
            axes.plot(rates, curve, color=colour, label=f"{symbol} = {value:g}")
        axes.set(xlabel="Learning rate \N{GREEK SMALL LETTER ALPHA}", xlim=(0, 1))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    every_curve = np.array([curve for curves in errors.values() for curve in curves.values()])
    # Above the error of not learning at all, the curves say nothing more.
    panels[0].set(ylabel="RMS error", ylim=(0.9 * every_curve.min(), 1.02 * every_curve[0, 0]))
    _save(figure, path)


def _figure(title: str, width: float) -> Figure:
    figure = Figure(figsize=(width, 4.8), layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure


def _save(figure: Figure, path: Path) -> None:
    write_atomically(path, picture_of(figure, path.suffix[1:].lower()))
