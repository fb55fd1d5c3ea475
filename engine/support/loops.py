"""Loops whose length depends on the data. An accelerator waits for the host at each test."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax

from .devices import on_cpu

Carry = TypeVar("Carry")
UNROLLED_STEPS = 4
FLOOD_STRIDE = 16  # after which most flood fills of a board are over


def settled(
    goes_on: Callable[[Carry], Any], step: Callable[[Carry], Carry], start: Carry, stride: int
) -> Carry:
    """`while_loop`, for a step that changes nothing once it is no longer needed.

    An accelerator tests only after every `stride` steps.
    """
    if on_cpu():
        return jax.lax.while_loop(goes_on, step, start)

    def steps(carry: Carry) -> Carry:
        return jax.lax.fori_loop(0, stride, lambda _, c: step(c), carry, unroll=UNROLLED_STEPS)

    return jax.lax.while_loop(goes_on, steps, steps(start))
