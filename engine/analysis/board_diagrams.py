"""Diagrams of a game of territory, as books print them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.patches import Rectangle

from ..games import colour_sign
from ..games.territory import territory_of
from ..position import Position
from ..records.tree import Turn
from ..support.pictures import BLUE

WOOD, INK, RED = "#e8c98a", "#6b5a36", "#d62728"
LEAST_OWNERSHIP = 0.2  # that is drawn


def draw_territory(axes: Axes, position: Position, ownership: np.ndarray) -> None:
    """A square on each point that has an owner and no living stone: the larger, the surer."""
    stones = _draw_board(axes, position)
    rows, columns = np.nonzero((abs(ownership) >= LEAST_OWNERSHIP) & (ownership * stones <= 0))
    owners = ownership[rows, columns]
    sizes = abs(owners) * (0.8 * _font_size(position)) ** 2
    axes.scatter(columns, rows, sizes, _colours(owners), marker="s", linewidths=0, zorder=4)


def draw_mistake(axes: Axes, position: Position, played: Turn, better: Sequence[Turn]) -> None:
    """The move made is a red frame, and the one before has a triangle. The better line is
    numbered, as far as it needs no point twice and has no pass."""
    game, state = position.game, position.state
    stones = _draw_board(axes, position)
    last = position.last_action if position.ply > position.setup else None
    if last is not None and (cell := game.cell_of(state, last)):
        size, colour = (0.7 * _font_size(position)) ** 2, _colours(-stones[cell][None])
        axes.scatter(cell[1], cell[0], size, colour, marker="^", linewidths=0, zorder=4)
    line = np.zeros(stones.shape)
    for number, (colour, action) in enumerate(better, 1):
        cell = isinstance(action, int) and game.cell_of(state, action)
        if not cell or stones[cell] or line[cell]:
            break
        line[cell] = colour_sign(colour)
        style = {"color": _colours(-line[cell][None])[0], "size": _font_size(position)}
        axes.text(cell[1], cell[0], str(number), style, ha="center", va="center_baseline", zorder=6)
    _draw_stones(axes, line, BLUE, 1.5)
    if cell := isinstance(played.action, int) and game.cell_of(state, played.action):
        corner = (cell[1] - 0.55, cell[0] - 0.55)
        axes.add_patch(Rectangle(corner, 1.1, 1.1, fill=False, color=RED, linewidth=2.5, zorder=5))


def _draw_board(axes: Axes, position: Position) -> np.ndarray:
    game, stones = position.game, position.game.stones(position.state)
    assert stones is not None
    right, bottom = game.width - 1, game.height - 1
    axes.hlines(range(game.height), 0, right, colors=INK, linewidth=0.5, zorder=2)
    axes.vlines(range(game.width), 0, bottom, colors=INK, linewidth=0.5, zorder=2)
    stars = max(territory_of(game).handicaps(), key=len, default=[])
    rows, columns = np.divmod(stars, game.width)
    axes.scatter(columns, rows, 8, INK, linewidths=0, zorder=2)
    _draw_stones(axes, stones, "black", 0.5)
    axes.set(xlim=(-0.7, right + 0.7), ylim=(bottom + 0.7, -0.7), aspect="equal", facecolor=WOOD)
    axes.set_xticks(range(game.width), game.column_names())
    axes.set_yticks(range(game.height), game.row_names())
    axes.tick_params(length=0, labelsize=7, grid_linewidth=0)
    axes.spines[:].set_visible(False)
    return stones


def _draw_stones(axes: Axes, stones: np.ndarray, edge: str, edge_width: float) -> None:
    rows, columns = np.nonzero(stones)
    discs = EllipseCollection(
        0.94,
        0.94,
        0,
        units="xy",
        offsets=np.column_stack((columns, rows)),
        offset_transform=axes.transData,
        facecolors=_colours(stones[rows, columns]),
        edgecolors=edge,
        linewidths=edge_width,
        zorder=3,
    )
    axes.add_collection(discs, autolim=False)


def _colours(signs: np.ndarray) -> list[str]:
    return ["black" if sign > 0 else "white" for sign in signs]


def _font_size(position: Position) -> float:
    return min(150 / max(position.game.width, position.game.height), 14)
