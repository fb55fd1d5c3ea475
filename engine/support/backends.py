"""Starts JAX's back ends, and says in one line what is wrong with a driver."""

import logging
import os
from functools import cache
from typing import Any

import jax

from ..errors import InputError

log = logging.getLogger(__name__)

JAX_LOGGER = "jax._src.xla_bridge"


def chosen_kind(kind: str = "auto") -> str:
    """`auto` gives way to the choice for the whole process."""
    return os.environ.get("PLYZERO_DEVICE", kind) if kind == "auto" else kind


def accelerator(kind: str = "auto") -> Any:
    """None for `cpu`, and for `auto` if there is none. Raises InputError if one was asked for."""
    kind, (first, trouble) = chosen_kind(kind), _started()
    if kind in ("auto", "cpu"):
        return None if "cpu" in (kind, first.platform) else first
    if first.platform != kind:
        raise InputError(f"no {kind.upper()} can be used: {trouble or _why_none(kind)}")
    return first


def first_device() -> Any:
    return accelerator() or _started()[0]


@cache
def _started() -> tuple[Any, str]:
    """JAX's first choice of device, and what went wrong on the way to it."""
    troubles: list[object] = []

    def noted(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            troubles.append((record.exc_info and record.exc_info[1]) or record.getMessage())
        return record.levelno < logging.WARNING

    logging.getLogger(JAX_LOGGER).addFilter(noted)
    try:
        first = jax.local_devices()[0]
    except RuntimeError as error:
        troubles.append(error)
        jax.config.update("jax_platforms", "cpu")
        first = jax.local_devices()[0]
    finally:
        logging.getLogger(JAX_LOGGER).removeFilter(noted)
    trouble = str(troubles[0]).partition("\n")[0] if troubles else ""
    if trouble and first.platform == "cpu" and chosen_kind() == "auto":
        log.warning(f"using the CPU, since no accelerator could be started: {trouble}")
    return first, trouble


def _why_none(kind: str) -> str:
    if os.environ.get("JAX_PLATFORMS") == "cpu":
        return "this process was started for the CPU alone"
    extra = "tpu" if kind == "tpu" else "cuda"
    return f"JAX finds none; check the driver, and install plyzero's {extra} extra"
