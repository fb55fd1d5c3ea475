"""The chance of a draw, for an evaluator that gives only a value."""

import math

import numpy as np

from ..pieces import PieceState
from .board import WORTH
from .inputs import ALL_MATERIAL

# By maximum likelihood, over 240 games of our own networks at about 2000 Elo.
WITH_ALL_PIECES, GROWTH = 0.45, 2.6


def usual_draw_chance(state: PieceState, value: float) -> float:
    """Davidson's model, draw = factor · √(win · loss), with a factor that grows as pieces go."""
    gone = max(1 - WORTH[np.abs(state.board)].sum() / ALL_MATERIAL, 0)
    factor, doubt = WITH_ALL_PIECES * math.exp(GROWTH * gone**2), max(1 - value**2, 0)
    return factor * doubt / (factor + math.sqrt(factor**2 * (1 - doubt) + 4 * doubt))
