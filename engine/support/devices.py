"""Where programs run, and how a batch is spread over this host's devices."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec, Sharding

from .backends import first_device

log = logging.getLogger(__name__)

AXIS = "devices"
SPLIT, SHARED = PartitionSpec(AXIS), PartitionSpec()


def current_device() -> Any:
    """Where programs run that are not given arrays on another device."""
    return jax.default_device.value or first_device()


@cache
def host() -> Any:
    """The CPU, where the rules and a single search's tree always are."""
    first_device()  # starts the back ends
    return jax.local_devices(backend="cpu")[0]


def is_on_host(arrays: Any) -> bool:
    """Judged by the first of them that is on any device."""
    first = next((leaf for leaf in jax.tree.leaves(arrays) if isinstance(leaf, jax.Array)), None)
    return first is None or host() in first.sharding.device_set


def to_numpy(arrays: Any) -> Any:
    """As `jax.device_get`, which takes twice as long over small arrays."""
    return jax.tree.map(np.asarray, arrays)


def lowest_device(sharding: Sharding) -> Any:
    return min(sharding.device_set, key=lambda device: device.id)


def on_device(device: Any) -> AbstractContextManager[Any]:
    """Makes it the `current_device` of this thread."""
    return nullcontext() if device == current_device() else jax.default_device(device)


def on_cpu() -> bool:
    device = current_device()
    return (jax.default_backend() if device == first_device() else device.platform) == "cpu"


def local_mesh(count: int | None = None) -> Mesh:
    """The first `count` devices of this host, or all of them."""
    return _mesh(current_device().platform, count)


@cache
def _mesh(platform: str, count: int | None) -> Mesh:
    devices = jax.local_devices(backend=platform)[:count]
    if platform != "cpu":
        log.info(
            f"batches of games and of examples go to {len(devices)} x {devices[0].device_kind}"
        )
    return Mesh(np.array(devices), (AXIS,))


def place(arrays: Any, mesh: Mesh, spec: PartitionSpec) -> Any:
    """Lay out a program's first input like its output, or it would be compiled twice."""
    # On one device the two layouts are the same, and programs call it SHARED.
    return jax.device_put(arrays, NamedSharding(mesh, spec if mesh.size > 1 else SHARED))


def across(mesh: Mesh, function: Callable[..., Any], inputs: Any, outputs: Any) -> Any:
    """Run `function` on each device, on its part of the SPLIT arguments."""
    return jax.shard_map(function, mesh=mesh, in_specs=inputs, out_specs=outputs, check_vma=False)
