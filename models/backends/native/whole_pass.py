"""A whole network as one native call: for playing, not for training.

A board stays in the processor's cache from the first layer to the last, and a call has next to no
fixed cost, so a search can afford small batches.
"""

import math
from dataclasses import dataclass, field
from functools import cache
from typing import Self

import jax
import jax.numpy as jnp
from jax import Array

from ...layers import Arrays, Network, Params
from . import thread_pool, winograd
from .convolution import call_native
from .kernels import KERNELS
from .lowering import Lowering, Plan, lowered
from .program import Shape

MOST_GROUPED_TILES = 18


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class WholePass:
    """Of a network that the native code has all the layers of."""

    weights: Array
    network: Network = field(metadata={"static": True})
    plan: Plan = field(metadata={"static": True})
    counts: bool = field(default=False, metadata={"static": True})  # as in `Lowering`

    @classmethod
    def of(cls, network: Network, params: Params, plan: Plan, counts: bool = False) -> Self:
        packed = lowered(network, plan, counts).program.pack(params)
        return cls(jax.device_put(packed, may_alias=True), network, plan, counts)

    @property
    def is_exact(self) -> bool:
        return is_exact(self.plan)

    def __call__(self, inputs: Arrays, wanted: Array) -> Arrays:
        """A board that is not `wanted` may give zeros."""
        lowering = lowered(self.network, self.plan, self.counts)
        count, *board = inputs[self.network.inputs[0].name].shape[:3]
        is_grouped = any(KERNELS[kernel].groups_boards for _, kernel in self.plan)
        size = math.gcd(group_size(*board), count) if is_grouped else 1

        def grouped(has_cells: bool, channels: int) -> tuple[int, ...]:
            return count // size, size, *(board if has_cells else (1, 1)), channels

        arguments = [
            inputs[name]
            .reshape(grouped(kind != "vector", -1))
            .astype("i4" if kind == "bits" else "f4")
            for name, _, kind in self.network.inputs
        ]
        shapes = [grouped(each.has_cells, each.channels) for each in lowering.outputs.values()]
        scratch = lowering.program.scratch_words(Shape(size, *board))
        shapes += [(thread_pool.MAX_THREADS, words) for words in scratch]
        flags = wanted.reshape(-1, size).any(1).astype(jnp.int32)
        results = call_native(_handler(lowering), shapes, flags, self.weights, *arguments)
        return {
            name: result.reshape(count, *board * layout.has_cells, layout.channels)
            for (name, layout), result in zip(lowering.outputs.items(), results, strict=False)
        }


def group_size(rows: int, columns: int) -> int:
    """So many small boards share one reading of a dense network's weights."""
    tiles = winograd.tile_count(rows, columns, max(winograd.POINTS))
    return next((size for size in (4, 2) if size * tiles <= MOST_GROUPED_TILES), 1)


def is_exact(plan: Plan) -> bool:
    return all(KERNELS[kernel].is_exact for _, kernel in plan)


@cache
def _handler(lowering: Lowering) -> str:
    return thread_pool.for_each_item(lowering.program.write(len(lowering.outputs)))
