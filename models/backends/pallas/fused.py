"""A network whose runs of blocks go through the kernel, in each shape that is seen to work."""

import contextlib
import json
import logging
import sys
import textwrap
import threading
from dataclasses import dataclass, field
from importlib import import_module
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import Self

import jax
from jax import Array

from ....engine.compiler.sources import OURS
from ....engine.support import cache
from ....engine.support.devices import current_device
from ...layers import Arrays, Network, Params
from ..folding import folded
from ..xla import Execution, XlaPass
from .plan import Plan
from .runs import Run, runs_in, with_runs

log = logging.getLogger(__name__)

FUSED = Execution("pallas", "bfloat16")
THE_REST = Execution("convolution", "bfloat16")
TRIAL = [sys.executable, "-P", "-m", f"{__package__}.trial"]
TRIAL_SECONDS = 90
PASSED = "passed"

_trying = threading.Lock()
troubles: list[str] = []


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class FusedPass:
    fused: XlaPass
    plain: XlaPass  # for the boards that the kernel does not take
    runs: tuple[Run, ...] = field(metadata={"static": True})

    execution = FUSED
    lacked = ()

    @classmethod
    def of(cls, network: Network, params: Params) -> Self:
        # A stored program is not traced, and needs the paths that this import sets.
        with contextlib.suppress(ImportError):
            import_module("jax.experimental.mosaic.gpu")
        network, params = folded(network, jax.device_get(params))
        fused = XlaPass.of(*with_runs(network, params), THE_REST)
        return cls(fused, XlaPass.of(network, params, THE_REST), runs_in(network))

    def __call__(self, inputs: Arrays, wanted: Array | None = None) -> Arrays:
        shape = inputs[self.plain.computation.network.inputs[0].name].shape[:3]
        is_taken = all(works(run.plan(*shape)) for run in self.runs)
        return (self.fused if is_taken else self.plain)(inputs)


def has_wgmma() -> bool:
    """Only Hopper has, neither the cards before it nor those after."""
    return getattr(current_device(), "compute_capability", None) == "9.0"


def works(plan: Plan | None) -> bool:
    """Tried once for each kind of card, release of JAX and version of the kernel."""
    if plan is None or not has_wgmma():
        return False
    source = OURS.digest_of([f"{__package__}.trial"])
    key = cache.digest(source, jax.__version__, current_device().device_kind, plan)
    with _trying:
        verdict = (cache.read(key) or b"").decode()
        if verdict != PASSED and not troubles:
            verdict = verdict or _tried(plan, key)
            if verdict != PASSED:
                give_up(verdict)
        return verdict == PASSED


def give_up(reason: str) -> None:
    """On the shapes that are still untried. Only the first reason is told."""
    if not troubles:
        log.warning(f"using XLA, since the fused kernel failed: {textwrap.shorten(reason, 300)}")
    troubles.append(reason)


def _tried(plan: Plan, key: str) -> str:
    try:
        status, errors = _in_a_process(plan)
    except OSError as error:
        return str(error)
    if status:  # not remembered, since the card may only have been busy
        return errors.strip().rpartition("\n")[2] or f"exit status {status}"
    verdict = f"its trial did not end in {TRIAL_SECONDS} s" if status is None else PASSED
    cache.write(key, verdict.encode())
    return verdict


def _in_a_process(plan: Plan) -> tuple[int | None, str]:
    """A kernel that hangs or faults takes its process's GPU with it."""
    command = [*TRIAL, json.dumps(plan)]
    with Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE, errors="replace") as trial:
        try:
            for _ in range(TRIAL_SECONDS):  # one by one, so that time spent suspended is left out
                with contextlib.suppress(TimeoutExpired):
                    errors = trial.communicate(timeout=1)[1]
                    return trial.returncode, errors
            return None, ""
        finally:
            trial.kill()
