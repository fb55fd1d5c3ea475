"""Running out of memory, foreseen or not, as an error that names the setting to lower."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import jax
import psutil

from ..errors import InputError


@cache
def device_bytes() -> int:
    """Of one device. A CPU has the machine's."""
    stated = (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit")
    return stated or psutil.virtual_memory().total


def check_fits(size: float, settings: str) -> None:
    """Before allocating: the system would sooner kill the process than refuse it."""
    if size > device_bytes():
        raise InputError(
            f"that needs {size / 1e9:,.1f} GB of memory, and the device has"
            f" {device_bytes() / 1e9:,.1f} GB; lower {settings}"
        )


@contextmanager
def sized_by(settings: str) -> Iterator[None]:
    """Also a decorator. It must enclose the wait for results, which is when a device reports."""
    try:
        yield
    except (MemoryError, jax.errors.JaxRuntimeError, ValueError) as error:
        is_reported = "RESOURCE_EXHAUSTED" in str(error) or "Out of memory" in str(error)
        if isinstance(error, InputError) or not (is_reported or isinstance(error, MemoryError)):
            raise
        raise InputError(f"the device ran out of memory; lower {settings}") from error
