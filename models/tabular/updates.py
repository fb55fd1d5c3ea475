"""Temporal-difference updates along one player's afterstates in one game.

The only reward comes at the end. Nothing is changed in place, so the learning rate may be an
array: the table then holds an array for each key, and learns at all those rates at once.
"""

from abc import ABC, abstractmethod
from collections import deque
from typing import Any

from .table import ValueTable

SMALLEST_TRACE = 1e-9


class Episode(ABC):
    def __init__(self, table: ValueTable, learning_rate: Any) -> None:
        self._table, self._rate = table, learning_rate

    @abstractmethod
    def visit(self, key: int) -> None:
        """The player has moved to this afterstate, and the game goes on."""

    @abstractmethod
    def finish(self, reward: float) -> None: ...

    @abstractmethod
    def cut(self) -> None:
        """The next move explores, so what follows says nothing of the afterstates so far."""


class NStepEpisode(Episode):
    """Moves a value towards the one `steps` moves later. With one step this is TD(0)."""

    def __init__(self, table: ValueTable, learning_rate: Any, steps: int) -> None:
        super().__init__(table, learning_rate)
        self._steps = steps
        self._waiting: deque[int] = deque()

    def visit(self, key: int) -> None:
        if len(self._waiting) == self._steps:
            self._update_oldest(self._table.discount * self._table[key])
        self._waiting.append(key)

    def finish(self, reward: float) -> None:
        while self._waiting:
            self._update_oldest(reward)

    def cut(self) -> None:
        if self._waiting:
            last = self._waiting.pop()
            self.finish(self._table.discount * self._table[last])

    def _update_oldest(self, target_of_newest: Any) -> None:
        table, key = self._table, self._waiting.popleft()
        target = table.discount ** len(self._waiting) * target_of_newest
        table.values[key] = table[key] + self._rate * (target - table[key])


class TraceEpisode(Episode):
    """TD(lambda) with replacing traces: a second visit sets a trace to 1 again, and no higher."""

    def __init__(self, table: ValueTable, learning_rate: Any, trace_decay: float) -> None:
        super().__init__(table, learning_rate)
        self._decay = table.discount * trace_decay
        self._traces: dict[int, float] = {}
        self._last: int | None = None

    def visit(self, key: int) -> None:
        self._spread(self._table.discount * self._table[key])
        faded = ((other, self._decay * trace) for other, trace in self._traces.items())
        self._traces = {other: trace for other, trace in faded if trace > SMALLEST_TRACE}
        self._traces[key], self._last = 1.0, key

    def finish(self, reward: float) -> None:
        self._spread(reward)
        self.cut()

    def cut(self) -> None:
        self._traces, self._last = {}, None

    def _spread(self, target: Any) -> None:
        if self._last is not None:
            table = self._table
            step = self._rate * (target - table[self._last])
            for key, trace in self._traces.items():
                table.values[key] = table[key] + trace * step
