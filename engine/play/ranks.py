"""Ranks and ratings, and the skill that each takes. It does not import JAX.

`python -m benchmarks ranks --write` measures the table, `ranks.json`: by game, ranks with their
skills, weakest first. `levels.py` says what a skill is.
"""

import json
from bisect import bisect
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..settings import NO_RANK, Settings
from ..support.grades import Grade

if TYPE_CHECKING:
    from ..games import Game

TABLE_FILE = Path(__file__).with_suffix(".json")
TABLE: dict[str, dict[str, float]] = json.loads(TABLE_FILE.read_text())
RATINGS_APART = 100  # in a menu


def check_rank(game: "Game", rank: str) -> None:
    """Raises InputError unless the game has such a rank."""
    check_family_rank(game.family, rank)


def check_family_rank(family: str, rank: str) -> None:
    if rank == NO_RANK:
        return
    if family not in TABLE:
        raise InputError(f"{family} has no ranks; set level instead")
    weakest, *_, strongest = TABLE[family]
    if Grade.parse(rank).is_rating != Grade.parse(weakest).is_rating:
        raise InputError(f"the ranks of {family} are like {weakest} or {strongest}, not {rank}")


def skill_at(game: "Game", rank: str) -> float:
    """On the line through the nearest measured ranks, also beyond the first and the last."""
    check_rank(game, rank)
    points = [(Grade.parse(name).value, skill) for name, skill in TABLE[game.family].items()]
    value = Grade.parse(rank).value
    above = min(max(bisect(points, (value,)), 1), len(points) - 1)
    (low, weaker), (high, stronger) = points[above - 1 : above + 1]
    return weaker + (stronger - weaker) * (value - low) / (high - low)


def offered_ranks(game: "Game") -> list[str]:
    """For a menu: the measured range, weakest first."""
    if game.family not in TABLE:
        return []
    first, *_, last = map(Grade.parse, TABLE[game.family])
    step = RATINGS_APART if first.is_rating else 1
    values = range(int(first.value), int(last.value) + 1, step)
    return [str(first._replace(value=value)) for value in values]


def strength_name(settings: Settings) -> str:
    return f"level {settings.level}" if settings.rank == NO_RANK else settings.rank
