"""A KataGo or KataHex network as an evaluator for the search."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.analysis.forecast import Forecast
from ...engine.compiler.compiling import compiled, in_one_kernel
from ...engine.games import Game, Go, State
from ...engine.games.go.rule_sets import Ko, Scoring
from ...engine.games.go.state import rules_of
from ...engine.search.evaluators import Evaluation, Hints
from ...engine.search.scores import scores_of
from ...engine.search.symmetry import canonical_symmetry
from ...engine.support import batches
from ...engine.support.devices import host, on_cpu, on_device
from ..backends.native import thread_pool
from .heads import Outputs, outputs_of
from .inputs import SCALARS, Inputs, inputs_of
from .layers import Params
from .native_pass import group_size, native_pass
from .reader import Design

SLOW_CHANNELS = 192  # from this width on, a usual batch would overrun the clock


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class KataEvaluator:
    """Through XLA. `inputs` belongs on a CPU, and `from_inputs` on any device."""

    trunk: Any
    heads: Params
    design: Design = field(metadata={"static": True})
    precision: str = field(default="float32", metadata={"static": True})

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        return self.from_inputs(game, states, self.inputs(game, states))

    def inputs(self, game: Game, states: State) -> Inputs:
        count, setting = batches.length(states), (game, self.design.assumes_suicide)
        if on_cpu() or not isinstance(game, Go):
            return _all_inputs(*setting, states)
        planes = jax.ShapeDtypeStruct((count, game.height, game.width), jnp.int32)
        shapes = Inputs._make((planes, jax.ShapeDtypeStruct((count, SCALARS), jnp.float32)))
        return jax.pure_callback(partial(_inputs_on_host, *setting), shapes, states)

    def from_inputs(self, game: Game, states: State, inputs: Inputs) -> Evaluation:
        return self._evaluation(game, states, inputs, jnp.ones(batches.length(states), bool))

    def forecast(self, game: Game, states: State, symmetries: Array) -> Forecast:
        wanted = jnp.ones(len(symmetries), bool)
        return self._forecast(game, states, self.inputs(game, states), symmetries, wanted)

    def hints(self, game: Game) -> Hints:
        hints = Hints(has_scores=isinstance(game, Go), is_symmetric=True)
        if self.design.trunk.stem.outputs < SLOW_CHANNELS:
            return hints
        return hints._replace(leaves_per_thread=group_size(game.height, game.width))

    def _trunk_output(self, inputs: Inputs, wanted: Array) -> Any:
        from .network import Network  # Flax is slow to import

        return Network(self.design.trunk, self.precision).apply({"params": self.trunk}, inputs)

    def _evaluation(self, game: Game, states: State, inputs: Inputs, wanted: Array) -> Evaluation:
        symmetries = in_one_kernel(
            lambda _, states: jax.vmap(partial(canonical_symmetry, game))(states), (), states
        )
        found = self._forecast(game, states, inputs, symmetries, wanted)
        value = found.win - found.loss
        if not isinstance(game, Go):
            return Evaluation(found.logits, value)
        points = (found.lead, found.score, found.score_square, found.no_result)
        scores = scores_of(game, value, *points)
        return Evaluation(found.logits, value, ownership=found.ownership, scores=scores)

    def _forecast(
        self, game: Game, states: State, inputs: Inputs, symmetries: Array, wanted: Array
    ) -> Forecast:
        shape = inputs.planes.shape
        cells = np.arange(shape[1] * shape[2])
        orders = game.cell_symmetries() if isinstance(game, Go) else np.stack([cells, cells[::-1]])

        def turned(boards: Array, orders: np.ndarray) -> Array:
            order = jnp.asarray(orders, jnp.int32)[symmetries]
            return jnp.take_along_axis(boards.reshape(order.shape), order, 1).reshape(shape)

        planes = self._trunk_output(inputs._replace(planes=turned(inputs.planes, orders)), wanted)
        outputs = outputs_of(self.design.heads, self.heads, planes)
        policy, owners = (
            turned(a, np.argsort(orders)) for a in (outputs.policy, outputs.ownership)
        )
        outputs = outputs._replace(policy=policy, ownership=owners)
        return jax.vmap(lambda *one: _in_points(self.design, game, *one))(states, outputs)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NativeKataEvaluator(KataEvaluator):
    """With its trunk packed for the native pass. It is a `BoardByBoard` evaluator."""

    def evaluate_only(self, game: Game, states: State, wanted: Array) -> Evaluation:
        inputs = inputs_of(game, self.design.assumes_suicide, states, wanted)
        return self._evaluation(game, states, inputs, wanted)

    def on_threads(self, count: int) -> AbstractContextManager[None]:
        return thread_pool.engaged(count)

    def _trunk_output(self, inputs: Inputs, wanted: Array) -> Array:
        return native_pass(self.design.trunk, self.trunk, inputs, wanted)


def _inputs_on_host(game: Game, assumes_suicide: bool, states: State) -> Inputs:
    with on_device(host()):
        return jax.device_get(_all_inputs(game, assumes_suicide, jax.device_get(states)))


@compiled(static_argnums=(0, 1))
def _all_inputs(game: Game, assumes_suicide: bool, states: State) -> Inputs:
    return inputs_of(game, assumes_suicide, states, jnp.ones(batches.length(states), bool))


def _in_points(design: Design, game: Game, state: State, outputs: Outputs) -> Forecast:
    has_pass, may_be_void = isinstance(game, Go), False
    if has_pass:
        rules = rules_of(state)
        may_be_void = (rules.ko == Ko.SIMPLE) | (rules.scoring == Scoring.TERRITORY)
    win, loss, void = jax.nn.softmax(outputs.results, where=jnp.array([True, True, may_be_void]))
    scale, positive = design.multipliers, jax.nn.softplus(outputs.scores)
    score, deviation = scale.score * outputs.scores[0], scale.deviation * positive[1]

    def per_action(board: Array) -> Array:
        return game.per_action(state, board[..., None], outputs.passing[None])

    return Forecast(
        per_action(outputs.policy),
        jnp.where(has_pass, -jnp.inf, outputs.passing),
        win,
        loss,
        void,
        (1 - void) * scale.lead * outputs.scores[2],
        (1 - void) * score,
        (1 - void) * (score**2 + deviation**2),
        jnp.tanh(per_action(outputs.ownership)[: game.width * game.height]),
        *_doubts(design, outputs.scores),
    )


def _doubts(design: Design, scores: Array) -> tuple[Array, ...]:
    """The time left, and the errors of value and score."""
    scale, softplus = design.multipliers, jax.nn.softplus
    if design.version < 9:
        return (-jnp.ones(()),) * 3
    if design.version == 9:
        errors = softplus(scores[4:]) * np.array([1, 10])
    else:
        squares = softplus(scores[4:] / 2) ** 2 if design.version >= 14 else softplus(scores[4:])
        errors = jnp.sqrt(squares * np.array([scale.value_error, scale.score_error]))
    return scale.time_left * softplus(scores[3]), errors[0], errors[1]
