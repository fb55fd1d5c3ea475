"""How many updates new positions have earned."""

import math

from ...models.training import Trainer


class Reuse:
    """Paces training so that each position is learned so many `times`, on average."""

    def __init__(self, times: float) -> None:
        self.times = times
        self._owed = 0.0  # examples to train on; below 0 if training is ahead

    def earn(self, positions: int) -> None:
        self._owed += self.times * positions

    def forgo(self) -> None:
        self._owed = 0.0

    def take_updates(self, trainer: Trainer) -> int:
        """Those that are due, in whole calls of the trainer."""
        call_size = trainer.batch_size * trainer.steps_per_call
        calls = math.ceil(self._owed / call_size)
        self._owed -= calls * call_size
        return calls * trainer.steps_per_call
