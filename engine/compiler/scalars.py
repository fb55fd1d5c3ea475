"""JAX's elementwise primitives on single numbers, with XLA's answers to the odd cases."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from .assembly import Assembler, Value

# Takes the code, the type of the operands, and their values.
Operation = Callable[..., Value]


class UnsupportedError(Exception):
    """The function holds something that only XLA can compile."""


def type_of(dtype: Any) -> Any:
    """In a register. In memory a bool takes a byte."""
    if not isinstance(dtype, np.dtype) or not (dtype.kind in "biu" or dtype == np.float32):
        raise UnsupportedError(f"numbers of type {dtype}")
    if dtype.kind == "f":
        return ir.FloatType()
    return ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize)


def constant(dtype: Any, number: Any) -> Value:
    return type_of(dtype)(float(number) if dtype.kind == "f" else int(number))


def converted(code: Assembler, value: Value, old: Any, new: Any) -> Value:
    ops, kind = code.ops, type_of(new)
    if old == new:
        return value
    if new.kind == "b":
        return compare("!=")(code, old, value, constant(old, 0))
    if new.kind == "f":
        return (ops.sitofp if old.kind == "i" else ops.uitofp)(value, kind)
    if old.kind != "f":
        widen = ops.sext if old.kind == "i" else ops.zext
        return (ops.trunc if kind.width < value.type.width else widen)(value, kind)
    # LLVM's own saturating conversion does not vectorise.
    result, limits = (ops.fptosi if new.kind == "i" else ops.fptoui)(value, kind), np.iinfo(new)
    for test, limit in (("<=", limits.min), (">=", limits.max)):
        is_past = ops.fcmp_ordered(test, value, constant(old, limit))
        result = ops.select(is_past, kind(limit), result)
    return ops.select(ops.fcmp_unordered("uno", value, value), kind(0), result)


def compare(test: str) -> Operation:
    def compared(code: Assembler, dtype: Any, first: Value, second: Value) -> Value:
        ops = code.ops
        for_floats = ops.fcmp_unordered if test == "!=" else ops.fcmp_ordered
        function = {"f": for_floats, "i": ops.icmp_signed}.get(dtype.kind, ops.icmp_unsigned)
        return function(test, first, second)

    return compared


def _instruction(for_integers: str, for_floats: str = "") -> Operation:
    return lambda code, dtype, *values: getattr(
        code.ops, for_floats if dtype.kind == "f" else for_integers
    )(*values)


def _intrinsic(for_floats: str, signed: str = "", unsigned: str = "") -> Operation:
    return lambda code, dtype, *values: code.intrinsic(
        {"f": for_floats, "i": signed}.get(dtype.kind, unsigned), *values
    )


def _division(signed: str, unsigned: str, for_floats: str) -> Operation:
    def divided(code: Assembler, dtype: Any, first: Value, second: Value) -> Value:
        ops, kind = code.ops, first.type
        if dtype.kind == "f":
            return getattr(ops, for_floats)(first, second)
        # The processor would stop the program at either of these.
        by_zero = traps = ops.icmp_signed("==", second, kind(0))
        if dtype.kind == "i":
            is_lowest = ops.icmp_signed("==", first, kind(np.iinfo(dtype).min))
            traps = ops.or_(traps, ops.and_(is_lowest, ops.icmp_signed("==", second, kind(-1))))
        function = getattr(ops, signed if dtype.kind == "i" else unsigned)
        result = function(first, ops.select(traps, kind(1), second))
        return ops.select(by_zero, first if signed == "srem" else kind(-1), result)

    return divided


def _shift(name: str) -> Operation:
    def shifted(code: Assembler, dtype: Any, value: Value, places: Value) -> Value:
        ops, kind = code.ops, value.type
        emptied = ops.ashr(value, kind(kind.width - 1)) if name == "ashr" else kind(0)
        fits = ops.icmp_unsigned("<", places, kind(kind.width))
        return ops.select(fits, getattr(ops, name)(value, places), emptied)

    return shifted


def _sign(code: Assembler, dtype: Any, value: Value) -> Value:
    above, below = (compare(test)(code, dtype, value, constant(dtype, 0)) for test in "><")
    return code.ops.select(
        above, constant(dtype, 1), code.ops.select(below, constant(dtype, -1), value)
    )


def _absolute(code: Assembler, dtype: Any, value: Value) -> Value:
    if dtype.kind == "f":
        return code.intrinsic("fabs", value)
    return code.intrinsic("smax", value, code.ops.neg(value))


def _chosen(code: Assembler, dtype: Any, which: Value, result: Value, *cases: Value) -> Value:
    for number, case in enumerate(cases, 1):
        result = code.ops.select(
            code.ops.icmp_unsigned("==", which, which.type(number)), case, result
        )
    return result


def _clamped(code: Assembler, dtype: Any, low: Value, value: Value, high: Value) -> Value:
    return OPERATIONS["min"](code, dtype, OPERATIONS["max"](code, dtype, value, low), high)


OPERATIONS: dict[str, Operation] = {
    "add": _instruction("add", "fadd"),
    "sub": _instruction("sub", "fsub"),
    "mul": _instruction("mul", "fmul"),
    "neg": _instruction("neg", "fneg"),
    "div": _division("sdiv", "udiv", "fdiv"),
    "rem": _division("srem", "urem", "frem"),
    "and": _instruction("and_"),
    "or": _instruction("or_"),
    "xor": _instruction("xor"),
    "not": _instruction("not_"),
    "shift_left": _shift("shl"),
    "shift_right_logical": _shift("lshr"),
    "shift_right_arithmetic": _shift("ashr"),
    "population_count": _intrinsic("", "ctpop", "ctpop"),
    "max": _intrinsic("maximum", "smax", "umax"),
    "min": _intrinsic("minimum", "smin", "umin"),
    "clamp": _clamped,
    "abs": _absolute,
    "sign": _sign,
    "select_n": _chosen,
    "square": lambda code, dtype, value: OPERATIONS["mul"](code, dtype, value, value),
    **{name: _intrinsic(name) for name in ("sqrt", "exp", "log", "tanh", "floor", "ceil")},
    "eq": compare("=="),
    "ne": compare("!="),
    "lt": compare("<"),
    "le": compare("<="),
    "gt": compare(">"),
    "ge": compare(">="),
}
