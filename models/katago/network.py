"""A KataGo trunk in Flax: for accelerators, and for a CPU without the native pass."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from .inputs import PLANES, Inputs
from .layers import ACTIVATIONS, Convolution, Layer, Norm, Pooling, Residual, Trunk, pooled


class Activated(nn.Module):
    activation: str

    @nn.compact
    def __call__(self, planes: Array) -> Array:
        scale = self.param("scale", nn.initializers.ones, planes.shape[-1:])
        bias = self.param("bias", nn.initializers.zeros, planes.shape[-1:])
        return ACTIVATIONS[self.activation](planes * scale + bias)


class Network(nn.Module):
    trunk: Trunk
    precision: str  # of the convolutions; the sums between them have 32 bits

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
            case Residual(layers):
                return planes + self._layers(layers, planes)

    def _linear(self, name: str, outputs: int, values: Array) -> Array:
        return nn.Dense(outputs, use_bias=False, name=name)(values)
