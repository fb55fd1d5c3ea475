"""What all evaluators with a native pass have in common."""

from contextlib import AbstractContextManager
from typing import Any

from jax import Array

from ....engine.games import Game, State
from ....engine.search.evaluators import Evaluation
from ...layers import Arrays
from . import thread_pool


class NativeEvaluating:
    """A last base that makes an evaluator `BoardByBoard` and `Overlapping`."""

    forward: Any  # a `NativePass`

    def question(self, game: Game, states: State, wanted: Array) -> tuple[Arrays, Any]:
        """The network's inputs, and any arrays that `answer` needs as notes."""
        raise NotImplementedError

    def answer(self, game: Game, states: State, notes: Any, outputs: Arrays) -> Evaluation:
        raise NotImplementedError

    def evaluate_only(self, game: Game, states: State, wanted: Array) -> Evaluation:
        inputs, notes = self.question(game, states, wanted)
        return self.answer(game, states, notes, self.forward(inputs, wanted))

    def send(self, game: Game, states: State, wanted: Array) -> Any:
        inputs, notes = self.question(game, states, wanted)
        return self.forward.send(inputs, wanted), notes

    def collect(self, game: Game, states: State, sent: Any, after: Any) -> Evaluation:
        return self.answer(game, states, sent[1], self.forward.collect(sent[0], after[0]))

    def on_threads(self, count: int) -> AbstractContextManager[None]:
        return thread_pool.engaged(count)
