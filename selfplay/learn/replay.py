"""The newest training examples, held on the device, and batches drawn from them."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh

from ...engine.compiler.compiling import compiled
from ...engine.games import Game
from ...engine.records.record import GameRecord
from ...engine.support import batches
from ...engine.support.devices import SHARED, local_mesh, on_cpu, place
from ...engine.support.memory import sized_by
from ...models.training import TrainingConfig
from .examples import examples_of

Examples = Any  # a batch: the losses' own, or whatever they will be made from

GROWTH = 1.5  # each capacity of a ring compiles two small programs
RESERVE = 1.25  # for the rounds in which a board has more than its share


class Part(NamedTuple):
    name: str
    game: Game
    size: int


class _Ring:
    """The examples of one board size. The `size` rows from `first` on are in use."""

    def __init__(self, mesh: Mesh, like: Examples, expected: float) -> None:
        self._piece = 1024 if on_cpu() else 4096  # rows written by one call
        self.first = self.size = 0
        # An accelerator would stand idle while each new capacity is compiled.
        rows = self._piece if on_cpu() else int(RESERVE * expected) + 4 * self._piece
        blank = jax.tree.map(lambda a: np.zeros((rows, *a.shape[1:]), a.dtype), like)
        self._examples: Examples = place(blank, mesh, SHARED)

    @property
    def capacity(self) -> int:
        return batches.length(self._examples)

    def rows(self, offsets: np.ndarray) -> Examples:
        return _gathered(self._examples, ((self.first + offsets) % self.capacity).astype(np.int32))

    def extend(self, examples: Examples) -> None:
        count, capacity = batches.length(examples), self.capacity
        while capacity < self.size + count:
            capacity = int(capacity * GROWTH)
        if capacity > self.capacity:
            self._examples, self.first = self.rows(np.arange(capacity)), 0
        for begin in range(0, count, self._piece):
            offsets = begin + np.arange(self._piece)
            rows = np.where(
                offsets < count, (self.first + self.size + offsets) % capacity, capacity
            )
            piece = batches.take(examples, offsets % count)
            self._examples = _written(self._examples, rows.astype(np.int32), piece)
        self.size += count

    def drop(self, count: int) -> None:
        self.first, self.size = self.first + count, self.size - count


@compiled()
def _gathered(examples: Examples, rows: Any) -> Examples:
    return batches.take(examples, rows)


@compiled(donate_argnums=0)
def _written(examples: Examples, rows: Any, piece: Examples) -> Examples:
    return jax.tree.map(lambda old, new: old.at[rows].set(new, mode="drop"), examples, piece)


class ReplayWindow:
    """Examples in the order of their arrival, in named parts of one board size each."""

    def __init__(self, expected: Mapping[Game, float] | None = None) -> None:
        self._expected = expected or {}  # examples of each board, once it is full
        self.parts: deque[Part] = deque()
        self._rings: dict[Game, _Ring] = {}

    @property
    def size(self) -> int:
        return sum(ring.size for ring in self._rings.values())

    def examples(self, game: Game) -> Examples:
        return self._rings[game].rows(np.arange(self._rings[game].size))

    def add(self, name: str, records: Sequence[GameRecord], config: TrainingConfig) -> int:
        """Returns the number of new examples."""
        return self.add_examples(name, records[0].game, examples_of(records, config))

    @sized_by("the replay window")
    def add_examples(self, name: str, game: Game, examples: Examples) -> int:
        if game not in self._rings:
            self._rings[game] = _Ring(local_mesh(), examples, self._expected.get(game, 0))
        self._rings[game].extend(examples)
        self.parts.append(Part(name, game, batches.length(examples)))
        return self.parts[-1].size

    def trim(self, size: int) -> None:
        """Drop the oldest parts, as long as `size` examples are left."""
        while len(self.parts) > 1 and self.size - self.parts[0].size >= size:
            oldest = self.parts.popleft()
            self._rings[oldest.game].drop(oldest.size)

    def sample(
        self, count: int, batch_size: int, random: np.random.Generator, together: int = 1
    ) -> Iterator[tuple[Game, Examples]]:
        """`count` batches, joined `together` at a time while that many are left. What is joined
        has one board size. Every example is equally likely, and only row numbers are sent."""
        if not self.size:
            return
        games, shares = list(self._rings), [ring.size / self.size for ring in self._rings.values()]
        for joined in [together] * (count // together) + [1] * (count % together):
            ring = self._rings[game := games[random.choice(len(games), p=shares)]]
            yield game, ring.rows(random.integers(ring.size, size=joined * batch_size))
