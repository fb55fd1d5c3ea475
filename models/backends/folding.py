"""Takes into a kernel the scales and biases that follow it, so that playing skips them."""

from dataclasses import replace
from functools import cache

import numpy as np

from ..layers import (
    Affine,
    Branching,
    Chain,
    Dense,
    Layer,
    Linear,
    Network,
    Params,
    Part,
    Scale,
    weights_of,
)


def folded(network: Network, params: Params) -> tuple[Network, Params]:
    """The same function. The weights must be NumPy's arrays."""
    params = dict(params)

    def fold(chain: Chain) -> Chain:
        result: list[Layer] = []
        for layer in chain:
            if result and (merged := _merged(result[-1], layer, params)):
                result[-1] = merged
            elif isinstance(layer, Branching):
                result.append(replace(layer, branches=tuple(map(fold, layer.branches))))
            else:
                result.append(layer)
        return tuple(result)

    parts = tuple(Part(name, fold(layers)) for name, layers in network.parts)
    return interned(replace(network, parts=parts)), params


@cache
def interned(network: Network) -> Network:
    """The first equal one. Each call of a program compares its own, at once if it is the same."""
    return network


def _merged(first: Layer, second: Layer, params: Params) -> Linear | None:
    """Its weights join `params` under a new name, since another layer may share the old ones."""
    if not isinstance(first, Linear) or (isinstance(first, Dense) and first.groups > 1):
        return None
    match second:
        case Scale(factor):
            label, scale, bias = factor, factor, 0
        case Affine(label, per_cell=False):
            scale, bias = (weights_of(params, label)[part] for part in ("scale", "bias"))
        case _:
            return None
    weights, name = weights_of(params, first.name), f"{first.name}*{label}".replace("/", ".")
    before = weights["bias"] if first.biased else np.zeros(first.outputs, np.float32)
    params[name] = {"kernel": scale * weights["kernel"], "bias": scale * before + bias}
    return replace(first, name=name, biased=True)
