"""Finds the fastest way to run a network on this processor, and remembers it."""

import contextlib
import functools
import math
import platform
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from ...engine.compiler.compiling import compiled, uses_native_code
from ...engine.compiler.sources import OURS
from ...engine.games import Game
from ...engine.support import cache
from ...engine.support.devices import current_device, on_cpu
from ..layers import RELU, Convolution, Input, Network, Part, Read, residual
from .native.winograd_training import suits_winograd
from .pallas.fused import FUSED, give_up, has_wgmma, works
from .pallas.plan import WIDTHS
from .pallas.runs import Run
from .pallas.trial import sample
from .passes import NATIVE, Pass, pass_of
from .xla import Execution, XlaPass

BOARD_SIDE = 11
CPU_CHUNK = 8
TILED_CELLS = (
    3000  # trained at a time by Winograd's method: enough to pay for transforming the kernels
)
ACCELERATOR_BATCH = 2048  # as in self-play; with few boards the launches would decide
FUSED_BLOCKS = 6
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
        return current_device().device_kind
    return _cpu_fact("model name") or platform.processor() or platform.machine()


def candidates() -> list[Execution]:
    """XLA's forms. The first is the plainest."""
    return [
        Execution(form, precision, CPU_CHUNK if on_cpu() else 0)
        for precision in ("float32", "bfloat16")
        for form in ("matmul", "convolution")
    ]


def forms_for_playing() -> list[Execution]:
    return [*candidates(), FUSED] if has_wgmma() else candidates()


def fastest_execution(grid: str, channels: int) -> Execution:
    """Native code is several times as fast as XLA on a CPU, and timing that would take seconds."""
    if uses_native_code():
        return NATIVE
    through_xla = fastest_through_xla(grid, channels, processor_name())
    run = Run(channels, grid == "hexagonal")
    if channels in WIDTHS and works(run.plan(ACCELERATOR_BATCH, BOARD_SIDE, BOARD_SIDE)):
        return _faster_with_fusion(run, through_xla, processor_name())
    return through_xla


@functools.cache
def fastest_through_xla(grid: str, channels: int, processor: str) -> Execution:
    """Measured on one residual block, once for each processor, width and JAX version."""
    key = cache.digest(processor, _cpu_fact("flags"), jax.__version__, grid, channels, candidates())
    if remembered := cache.read(key):
        return candidates()[int(remembered)]
    fastest = _fastest_of(_working_calls(grid, channels))
    cache.write(key, str(candidates().index(fastest)).encode())
    return fastest


@functools.cache
def _faster_with_fusion(run: Run, through_xla: Execution, processor: str) -> Execution:
    """Measured on several blocks, since the kernel's gain is in what lies between them."""
    key = cache.digest(processor, jax.__version__, OURS.digest_of([__name__]), run, through_xla)
    if remembered := cache.read(key):
        return (through_xla, FUSED)[int(remembered)]
    network, params = sample(run, FUSED_BLOCKS)
    board = (BOARD_SIDE, BOARD_SIDE)
    planes = np.random.default_rng(0).standard_normal(
        (ACCELERATOR_BATCH, *board, run.channels), "f"
    )
    calls = {
        execution: _trunk_call(pass_of(network, params, execution, board), planes)
        for execution in (through_xla, FUSED)
    }
    expected = calls[through_xla]()
    try:
        if not np.linalg.norm(calls[FUSED]() - expected) < 0.05 * np.linalg.norm(expected):
            raise ArithmeticError("its results differ from XLA's")
        fastest = _fastest_of(calls)
    except Exception as error:  # Pallas raises many kinds
        give_up(f"{type(error).__name__}: {error}")
        return through_xla
    cache.write(key, str(int(fastest == FUSED)).encode())
    return fastest


def _fastest_of(calls: dict[Execution, Callable[[], Any]]) -> Execution:
    rates = dict.fromkeys(calls, 0.0)
    # In turns, keeping each one's best, so that a busy moment does not decide.
    for _ in range(5):
        for execution, call in calls.items():
            handicap = 1 if execution.precision == "float32" else ROUNDING_HANDICAP
            rates[execution] = max(rates[execution], calls_per_second(call, 0.015) / handicap)
    return max(rates, key=lambda execution: rates[execution])


def training_execution(game: Game, channels: int) -> Execution:
    if uses_native_code():
        is_tiled = suits_winograd(
            game.height, game.width, _layer(game.encoding.grid, channels).cells
        )
        boards = math.ceil(TILED_CELLS / (game.width * game.height))
        return Execution("native", "float32", boards if is_tiled else CPU_CHUNK // 2)
    if on_cpu():  # where XLA's gradient of a convolution is up to twenty times slower in a loop
        return Execution("matmul", "float32", CPU_CHUNK // 2)
    return fastest_through_xla(game.encoding.grid, channels, processor_name())


def _working_calls(grid: str, channels: int) -> dict[Execution, Callable[[], Any]]:
    """Without any form that this processor, or this release of JAX, gets wrong."""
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
    layer = _layer(grid, channels)
    block = Part("trunk", (Read("planes"), residual(RELU, layer, RELU, layer)))
    network = Network((Input("planes", channels, "board"),), (block,), (block.name,))
    normal = np.random.default_rng(0).standard_normal
    planes = (
        normal((execution.chunk or ACCELERATOR_BATCH, BOARD_SIDE, BOARD_SIDE, channels), np.float32)
        - 0.7
    )
    cells = len(layer.cells)
    weights = {
        "kernel": normal((cells, channels, channels), np.float32) / math.sqrt(cells * channels),
        "bias": np.full(channels, -0.25, np.float32),
    }
    return _trunk_call(XlaPass.of(network, {layer.name: weights}, execution), planes)


def _trunk_call(forward: Pass, planes: np.ndarray) -> Callable[[], Any]:
    arguments = forward, jax.device_put(planes)
    apply = compiled()(lambda forward, planes: forward({"planes": planes})["trunk"])
    return lambda: apply(*arguments)


def _layer(grid: str, channels: int) -> Convolution:
    return Convolution("layer", channels, channels, True, side=3, hexagonal=grid == "hexagonal")


def _cpu_fact(name: str) -> str:
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith(name):
                return line.partition(":")[2].strip()
    return ""
