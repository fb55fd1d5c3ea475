"""The network as an evaluator for the search."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import Array

from ...engine.compiler.compiling import in_one_kernel
from ...engine.games import Game, State, colour_sign
from ...engine.search.evaluators import Evaluation, Hints
from ...engine.search.scores import scores_of
from ...engine.search.symmetry import oriented, turned_back
from ...engine.support import batches
from ..backends.native.evaluating import NativeEvaluating
from ..backends.passes import Pass
from ..backends.xla import Execution
from ..layers import Arrays
from .network import evaluation_of, inputs_of


class Views(NamedTuple):
    """Positions as the network gets to see them."""

    states: State
    actions: Array | None  # as `oriented` gives them
    komi: Array | None  # what the opponent adds to its area

    def completed(self, game: Game, found: Evaluation) -> Evaluation:
        if found.ownership is not None and self.komi is not None:
            lead = found.ownership.sum(-1) - self.komi
            found = found._replace(
                scores=scores_of(game, found.value, lead, lead, lead**2, 0 * lead)
            )
        return found if self.actions is None else turned_back(found, self.actions)


def views_of(game: Game, states: State, orients: bool) -> Views:
    actions = komi = None
    if orients and len(game.symmetries()) > 1:
        states, actions = jax.vmap(partial(oriented, game))(states)
    if territory := game.territory:
        signs = colour_sign(jax.vmap(game.to_play)(states))
        komi = signs * jax.vmap(territory.area_komi)(states)
    return Views(states, actions, komi)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NetworkEvaluator:
    forward: Pass
    calibration: Any = None  # an array, so that it compiles nothing
    orients: bool = field(default=True, metadata={"static": True})

    @property
    def execution(self) -> Execution:
        return self.forward.execution

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        views, inputs = self._observed(game, states)
        outputs = self.forward(inputs, jnp.ones(batches.length(states), bool))
        return self.answer(game, states, views, outputs)

    def unoriented(self) -> Self:
        return replace(self, orients=False)

    def hints(self, game: Game) -> Hints:
        return Hints(
            has_scores=game.encoding.ownership,
            is_symmetric=self.orients,
            overlooks_ladders=True,
            calibration=self.calibration,
            left_to_xla=self.forward.lacked,
        )

    def _observed(self, game: Game, states: State) -> tuple[Views, Arrays]:
        views = views_of(game, states, self.orients)
        return views, inputs_of(game, views.states)

    def answer(self, game: Game, states: State, notes: Views, outputs: Arrays) -> Evaluation:
        return notes.completed(game, evaluation_of(game, notes.states, outputs))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NativeEvaluator(NetworkEvaluator, NativeEvaluating):
    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        return self.evaluate_only(game, states, jnp.ones(batches.length(states), bool))

    def question(self, game: Game, states: State, wanted: Array) -> tuple[Arrays, Views]:
        def observe(_: object, states: State) -> tuple[Views, Arrays]:
            return self._observed(game, states)

        views, inputs = in_one_kernel(observe, (), states)
        return inputs, views
