"""Compares the kernel with XLA on made-up blocks. As a program, it takes a `Plan` in JSON."""

import json
import math
import sys
from functools import partial

import jax
import numpy as np

from ....engine.support.devices import host, on_device
from ...layers import (
    RELU,
    Convolution,
    Dense,
    Input,
    Linear,
    Network,
    Normalise,
    Params,
    Part,
    Pool,
    Read,
    Scale,
    Sum,
)
from ..xla import Computation
from .plan import MULTIPROCESSORS, Plan
from .runs import STATISTICS, Run, with_runs

DISTINCT_BOARDS = 5
TOLERANCE = 0.08  # of any one result, as a share of their root mean square


def sample(run: Run, blocks: int) -> tuple[Network, Params]:
    """From `planes` to `trunk`. Every second block pools."""
    width, normal = run.channels, np.random.default_rng(0).standard_normal

    def block(index: int) -> Sum:
        first, second = (
            Convolution(f"{name}{index}", width, width, True, 3, run.hexagonal) for name in "ab"
        )
        summary = RELU, Pool(STATISTICS), Normalise("deviation", 0.01, groups=2), Scale(0.5)
        pooled = [(*summary, Dense(f"pooling{index}", 2 * width, width, True))] * (index % 2)
        return Sum(((), *pooled, (RELU, first, RELU, second)))

    def weights(layer: Linear) -> Params:
        inputs = layer.inputs * (len(layer.cells) if isinstance(layer, Convolution) else 1)
        kernel = normal((inputs, layer.outputs), np.float32) / math.sqrt(inputs)
        return {"kernel": kernel, "bias": normal(layer.outputs, np.float32) / 4}

    trunk = Part("trunk", (Read("planes"), *map(block, range(blocks))))
    network = Network((Input("planes", width, "board"),), (trunk,), (trunk.name,))
    return network, {
        each.name: weights(each) for each in network.layers() if isinstance(each, Linear)
    }


def check(plan: Plan, batch: int) -> None:
    """On the current device. Raises an exception unless it agrees with XLA on the CPU."""
    from .kernel import through_blocks

    network, params = sample(Run(plan.channels, plan.hexagonal), 3)
    shape = (DISTINCT_BOARDS, plan.rows, plan.columns, plan.channels)
    boards = np.random.default_rng(1).standard_normal(shape, np.float32)
    with on_device(host()):
        expected = jax.jit(Computation(network).apply)(params, {"planes": boards})["trunk"]
    (packed,) = (each for name, each in with_runs(network, params)[1].items() if name not in params)
    order = np.arange(batch) % DISTINCT_BOARDS
    found = jax.jit(partial(through_blocks, plan))(packed, boards[order])
    expected, found = np.asarray(expected)[order], np.asarray(found, np.float32)
    error = abs(found - expected).max() / math.sqrt(np.square(expected).mean())
    if not error < TOLERANCE:
        raise ArithmeticError(f"its results differ from XLA's by {error:.0%}")


if __name__ == "__main__":
    asked = Plan(*json.loads(sys.argv[1]))
    try:
        check(asked, 2 * MULTIPROCESSORS * asked.boards + 1)  # a race may need a busy card to show
    except Exception as error:
        sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))
