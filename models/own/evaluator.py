"""A user's network as an evaluator for the search."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import jax
from jax import Array

from ...engine.compiler.compiling import in_one_kernel
from ...engine.games import Game, State
from ...engine.games.core import Observation
from ...engine.search.evaluators import Evaluation, Hints
from ...engine.support.tensors import UnusableError
from ..backends.xla import Execution
from ..layers import Params
from ..resnet.evaluator import Views, views_of
from .computation import OwnComputation, observed, trial_in_play, variables_of


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class OwnEvaluator:
    params: Params
    calibration: Any
    network: OwnComputation = field(metadata={"static": True})
    made_for: Game = field(metadata={"static": True})
    orients: bool = field(default=True, metadata={"static": True})

    @property
    def execution(self) -> Execution:
        return Execution("convolution")

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        def observe(_: object, states: State) -> tuple[Views, Observation]:
            views = views_of(game, states, self.orients)
            return views, observed(game, views.states)

        check_board(self.network, self.made_for, game)
        views, seen = in_one_kernel(observe, (), states)
        return views.completed(game, self.network.evaluate(self.params, game, views.states, seen))

    def unoriented(self) -> Self:
        return replace(self, orients=False)

    def hints(self, game: Game) -> Hints:
        return Hints(
            has_scores=trial_in_play(self.network, self.made_for).has_ownership,
            is_symmetric=self.orients,
            overlooks_ladders=True,
            calibration=self.calibration,
            left_to_xla=("Flax module",),
        )


def check_board(network: OwnComputation, made_for: Game, game: Game) -> None:
    if variables_of(network, made_for) != variables_of(network, game):
        raise UnusableError(
            f"these weights of {network.module.__name__} are for {made_for.size_text}. Their"
            f" shapes depend on the board, so they cannot play {game.size_text}"
        )
