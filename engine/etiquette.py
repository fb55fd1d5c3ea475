"""When a person would expect a pass or a resignation, in games of territory."""

from typing import NamedTuple

from .position import Position
from .search.evaluators import Evaluator
from .settings import Settings


class Etiquette(NamedTuple):
    due: int | None = None  # the move to make without a search
    excluded: tuple[int, ...] = ()
    may_resign: bool = True


def etiquette_of(position: Position, evaluator: Evaluator, settings: Settings) -> Etiquette:
    return Etiquette()
