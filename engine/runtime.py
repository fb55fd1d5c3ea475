"""Process-wide JAX set-up. Importing this module does not import JAX."""

import math
import os
import sys

from .support.quotas import cpu_quota

THREADS_VARIABLE = "PJRT_NPROC"


def configure_jax() -> None:
    """Call before JAX is imported. Child processes inherit it, and users' variables win."""
    # A small network's calls are too short to share out: two threads search slower than one.
    os.environ.setdefault(THREADS_VARIABLE, "1")
    # A GUI may run several engines on one GPU.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    # The rules and the tree need the CPU, whatever else is asked for.
    if "cpu" not in (platforms := os.environ.get("JAX_PLATFORMS") or "cpu").split(","):
        os.environ["JAX_PLATFORMS"] = f"{platforms},cpu"


def prefer_device(kind: str) -> None:
    """For the whole process and its children. Call it before JAX has run anything."""
    if kind != "auto":
        os.environ["PLYZERO_DEVICE"] = kind
    if kind == "cpu":  # so that no driver is loaded, and no GPU's memory taken
        os.environ["JAX_PLATFORMS"] = kind
        if jax := sys.modules.get("jax"):
            jax.config.update("jax_platforms", kind)


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return math.ceil(min(cores, cpu_quota()))


def limit_threads(count: int) -> None:
    """Size XLA's CPU thread pool. It has no effect once JAX has run anything."""
    os.environ[THREADS_VARIABLE] = str(count)


def thread_count() -> int:
    return min(int(os.environ.get(THREADS_VARIABLE) or available_cores()), available_cores())
