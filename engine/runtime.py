"""Process-wide JAX set-up. Importing this module does not import JAX."""

import contextlib
import os
import re
import sys
import warnings
from pathlib import Path
from typing import Any

from .support.files import cache_folder

THREADS_VARIABLE = "PJRT_NPROC"
CACHE_VARIABLE = "JAX_COMPILATION_CACHE_DIR"
CACHE_TROUBLE = re.compile(r"Error (reading|writing) persistent compilation cache entry for '(\w*)")

_show_any_warning = warnings.showwarning


def configure_jax() -> None:
    """Call before JAX is imported. Child processes inherit it, and users' variables win."""
    os.environ.setdefault(CACHE_VARIABLE, str(cache_folder() / "compiled"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    # A small network's calls are too short to share out: two threads search slower than one.
    os.environ.setdefault(THREADS_VARIABLE, "1")
    # A GUI may run several engines on one GPU.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    warnings.showwarning = _show_warning


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    """A cache that fails only costs time. JAX never replaces a damaged entry, so it is deleted."""
    if not (trouble := CACHE_TROUBLE.match(str(message))):
        _show_any_warning(message, *details, **more)
    elif trouble[1] == "reading":
        with contextlib.suppress(OSError):
            for path in Path(os.environ[CACHE_VARIABLE]).glob(f"{trouble[2]}-*-cache"):
                path.unlink()


def available_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def limit_threads(count: int) -> None:
    """Size XLA's CPU thread pool. It has no effect once JAX has run anything."""
    os.environ[THREADS_VARIABLE] = str(count)


def thread_count() -> int:
    return min(int(os.environ.get(THREADS_VARIABLE) or available_cores()), available_cores())
