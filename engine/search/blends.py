"""Evaluators that mix another's value and prior with its q head, or with random playouts."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import jax
import jax.numpy as jnp
from jax import Array

from ..games import Game, State
from ..settings import Settings
from .evaluators import Evaluation, Evaluator, PlayoutEvaluator

SMALLEST_PROPAGATED_PRIOR = 0.01


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class WithPlayouts:
    inner: Evaluator
    weight: float

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        inner, playout = self.inner(game, states, key), PlayoutEvaluator()(game, states, key)
        return inner._replace(
            value=_mix(inner.value, playout.value, self.weight), played=playout.played
        )


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class WithActionValues:
    inner: Evaluator
    prior_weight: float
    top_move_weight: float
    product_weight: float

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        inner = self.inner(game, states, key)
        if inner.action_values is None:
            return inner
        legal = jax.vmap(game.legal)(states)
        prior = jax.nn.softmax(inner.logits, where=legal)
        wins = jnp.where(legal, (1 + inner.action_values) / 2, 0)
        top = jnp.take_along_axis(inner.action_values, prior.argmax(-1, keepdims=True), -1)[:, 0]
        all_lose = jnp.prod(jnp.where(prior >= SMALLEST_PROPAGATED_PRIOR, 1 - wins, 1), -1)
        value = _mix(inner.value, top, self.top_move_weight)
        value = _mix(value, 1 - 2 * all_lose, self.product_weight)
        prior = _mix(prior, wins / (wins.sum(-1, keepdims=True) + 1e-12), self.prior_weight)
        return inner._replace(logits=jnp.log(prior + 1e-30), value=value)


@runtime_checkable
class Conditioned(Protocol):
    """An evaluator with inputs that settings give, such as a rank or a playout advantage."""

    def conditions(self, settings: Settings) -> tuple[Any, ...]: ...

    def given(self, conditions: tuple[Any, ...]) -> Evaluator:
        """It holds them as an array, so that new ones compile nothing. `HostInputs.inputs` sees no
        arrays, so such an evaluator uses them in `from_inputs`."""
        ...


def conditioned(evaluator: Evaluator, settings: Settings) -> Evaluator:
    if not isinstance(evaluator, Conditioned):
        return evaluator
    return evaluator.given(evaluator.conditions(settings))


def terms_of(evaluator: Evaluator, settings: Settings) -> tuple[Any, ...]:
    """All that `blended` takes from the settings."""
    conditions = evaluator.conditions(settings) if isinstance(evaluator, Conditioned) else ()
    return *_blend_weights(settings), *conditions


def _blend_weights(settings: Settings) -> tuple[float, float, float, float]:
    return (
        settings.q_weight_to_p,
        settings.min_q_combine_weight,
        settings.product_propagate_weight,
        settings.playout_weight,
    )


def blended(evaluator: Evaluator, settings: Settings) -> Evaluator:
    """As the settings have it. A blend whose weights are 0 is left out, so it costs nothing."""
    prior, top_move, product, playouts = _blend_weights(settings)
    evaluator = conditioned(evaluator, settings)
    if prior or top_move or product:
        evaluator = WithActionValues(evaluator, prior, top_move, product)
    return WithPlayouts(evaluator, playouts) if playouts else evaluator


def _mix(first: Array, second: Array, weight: float) -> Array:
    return (1 - weight) * first + weight * second
