"""XLA's final program for an H100, on a machine with no GPU.

Nothing is run or autotuned, so a real card may fuse a little differently.
"""

import inspect
import math
import re
from functools import cache
from typing import NamedTuple

import jax
import numpy as np
from jax.experimental import topologies
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from plyzero.engine.support.devices import AXIS

CARD = {
    "cuda_compute_capability": "{ major: 9 feature_extension: ACCELERATED_FEATURES }",
    "clock_rate_ghz": 1.98,
    "core_count": 132,
    "fpus_per_core": 128,
    "device_memory_size": 80 * 10**9,
    "memory_bandwidth": 3350 * 10**9,
    "l2_cache_size": 50 * 2**20,
    "shared_memory_per_block": 48 * 2**10,
    "shared_memory_per_block_optin": 227 * 2**10,
    "shared_memory_per_core": 228 * 2**10,
    "registers_per_block_limit": 2**16,
    "registers_per_core_limit": 2**16,
    "threads_per_warp": 32,
    "threads_per_block_limit": 1024,
    "threads_per_core_limit": 2048,
    **{f"thread_dim_limit_{axis}": 64 if axis == "z" else 1024 for axis in "xyz"},
    **{f"block_dim_limit_{axis}": 2**31 - 1 if axis == "x" else 2**16 - 1 for axis in "xyz"},
}
INSTRUCTION = re.compile(r"\s*(?:ROOT )?%\S+ = (\(.*?\)|\S+) ([\w-]+)\(")
# These only name memory. Everything else is launched.
FREE = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast"}


class Step(NamedTuple):
    """An instruction that is not inside a fusion."""

    result: str  # like bf16[256,11,11,64]{3,2,1,0}
    opcode: str
    text: str  # its whole line, and for a fusion all that it has fused
    loops: tuple["Step", ...]  # those around it, the outermost first

    @property
    def size(self):
        """The elements of its largest result."""
        shapes = re.findall(r"\[([\d,]*)\]", self.result)
        return max((math.prod(map(int, re.findall(r"\d+", shape))) for shape in shapes), default=0)

    @property
    def is_copy(self):
        return bool(re.search(r" copy\(", self.text))

    @property
    def waits_for_the_host(self):
        return self.opcode in ("while", "conditional") and "known_trip_count" not in self.text


@cache
def h100_mesh():
    facts = " ".join(f"{name}: {value}" for name, value in CARD.items())
    target = (
        f'gpu_device_info {{ {facts} }} platform_name: "CUDA"'
        ' dnn_version_info { major: 9 minor: 10 } device_description_str: "NVIDIA H100 80GB HBM3"'
    )
    topology = topologies.get_topology_desc("", "cuda", target_config=target, topology="1x1x1")
    return Mesh(np.array(topology.devices), (AXIS,))


def compiled_for_h100(function, *arguments, static=0, donate=()):
    """Of a plain or `compiled` function. Past the `static` arguments only shapes are used."""
    there = NamedSharding(h100_mesh(), PartitionSpec())

    def shape_of(leaf):
        kind = jax.typeof(leaf)
        return jax.ShapeDtypeStruct(
            kind.shape, kind.dtype, sharding=there, weak_type=kind.weak_type
        )

    fixed = jax.tree.map(lambda a: h100_mesh() if isinstance(a, Mesh) else a, arguments[:static])
    program = jax.jit(inspect.unwrap(function), static_argnums=range(static), donate_argnums=donate)
    return program.lower(*fixed, *jax.tree.map(shape_of, arguments[static:])).compile()


def steps_of(program):
    """In the order of their launch, with each loop's body once."""
    found = re.findall(r"^(ENTRY )?%(\S+) .*\{\n((?:.+\n)+?)\}", program.as_text(), re.MULTILINE)
    bodies = {"ENTRY" if is_entry else name: lines for is_entry, name, lines in found}

    def walk(name, loops):
        for line in bodies[name].splitlines():
            result, opcode = INSTRUCTION.match(line).groups()
            named = [word for word in re.findall(r"%([\w.-]+)", line) if word in bodies]
            fused = [bodies[each] for each in named if opcode == "fusion"]
            step = Step(result, opcode, "\n".join([line, *fused]), loops)
            if opcode not in FREE:
                yield step
            if opcode in ("while", "conditional", "call"):
                for inner in named:
                    yield from walk(inner, (*loops, step) if opcode == "while" else loops)

    return list(walk("ENTRY", ()))
