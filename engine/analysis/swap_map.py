"""The picture of which first moves to swap."""

import math

from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import RegularPolygon

from ..games import Game
from ..support.pictures import picture_of

INCHES_A_CELL = 0.5


def swap_map_picture(game: Game, rates: dict[int, float]) -> bytes:
    """`rates` are Black's, by first move."""
    is_hex, start = game.encoding.grid == "hexagonal", game.start()
    shift, pitch = (0.5, math.sqrt(3) / 2) if is_hex else (0, 1)
    shape = {"numVertices": 6, "radius": 3**-0.5}
    if not is_hex:
        shape = {"numVertices": 4, "radius": 2**-0.5, "orientation": math.pi / 4}
    width, height = game.width + shift * game.height + 1, pitch * game.height + 2
    inches = (max(INCHES_A_CELL * width, 6), INCHES_A_CELL * height)
    axes = (figure := Figure(inches, layout="constrained")).subplots()

    def label(row: float, column: float, text: str, **style: object) -> None:
        place = (column + shift * row, -pitch * row)
        axes.annotate(text, place, ha="center", va="center", size=10, **style)  # pyright: ignore[reportArgumentType]

    for action, rate in rates.items():
        if cell := game.cell_of(start, action):
            row, column = cell
            colour = colormaps["RdBu_r"](rate)
            place = (column + shift * row, -pitch * row)
            axes.add_patch(RegularPolygon(place, facecolor=colour, edgecolor="white", **shape))  # pyright: ignore[reportArgumentType]
            label(*cell, f"{100 * rate:.0f}", color="white" if abs(rate - 0.5) > 0.3 else "black")
    for column, name in enumerate(game.column_names()):
        label(-1, column, name, color="grey")
    for row, name in enumerate(game.row_names()):
        label(row, -1, name, color="grey")
    axes.set(xlim=(-1.5, width - 1.5), ylim=(-pitch * game.height, 1.4), aspect="equal")
    axes.set_axis_off()
    axes.set_title("The first player's win rate, in %. Swap the red moves")
    return picture_of(figure)
