"""Giving memory back, and running out of it as an error that names the setting to lower."""

import ctypes
import mmap
import platform
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import jax
import psutil

from ..errors import InputError
from .devices import current_device
from .quotas import memory_quota

COMPILERS_CODE = re.compile(r"^(\w+)-(\w+) r-xp .*/(?:jaxlib|llvmlite)/", re.MULTILINE)


def host_bytes() -> int:
    return int(min(psutil.virtual_memory().total, memory_quota()))


def device_bytes() -> int:
    """Of one device. A CPU has the machine's, or the container's."""
    stated = (current_device().memory_stats() or {}).get("bytes_limit")
    return stated or host_bytes()


def check_fits(size: float, settings: str) -> None:
    """Before allocating: the system would sooner kill the process than refuse it."""
    if size > (room := device_bytes()):
        raise InputError(
            f"that needs {size / 1e9:,.1f} GB of memory, and the device has"
            f" {room / 1e9:,.1f} GB; lower {settings}"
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


def release_compilers() -> None:
    """A compiler leaves 100 MB of heap and code resident, which breaks tournaments' limits."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.malloc_trim(0)
        for first, last in COMPILERS_CODE.findall(Path("/proc/self/maps").read_text()):
            start, length = int(first, 16), int(last, 16) - int(first, 16)
            library.madvise(ctypes.c_void_p(start), ctypes.c_size_t(length), mmap.MADV_DONTNEED)
