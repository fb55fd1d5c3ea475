"""Spreading a batch over this host's devices."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

AXIS = "devices"
SPLIT, SHARED = PartitionSpec(AXIS), PartitionSpec()


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def local_mesh(count: int | None = None) -> Mesh:
    """The first `count` devices of this host, or all of them."""
    return Mesh(np.array(jax.local_devices()[:count]), (AXIS,))


def place(arrays: Any, mesh: Mesh, spec: PartitionSpec) -> Any:
    """Lay out a program's first input like its output, or it would be compiled twice."""
    return jax.device_put(arrays, NamedSharding(mesh, spec))


def across(mesh: Mesh, function: Callable[..., Any], inputs: Any, outputs: Any) -> Any:
    """Run `function` on each device, on its part of the SPLIT arguments."""
    return jax.shard_map(function, mesh=mesh, in_specs=inputs, out_specs=outputs, check_vma=False)
