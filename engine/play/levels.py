"""Playing below full strength."""

from typing import NamedTuple

import numpy as np

from ..search.report import Report
from ..settings import MAX_SIMULATIONS, TOP_LEVEL, Settings


class Level(NamedTuple):
    """The lowest levels do not search: they sample among the moves that the network likes best."""

    simulations: int
    temperature: float = 0.0
    choices: int = 1


LEVELS = {
    1: Level(1, 1.8, 16),
    2: Level(1, 1.55, 14),
    3: Level(1, 1.35, 12),
    4: Level(1, 1.1, 9),
    5: Level(1, 0.85, 7),
    6: Level(1, 0.3, 4),
    7: Level(8),
    8: Level(48),
    9: Level(320),
    10: Level(MAX_SIMULATIONS),
}


def limits_of_level(settings: Settings) -> dict[str, int]:
    """The changes that hold a search to the level."""
    return {
        "max_simulations": min(settings.max_simulations, LEVELS[settings.level].simulations),
        "vcf_nodes": settings.vcf_nodes * (settings.level == TOP_LEVEL),
    }


def draw_seed(random: np.random.Generator) -> int:
    return int(random.integers(2**32))


def sampled_by_prior(report: Report, level: Level, random: np.random.Generator) -> int:
    priors = (max(move.prior, 1e-9) for move in report.candidates[: level.choices])
    return sampled(report, [prior ** (1 / level.temperature) for prior in priors], random)


def sampled(report: Report, weights: list[float], random: np.random.Generator) -> int:
    """One of the first candidates, each in proportion to its weight."""
    return report.candidates[random.choice(len(weights), p=np.divide(weights, sum(weights)))].action
