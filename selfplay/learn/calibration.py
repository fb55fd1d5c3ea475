"""How often the side that a network favours goes on to win."""

from collections.abc import Sequence

import numpy as np

from ...models.resnet.model import AS_IT_IS
from ..play.recorder import FinishedGame

BINS = 5
KNOTS = np.array(AS_IT_IS)
DOUBT = 50  # a bin with this many positions is believed half way


def calibration_table(games: Sequence[FinishedGame]) -> np.ndarray:
    """For bins of confidence from 50% to 100%: positions, wins predicted, wins that followed."""
    table = np.zeros((BINS, 3))
    for game in games:
        values = game.evaluator_values.clip(-1, 1)
        predicted = (1 + np.abs(values)) / 2
        actual = (1 + np.sign(values) * (game.record.black_value or 0)) / 2
        bins = np.minimum(np.abs(values) * BINS, BINS - 1).astype(int)
        np.add.at(table, bins, np.stack([np.ones_like(values), predicted, actual], 1))
    return table


def calibration_curve(table: np.ndarray) -> tuple[float, ...]:
    """As `Hints.calibration`: the mean result that follows each of the KNOTS."""
    count, predicted, actual = table[table[:, 0] > 0].T
    values = 2 * predicted / count - 1
    results = values + 2 * (actual - predicted) / (count + DOUBT)
    curve = np.interp(KNOTS, [0, *values, 1], [0, *results.clip(0, 1), 1])
    return tuple(np.maximum.accumulate(curve).round(3).tolist())
