"""The policy and value heads, after their first convolutions."""

from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from .layers import ACTIVATIONS, Norm, Params, normed, pooled


@dataclass(frozen=True)
class Heads:
    policy: Norm
    policy_pooling: Norm
    value: Norm
    pass_activation: str | None  # since version 15 the pass has a hidden layer
    value_activation: str


class Outputs(NamedTuple):
    """For the side to move, before any softmax or scaling."""

    policy: Array  # [batch, rows, columns]
    passing: Array  # [batch]
    results: Array  # [batch, 3]: win, loss, no result
    scores: Array  # [batch, 4 or 6]: mean, deviation, lead, then the forecast's own errors
    ownership: Array  # [batch, rows, columns]


def outputs_of(heads: Heads, params: Params, planes: Array) -> Outputs:
    def linear(name: str, values: Array) -> Array:
        # These are too small to repay the call of a matrix product.
        product = jnp.sum(values[..., None, :] * params[name]["kernel"].T, -1)
        return product + params[name].get("bias", 0)

    norms = (heads.policy, heads.policy_pooling, heads.value)
    first, second, third = (len(params[norm.name]["scale"]) for norm in norms)
    summary = pooled(normed(heads.policy_pooling, params, planes[..., first : first + second]))
    moves = planes[..., :first] + linear("policy_pooling", summary)[:, None, None]
    passing = linear("pass", summary)
    if heads.pass_activation:
        passing = linear("pass_output", ACTIVATIONS[heads.pass_activation](passing))
    cells = normed(heads.value, params, planes[..., first + second : first + second + third])
    board = ACTIVATIONS[heads.value_activation](linear("value", pooled(cells, for_value=True)))
    return Outputs(
        policy=linear("policy", normed(heads.policy, params, moves))[..., 0],
        passing=passing[:, 0],
        results=linear("results", board),
        scores=linear("scores", board),
        ownership=linear("ownership", cells)[..., 0],
    )
