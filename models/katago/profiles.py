"""What KataGo's network that imitates people is told of the players: `humanSLProfile`."""

import math
import re
from datetime import date
from functools import lru_cache

import numpy as np

from ...engine.errors import InputError

PROFILE_INPUTS = 192
DEFAULT_PROFILE = "rank_9d"
RANKS = [f"{dan}d" for dan in range(9, 0, -1)] + [f"{kyu}k" for kyu in range(1, 21)]
ERAS = {"rank": date(2020, 3, 1), "preaz": date(2016, 9, 1)}  # after AlphaZero, and before
YEARS, LAST_OF_GOGOD = range(1800, 2024), 2020

# Where each group of inputs begins. A rank has a 1 for every step down from the top.
OWN_RANK, OTHER_RANK, RATED, CLOCK_KIND, CLOCK, AREA, DATE, SOURCE = 6, 40, 74, 75, 82, 86, 87, 151
UNKNOWN_CLOCK, BYO_YOMI = 0, 4
KGS, GOGOD, GO4GO = 2, 5, 6
PERIODS = 7 * 80_000 ** np.linspace(0, 1, 32)  # in days, of the waves that tell the date


@lru_cache(256)
def profile_inputs(profile: str) -> np.ndarray:
    """[2, PROFILE_INPUTS] for each colour to move, without the board's area. Raises InputError."""
    kind, *words = profile.split("_")
    if kind in ERAS and len(words) in (1, 2) and set(words) <= set(RANKS):
        ranks = [RANKS.index(word) + 1 for word in (words[0], words[-1])]
        inputs = _of_game(ERAS[kind], KGS, BYO_YOMI, main=1200, period=30, periods=5)
        inputs[RATED] = 0.5  # unknown
    elif re.fullmatch("proyear_[0-9]{4}", profile) and (year := int(words[0])) in YEARS:
        source = GOGOD if year <= LAST_OF_GOGOD else GO4GO
        ranks, inputs = [1, 1], _of_game(date(year, 6, 1), source, UNKNOWN_CLOCK)
    else:
        raise InputError(
            f"unknown human profile {profile!r:.40}: give rank_ or preaz_ and a rank from 20k to"
            " 9d, or Black's and White's as in rank_5k_3d, or proyear_1800 to proyear_2023"
        )
    both = np.stack([inputs, inputs])
    for row, (own, other) in zip(both, (ranks, ranks[::-1]), strict=True):
        row[OWN_RANK : OWN_RANK + own] = row[OTHER_RANK : OTHER_RANK + other] = 1
    return both


def area_inputs(cells: int) -> np.ndarray:
    return (np.arange(PROFILE_INPUTS) == AREA) * np.float32(0.5 * math.log(cells / 361))


def _of_game(
    day: date, source: int, clock: int, main: float = 0, period: float = 0, periods: int = 0
) -> np.ndarray:
    inputs = np.zeros(PROFILE_INPUTS, np.float32)
    inputs[[0, 1, CLOCK_KIND + clock, SOURCE + source]] = 1  # the first two: both are people
    logs = np.log([main + 60, period + 1, periods + 2, 2])  # the last is of no Canadian stones
    inputs[CLOCK:AREA] = [0.4, 0.3, 0.5, 0.25] * (logs - [6.5, 3, 1.5, 1.5])
    angles = 2 * np.pi * (day - date(1970, 1, 1)).days / PERIODS
    inputs[DATE:SOURCE] = np.stack([np.cos(angles), np.sin(angles)], -1).ravel()
    return inputs
