"""JAX's primitives that run along an axis, as rules like those of `primitives`."""

from functools import partial
from typing import Any

import jax
import numpy as np

from .arrays import Array, Index, Memory, filled, formula
from .assembly import INDEX, INT, Value
from .primitives import INDEX_TYPE, Rule, elementwise, spread
from .scalars import OPERATIONS, UnsupportedError, compare, constant, converted, type_of

LONG_ROW = 16  # LLVM vectorises only the innermost loop, so rows this long are reduced whole
REDUCERS = {"sum": "add", "prod": "mul"} | {
    name: name for name in ("max", "min", "and", "or", "xor")
}


def _reduce(name: str, memory: Memory, out: Any, operand: Array, *, axes: Any, **_: Any) -> Array:
    if out.dtype.kind == "f" and name in ("max", "min"):
        return _float_extreme(name, memory, out, operand, axes)
    ops, result, rank = memory.ops, memory.new(out), len(operand.shape)
    order = [*(axis for axis in range(rank) if axis not in axes), *axes]
    if out.dtype.kind != "f" and rank - 1 not in axes and operand.shape[-1:] >= (LONG_ROW,):
        memory.write(result, filled(out, _identity(name, out.dtype)))
        with memory.each(operand.shape) as index:
            kept = [index[axis] for axis in order[: len(out.shape)]]
            value = OPERATIONS[name](memory.code, out.dtype, result.at(kept), operand.at(index))
            memory.put(result, kept, value)
        return result
    with memory.each(out.shape) as kept:
        total = memory.code.variable(_identity(name, out.dtype))
        with memory.each([operand.shape[axis] for axis in axes]) as inner:
            value = operand.at(spread(rank, order, [*kept, *inner]))
            if name == "add" and out.dtype.kind == "f":  # in any order, so a register at a time
                ops.store(ops.fadd(ops.load(total), value, flags=["reassoc", "nsz"]), total)
            else:
                ops.store(OPERATIONS[name](memory.code, out.dtype, ops.load(total), value), total)
        memory.put(result, kept, ops.load(total))
    return result


def _float_extreme(name: str, memory: Memory, out: Any, operand: Array, axes: Any) -> Array:
    """Among integers in the same order, which LLVM compares a register at a time."""
    ops, lead = memory.ops, INT(2**31 - 1 if name == "max" else -(2**31))  # each is also a NaN

    def flipped(bits: Value) -> Value:
        return ops.xor(bits, ops.lshr(ops.ashr(bits, INT(31)), INT(1)))

    def key_at(index: Index) -> Value:
        is_nan = ops.fcmp_unordered("uno", value := operand.at(index), value)
        return ops.select(is_nan, lead, flipped(ops.bitcast(value, INT)))

    keys, like = (jax.ShapeDtypeStruct(each.shape, np.int32) for each in (operand, out))
    best = _reduce(name, memory, like, formula(keys, key_at, operand, is_cheap=False), axes=axes)
    return formula(out, lambda i: ops.bitcast(flipped(best.at(i)), type_of(out.dtype)), best)


def _reduce_by(
    memory: Memory, out: Any, operand: Array, first: Array, *, jaxpr: Any, dimensions: Any, **_: Any
) -> Array:
    steps = jaxpr.jaxpr.eqns
    name = steps[0].primitive.name if len(steps) == 1 else None
    if name not in REDUCERS.values() or set(map(id, steps[0].invars)) != {
        *map(id, jaxpr.jaxpr.invars)
    }:
        raise UnsupportedError("a reduction by a function")
    total = _reduce(str(name), memory, out, operand, axes=dimensions)
    return elementwise(OPERATIONS[str(name)], memory, out, total, first)


def _arg_extreme(
    name: str, memory: Memory, out: Any, operand: Array, *, axes: Any, **_: Any
) -> Array:
    """The first of equals, and a NaN before any number."""
    code, ops, result, (axis,), dtype = (
        memory.code,
        memory.ops,
        memory.new(out),
        axes,
        operand.dtype,
    )
    with memory.each(out.shape) as kept:
        best, where = code.variable(_identity(name, dtype)), code.variable(INDEX(0))
        with code.loop(operand.shape[axis]) as step:
            value, old = operand.at([*kept[:axis], step, *kept[axis:]]), ops.load(best)
            is_no_better = compare("<=" if name == "max" else ">=")(code, dtype, value, old)
            stays = ops.or_(is_no_better, compare("!=")(code, dtype, old, old))
            ops.store(ops.select(stays, old, value), best)
            ops.store(ops.select(stays, ops.load(where), step), where)
        memory.put(result, kept, converted(code, ops.load(where), INDEX_TYPE, out.dtype))
    return result


def _cumsum(memory: Memory, out: Any, operand: Array, *, axis: int, reverse: bool) -> Array:
    code, result, length = memory.code, memory.new(out), out.shape[axis]
    with memory.each(out.shape[:axis] + out.shape[axis + 1 :]) as kept:
        total = code.variable(constant(out.dtype, 0))
        with code.loop(length) as step:
            step = memory.plus(length - 1, step, -1) if reverse else step
            index = [*kept[:axis], step, *kept[axis:]]
            value = OPERATIONS["add"](code, out.dtype, code.ops.load(total), operand.at(index))
            code.ops.store(value, total)
            memory.put(result, index, value)
    return result


def _identity(name: str, dtype: Any) -> Value:
    low, high = {"f": (-np.inf, np.inf), "b": (0, 1)}.get(dtype.kind) or (
        np.iinfo(dtype).min,
        np.iinfo(dtype).max,
    )
    all_bits = 1 if dtype.kind == "b" else -1
    return constant(dtype, {"max": low, "min": high, "mul": 1, "and": all_bits}.get(name, 0))


REDUCTIONS: dict[str, Rule] = {
    **{f"reduce_{name}": partial(_reduce, operation) for name, operation in REDUCERS.items()},
    "reduce": _reduce_by,
    "argmax": partial(_arg_extreme, "max"),
    "argmin": partial(_arg_extreme, "min"),
    "cumsum": _cumsum,
}
