"""What all plots share: their colours, their frame and their bytes."""

import io
import warnings

from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#1f6fb2", "#d9731a", "#8a8a8a"


def picture_of(figure: Figure, kind: str = "png", dpi: int = 80) -> bytes:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        figure.savefig(picture, format=kind, dpi=dpi)
    return picture.getvalue()
