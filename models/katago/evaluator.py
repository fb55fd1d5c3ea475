"""A KataGo or KataHex network as an evaluator for the search."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.compiler.compiling import compiled, in_one_kernel
from ...engine.games import Game, State, colour_sign
from ...engine.search.evaluators import Evaluation, Hints
from ...engine.search.forecast import Forecast
from ...engine.search.scores import scores_of
from ...engine.search.symmetry import canonical_symmetry
from ...engine.settings import NO_PROFILE, Settings
from ...engine.support import batches
from ...engine.support.devices import host, on_cpu, on_device
from ..backends.deferred import Deferred
from ..backends.native.evaluating import NativeEvaluating
from ..backends.native.whole_pass import group_size
from ..backends.passes import Pass
from ..backends.xla import Execution
from ..layers import Arrays
from .games import inputs_for
from .inputs import ADVANTAGE, HAS_ADVANTAGE, SCALARS, Inputs
from .profiles import DEFAULT_PROFILE, area_inputs, profile_inputs
from .reader import Design

SLOW_CHANNELS = 192  # from this width on, a usual batch would overrun the clock


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class KataEvaluator:
    """`inputs` belongs on a CPU, and `from_inputs` on any device."""

    forward: Pass
    exact: Deferred | None  # if the other computes in integers
    design: Design = field(metadata={"static": True})
    profile: Any  # as `profile_inputs` gives it, if the network imitates people
    advantage: Any = 0.0  # Black's, in doublings of playouts

    def conditions(self, settings: Settings) -> tuple[Any, ...]:
        name = settings.human_profile if self.design.imitates else NO_PROFILE
        return settings.playout_advantage, name

    def given(self, conditions: tuple[Any, ...]) -> Self:
        advantage, name = conditions
        profile = usual_profile(self.design) if name == NO_PROFILE else profile_inputs(name)
        return replace(self, profile=profile, advantage=advantage)

    @property
    def execution(self) -> Execution:
        return self.forward.execution

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        return self.from_inputs(game, states, self.inputs(game, states))

    def inputs(self, game: Game, states: State) -> Inputs:
        count, setting = batches.length(states), (game, self.design.assumes_suicide)
        if on_cpu() or not inputs_for(game).needs_cpu:
            return _all_inputs(*setting, states)
        planes = jax.ShapeDtypeStruct((count, game.height, game.width), jnp.int32)
        shapes = Inputs._make((planes, jax.ShapeDtypeStruct((count, SCALARS), jnp.float32)))
        return jax.pure_callback(partial(_inputs_on_host, *setting), shapes, states)

    def from_inputs(self, game: Game, states: State, inputs: Inputs) -> Evaluation:
        turned, symmetries = _oriented(game, states, inputs)
        outputs = self.forward(self._told(game, states, turned), jnp.ones(len(symmetries), bool))
        return self.answer(game, states, symmetries, outputs)

    def forecast(self, game: Game, states: State, symmetries: Array) -> Forecast:
        inputs = _turned_inputs(game, self.inputs(game, states), symmetries)
        outputs = self.forward(self._told(game, states, inputs), jnp.ones(len(symmetries), bool))
        return _forecast(self.design, game, states, symmetries, outputs)

    def exactly(self) -> Self:
        return replace(self, forward=self.exact.forward, exact=None) if self.exact else self

    def hints(self, game: Game) -> Hints:
        heeds = ("playout_advantage",) * inputs_for(game).takes_advantage
        hints = Hints(
            has_scores=bool(game.territory),
            is_symmetric=True,
            heeds=heeds + ("human_profile",) * self.design.imitates,
            left_to_xla=self.forward.lacked,
        )
        if self.design.channels < SLOW_CHANNELS:
            return hints
        return hints._replace(leaves_per_thread=group_size(game.height, game.width))

    def answer(self, game: Game, states: State, notes: Array, outputs: Arrays) -> Evaluation:
        """The notes are the symmetries through which the network looked."""
        found = _forecast(self.design, game, states, notes, outputs)
        value = found.win - found.loss
        if not game.territory:
            return Evaluation(found.logits, value)
        points = (found.lead, found.score, found.score_square, found.no_result)
        scores = scores_of(game, value, *points)
        return Evaluation(found.logits, value, ownership=found.ownership, scores=scores)

    def _told(self, game: Game, states: State, inputs: Arrays) -> Arrays:
        """With what the settings say of the players."""
        movers = jax.vmap(game.to_play)(states)
        if inputs_for(game).takes_advantage:
            own, places = colour_sign(movers)[:, None] * self.advantage, np.arange(SCALARS)
            added = (places == HAS_ADVANTAGE) * (own != 0) + (places == ADVANTAGE) * own / 2
            inputs = inputs | {"scalars": inputs["scalars"] + added}
        return _with_profile(inputs, self.profile, game, movers)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NativeKataEvaluator(KataEvaluator, NativeEvaluating):
    def question(self, game: Game, states: State, wanted: Array) -> tuple[Arrays, Array]:
        inputs = inputs_for(game).make(game, self.design.assumes_suicide, states, wanted)
        turned, symmetries = _oriented(game, states, inputs)
        return self._told(game, states, turned), symmetries


def usual_profile(design: Design) -> np.ndarray | None:
    return profile_inputs(DEFAULT_PROFILE) if design.imitates else None


def _with_profile(inputs: Arrays, profile: Any, game: Game, movers: Any) -> Arrays:
    if profile is None:
        return inputs
    area = jnp.asarray(area_inputs(game.width * game.height))
    return inputs | {"profile": (profile + area)[movers]}


def _inputs_on_host(game: Game, assumes_suicide: bool, states: State) -> Inputs:
    with on_device(host()):
        return jax.device_get(_all_inputs(game, assumes_suicide, jax.device_get(states)))


@compiled(static_argnums=(0, 1))
def _all_inputs(game: Game, assumes_suicide: bool, states: State) -> Inputs:
    return inputs_for(game).make(
        game, assumes_suicide, states, jnp.ones(batches.length(states), bool)
    )


def probe_inputs(design: Design, game: Game, states: State) -> Arrays:
    inputs = _all_inputs(game, design.assumes_suicide, states)._asdict()
    either = np.arange(batches.length(states)) % 2
    return _with_profile(inputs, usual_profile(design), game, either)


def win_rates(outputs: Arrays) -> np.ndarray:
    win, loss, _ = outputs["results"].T
    return (1 + np.tanh((win - loss) / 2)) / 2


def _oriented(game: Game, states: State, inputs: Inputs) -> tuple[Arrays, Array]:
    symmetries = in_one_kernel(
        lambda _, states: jax.vmap(partial(canonical_symmetry, game))(states), (), states
    )
    return _turned_inputs(game, inputs, symmetries), symmetries


def _turned_inputs(game: Game, inputs: Inputs, symmetries: Array) -> Arrays:
    planes = _turned(inputs.planes, inputs_for(game).cell_orders(game), symmetries)
    return inputs._replace(planes=planes)._asdict()


def _turned(boards: Array, orders: np.ndarray, symmetries: Array) -> Array:
    order = jnp.asarray(orders, jnp.int32)[symmetries]
    return jnp.take_along_axis(boards.reshape(order.shape), order, 1).reshape(boards.shape)


def _forecast(
    design: Design, game: Game, states: State, symmetries: Array, outputs: Arrays
) -> Forecast:
    back = np.argsort(inputs_for(game).cell_orders(game))
    outputs |= {name: _turned(outputs[name], back, symmetries) for name in ("policy", "ownership")}
    return jax.vmap(partial(_in_points, design, game))(states, outputs)


def _in_points(design: Design, game: Game, state: State, outputs: Arrays) -> Forecast:
    possible = jnp.array([True, True, inputs_for(game).may_be_void(state)])
    win, loss, void = jax.nn.softmax(outputs["results"], where=possible)
    scale, scores = design.multipliers, outputs["scores"]
    score, deviation = scale.score * scores[0], scale.deviation * jax.nn.softplus(scores[1])

    def per_action(board: Array) -> Array:
        return game.per_action(state, board, outputs["pass"])

    return Forecast(
        per_action(outputs["policy"]),
        jnp.where(game.encoding.extra_actions > 0, -jnp.inf, outputs["pass"][0]),
        win,
        loss,
        void,
        (1 - void) * scale.lead * scores[2],
        (1 - void) * score,
        (1 - void) * (score**2 + deviation**2),
        jnp.tanh(per_action(outputs["ownership"])[: game.width * game.height]),
        *_doubts(design, scores),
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
