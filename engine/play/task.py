"""All that holds for one move or one search, as a value."""

from dataclasses import dataclass, replace
from typing import Any, Self

from ..position import Position
from ..search.blends import blended
from ..search.control import Control
from ..search.evaluators import Evaluator
from ..search.raw_evaluation import RawEvaluation, raw_evaluation_of
from ..settings import Settings


@dataclass(frozen=True)
class Task:
    position: Position
    evaluator: Evaluator
    settings: Settings
    control: Control
    keeps_max_time: bool = False  # someone asked for it, so it is more than a default

    @property
    def is_timed(self) -> bool:
        """Someone counts on an answer by a certain time."""
        return bool(self.control.deadlines or (self.keeps_max_time and self.settings.max_time))

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings=replace(self.settings, **changes))

    def with_deadlines(self, deadlines: tuple[float, float]) -> Self:
        return replace(self, control=replace(self.control, deadlines=deadlines))

    def raw_evaluation(self, position: Position) -> RawEvaluation:
        return raw_evaluation_of(position, blended(self.evaluator, self.settings))
