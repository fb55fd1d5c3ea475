"""A whole network as one native call: for playing, not for training.

A board stays in the processor's cache from the first layer to the last, and a call has next to no
fixed cost, so a search can afford small batches.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Self

import jax
from jax import Array

from ...layers import Arrays, Network, Params
from . import winograd
from .jobs import Job
from .kernels import KERNELS
from .lowering import Lowering, Plan, lowered
from .program import Shape

MOST_GROUPED_TILES = 18


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Ticket:
    job: Array
    shape: tuple[int, ...] = field(metadata={"static": True})  # boards, rows and columns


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
        shape = self._shape(inputs)
        outputs = self._job(shape).run(self.weights, *self._grouped(inputs, wanted))
        return self._named(outputs, shape)

    def send(self, inputs: Arrays, wanted: Array) -> Ticket:
        """As `Job.send`."""
        shape = self._shape(inputs)
        return Ticket(self._job(shape).send(self.weights, *self._grouped(inputs, wanted)), shape)

    def collect(self, ticket: Ticket, after: Ticket) -> Arrays:
        outputs = self._job(ticket.shape).collect(self.weights, ticket.job, after.job)
        return self._named(outputs, ticket.shape)

    @property
    def _lowering(self) -> Lowering:
        return lowered(self.network, self.plan, self.counts)

    def _shape(self, inputs: Arrays) -> tuple[int, ...]:
        return inputs[self.network.inputs[0].name].shape[:3]

    def _groups(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """How many there are, and the boards of each."""
        count, *board = shape
        is_grouped = any(KERNELS[kernel].groups_boards for _, kernel in self.plan)
        size = math.gcd(group_size(*board), count) if is_grouped else 1
        return count // size, size

    def _grouped(self, inputs: Arrays, wanted: Array) -> tuple[Array, list[Array]]:
        groups, _ = self._groups(self._shape(inputs))
        return wanted.reshape(groups, -1).any(1), [
            inputs[name].reshape(groups, -1).astype("i4" if kind == "bits" else "f4")
            for name, _, kind in self.network.inputs
        ]

    def _job(self, shape: tuple[int, ...]) -> Job:
        (groups, size), board, lowering = self._groups(shape), shape[1:], self._lowering
        outputs = [
            jax.ShapeDtypeStruct((groups, size, *board * each.has_cells, each.channels), "f4")
            for each in lowering.outputs.values()
        ]
        handler = _handler(lowering, len(self.network.inputs))
        return lowering.program.job(handler, Shape(size, *board), outputs)

    def _named(self, outputs: Sequence[Array], shape: tuple[int, ...]) -> Arrays:
        pairs = zip(self._lowering.outputs, outputs, strict=True)
        return {name: array.reshape(shape[0], *array.shape[2:]) for name, array in pairs}


def group_size(rows: int, columns: int) -> int:
    """So many small boards share one reading of a dense network's weights."""
    tiles = winograd.tile_count(rows, columns, max(winograd.POINTS))
    return next((size for size in (4, 2) if size * tiles <= MOST_GROUPED_TILES), 1)


def is_exact(plan: Plan) -> bool:
    return all(KERNELS[kernel].is_exact for _, kernel in plan)


@cache
def _handler(lowering: Lowering, inputs: int) -> str:
    return lowering.program.write(inputs, len(lowering.outputs)).handler().register()
