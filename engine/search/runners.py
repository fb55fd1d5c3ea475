"""The ways to run the batches of one search: in turn, overlapped, or with the network elsewhere."""

from collections import deque
from concurrent.futures import Future
from typing import Any, NamedTuple

import jax
import numpy as np

from ..games import Game
from ..support import batches
from . import overlap, slices
from .batching import BATCH_SIZES, FULL_BATCH, batcher
from .evaluators import Evaluation, Evaluator
from .overlap import VISITS_PER_LEAF, Flights, Pipeline
from .selection import Selection
from .simulate import Batch
from .slices import Progress, Quota, Root
from .tree import Tree

# A small tree has few leaves worth evaluating at once, so batches grow with it.
GROWING_BATCHES = (4, *BATCH_SIZES)
# Transpositions and finished games need no place in a batch, so more leaves are gathered than that.
LANES = (16, 2 * FULL_BATCH)
AIMED_FILL = 0.93


class Fused:
    """The tree and the network are both on the CPU."""

    def __init__(
        self, game: Game, tree: Tree, root: Root, evaluator: Evaluator, rule: Selection, leaves: int
    ) -> None:
        self.game, self.tree, self.root = game, tree, root
        self.evaluator, self.rule, self.leaves = evaluator, rule, leaves

    def run(self, quota: Quota) -> Progress:
        self.tree, progress = slices.run_slice(
            self.game, self.leaves, self.tree, self.evaluator, self.root, self.rule, quota
        )
        return _on_host(progress)

    def finish(self) -> None:
        """Takes in what is still out. The tree's nodes may not be freed before that."""

    def abandon(self) -> None:
        """After a failure."""

    def compile(self) -> None:
        self.run(Quota(0, 1, 0))


class Overlapped(Fused):
    """Both are on the CPU, and other threads evaluate while this one walks the tree."""

    def __init__(
        self,
        game: Game,
        tree: Tree,
        root: Root,
        evaluator: Any,
        rule: Selection,
        pipeline: Pipeline,
    ) -> None:
        super().__init__(game, tree, root, evaluator, rule, pipeline.lanes)
        self._pipeline = pipeline
        self._flights: Flights = overlap.no_flights(game, pipeline, tree, evaluator, root, rule)

    def run(self, quota: Quota) -> Progress:
        terms: Any = (self.evaluator, self.root, self.rule, quota)
        self.tree, self._flights, progress = overlap.run_slice(
            self.game, self._pipeline, self.tree, self._flights, *terms
        )
        return _on_host(progress)

    def finish(self) -> None:
        if not overlap.are_empty(self._flights):
            self.run(Quota(0, 0, 0))

    def abandon(self) -> None:
        # The other threads read the weights, which may be freed after this.
        if not self.tree.root.is_deleted():
            self.finish()


class _Flight(NamedTuple):
    batch: Batch
    leaves: int
    rows: np.ndarray  # that the network is asked about
    answer: "Future[Evaluation]"


class Split(Fused):
    """The network is on an accelerator. With 0 `leaves` the batches grow with the tree.

    The order of gathering and taking in is fixed, so the result does not depend on timing.
    """

    in_flight = 2

    def __init__(
        self, game: Game, tree: Tree, root: Root, evaluator: Evaluator, rule: Selection, leaves: int
    ) -> None:
        super().__init__(game, tree, root, evaluator, rule, leaves)
        self._flights: deque[_Flight] = deque()
        self._progress: Progress | None = None
        self._share = 1.0  # of the recent leaves, those that needed the network

    def run(self, quota: Quota) -> Progress:
        progress = self._progress or _on_host(
            slices.progress(self.tree, self.root, quota, self._lanes(LANES[-1]))
        )
        for _ in range(quota.batches):
            if progress.is_settled or progress.is_full:
                break
            visits = int(progress.simulations)
            # Nothing lies below the root until it has been evaluated.
            while len(self._flights) < (self.in_flight if visits else 1):
                taken = visits + sum(flight.leaves for flight in self._flights)
                if taken >= quota.simulations:
                    break
                leaves = self.leaves or self._filling_a_batch(visits)
                self._send(leaves, min(taken + leaves, quota.simulations))
            progress = self._take_in(quota)
        self._progress = progress
        return progress

    def finish(self) -> None:
        while self._flights:
            self._take_in(Quota(0, 1, 0))
        self._progress = None

    def compile(self) -> None:
        for leaves in [self.leaves] if self.leaves else LANES:
            self._send(leaves, target=0)
        states = self._flights[0].batch.states
        self.finish()
        for size in BATCH_SIZES:
            batcher.submit(self.game, self.evaluator, states, np.zeros(size, int), 0).result()
        self.run(Quota(0, 1, 0))

    def _filling_a_batch(self, visits: int) -> int:
        sizes = (size for size in GROWING_BATCHES if size * VISITS_PER_LEAF <= visits)
        size = max(sizes, default=GROWING_BATCHES[0])
        return size if size <= LANES[0] else min(round(AIMED_FILL * size / self._share), 2 * size)

    def _lanes(self, leaves: int) -> int:
        return self.leaves or next(lanes for lanes in LANES if lanes >= leaves)

    def _send(self, leaves: int, target: int) -> None:
        self.tree, batch = slices.gather_leaves(
            self.game, self._lanes(leaves), self.tree, self.root, self.rule, target
        )
        # One board at least, since its evaluation gives the shapes of the others'.
        rows = np.flatnonzero(batch.wanted) if np.asarray(batch.wanted).any() else np.zeros(1, int)
        self._share += (len(rows) / leaves - self._share) / 3
        seed = (int(self.root.seed) + target) % 2**32
        answer = batcher.submit(self.game, self.evaluator, batch.states, rows, seed)
        self._flights.append(_Flight(batch, leaves, rows, answer))

    def _take_in(self, quota: Quota) -> Progress:
        batch, _, rows, answer = self._flights.popleft()
        sources = np.zeros(len(batch.rows), int)
        sources[rows] = np.arange(len(rows))
        evaluation = batches.take(answer.result(), sources)
        self.tree, progress = slices.take_in_leaves(
            self.tree, self.root, self.rule, quota, batch, evaluation
        )
        return _on_host(progress)


def _on_host(progress: Progress) -> Progress:
    return jax.tree.map(lambda array: np.asarray(array).item(), progress)
