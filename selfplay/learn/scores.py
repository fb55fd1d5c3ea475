"""A program's scores, and the curve that makes them policy, value and q targets."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .opinions import LISTED_MOVES, UNLISTED, Opinions

USUAL_SCALE = 200.0  # exact for a GTP program's win rates, and near enough for centipawns
FEWEST_RESULTS = 200  # positions, before a fit is trusted
SCALES = np.geomspace(20, 5000, 160)
# In scales. Every mate lies beyond every score, and a nearer mate beyond a later one.
LARGEST_SCORE, LATEST_MATE, MATE_BONUS = 15.0, 20.0, 100.0
# tanh alone is flat in a won position, where the student must still tell progress from none.
TAIL_SHARE, TAIL_WIDTH = 0.2, 3.0
TEMPERATURE = 0.1


class Scores(NamedTuple):
    """For the side to move, best first."""

    actions: np.ndarray  # [positions, lines], filled up with UNLISTED
    scores: np.ndarray  # [positions, lines] in the program's units
    mates: np.ndarray  # [positions, lines] plies to a proven win, or minus those to a loss, or 0


@dataclass(frozen=True)
class ScoreCurve:
    """A score of s is worth a result of tanh(s / scale)."""

    scale: float = USUAL_SCALE

    @classmethod
    def fitted(cls, results: np.ndarray) -> Self:
        """By least squares, to [positions, 2]: a score, and how the game then ended."""
        if len(results) < FEWEST_RESULTS:
            return cls()
        scores, outcomes = results.T
        errors = [np.square(np.tanh(scores / scale) - outcomes).mean() for scale in SCALES]
        return cls(float(SCALES[np.argmin(errors)]))

    def opinions(self, found: Scores) -> Opinions:
        actions, scores, mates = found._replace(scores=np.nan_to_num(found.scores))
        is_listed = actions != UNLISTED
        mated = np.sign(mates) * (LATEST_MATE + MATE_BONUS / np.maximum(abs(mates), 1))
        leads = np.where(mates, mated, (scores / self.scale).clip(-LARGEST_SCORE, LARGEST_SCORE))
        # A point counts for less once a game is decided.
        logits = np.where(is_listed, np.arcsinh(leads) / TEMPERATURE, -np.inf)
        weights = np.exp(logits - logits.max(1, keepdims=True))
        # Where the list was cut off, the moves after it together get half of what its last has.
        rest = weights[:, -1:] / 2 if actions.shape[1] > 1 else 0
        priors, q = weights / (weights.sum(1, keepdims=True) + rest), _value_of(leads)
        room = ((0, 0), (0, LISTED_MOVES - actions.shape[1]))
        return Opinions(
            np.pad(actions.astype(np.int32), room, constant_values=UNLISTED),
            np.pad(priors, room).astype(np.float16),
            np.pad(q, room).astype(np.float16),
            q[:, 0].astype(np.float32),
        )


def calibration() -> np.ndarray:
    """As in `Hints`: the results that the targets stand for."""
    leads = np.geomspace(1e-6, 1e6, 2000)
    return np.interp(np.linspace(0, 1, 11), _value_of(leads), np.tanh(leads))


def _value_of(leads: np.ndarray) -> np.ndarray:
    return (1 - TAIL_SHARE) * np.tanh(leads) + TAIL_SHARE * leads / (abs(leads) + TAIL_WIDTH)
