"""`jax.jit` for programs that must start at once, and for those made of many small steps."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context
from functools import cache, partial, wraps
from typing import Any, ParamSpec, TypeVar, cast

import jax
import numpy as np
from jax.core import Tracer

from ..support.devices import current_device, host, lowest_device, on_cpu, on_device, to_numpy
from . import direct, programs

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# Those used longest ago are dropped, and come back from the cache. A board size takes about ten.
MOST_LOADED_PROGRAMS = 64
MOST_ON_AN_ACCELERATOR = 256  # where a run uses all its boards in every round
NUMPYS, NUMBERS = (np.ndarray, np.generic), (bool, int, float)


class _Slot:
    """Threads that want the same program wait for the first."""

    def __init__(self) -> None:
        self.program: Any = None
        self.filling = threading.Lock()


_slots: OrderedDict[object, _Slot] = OrderedDict()
_arranging = threading.Lock()
_in_kernel = ContextVar("in_kernel", default=False)
_in_jax = cache(jax.dtypes.canonicalize_dtype)
left_to_xla: dict[str, str] = {}  # the functions that `in_one_kernel` could not compile, and why


def compiled(
    static_argnums: int | Sequence[int] = (),
    donate_argnums: int | Sequence[int] = (),
    on_host: bool = False,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """A decorator for top-level programs. Static arguments come first.

    One that is `on_host` always runs on the CPU. Any other runs where its arguments have been put.
    """
    count = 1 if isinstance(static_argnums, int) else len(static_argnums)
    assert static_argnums == 0 or tuple(range(count)) == static_argnums

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        def jitted() -> Any:
            """A new one each time, or JAX would keep every size's trace for good."""
            fresh = wraps(function)(partial(function))
            numbers: Any = {"static_argnums": static_argnums, "donate_argnums": donate_argnums}
            return jax.jit(fresh, keep_unused=True, **numbers)

        def program_for(*arguments: Any, **keywords: Any) -> Any:
            """None inside another program."""
            static, traced = arguments[:count], arguments[count:]
            leaves, inputs = jax.tree.flatten((traced, keywords))
            kinds = tuple(map(_kind_of, leaves))
            if None in kinds:
                return None
            placed = next((sharding for *_, sharding in kinds if sharding), None)
            device = host() if on_host else lowest_device(placed) if placed else current_device()
            slot = _slot_for((function, static, inputs, kinds, device))
            with slot.filling:
                if slot.program is None:
                    with on_device(device):
                        lower = partial(jitted().lower, *arguments, **keywords)
                        key = programs.key_of_call(function, static, inputs, kinds)
                        slot.program = programs.obtain(key, inputs, kinds, lower)
            return slot.program

        @wraps(function)
        def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            if (program := program_for(*arguments, **keywords)) is None:
                return function(*arguments, **keywords)
            return program(*arguments[count:], **keywords)

        vars(call)["program_for"] = program_for
        return call

    return decorate


def on_numpy(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """For a small program of the host's that is called often, such as a move. Its first argument
    is static, and it gives NumPy's arrays."""
    through_xla: Any = compiled(static_argnums=0, on_host=True)(function)

    @wraps(function)
    def call(static: Any, *traced: Any) -> Any:
        leaves, inputs = jax.tree.flatten(traced)
        kinds = tuple(map(_kind_of, leaves))
        if None in kinds:
            return through_xla(static, *traced)
        slot = _slot_for((call, static, inputs, kinds))
        with slot.filling:
            if slot.program is None:
                with on_device(host()):
                    key = programs.key_of_call(function, (static,), inputs, kinds)
                    trace = partial(copy_context().run, _traced, partial(function, static), *traced)
                    slot.program = (uses_native_code() and direct.obtain(key, trace)) or False
        return slot.program(leaves) if slot.program else to_numpy(through_xla(static, *traced))

    return cast(Callable[Parameters, Result], call)


def compile_ahead(function: Any, *arguments: Any) -> None:
    """Makes a `compiled` function ready for such arguments, and does not run it."""
    function.program_for(*arguments)


def _kind_of(leaf: Any) -> Any:
    """None inside another program."""
    # A call has dozens of leaves, and `jax.typeof` takes longer than many a program.
    if isinstance(leaf, NUMPYS):
        return leaf.shape, _in_jax(leaf.dtype), False, False
    if type(leaf) in NUMBERS:
        return (), _in_jax(type(leaf)), type(leaf) is not bool, False
    if isinstance(leaf, Tracer):
        return None
    is_array = hasattr(leaf, "committed")
    kind = leaf.aval if is_array else jax.typeof(leaf)
    return kind.shape, kind.dtype, kind.weak_type, is_array and leaf.committed and leaf.sharding


def _slot_for(key: object) -> _Slot:
    with _arranging:
        if slot := _slots.get(key):
            _slots.move_to_end(key)
            return slot
        slot = _slots[key] = _Slot()
        if len(_slots) > (MOST_LOADED_PROGRAMS if on_cpu() else MOST_ON_AN_ACCELERATOR):
            _slots.popitem(last=False)
        return slot


def uses_native_code() -> bool:
    return on_cpu() and os.environ.get("PLYZERO_NATIVE") != "0"


def in_one_kernel(function: Callable[..., Result], updated: Any, *others: Any) -> Result:
    """`function(updated, *others)`; on a CPU, as one machine function that overwrites `updated`.

    Read what you need of an array before you update it. A function with anything beyond plain
    arithmetic, indexing and loops, such as a matrix product or a sort, is left to XLA.
    """
    if _in_kernel.get() or not uses_native_code():
        return function(updated, *others)
    from .kernel import UnsupportedError, compile_kernel  # a stored program needs neither

    program, shapes = copy_context().run(_traced, function, updated, *others)
    try:
        kernel = compile_kernel(program, len(jax.tree.leaves(updated)))
    except UnsupportedError as error:
        left_to_xla[getattr(function, "__name__", "").strip("_")] = str(error)
        return function(updated, *others)
    results = kernel(*jax.tree.leaves((updated, others)))
    return jax.tree.unflatten(jax.tree.structure(shapes), results)


def suits_a_kernel(function: Callable[..., Any], *arguments: Any) -> bool:
    """Whether `in_one_kernel` would compile it, as far as its kinds of step show."""
    if not uses_native_code():
        return False
    from .kernel import knows_all_steps

    return knows_all_steps(copy_context().run(_traced, function, *arguments)[0])


def _traced(function: Callable[..., Any], *arguments: Any) -> Any:
    _in_kernel.set(True)
    return jax.make_jaxpr(lambda *given: function(*given), return_shape=True)(*arguments)


def unwritten(shape: tuple[int, ...], dtype: Any) -> jax.Array:
    """An array that may hold anything. On a CPU it takes no memory until it is written."""
    if not uses_native_code():
        return jax.numpy.zeros(shape, dtype)
    from .assembly import Handler

    # Or XLA would take two calls for one, and copy the result.
    call = jax.ffi.ffi_call(
        Handler().register(), jax.ShapeDtypeStruct(shape, dtype), has_side_effect=True
    )
    return call()
