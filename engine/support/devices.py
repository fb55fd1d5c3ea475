"""Spreading a batch over this host's devices."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec, Sharding

AXIS = "devices"
SPLIT, SHARED = PartitionSpec(AXIS), PartitionSpec()


def current_device() -> Any:
    """Where programs run that are not given arrays on another device."""
    return jax.default_device.value or jax.local_devices()[0]


@cache
def host() -> Any:
    """The CPU, where the rules and a single search's tree always are."""
    return jax.local_devices(backend="cpu")[0]


def first_device(sharding: Sharding) -> Any:
    return min(sharding.device_set, key=lambda device: device.id)


def on_device(device: Any) -> AbstractContextManager[Any]:
    """Makes it the `current_device` of this thread."""
    return nullcontext() if device == current_device() else jax.default_device(device)


def on_cpu() -> bool:
    chosen: Any = jax.default_device.value
    return (chosen.platform if chosen else jax.default_backend()) == "cpu"


def local_mesh(count: int | None = None) -> Mesh:
    """The first `count` devices of this host, or all of them."""
    return Mesh(np.array(jax.local_devices()[:count]), (AXIS,))


def place(arrays: Any, mesh: Mesh, spec: PartitionSpec) -> Any:
    """Lay out a program's first input like its output, or it would be compiled twice."""
    return jax.device_put(arrays, NamedSharding(mesh, spec))


def across(mesh: Mesh, function: Callable[..., Any], inputs: Any, outputs: Any) -> Any:
    """Run `function` on each device, on its part of the SPLIT arguments."""
    return jax.shard_map(function, mesh=mesh, in_specs=inputs, out_specs=outputs, check_vma=False)
