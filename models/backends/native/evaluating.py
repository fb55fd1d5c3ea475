"""What all evaluators with a native pass have in common."""

from contextlib import AbstractContextManager
from typing import Any

from jax import Array

from ....engine.compiler.compiling import in_one_kernel, suits_a_kernel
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

    def answer_about(
        self, game: Game, states: State, moves: Array | None, notes: Any, outputs: Arrays
    ) -> Evaluation:
        """The answer `of_moves`. A kernel works out nothing for the other actions."""

        def answered(_: object) -> Evaluation:
            return self.answer(game, states, notes, outputs).of_moves(moves)

        is_shorter = moves is not None and suits_a_kernel(answered, ())
        return in_one_kernel(answered, ()) if is_shorter else answered(())

    def evaluate_only(
        self, game: Game, states: State, wanted: Array, moves: Array | None = None
    ) -> Evaluation:
        inputs, notes = self.question(game, states, wanted)
        return self.answer_about(game, states, moves, notes, self.forward(inputs, wanted))

    def send(self, game: Game, states: State, wanted: Array) -> Any:
        inputs, notes = self.question(game, states, wanted)
        return self.forward.send(inputs, wanted), notes

    def collect(
        self, game: Game, states: State, moves: Array | None, sent: Any, after: Any
    ) -> Evaluation:
        outputs = self.forward.collect(sent[0], after[0])
        return self.answer_about(game, states, moves, sent[1], outputs)

    def on_threads(self, count: int) -> AbstractContextManager[None]:
        return thread_pool.engaged(count)
