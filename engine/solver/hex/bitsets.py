"""Sets of cells as integers, and the same sets in numba code, where they are 64 bits or wider.

Compiled code gets `&`, `|`, `~`, truth and the functions below. It sees arrays as bare pointers,
which halves the time to compile it, and checks no bounds.
"""

import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

from ..kernel_cache import cached_kernel
from ..knowledge import members

Function = TypeVar("Function", bound=Callable[..., Any])
Pointer = list[int]  # to sets or to numbers; it is indexed like a list
Words = tuple[int, ...]  # only its length counts: numba compiles once for each

WORD_BITS, ALIGNMENT = 64, 16
# Enough for 7x7, 11x11, 15x15, 19x19, 25x25 and 32x32 with their edges. LLVM may pad an odd count.
WORD_COUNTS = (1, 2, 4, 6, 10, 18)


def words_for(elements: int) -> Words:
    return (0,) * next(count for count in WORD_COUNTS if count * WORD_BITS >= elements)


class SetArray:
    """Memory for `length` sets, which Python reads and writes as integers."""

    def __init__(self, length: int, words: Words) -> None:
        self._size = 8 * len(words)
        memory = np.zeros(length * self._size + ALIGNMENT, np.uint8)
        self.memory = memory[-memory.ctypes.data % ALIGNMENT :]
        self._bytes = self.memory.data

    def __getitem__(self, index: int) -> int:
        start = index * self._size
        return int.from_bytes(self._bytes[start : start + self._size], "little")

    def __setitem__(self, index: int, cells: int) -> None:
        start = index * self._size
        self._bytes[start : start + self._size] = cells.to_bytes(self._size, "little")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result in the user's cache folder."""
    sources = [Path(__file__), Path(function.__code__.co_filename)]
    return cached_kernel(function, sources, nogil=True, no_cfunc_wrapper=True)


def inner(function: Function) -> Function:
    """A function that only compiled code calls."""
    return cast(Any, register_jitable)(no_cfunc_wrapper=True, error_model="numpy")(function)


class _Set(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"Set{bits}")


class _Members(types.SimpleIteratorType):
    def __init__(self, cells: _Set) -> None:
        self.cells = cells
        super().__init__(f"members({cells})", types.intp)


@register_model(_Set)
class _SetModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Set) -> None:
        super().__init__(manager, kind, ir.IntType(kind.bits))


@register_model(_Members)
class _MembersModel(models.StructModel):
    def __init__(self, manager: Any, kind: _Members) -> None:
        super().__init__(manager, kind, [("rest", types.EphemeralPointer(kind.cells))])


def _define(function: Any, arguments: tuple[type, ...], result: Any, emit: Any) -> None:
    """`result(*types)` is the type of a call, and `emit(builder, *values)` its machine code."""

    def typed(*given: Any) -> Any:
        return result(*given) if all(map(isinstance, given, arguments)) else None

    # numba reads the typing function's signature.
    typer = (lambda a: typed(a)) if len(arguments) == 1 else (lambda a, b: typed(a, b))
    type_callable(function)(lambda context: typer)
    lower_builtin(function, *arguments)(lambda _, builder, __, values: emit(builder, *values))


def _same(cells: _Set, *others: Any) -> _Set:
    return cells


def _always(kind: Any) -> Any:
    return lambda *given: kind


def _single(builder: Any, cells: Any, cell: Any) -> Any:
    return builder.shl(cells.type(1), builder.zext(cell, cells.type))


def _any(builder: Any, cells: Any) -> Any:
    return builder.icmp_unsigned("!=", cells, cells.type(0))


def _lowest(builder: Any, cells: Any) -> Any:
    return builder.trunc(builder.cttz(cells, cgutils.true_bit), cgutils.intp_t)


def has(cells: int, cell: int) -> bool:
    return bool(cells >> cell & 1)


def plus(cells: int, cell: int) -> int:
    return cells | 1 << cell


def minus(cells: int, cell: int) -> int:
    return cells & ~(1 << cell)


def lowest(cells: int) -> int:
    """Of a set that is not empty."""
    return (cells & -cells).bit_length() - 1


def size(cells: int) -> int:
    return cells.bit_count()


def sets_in(memory: np.ndarray, words: Words) -> Pointer:
    """A pointer to the `memory` of a SetArray."""
    raise TypeError("only compiled code has pointers")


def numbers_in(array: np.ndarray) -> Pointer:
    raise TypeError("only compiled code has pointers")


def _data(builder: Any, array: Any) -> Any:
    return builder.extract_value(array, 4)  # after the owner, the parent and two sizes


_ONE, _TWO, _WITH_CELL = (_Set,), (_Set, _Set), (_Set, types.Integer)
for _operator in (operator.and_, operator.iand):
    _define(_operator, _TWO, _same, ir.IRBuilder.and_)
for _operator in (operator.or_, operator.ior):
    _define(_operator, _TWO, _same, ir.IRBuilder.or_)
_define(operator.invert, _ONE, _same, ir.IRBuilder.not_)
_define(bool, _ONE, _always(types.boolean), _any)
_define(operator.not_, _ONE, _always(types.boolean), lambda b, s: b.not_(_any(b, s)))
_define(
    has, _WITH_CELL, _always(types.boolean), lambda b, s, c: _any(b, b.and_(s, _single(b, s, c)))
)
_define(plus, _WITH_CELL, _same, lambda b, s, c: b.or_(s, _single(b, s, c)))
_define(minus, _WITH_CELL, _same, lambda b, s, c: b.and_(s, b.not_(_single(b, s, c))))
_define(lowest, _ONE, _always(types.intp), _lowest)
_define(size, _ONE, _always(types.intp), lambda b, s: b.trunc(b.ctpop(s), cgutils.intp_t))
_define(numbers_in, (types.Array,), lambda array: types.CPointer(array.dtype), _data)
_define(
    sets_in,
    (types.Array, types.UniTuple),
    lambda _, words: types.CPointer(_Set(WORD_BITS * len(words))),
    lambda b, array, words: b.bitcast(
        _data(b, array), ir.IntType(WORD_BITS * words.type.count).as_pointer()
    ),
)
_define(
    members,
    _ONE,
    _Members,
    lambda b, s: cgutils.make_anonymous_struct(b, [cgutils.alloca_once_value(b, s)]),
)


@lower_builtin("iternext", _Members)
@iternext_impl(RefType.UNTRACKED)
def _next_member(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    pointer = builder.extract_value(values[0], 0)
    rest = builder.load(pointer)
    result.set_valid(_any(builder, rest))
    result.yield_(_lowest(builder, rest))
    builder.store(builder.and_(rest, builder.sub(rest, rest.type(1))), pointer)
