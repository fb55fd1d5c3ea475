"""JAX's primitives that map, rearrange and update arrays.

A rule takes the memory, the result's shape and type, the operands, and the primitive's parameters.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import jax
import numpy as np
from jax.lax import GatherScatterMode, RoundingMethod

from .arrays import Array, Index, Memory, filled, formula
from .assembly import INDEX, Value, as_index
from .scalars import OPERATIONS, Operation, UnsupportedError, constant, converted, type_of

Rule = Callable[..., Array]

INDEX_TYPE = np.dtype(np.int64)


def elementwise(
    operation: Operation, memory: Memory, out: Any, *operands: Array, **_: Any
) -> Array:
    # An operand may have no axes, or some of length 1.
    sources = [memory.cheap(a) if a.shape != out.shape else a for a in operands]

    def at(index: Index) -> Value:
        values = (
            a.at([0 if n == 1 else i for n, i in zip(a.shape, index, strict=False)])
            for a in sources
        )
        return operation(memory.code, sources[0].dtype, *values)

    return formula(out, at, *sources, is_cheap=False)


def _convert(memory: Memory, out: Any, operand: Array, **_: Any) -> Array:
    if operand.dtype == out.dtype:
        return operand
    return elementwise(
        lambda code, old, x: converted(code, x, old, out.dtype), memory, out, operand
    )


def _bitcast(memory: Memory, out: Any, operand: Array, **_: Any) -> Array:
    if operand.shape != out.shape:
        raise UnsupportedError("a bitcast to another width")
    return formula(out, lambda i: memory.ops.bitcast(operand.at(i), type_of(out.dtype)), operand)


def _round(memory: Memory, out: Any, operand: Array, *, rounding_method: Any) -> Array:
    name = "roundeven" if rounding_method == RoundingMethod.TO_NEAREST_EVEN else "round"
    return elementwise(lambda code, _, x: code.intrinsic(name, x), memory, out, operand)


def _power(memory: Memory, out: Any, operand: Array, *, y: int) -> Array:
    if y < 1:
        raise UnsupportedError(f"a power of {y}")

    def raised(code: Any, dtype: Any, value: Value) -> Value:
        return reduce(partial(OPERATIONS["mul"], code, dtype), [value] * y)

    return elementwise(raised, memory, out, operand)


def _iota(memory: Memory, out: Any, *, dimension: int, **_: Any) -> Array:
    return formula(
        out, lambda i: converted(memory.code, as_index(i[dimension]), INDEX_TYPE, out.dtype)
    )


# Views


def _view(memory: Memory, out: Any, operand: Array, place: Callable[[Index], Index]) -> Array:
    source = memory.cheap(operand) if np.prod(out.shape) > operand.size else operand
    return formula(out, lambda index: source.at(place(index)), source)


def _broadcast(
    memory: Memory, out: Any, operand: Array, *, broadcast_dimensions: Any, **_: Any
) -> Array:
    if np.prod(out.shape) == operand.size:
        return _reshape(memory, out, operand)
    axes = list(zip(operand.shape, broadcast_dimensions, strict=True))
    return _view(memory, out, operand, lambda i: [0 if n == 1 else i[axis] for n, axis in axes])


def _reshape(
    memory: Memory, out: Any, operand: Array, *, new_sizes: Any = None, **params: Any
) -> Array:
    if new_sizes is not None and (order := params["dimensions"]) is not None:
        turned = jax.ShapeDtypeStruct([operand.shape[axis] for axis in order], operand.dtype)
        operand = _transpose(memory, turned, operand, permutation=order)
    old, new = ([axis for axis, n in enumerate(a.shape) if n != 1] for a in (operand, out))
    if operand.buffer or [operand.shape[k] for k in old] != [out.shape[k] for k in new]:
        buffer = operand.buffer or memory.copy(operand).buffer
        assert buffer
        return memory.over(buffer, out)
    rank = len(operand.shape)
    return _view(memory, out, operand, lambda i: spread(rank, old, [i[axis] for axis in new]))


def reshaped_as_read(memory: Memory, out: Any, operand: Array) -> Array:
    """Each element costs some divisions, so this is for an array of which few are read."""

    def place(index: Index) -> Index:
        rest, steps = 0, []
        for size, step in zip(out.shape, index, strict=True):
            rest = memory.plus(step, rest, size)
        for size in operand.shape[:0:-1]:
            rest, step = memory.code.divided(as_index(rest), size)
            steps.append(step)
        return [rest, *steps[::-1]]

    return _view(memory, out, operand, place)


def _transpose(memory: Memory, out: Any, operand: Array, *, permutation: Any) -> Array:
    return _view(memory, out, operand, partial(spread, len(permutation), permutation))


def _reverse(memory: Memory, out: Any, operand: Array, *, dimensions: Any) -> Array:
    starts = [n - 1 if axis in dimensions else 0 for axis, n in enumerate(out.shape)]
    strides = [-1 if axis in dimensions else 1 for axis in range(len(starts))]
    return _slice(memory, out, operand, start_indices=starts, strides=strides)


def _slice(
    memory: Memory, out: Any, operand: Array, *, start_indices: Any, strides: Any, **_: Any
) -> Array:
    return _view(memory, out, operand, _moved(memory, list(map(int, start_indices)), strides))


def _tile(memory: Memory, out: Any, operand: Array, **_: Any) -> Array:
    def within(step: Value, length: int, whole: int) -> Value:
        if length == whole:
            return step
        return 0 if length == 1 else memory.code.divided(as_index(step), length)[1]

    return _view(memory, out, operand, lambda i: list(map(within, i, operand.shape, out.shape)))


def _dynamic_slice(memory: Memory, out: Any, operand: Array, *starts: Array, **_: Any) -> Array:
    return _view(memory, out, operand, _moved(memory, _clamped(memory, starts, operand, out)))


def _gather(
    memory: Memory,
    out: Any,
    operand: Array,
    indices: Array,
    *,
    dimension_numbers: Any,
    slice_sizes: Any,
    mode: Any,
    fill_value: Any,
    **_: Any,
) -> Array:
    windows = _Windows(memory, operand, indices, len(out.shape), dimension_numbers, slice_sizes)
    is_one_window = indices.size == indices.shape[-1]
    only = windows.corner([0] * len(windows.batch_axes)) if is_one_window else None
    source = memory.cheap(operand) if np.prod(out.shape) > operand.size else operand

    def at(index: Index) -> Value:
        corner, fits = only or windows.corner([index[axis] for axis in windows.batch_axes])
        value = source.at(windows.place(corner, [index[axis] for axis in windows.window_axes]))
        if mode != GatherScatterMode.FILL_OR_DROP:
            return value
        return memory.ops.select(fits, value, constant(out.dtype, fill_value))

    return formula(out, at, source, *[windows.indices] * (not only), is_cheap=is_one_window)


# Results that are always stored


def _concatenate(memory: Memory, out: Any, *operands: Array, dimension: int) -> Array:
    result, starts = memory.new(out), [0] * len(out.shape)
    for operand in operands:
        memory.write(result, operand, _moved(memory, starts))
        starts[dimension] += operand.shape[dimension]
    return result


def _stack(memory: Memory, out: Any, *operands: Array, axis: int) -> Array:
    result = memory.new(out)
    for number, operand in enumerate(operands):
        memory.write(result, operand, lambda i, number=number: [*i[:axis], number, *i[axis:]])
    return result


def _pad(memory: Memory, out: Any, operand: Array, padding: Array, *, padding_config: Any) -> Array:
    if np.min(padding_config, initial=0) < 0:
        raise UnsupportedError("negative padding")
    result = memory.copy(filled(out, padding.at(())))
    starts, _, gaps = np.reshape(padding_config, (-1, 3)).T
    memory.write(result, operand, _moved(memory, starts.tolist(), gaps + 1))
    return result


# Updates. Their first operand is a buffer that they may overwrite.


def _update_slice(memory: Memory, out: Any, target: Array, update: Array, *starts: Array) -> Array:
    memory.write(target, update, _moved(memory, _clamped(memory, starts, target, update)))
    return target


def _scatter(
    name: str | None,
    memory: Memory,
    out: Any,
    target: Array,
    indices: Array,
    updates: Array,
    *,
    dimension_numbers: Any,
    mode: Any,
    update_jaxpr: Any,
    **_: Any,
) -> Array:
    if name is None and update_jaxpr is not None:
        raise UnsupportedError("a scatter that applies a function")
    rank = len(updates.shape)
    windows = _Windows(memory, target, indices, rank, dimension_numbers)
    window_shape = [updates.shape[axis] for axis in windows.window_axes]
    windows.sizes = [n or 1 for n in spread(len(target.shape), windows.spanned, window_shape)]
    with memory.each([updates.shape[axis] for axis in windows.batch_axes]) as batch:
        corner, fits = windows.corner(batch)
        wanted = fits.type(1) if mode == GatherScatterMode.CLIP else fits
        with memory.ops.if_then(wanted), memory.each(window_shape) as within:
            place, axes = windows.place(corner, within), [*windows.batch_axes, *windows.window_axes]
            value = updates.at(spread(rank, axes, [*batch, *within]))
            if name:
                value = OPERATIONS[name](memory.code, out.dtype, target.at(place), value)
            memory.put(target, place, value)
    return target


class _Windows:
    """The slices that a gather reads or a scatter writes. `rank` is of the array of them all."""

    def __init__(
        self, memory: Memory, operand: Array, indices: Array, rank: int, axes: Any, sizes: Any = ()
    ) -> None:
        self.memory, self.shape, self.sizes = memory, operand.shape, sizes
        self.window_axes, collapsed, self._indexed, batching, index_batching = axes
        self._batching = list(zip(batching, index_batching, strict=True))
        self.batch_axes = [axis for axis in range(rank) if axis not in self.window_axes]
        self.spanned = [k for k in range(len(self.shape)) if k not in (*collapsed, *batching)]
        self.indices = memory.cheap(indices) if self.window_axes else indices

    def corner(self, batch: Index) -> tuple[Index, Value]:
        """Moved inside the operand, and whether it was inside already."""
        ops, corner, fits = self.memory.ops, [0] * len(self.shape), type_of(np.dtype(bool))(1)
        for number, axis in enumerate(self._indexed):
            start = self.indices.at([*batch, number])
            start = converted(self.memory.code, start, self.indices.dtype, INDEX_TYPE)
            last = self.shape[axis] - self.sizes[axis]
            fits = ops.and_(fits, ops.icmp_unsigned("<=", start, INDEX(last)))
            corner[axis] = _within(self.memory, start, last)
        for axis, source in self._batching:
            corner[axis] = batch[source]
        return corner, fits

    def place(self, corner: Index, within: Index) -> Index:
        return _moved(self.memory, corner)(spread(len(corner), self.spanned, within))


def spread(rank: int, axes: Sequence[int], steps: Index) -> Index:
    """An index with these steps on these axes, and 0 on the others."""
    given = dict(zip(axes, steps, strict=True))
    return [given.get(axis, 0) for axis in range(rank)]


def _moved(memory: Memory, starts: Index, strides: Any = None) -> Callable[[Index], Index]:
    strides = [1] * len(starts) if strides is None else list(map(int, strides))
    return lambda index: list(map(memory.plus, starts, index, strides))


def _clamped(memory: Memory, starts: Sequence[Array], whole: Array, part: Any) -> Index:
    return [
        _within(memory, converted(memory.code, start.at(()), start.dtype, INDEX_TYPE), n - size)
        for start, n, size in zip(starts, whole.shape, part.shape, strict=True)
    ]


def _within(memory: Memory, start: Value, last: int) -> Value:
    return last and OPERATIONS["clamp"](memory.code, INDEX_TYPE, INDEX(0), start, INDEX(last))


def row(memory: Memory, array: Array, number: Value, axis: int = 0) -> Array:
    like = jax.ShapeDtypeStruct(array.shape[:axis] + array.shape[axis + 1 :], array.dtype)
    return formula(like, lambda i: array.at([*i[:axis], number, *i[axis:]]), array)


def parts(memory: Memory, array: Array, shapes: Sequence[Any], axis: int) -> list[Array]:
    found, starts, array = [], [0] * len(array.shape), memory.cheap(array)
    for like in shapes:
        found.append(_slice(memory, like, array, start_indices=starts, strides=None))
        starts[axis] += like.shape[axis]
    return found


# An element of these takes one element of each operand, and is worked out where it is read.
LAZY = (*OPERATIONS, "convert_element_type", "reshape", "transpose", "slice", "split", "gather")
UPDATES: dict[str, Rule] = {
    "dynamic_update_slice": _update_slice,
    "scatter": partial(_scatter, None),
    **{f"scatter-{name}": partial(_scatter, name) for name in ("add", "sub", "mul", "min", "max")},
}
MAPS: dict[str, Rule] = {
    **{name: partial(elementwise, operation) for name, operation in OPERATIONS.items()},
    **dict.fromkeys(("convert_element_type", "stop_gradient", "copy"), _convert),
    "bitcast_convert_type": _bitcast,
    "round": _round,
    "integer_pow": _power,
    "iota": _iota,
    "broadcast_in_dim": _broadcast,
    "reshape": _reshape,
    "squeeze": _reshape,
    "transpose": _transpose,
    "rev": _reverse,
    "slice": _slice,
    "dynamic_slice": _dynamic_slice,
    "tile": _tile,
    "gather": _gather,
    "concatenate": _concatenate,
    "stack": _stack,
    "pad": _pad,
}
