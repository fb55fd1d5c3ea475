"""Playing below full strength, at a level or at a rank."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..search.report import Candidate
from ..settings import MAX_SIMULATIONS, NO_RANK
from .ranks import skill_at
from .task import Task

# A rank that would always choose alike has this much attention for a game's first moves.
VARIED_PLIES, VARYING_ATTENTION = 4, 1.0


class Level(NamedTuple):
    """The lowest do not search. They sample among the network's favourites, or overlook moves."""

    simulations: int
    temperature: float = 0.0
    choices: int = 1
    attention: float = math.inf  # see `oversight.py`

    @classmethod
    def of_skill(cls, skill: float) -> "Level":
        """At 0 it plays the network's first choice. Each step up doubles the search, and each step
        down comes ever closer to halving the attention."""
        if skill < 0:
            return cls(1, attention=1 / math.expm1(-skill * math.log(2)))
        return cls(round(2 ** min(skill, math.log2(MAX_SIMULATIONS))))


LEVELS = {
    0: Level(1, attention=0.01),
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
SUITS = {
    0: "a first game",
    **dict.fromkeys((1, 2), "a casual player"),
    **dict.fromkeys((3, 4), "a regular player"),
    **dict.fromkeys((5, 6), "a club player"),
    **dict.fromkeys((7, 8), "a strong club player"),
    9: "an expert",
    10: "full strength",
}


def level_of(task: Task) -> Level:
    settings, position = task.settings, task.position
    if settings.rank == NO_RANK:
        return LEVELS[settings.level]
    level = Level.of_skill(skill_at(position.game, settings.rank))
    is_varied = position.ply < VARIED_PLIES and level.attention > VARYING_ATTENTION
    return level._replace(attention=VARYING_ATTENTION) if is_varied else level


def limits_of_level(task: Task) -> dict[str, int]:
    """The changes that hold a search to the level."""
    settings = task.settings
    return {
        "max_simulations": min(settings.max_simulations, level_of(task).simulations),
        "vcf_nodes": settings.vcf_nodes * settings.is_full_strength,
    }


def draw_seed(random: np.random.Generator) -> int:
    return int(random.integers(2**32))


def sampled_by_prior(moves: Sequence[Candidate], level: Level, random: np.random.Generator) -> int:
    priors = (max(move.prior, 1e-9) for move in moves[: level.choices])
    return sampled(moves, [prior ** (1 / level.temperature) for prior in priors], random)


def sampled(moves: Sequence[Candidate], weights: list[float], random: np.random.Generator) -> int:
    """One of the first moves, each in proportion to its weight."""
    return moves[random.choice(len(weights), p=np.divide(weights, sum(weights)))].action
