"""Finds the runs of blocks that the kernel can take, and packs their weights for it."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from ...layers import (
    MAXIMUM,
    MEAN,
    RELU,
    Convolution,
    Dense,
    Layer,
    Linear,
    Module,
    Network,
    Normalise,
    Params,
    Part,
    Pool,
    Scale,
    Sum,
    weights_of,
)
from .plan import TILE, WIDTHS, Plan, plan_for

STATISTICS = (MEAN, MAXIMUM)


@dataclass(frozen=True)
class Run:
    """What its blocks have in common. XLA's back end calls it as it would a Flax module."""

    channels: int
    hexagonal: bool

    def plan(self, batch: int, rows: int, columns: int) -> Plan | None:
        return plan_for(self.channels, self.hexagonal, batch, rows, columns)

    def apply(self, variables: Params, boards: Array) -> Array:
        from .kernel import through_blocks  # slow to import, and not for every JAX

        plan = self.plan(*boards.shape[:3])
        assert plan
        return through_blocks(plan, variables["params"], boards)


class _Pooling(NamedTuple):
    epsilon: float
    factor: float
    dense: Dense


class _Block(NamedTuple):
    first: Convolution
    second: Convolution
    pooling: _Pooling | None


def with_runs(network: Network, params: Params) -> tuple[Network, Params]:
    """The same function, with a `Module` for each run in the trunk. It must have been `folded`."""
    (title, layers), *others = network.parts
    chain: list[Layer] = []
    for run, members in groupby(layers, _run_of):
        if run is None:
            chain += members
            continue
        name = f"run {len(chain)}"
        blocks = [block for layer in members if (block := _block_of(layer))]
        params = params | {name: _packed(blocks, params)}
        chain.append(Module(name, run))
    return replace(network, parts=(Part(title, tuple(chain)), *others)), params


def runs_in(network: Network) -> tuple[Run, ...]:
    return tuple(dict.fromkeys(filter(None, map(_run_of, network.parts[0].layers))))


def _run_of(layer: Layer) -> Run | None:
    block = _block_of(layer)
    return Run(block.first.inputs, block.first.hexagonal) if block else None


def _block_of(layer: Layer) -> _Block | None:
    match layer:
        case Sum(((), *others, (a, Convolution() as first, b, Convolution() as second))):
            shapes = {(c.inputs, c.outputs, c.side, c.hexagonal) for c in (first, second)}
            width = first.inputs
        case _:
            return None
    if not (a == b == RELU and width in WIDTHS and shapes == {(width, width, 3, first.hexagonal)}):
        return None
    match others:
        case []:
            return _Block(first, second, None)
        case [(a, pool, Normalise("deviation", epsilon, False, 2), Scale(by), Dense() as dense)]:
            if (a, pool, dense.outputs, dense.groups) == (RELU, Pool(STATISTICS), width, 1):
                return _Block(first, second, _Pooling(epsilon, by, dense))
    return None


def _packed(blocks: list[_Block], params: Params) -> Params:
    """The `matrices` are in the order of the kernel's steps."""

    def matrices_of(layer: Linear) -> np.ndarray:
        return weights_of(params, layer.name)["kernel"].reshape(-1, TILE, layer.outputs)

    def bias_of(layer: Linear) -> np.ndarray:
        return weights_of(params, layer.name)["bias"] if layer.biased else np.zeros(layer.outputs)

    matrices, biases = [], []
    for first, second, pooling in blocks:
        matrices += [matrices_of(first), matrices_of(second)]
        matrices += [pooling.factor * matrices_of(pooling.dense)] if pooling else []
        biases += [bias_of(first), bias_of(second) + (bias_of(pooling.dense) if pooling else 0)]
    return {
        "matrices": np.concatenate(matrices).astype(jnp.bfloat16),
        "biases": np.array(biases, np.float32),
        "pools": np.array([bool(block.pooling) for block in blocks], np.int32),
        "epsilons": np.array([b.pooling.epsilon if b.pooling else 0 for b in blocks], np.float32),
    }
