"""The layers of a KataGo trunk, without their weights, which are found under each one's name."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Any]
ACTIVATIONS = {
    "identity": lambda values: values,
    "relu": jax.nn.relu,
    "mish": jax.nn.mish,
    "silu": jax.nn.silu,
}
USUAL_SIDE = 14  # pooling tells the network how far the board's side is from this


@dataclass(frozen=True)
class Norm:
    """A scale and a bias for each channel, then an activation."""

    name: str
    activation: str


@dataclass(frozen=True)
class Convolution:
    name: str
    side: int
    outputs: int


@dataclass(frozen=True)
class Pooling:
    """Pools the channels after the first `kept`, and adds a linear function of that to these."""

    name: str
    kept: int
    norm: Norm


@dataclass(frozen=True)
class RmsNorm:
    """Divides by the root mean square of a cell, or of the board, and then is a `Norm`."""

    norm: Norm
    epsilon: float
    over_board: bool


@dataclass(frozen=True)
class Attention:
    """Among all cells, with queries and keys rotated by position. Heads may share their keys."""

    name: str
    heads: int
    key_heads: int
    key_width: int
    value_width: int


@dataclass(frozen=True)
class FeedForward:
    """A SwiGLU for each cell."""

    name: str
    hidden: int


@dataclass(frozen=True)
class Residual:
    layers: "tuple[Layer, ...]"


Layer = Norm | Convolution | Pooling | RmsNorm | Attention | FeedForward | Residual


@dataclass(frozen=True)
class Trunk:
    """Its last layer holds the first convolutions of both heads."""

    stem: Convolution  # its `scalars` add a bias
    layers: tuple[Layer, ...]


def all_layers(layers: tuple[Layer, ...]) -> Iterator[Layer]:
    for layer in layers:
        yield layer
        if isinstance(layer, Residual):
            yield from all_layers(layer.layers)


def normed(norm: Norm, params: Params, values: Array) -> Array:
    weights = params[norm.name]
    return ACTIVATIONS[norm.activation](values * weights["scale"] + weights["bias"])


def pooled(planes: Array, for_value: bool = False) -> Array:
    """[batch, 3 * channels] from [batch, rows, columns, channels]."""
    cells = planes.reshape(len(planes), -1, planes.shape[-1])
    mean, size = cells.mean(1), (cells.shape[1] ** 0.5 - USUAL_SIDE) / 10
    third = mean * (size**2 - 0.1) if for_value else cells.max(1)
    return jnp.concatenate([mean, mean * size, third], -1)
