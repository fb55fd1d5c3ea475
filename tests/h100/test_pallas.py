"""The fused kernel: run in Pallas's interpreter, and compiled for an H100."""

import contextlib
import re
from functools import partial
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax._src.pallas.mosaic_gpu.interpret.gpu_callbacks import get_races
from jax._src.pallas.mosaic_gpu.interpret.race_detection_state import GPURaceDetectionState as Races
from jax._src.pallas.mosaic_gpu.interpret.shared_memory import get_memory_space_idx
from jax.experimental import pallas as pl
from jax.experimental.mosaic.gpu.core import artificial_shared_memory_limit
from jax.experimental.pallas import mosaic_gpu as plgpu
from support.h100 import CARD, compiled_for_h100, h100_mesh, steps_of

from plyzero.engine.games import make_game
from plyzero.engine.support.devices import SHARED, SPLIT, across
from plyzero.models.backends.pallas import fused, kernel, trial
from plyzero.models.backends.pallas.plan import Plan
from plyzero.models.backends.pallas.runs import Run, with_runs
from plyzero.models.backends.passes import pass_of
from plyzero.models.backends.xla import Execution
from plyzero.models.catalogue import load_model

HEX = make_game("hex")


@pytest.fixture
def interpreter(monkeypatch):
    """Memory starts as NaN, and a read out of bounds raises."""
    wgmma, check_write = plgpu.wgmma, Races.check_write

    def watched(sums, left, right):
        """The interpreter wants `left` in a reference, and sees no race in what `wgmma` reads."""

        def multiply(registers):
            registers[...] = left
            wgmma(sums, registers, right)

        pl.run_scoped(multiply, plgpu.REGS(left.shape, left.dtype))
        right[...]
        plgpu.commit_smem()

    def unless_in_registers(races, thread, clock, key, *others, **named):
        """Each thread block has its own, which the interpreter numbers alike."""
        if key.memory_space_id != get_memory_space_idx(plgpu.REGS):
            check_write(races, thread, clock, key, *others, **named)

    monkeypatch.setattr(plgpu, "wgmma", watched)
    monkeypatch.setattr(Races, "check_write", unless_in_registers)
    monkeypatch.setattr(fused, "works", bool)
    with plgpu.force_gpu_interpret_mode(plgpu.InterpretGPUParams(detect_races=True)):
        yield


@pytest.mark.parametrize(
    ("plan", "batch"),
    [
        (Plan(64, True, 9, 8, boards=2, parts=1, shares_trunk=True), 3),
        (Plan(64, False, 5, 14, boards=2, parts=2, shares_trunk=True), 2),
        (Plan(128, False, 8, 8, boards=1, parts=1, shares_trunk=True), 1),
        (Plan(128, True, 7, 19, boards=1, parts=2, shares_trunk=False), 1),
    ],
    ids=["two tiles, a spare board", "shared boards", "no spare place", "trunk in the result"],
)
def test_the_kernel_agrees_with_xla_and_has_no_race(interpreter, plan, batch):
    trial.check(plan, batch)
    assert not get_races().races_found


@pytest.mark.parametrize("forgotten", ["meetings", "released"])
def test_a_forgotten_barrier_would_be_noticed(interpreter, monkeypatch, forgotten):
    begin = kernel._Warpgroup.__post_init__

    def without_it(warpgroup):
        begin(warpgroup)
        setattr(warpgroup, forgotten, SimpleNamespace(at=Absent()))

    class Absent:
        def __getitem__(self, index):
            return None

    monkeypatch.setattr(kernel._Warpgroup, "__post_init__", without_it)
    for name in ("barrier_arrive", "barrier_wait"):
        use = getattr(plgpu, name)
        monkeypatch.setattr(plgpu, name, lambda ref, use=use: None if ref is None else use(ref))
    with contextlib.suppress(ArithmeticError):
        trial.check(Plan(64, True, 9, 8, boards=1, parts=2, shares_trunk=True), 1)
    assert get_races().races_found


def test_the_shipped_network_is_as_exact_as_in_xlas_bfloat16(interpreter):
    model = load_model("hex", HEX)
    shape = (1, 6, 6, HEX.encoding.input_planes)
    inputs = {"planes": np.random.default_rng(0).random(shape) < 0.2}
    exact, rounded, found = (
        jax.jit(lambda forward: forward(inputs, None)["cells"])(
            pass_of(model.network, model.params, execution, shape[1:3])
        )
        for execution in (Execution(), fused.THE_REST, fused.FUSED)
    )
    assert 0 < np.linalg.norm(found - exact) < 1.5 * np.linalg.norm(rounded - exact)


@pytest.fixture
def assembled(monkeypatch, capfd):
    """Compiles a function with one kernel, which must fit the registers and the shared memory."""
    monkeypatch.setenv("MOSAIC_GPU_DUMP_PTXAS", "1")

    def assemble(function, *arguments):
        # Pallas raises an error beyond it. What is kept back is for the kernel's static memory.
        with artificial_shared_memory_limit(CARD["shared_memory_per_block_optin"] - 1024):
            program = compiled_for_h100(lambda *given: function(*given), *arguments)
        report = "".join(capfd.readouterr())
        assert re.findall(r"(\d+) bytes stack frame, (\d+) bytes spill", report) == [("0", "0")]
        assert "Performance Loss" not in report  # as when ptxas has to serialise the products
        return program

    return assemble


@pytest.mark.parametrize("batch", [64, 16384])
def test_the_shipped_network_leaves_xla_one_convolution(assembled, monkeypatch, batch):
    monkeypatch.setattr(fused, "works", bool)
    forward = load_model("hex", HEX).evaluator(fused.FUSED).forward
    planes = jax.ShapeDtypeStruct((batch, 11, 11, HEX.encoding.input_planes), jnp.float32)
    shared_out = across(h100_mesh(), lambda run, x: run({"planes": x}), (SHARED, SPLIT), SPLIT)
    steps = steps_of(assembled(shared_out, forward, planes))
    assert sum('custom_call_target="mosaic_gpu' in step.text for step in steps) == 1
    assert sum("__cudnn$conv" in step.text for step in steps) == 1
    assert len(steps) < 30


@pytest.mark.parametrize(
    ("channels", "hexagonal", "side"),
    [(64, False, 2), (64, True, 13), (64, True, 19), (128, False, 16), (128, False, 19)],
)
def test_the_extreme_shapes_fit(assembled, channels, hexagonal, side):
    run, batch = Run(channels, hexagonal), 4096
    weights = with_runs(*trial.sample(run, 4))[1]["run 1"]
    boards = jax.ShapeDtypeStruct((batch, side, side, channels), jnp.bfloat16)
    assembled(partial(kernel.through_blocks, run.plan(batch, side, side)), weights, boards)
