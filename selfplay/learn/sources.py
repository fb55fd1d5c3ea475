"""What `plyzero train` learns from, a round at a time: games, a teacher, or its kept labels."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import numpy as np

from ...engine.games import Game
from ...engine.records.record import GameRecord
from ...engine.support import batches
from ...models.resnet.losses import Examples
from .examples import by_game
from .label_set import LabelSet
from .labelling import Labeller
from .opinions import Labelled, examples_from, with_ownership
from .replay import ReplayWindow
from .reuse import Reuse
from .student import Student

WINDOW_BYTES = 300_000_000
STEPS_A_ROUND = 24
BATCHES_A_ROUND = 8
LABELS_A_ROUND = 4096
WAIT_SECONDS = 2

Watch = Callable[[int], None]


class DataSource(ABC):
    def __init__(self, student: Student) -> None:
        self._student, self._window = student, ReplayWindow()
        self.trainer, self._random = student.trainer, student.random
        self.positions = 0  # that there are to learn from

    def next_round(self, progress: float, most_steps: float, watch: Watch) -> dict[str, float]:
        """Gives the losses. A large teacher takes many minutes over a round, so `watch` hears
        how many positions there are so far."""
        trainer = self.trainer
        steps = int(min(self._prepare(watch), most_steps))
        sample = self._window.sample(
            steps, trainer.batch_size, self._random, trainer.steps_per_call
        )
        examples = ((game, self._examples(game, rows)) for game, rows in sample)
        losses = trainer.train(examples, self._random, progress)
        self._student.steps += steps
        self._student.positions = self.positions
        return losses

    def held_out_losses(self) -> dict[str, float]:
        return {}

    def steps_for(self, positions: float) -> int:
        return math.ceil(positions / self.trainer.batch_size)

    @abstractmethod
    def _prepare(self, watch: Watch) -> int:
        """Renews the window, and gives the updates that are due."""

    def _examples(self, game: Game, rows: Any) -> Examples:
        return rows


class RecordSource(DataSource):
    def __init__(self, student: Student, records: Sequence[GameRecord]) -> None:
        super().__init__(student)
        for group in by_game(records).values():
            self.positions += self._window.add("", group, self.trainer.config)

    def _prepare(self, watch: Watch) -> int:
        return STEPS_A_ROUND


class _TaughtSource(DataSource):
    _capacity = math.inf

    def _add(self, game: Game, labelled: Labelled) -> int:
        count, size = batches.length(labelled), sum(a.nbytes for a in jax.tree.leaves(labelled))
        self._capacity = min(self._capacity, WINDOW_BYTES * count / size)
        self._window.add_examples("", game, labelled)
        self._window.trim(int(self._capacity))
        return count

    def _examples(self, game: Game, rows: Labelled) -> Examples:
        return examples_from(game, rows, np.float32(self._random.random()))


class TeacherSource(_TaughtSource):
    """Each round asks the teacher about new positions, on every board."""

    def __init__(self, student: Student, labellers: Sequence[Labeller], reuse: float) -> None:
        super().__init__(student)
        self._labellers, self._reuse, self.positions = labellers, Reuse(reuse), student.positions

    def _prepare(self, watch: Watch) -> int:
        student, before = self.trainer.model().evaluator(), self.positions
        for labeller in self._labellers:
            parts = []
            for _ in range(BATCHES_A_ROUND):
                watch(self.positions)
                labels = labeller.next_labels(student)
                opinions = with_ownership(labeller.game, labeller.opinions(labels.answers))
                parts.append(Labelled(labels.states, opinions))
                self.positions += len(labels.lines)
            self._add(labeller.game, batches.concatenate(parts))
        self._reuse.earn(self.positions - before)
        return self._reuse.take_updates(self.trainer)


class LabelSource(_TaughtSource):
    """The files pass through the window. It waits for more rather than exceed a `reuse`."""

    def __init__(self, student: Student, labels: LabelSet, reuse: float | None) -> None:
        super().__init__(student)
        self._labels, self._most_reuse = labels, reuse
        self._reuse = Reuse(1)  # in each pass
        self.positions = labels.positions

    def held_out_losses(self) -> dict[str, float]:
        losses = self.trainer.losses(self._held_out_batches())
        return {f"held_out_{name}": value for name, value in losses.items()}

    def _prepare(self, watch: Watch) -> int:
        labels, most, fresh = self._labels, self._most_reuse, 0
        if most and self._student.steps >= self.steps_for(most * labels.positions):
            time.sleep(WAIT_SECONDS)
            labels.look_for_more()
            return 0
        while self._window.size < min(self._capacity, labels.positions) - LABELS_A_ROUND:
            watch(labels.positions)
            self._add(*labels.next_file(self._random))
        while fresh < min(LABELS_A_ROUND, labels.positions):
            fresh += self._add(*labels.next_file(self._random))
        self.positions = labels.positions
        self._reuse.earn(fresh)
        return self._reuse.take_updates(self.trainer)

    def _held_out_batches(self) -> Iterator[tuple[Game, Examples]]:
        groups: dict[Game, list[Labelled]] = {}
        for game, labelled in self._labels.held_out():
            groups.setdefault(game, []).append(labelled)
        for game, group in groups.items():
            whole, size = batches.concatenate(group), self.trainer.batch_size
            count = batches.length(whole)
            for first in range(0, count, size):
                rows = batches.take(whole, (first + np.arange(size)) % count)
                yield game, examples_from(game, rows, np.float32(0))
