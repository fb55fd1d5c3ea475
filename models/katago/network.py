"""A KataGo trunk in Flax: for accelerators, and for what the native pass does not cover."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jax import Array

from .inputs import PLANES, Inputs
from .layers import (
    ACTIVATIONS,
    Attention,
    Convolution,
    FeedForward,
    Layer,
    Norm,
    Pooling,
    Residual,
    RmsNorm,
    Trunk,
    pooled,
)


class Activated(nn.Module):
    activation: str

    @nn.compact
    def __call__(self, planes: Array) -> Array:
        scale = self.param("scale", nn.initializers.ones, planes.shape[-1:])
        bias = self.param("bias", nn.initializers.zeros, planes.shape[-1:])
        return ACTIVATIONS[self.activation](planes * scale + bias)


class Network(nn.Module):
    trunk: Trunk
    precision: str  # of the layers that every cell has; all else has 32 bits

    @nn.compact
    def __call__(self, inputs: Inputs) -> Array:
        stem = self.trunk.stem
        planes = self._layer(stem, inputs.planes[..., None] >> jnp.arange(PLANES) & 1)
        planes += self._linear("scalars", stem.outputs, inputs.scalars)[:, None, None]
        return self._layers(self.trunk.layers, planes)

    def _layers(self, layers: tuple[Layer, ...], planes: Array) -> Array:
        for layer in layers:
            planes = self._layer(layer, planes)
        return planes

    def _layer(self, layer: Layer, planes: Array) -> Array:
        match layer:
            case Norm(name, activation):
                return Activated(activation, name=name)(planes)
            case Convolution(name, side, outputs):
                options: Any = {"use_bias": False, "dtype": self.precision, "name": name}
                return nn.Conv(outputs, (side, side), **options)(planes).astype(jnp.float32)
            case Pooling(name, kept, norm):
                summary = pooled(self._layer(norm, planes[..., kept:]))
                return planes[..., :kept] + self._linear(name, kept, summary)[:, None, None]
            case RmsNorm(norm, epsilon, over_board):
                square = jnp.mean(planes**2, (1, 2, 3) if over_board else -1, keepdims=True)
                return self._layer(norm, planes / jnp.sqrt(square + epsilon))
            case Attention():
                return self._attention(layer, planes)
            case FeedForward(name, hidden):
                first, gate = (self._linear(f"{name}_{p}", hidden, planes) for p in ("in", "gate"))
                return self._linear(f"{name}_out", planes.shape[-1], nn.silu(first) * gate)
            case Residual(layers):
                return planes + self._layers(layers, planes)

    def _attention(self, layer: Attention, planes: Array) -> Array:
        count, rows, columns, channels = planes.shape
        shape = (layer.key_heads, layer.key_width // 2, 2)
        frequencies = self.param(f"{layer.name}_rotation", nn.initializers.zeros, shape)
        y, x = np.divmod(np.arange(rows * columns)[:, None, None], columns)
        angles = (x * frequencies[..., 0] + y * frequencies[..., 1])[:, :, None]

        def projected(part: str, heads: int, width: int) -> Array:
            """[batch, cells, key heads, heads that share one, width]."""
            values = self._linear(f"{layer.name}_{part}", heads * width, planes)
            return values.reshape(count, rows * columns, layer.key_heads, -1, width)

        def rotated(part: str, heads: int) -> Array:
            values = projected(part, heads, layer.key_width)
            first, second = values[..., ::2], values[..., 1::2]
            cosine, sine = jnp.cos(angles), jnp.sin(angles)
            return jnp.concatenate(
                [first * cosine - second * sine, first * sine + second * cosine], -1
            )

        queries, keys = rotated("query", layer.heads), rotated("key", layer.key_heads)[:, :, :, 0]
        values = projected("value", layer.key_heads, layer.value_width)[:, :, :, 0]
        shares = nn.softmax(jnp.einsum("bqhgw,bkhw->bhgqk", queries, keys) / layer.key_width**0.5)
        mixed = jnp.einsum("bhgqk,bkhw->bqhgw", shares, values).reshape(count, rows, columns, -1)
        return self._linear(f"{layer.name}_out", channels, mixed)

    def _linear(self, name: str, outputs: int, values: Array) -> Array:
        precision = self.precision if values.ndim > 2 else "float32"
        layer = nn.Dense(outputs, use_bias=False, dtype=precision, name=name)
        return layer(values).astype(jnp.float32)
