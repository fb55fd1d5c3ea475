"""The whole network as one native call: for playing, not for training.

A board stays in the processor's cache from the first layer to the last, and a call has next to no
fixed cost, so a search can afford small batches.
"""

from functools import cache

import numpy as np
from jax import Array

from ....engine.compiler.assembly import Assembler
from ....engine.games import Encoding
from ....engine.games.interface import Observation
from ...resnet import architecture
from ...resnet.architecture import KERNEL_CELLS, Architecture, Heads, Params, heads_of
from . import thread_pool
from .boards import padded
from .convolution import call_native, widened
from .float_pass import FloatPass, Plan
from .integer_pass import IntegerPass, block_words

HEAD_LAYERS = ("board_pooling", "board_output", "move_hidden", "move_pooling", "move_output")


def pack(params: Params, blocks: int, precision: str) -> np.ndarray:
    """Each layer's padded bias and kernel as 32-bit words, in the order in which they are read."""

    def arrays(layer: Params | None, scale: float = 1) -> list[np.ndarray]:
        return (
            [scale * widened(layer["bias"], 1), scale * widened(layer["kernel"], 2)]
            if layer
            else []
        )

    parts = [*arrays(params["stem"]), *arrays(params.get("scalars"))]
    for block in (params[f"block{index}"] for index in range(blocks)):
        first, second = arrays(block["first"]), arrays(block["second"])
        pooling = arrays(block.get("pooling"), architecture.BLOCK_POOLING_SCALE)
        in_integers = precision == "int16"
        parts += block_words(first, second) + pooling if in_integers else first + pooling + second
    parts += [array for name in HEAD_LAYERS for array in arrays(params[name])]
    return np.concatenate([array.ravel().view(np.int32) for array in parts])


def padded_observation(observation: Observation) -> Observation:
    return Observation(*(widened(array, 1) for array in observation))


def whole_pass(
    encoding: Encoding,
    shape: Architecture,
    weights: Array,
    precision: str,
    observation: Observation,
    wanted: Array,
) -> Heads:
    """Takes packed weights and a padded observation. A board that is not `wanted` gives zeros."""
    count, rows, columns, _ = observation.planes.shape
    sizes = (shape.channels, 2 * shape.channels, encoding.input_planes, encoding.scalar_inputs)
    sizes += (2 * encoding.output_planes + encoding.ownership, 1 + 2 * encoding.extra_actions)
    window = KERNEL_CELLS[encoding.grid]
    plan = Plan(window, shape.blocks, shape.channels, *map(padded, sizes))
    results = (
        (count, rows, columns, plan.cell_outputs),
        (count, plan.board_outputs),
        *((thread_pool.MAX_THREADS, *shape) for shape in plan.scratch(rows, columns)),
    )
    cells, board, *_ = call_native(
        _handler(plan, precision), results, wanted, weights, *observation
    )
    return heads_of(encoding, cells, board)


@cache
def _handler(plan: Plan, precision: str) -> str:
    code = Assembler(indices=2)
    (IntegerPass if precision == "int16" else FloatPass)(code, plan).write()
    return thread_pool.for_each_item(code)
