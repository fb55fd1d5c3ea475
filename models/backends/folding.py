"""Saves work in playing: a kernel takes in the scales and biases that follow it, and branches that
all begin with a product of the same cells share one."""

from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from ..layers import (
    Affine,
    Attention,
    Branching,
    Chain,
    Convolution,
    Dense,
    Layer,
    Linear,
    Network,
    Params,
    Part,
    Product,
    Scale,
    Slice,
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
                result += _joined(replace(layer, branches=tuple(map(fold, layer.branches))), params)
            else:
                result.append(layer)
        return tuple(result)

    parts = tuple(Part(name, fold(layers)) for name, layers in network.parts)
    return interned(replace(network, parts=parts)), params


@cache
def interned(network: Network) -> Network:
    """The first equal one. Each call of a program compares its own, at once if it is the same."""
    return network


def _joined(layer: Branching, params: Params) -> Chain:
    firsts = [
        first
        for branch in layer.branches
        for first in branch[:1]
        if isinstance(first, Convolution) and first.side == 1
    ]
    if not isinstance(layer, Attention | Product) or len(firsts) < len(layer.branches):
        return (layer,)
    name = "+".join(first.name for first in firsts).replace("/", ".")
    kernels = [weights_of(params, k.name)["kernel"].reshape(k.inputs, k.outputs) for k in firsts]
    biases = [_bias(first, params) for first in firsts]
    params[name] = {"kernel": np.hstack(kernels), "bias": np.hstack(biases)}
    ends = list(accumulate((first.outputs for first in firsts), initial=0))
    pairs = zip(pairwise(ends), layer.branches, strict=True)
    branches = tuple((Slice(*span), *branch[1:]) for span, branch in pairs)
    biased = any(first.biased for first in firsts)
    return Convolution(name, firsts[0].inputs, ends[-1], biased), replace(layer, branches=branches)


def _bias(layer: Linear, params: Params) -> np.ndarray:
    return weights_of(params, layer.name)["bias"] if layer.biased else np.zeros(layer.outputs, "f4")


def _merged(first: Layer, second: Layer, params: Params) -> Linear | None:
    """Its weights join `params` under a new name, since another layer may share the old ones."""
    if not isinstance(first, Linear) or (isinstance(first, Dense) and first.groups > 1):
        return None
    match second:
        case Scale(factor):
            label, scale, bias = factor, factor, 0
        case Affine(label, cells=1):
            scale, bias = (weights_of(params, label)[part] for part in ("scale", "bias"))
        case _:
            return None
    weights, name = weights_of(params, first.name), f"{first.name}*{label}".replace("/", ".")
    before = _bias(first, params)
    params[name] = {"kernel": scale * weights["kernel"], "bias": scale * before + bias}
    return replace(first, name=name, biased=True)
