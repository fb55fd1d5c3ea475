"""A player who errs as people do: it plays the best move that it has noticed.

It misses moves that are far from the last stones, and those that are not obvious. The network's
order of moves counts for more than its figures, so that one network errs much like another.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..position import Position
from ..search.report import Candidate

FEWEST_CONSIDERED, SHARE_CONSIDERED = 12, 1 / 3  # the rest would look like random stones
SIGHT = 2.5  # cells from either of the last two stones
FAR_SALIENCE = 0.15  # beside 1 for a move next to them
FADING = 0.75  # the n-th best move has the salience n^-this, and more by its prior's odds
OBVIOUSNESS, SUREST_PRIOR = 4.0, 0.98
HALF_BLIND = 0.03  # with less attention than this, good moves hardly stand out
THREAT_SALIENCE = 50.0


def noticed_move(
    position: Position, moves: Sequence[Candidate], attention: float, random: np.random.Generator
) -> int:
    """Of `moves`, best first. Each comes to mind after a random time, which its salience shortens.

    The player thinks for the time `attention`, or until it has a move.
    """
    moves = moves[: max(FEWEST_CONSIDERED, int(SHARE_CONSIDERED * len(moves)))]
    priors = np.minimum([move.prior for move in moves], SUREST_PRIOR)
    salience = np.arange(1, len(moves) + 1) ** -FADING + OBVIOUSNESS * priors / (1 - priors)
    salience **= 1 / (1 + HALF_BLIND / attention)
    times = random.exponential(1 / (salience * _nearness(position, moves)))
    return moves[int(np.argmax(times <= max(attention, times.min())))].action


def sees_threats(attention: float, random: np.random.Generator) -> bool:
    """Whether it asks itself if the opponent could win in one."""
    return random.random() > math.exp(-THREAT_SALIENCE * attention)


def _nearness(position: Position, moves: Sequence[Candidate]) -> np.ndarray:
    """1 throughout where moves put no stones."""
    game, state = position.game, position.state
    last = [cell for _, action in position.moves[-2:] if (cell := game.cell_of(state, action))]
    if not last:
        return np.ones(len(moves))
    cells = np.array([game.cell_of(state, move.action) or last[0] for move in moves])
    squares = ((cells[:, None] - last) ** 2).sum(2).min(1)
    return FAR_SALIENCE + (1 - FAR_SALIENCE) * np.exp(-squares / (2 * SIGHT**2))
