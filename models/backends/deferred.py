"""A float32 pass beside a faster one, which a start does not wait for."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import jax
import numpy as np
from jax import Array

from ...engine.support.devices import host, on_device
from ..layers import Network, Params
from .folding import interned
from .passes import EXACT_NATIVE, Pass, pass_of


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Deferred:
    """Until it is used it holds the plain weights, a fifth of what Winograd's method needs.

    They are one array, since every call of a search takes them along.
    """

    numbers: Array
    shapes: tuple[tuple[str, str, tuple[int, ...]], ...] = field(metadata={"static": True})
    network: Network = field(metadata={"static": True})
    board: tuple[int, int] = field(metadata={"static": True})

    @classmethod
    def of(cls, network: Network, params: Params, board: tuple[int, int]) -> Self:
        """No layer's name may lead into a group."""
        shapes = tuple((name, part, a.shape) for name in params for part, a in params[name].items())
        numbers = np.concatenate([params[name][part].ravel() for name, part, _ in shapes])
        return cls(jax.device_put(numbers), shapes, interned(network), board)

    @cached_property
    def forward(self) -> Pass:
        params: Params = {}
        ends = np.cumsum([math.prod(shape) for *_, shape in self.shapes])
        arrays = np.split(np.asarray(self.numbers), ends[:-1])
        for (name, part, shape), array in zip(self.shapes, arrays, strict=True):
            params.setdefault(name, {})[part] = array.reshape(shape)
        with on_device(host()):
            forward = pass_of(self.network, params, EXACT_NATIVE, self.board)
        return jax.device_put(forward, host())
