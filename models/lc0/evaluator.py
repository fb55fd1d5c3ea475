"""An lc0 network as an evaluator for the search."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.compiler.compiling import compiled, in_one_kernel
from ...engine.games import Game, State
from ...engine.search.evaluators import Evaluation, Hints
from ...engine.settings import Settings
from ...engine.support import batches
from ..backends.native.evaluating import NativeEvaluating
from ..backends.passes import Pass
from ..backends.xla import Execution
from ..layers import Arrays
from .chess_inputs import Inputs, inputs_of
from .chess_moves import logits_of
from .design import Design


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Lc0Evaluator:
    forward: Pass
    design: Design = field(metadata={"static": True})
    temperature: Any = 1.0  # of the policy. As a teacher it keeps its own

    def conditions(self, settings: Settings) -> tuple[float, ...]:
        return (settings.policy_temperature,)

    def given(self, conditions: tuple[float, ...]) -> Self:
        return replace(self, temperature=float(conditions[0]))

    @property
    def execution(self) -> Execution:
        return self.forward.execution

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        inputs, views = self.question(
            game, states, wanted := jnp.ones(batches.length(states), bool)
        )
        return self.answer(game, states, views, self.forward(inputs, wanted))

    def hints(self, game: Game) -> Hints:
        return Hints(
            has_draws=self.design.has_draws, imitates=True, left_to_xla=self.forward.lacked
        )

    def question(self, game: Game, states: State, wanted: Array) -> tuple[Arrays, Any]:
        planes, views = _all_inputs(self.design, game, states)
        return {"planes": planes}, views

    def answer(self, game: Game, states: State, notes: Any, outputs: Arrays) -> Evaluation:
        logits = jax.vmap(partial(logits_of, self.design.policy))(states, notes, outputs)
        value, draw = _value_and_draw(outputs["value"])
        moves_left = outputs["moves_left"][:, 0] if self.design.has_moves_left else None
        return Evaluation(logits / self.temperature, value, draw=draw, moves_left=moves_left)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NativeLc0Evaluator(Lc0Evaluator, NativeEvaluating):
    """With a native pass."""


@compiled(static_argnums=(0, 1))
def _all_inputs(design: Design, game: Any, states: State) -> Inputs:
    return in_one_kernel(
        lambda _, each: jax.vmap(partial(inputs_of, design, game))(each), (), states
    )


def probe_inputs(design: Design, game: Game, states: State) -> Arrays:
    return {"planes": _all_inputs(design, game, states).planes}


def win_rates(outputs: Arrays) -> np.ndarray:
    return (1 + np.asarray(_value_and_draw(outputs["value"])[0])) / 2


@compiled()
def _value_and_draw(outputs: Array) -> tuple[Array, Array | None]:
    if outputs.shape[1] == 1:
        return jnp.tanh(outputs[:, 0]), None
    win, draw, loss = jax.nn.softmax(outputs).T
    return win - loss, draw
