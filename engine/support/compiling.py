"""`jax.jit` with the compiler options that suit programs made of many small steps."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import jax
import jax.numpy as jnp

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

CPU_OPTIONS: dict[str, Any] = {
    # XLA's older code generator compiles and runs a tree descent about twice as fast.
    "xla_cpu_use_fusion_emitters": False,
    # This pass cuts a node's sums and maxima into windows, which LLVM then fails to vectorise.
    "xla_disable_hlo_passes": "tree_reduction_rewriter",
    # Not its library for large sums, which `in_one_kernel` could not call.
    "xla_cpu_experimental_ynn_fusion_type": (
        "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT,LIBRARY_FUSION_TYPE_INDIVIDUAL_CONVOLUTION"
    ),
}
# `in_one_kernel` leans on XLA's internals, so it is used only with releases that it was tested on.
KERNEL_VERSIONS = {(0, 10)}
SMALL_CONSTANT_BYTES = 4096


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


def in_one_kernel(function: Callable[..., Result], updated: Any, *others: Any) -> Result:
    """`function(updated, *others)`; in a `compiled` program on a CPU, as one machine function.

    XLA otherwise dispatches each small operation apart, which costs more than the operation.
    The result must hold a version of each array of `updated`. Keep matrix products out of it:
    they would lose their fast library routines.
    """
    if not _options() or jax.__version_info__[:2] not in KERNEL_VERSIONS:
        return function(updated, *others)
    from jax.core import eval_jaxpr
    from jax.experimental.scheduling_groups import xla_metadata_call

    program, shapes = jax.make_jaxpr(function, return_shape=True)(updated, *others)
    if any(value.size == 0 for value in (*program.consts, *program.in_avals)):
        return function(updated, *others)

    def kernel(constants: list[Any], updated: Any, others: Any) -> tuple[Any, Any]:
        # XLA aborts the process if a kernel has an argument that it never reads.
        reads = [jnp.ravel(array)[0] != 0 for array in jax.tree.leaves((constants, others))]
        arguments = jax.tree.leaves((updated, others))
        return eval_jaxpr(program.jaxpr, constants, *arguments), jnp.array(reads)

    call: Any = xla_metadata_call(kernel, xla_cpu_small_call="true", inlineable="false")
    # XLA would copy a constant into the kernel, and a large one's argument must not go unread.
    constants = [
        jax.lax.optimization_barrier(table) if table.nbytes > SMALL_CONSTANT_BYTES else table
        for table in program.consts
    ]
    results, _ = call(constants, updated, others)
    return jax.tree.unflatten(jax.tree.structure(shapes), results)
