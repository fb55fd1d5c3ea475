"""`jax.jit` with the compiler options that suit programs made of many small steps."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import jax

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# XLA's older CPU code generator compiles and runs a tree descent about twice as fast.
CPU_OPTIONS: dict[str, Any] = {"xla_cpu_use_fusion_emitters": False}


@cache
def _options() -> dict[str, Any]:
    if jax.default_backend() != "cpu":
        return {}
    try:
        jax.jit(lambda: 0, compiler_options=CPU_OPTIONS).lower().compile()
    except jax.errors.JaxRuntimeError:  # this XLA no longer has the option
        return {}
    return CPU_OPTIONS


def compiled(
    **jit_arguments: Any,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """A decorator for top-level programs. It leaves the backend alone until the first call."""

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        @cache
        def jitted() -> Callable[..., Result]:
            return jax.jit(function, compiler_options=_options(), **jit_arguments)

        @wraps(function)
        def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            return jitted()(*arguments, **keywords)

        return call

    return decorate


def as_one_kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Inside a `compiled` program on a CPU, make this part a single machine-code function.

    XLA otherwise dispatches each small operation apart, which costs more than the operation.
    Keep matrix products out of it: they would lose their fast library routines.
    """
    if not _options():
        return function
    try:
        from jax.experimental.scheduling_groups import xla_metadata_call
    except ImportError:  # it has moved; the search is slower, and no different
        return function
    return xla_metadata_call(function, xla_cpu_small_call="true", inlineable="false")  # pyright: ignore[reportReturnType]
