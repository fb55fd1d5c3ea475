"""Training examples, and the losses of the heads."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ...engine.games import Game, State
from ...engine.search.evaluators import Evaluation
from ...engine.search.selection import best_of
from ..backends.xla import Computation
from ..layers import Arrays, Params
from .network import evaluation_of, inputs_of

LOST_POSITION_WEIGHT = 0.25
DENSITY_SOFTNESS = 0.25


class LossWeights(NamedTuple):
    """Each but the last is the setting NAME_weight of `TrainingConfig`."""

    value: float
    q: float
    ownership: float
    lead: float  # the sum of the ownership, in sides of the board
    policy: float = 1.0
    consistency: float = 0.05
    own: float = 1.0  # of the terms that a user's network adds
    density: float | None = None  # of the blocks' units; None saves computing it


FOR_GAMES = LossWeights(value=1.5, q=0.5, ownership=2.0, lead=0.0)
# A teacher's ownership has none of the noise of one game's end, so it deserves more weight.
FOR_LABELS = LossWeights(value=0.8, q=0.3, ownership=10.0, lead=0.3)


class Examples(NamedTuple):
    """Values are for the side to move."""

    states: State  # [batch, ...]
    policy: Array  # [batch, num_actions]
    value: Array  # [batch]
    action_values: Array  # [batch, num_actions]; NaN where there is no target
    ownership: Array | None = None  # [batch, cells]; NaN for a game that was not played out
    # [batch] each, for the heads that users add. NaN for a game that was cut off.
    result: Array | None = None
    moves_left: Array | None = None


Losses = dict[str, Array]  # the figures that are shown, by name


def transformed(game: Game, examples: Examples, symmetry: Array) -> Examples:
    """Each example under its own symmetry [batch]."""
    if len(game.symmetries()) == 1:
        return examples
    order = jnp.asarray(game.symmetries())[symmetry]
    if (owners := examples.ownership) is not None:
        owners = jnp.take_along_axis(owners, order[:, : owners.shape[1]], 1)
    return examples._replace(
        ownership=owners,
        states=jax.vmap(game.transform)(examples.states, symmetry),
        policy=jnp.take_along_axis(examples.policy, order, 1),
        action_values=jnp.take_along_axis(examples.action_values, order, 1),
    )


def loss(
    params: Params, network: Computation, game: Game, examples: Examples, weights: LossWeights
) -> tuple[Array, Losses]:
    seen: Arrays = {}
    outputs = network.apply(params, inputs_of(game, examples.states), seen)
    found = evaluation_of(game, examples.states, outputs)
    total, losses = loss_of_heads(game, found, examples, weights)
    if weights.density is not None:
        total += weights.density * jnp.stack([density(board) for board in seen.values()]).mean()
    return total, losses


def loss_of_heads(
    game: Game, found: Evaluation, examples: Examples, weights: LossWeights
) -> tuple[Array, Losses]:
    """MoHex-3HNN's terms, with q fitted on every searched move and not only the one played."""
    logits, value, q, ownership = found.logits, found.value, found.action_values, found.ownership
    legal = jax.vmap(game.legal)(examples.states)
    policy = examples.policy.astype(jnp.float32)
    log_prior = jax.nn.log_softmax(jnp.where(legal, logits, -1e9))
    losses = {
        "policy_loss": -jnp.sum(policy * log_prior, -1).mean(),
        "value_loss": jnp.square(value - examples.value).mean(),
        "policy_accuracy": jnp.mean(best_of(log_prior)[0] == best_of(policy)[0]),
    }
    total = weights.policy * losses["policy_loss"] + weights.value * losses["value_loss"]
    if q is not None:
        searched = ~jnp.isnan(examples.action_values)
        q_error = jnp.square(q - jnp.nan_to_num(examples.action_values.astype(jnp.float32)))
        losses["q_loss"] = _mean(q_error, searched).mean()
        # In a lost position every move loses, the unsearched ones too.
        lost_error = jnp.maximum(-examples.value, 0) * _mean(jnp.square(q + 1), legal & ~searched)
        total += weights.q * (losses["q_loss"] + LOST_POSITION_WEIGHT * lost_error.mean())
        best_q = jnp.max(jnp.where(legal, q, -1), -1)
        total += weights.consistency * jnp.square(jax.lax.stop_gradient(value) - best_q).mean()
    if ownership is not None and examples.ownership is not None:
        is_known = ~jnp.isnan(examples.ownership)
        error = ownership - jnp.nan_to_num(examples.ownership.astype(jnp.float32))
        total += weights.ownership * _mean(jnp.square(error), is_known).mean()
        total += weights.lead * error.shape[-1] * jnp.square(_mean(error, is_known)).mean()
    return total, losses


def density(planes: Array) -> Array:
    """A smooth count of the units above zero, as a share. Half of every 16th board will do.

    The step's width comes from the units below zero alone. So no change of scale alters the count,
    and an active unit that grows, however far, only adds to it. Outliers below zero draw it
    towards a half, which is no gain to a sparse layer.
    """
    units = planes[: -(-len(planes) // 16), : -(-planes.shape[1] // 2)].astype(jnp.float32)
    width = DENSITY_SOFTNESS * jax.nn.relu(-units).mean() + 1e-9
    return jax.nn.sigmoid(units / width).mean()


def _mean(values: Array, mask: Array) -> Array:
    return jnp.sum(values * mask, -1) / jnp.maximum(mask.sum(-1), 1)
