"""Finds the fastest way to run a network on this processor, and remembers it."""

import contextlib
import dataclasses
import hashlib
import json
import math
import os
import platform
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import jax
import llvmlite
import numpy as np

from ...engine.errors import InputError
from ...engine.support.compiling import compiled
from ...engine.support.devices import on_cpu
from ...engine.support.files import cache_folder, write_atomically
from .architecture import KERNEL_CELLS, Architecture, Execution

BOARD_SIDE = 11
CPU_CHUNK = 8
ACCELERATOR_BATCH = 2048  # as in self-play; with few boards the launches would decide
# Rounding costs a little accuracy, so 16 bits have to be clearly faster.
ROUNDING_HANDICAP = 1.15


def calls_per_second(call: Callable[[], Any], seconds: float) -> float:
    """The rate of a jitted call, after one call to compile it."""
    jax.block_until_ready(call())
    start, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        jax.block_until_ready(call())
        calls += 1
    return calls / elapsed


def processor_name() -> str:
    if not on_cpu():
        return jax.local_devices()[0].device_kind
    return _cpu_fact("model name") or platform.processor() or platform.machine()


def candidates() -> list[Execution]:
    """The first is the plainest."""
    through_xla = [
        Execution(form, precision, CPU_CHUNK if on_cpu() else 0)
        for precision in ("float32", "bfloat16")
        for form in ("matmul", "convolution")
    ]
    has_native = on_cpu() and os.environ.get("PLYZERO_NATIVE") != "0"
    return through_xla + [Execution("native", "float32", CPU_CHUNK)] * has_native


@cache
def fastest_execution(grid: str, channels: int) -> Execution:
    """Measured on one residual block, once for each processor, width and JAX version."""
    machine = (processor_name(), _cpu_fact("flags"), jax.__version__, grid, channels)
    machine += (llvmlite.__version__, *candidates())
    path = cache_folder() / f"execution-{hashlib.sha256(repr(machine).encode()).hexdigest()[:16]}"
    with contextlib.suppress(OSError, ValueError, TypeError):
        if (remembered := Execution(**json.loads(path.read_text()))) in candidates():
            return remembered
    calls = _working_calls(grid, channels)
    rates = dict.fromkeys(calls, 0.0)
    # In turns, keeping each one's best, so that a busy moment does not decide.
    for _ in range(5):
        for execution, call in calls.items():
            handicap = 1 if execution.precision == "float32" else ROUNDING_HANDICAP
            rates[execution] = max(rates[execution], calls_per_second(call, 0.015) / handicap)
    fastest = max(rates, key=lambda execution: rates[execution])
    with contextlib.suppress(InputError, OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(dataclasses.asdict(fastest)))
    return fastest


def training_execution(grid: str, architecture: Architecture) -> Execution:
    fastest = fastest_execution(grid, architecture.channels)
    if fastest.form == "native":
        return dataclasses.replace(fastest, chunk=CPU_CHUNK // 2)
    # XLA's CPU gradient of a convolution is up to twenty times slower inside a loop.
    return Execution("matmul", "float32", CPU_CHUNK // 2) if on_cpu() else fastest


def _working_calls(grid: str, channels: int) -> dict[Execution, Callable[[], Any]]:
    """Without any form that this processor, or this release of JAX or LLVM, gets wrong."""
    plainest, *others = candidates()
    calls = {plainest: _block_call(grid, channels, plainest)}
    expected = calls[plainest]()
    for execution in others:
        with contextlib.suppress(RuntimeError, OSError):
            call = _block_call(grid, channels, execution)
            if np.allclose(call(), expected, rtol=0.05, atol=0.05):
                calls[execution] = call
    return calls


def _block_call(grid: str, channels: int, execution: Execution) -> Callable[[], Any]:
    from .network import Block  # Flax is slow to import

    block = Block(grid, execution, pools=False)
    normal = np.random.default_rng(0).standard_normal
    # The shifts leave a quarter of each layer's inputs above zero, as in a trained network.
    planes = (
        normal((execution.chunk or ACCELERATOR_BATCH, BOARD_SIDE, BOARD_SIDE, channels), np.float32)
        - 0.7
    )
    cells = len(KERNEL_CELLS[grid])
    layer = {
        "kernel": normal((cells, channels, channels), np.float32) / math.sqrt(cells * channels),
        "bias": np.full(channels, -0.25, np.float32),
    }
    arguments = jax.device_put(({"params": {"first": layer, "second": layer}}, planes))
    apply = compiled()(lambda weights, planes: block.apply(weights, planes))
    return lambda: apply(*arguments)


def _cpu_fact(name: str) -> str:
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith(name):
                return line.partition(":")[2].strip()
    return ""
