"""JAX's elementwise primitives on single numbers, with XLA's answers to the odd cases."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from .assembly import FLOAT, INT, Assembler, Value

# Takes the code, the type of the operands, and their values.
Operation = Callable[..., Value]

FRACTION_BITS, ROOT_OF_HALF_BITS = 23, 0x3F3504F3  # of a float32
LOG_2_PARTS = (355 / 512, math.log(2) - 355 / 512)  # the first has exact multiples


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


# The C library's would be a call for each number. These are arithmetic, which LLVM vectorises.


def _polynomial(code: Assembler, x: Value, factors: list[float]) -> Value:
    """From the lowest power up."""
    total = FLOAT(factors[-1])
    for factor in factors[-2::-1]:
        total = code.intrinsic("fmuladd", total, x, FLOAT(factor))
    return total


def _exponential(code: Assembler, dtype: Any, value: Value) -> Value:
    ops, x = code.ops, value
    for test, bound in ((">", -104.0), ("<", 89.0)):  # beyond which it is 0 or infinite
        x = ops.select(ops.fcmp_ordered(test, x, FLOAT(bound)), x, FLOAT(bound))
    twos = code.intrinsic("floor", _polynomial(code, x, [0.5, 1 / math.log(2)]))
    for part in LOG_2_PARTS:
        x = code.intrinsic("fmuladd", twos, FLOAT(-part), x)
    result = _polynomial(code, x, [1 / math.factorial(power) for power in range(8)])
    half = ops.ashr(whole := ops.fptosi(twos, INT), INT(1))
    for power in (half, ops.sub(whole, half)):  # one factor alone could overflow
        bits = ops.shl(ops.add(power, INT(127)), INT(FRACTION_BITS))
        result = ops.fmul(result, ops.bitcast(bits, FLOAT))
    return ops.select(ops.fcmp_unordered("uno", value, value), value, result)


def _logarithm(code: Assembler, dtype: Any, value: Value) -> Value:
    """A power of two, and the series of artanh for the factor near 1 that is left."""
    ops = code.ops
    bits = ops.bitcast(value, INT)
    twos = ops.ashr(ops.sub(bits, INT(ROOT_OF_HALF_BITS)), INT(FRACTION_BITS))
    rest = ops.bitcast(ops.sub(bits, ops.shl(twos, INT(FRACTION_BITS))), FLOAT)
    ratio = ops.fdiv(ops.fsub(rest, FLOAT(1)), ops.fadd(rest, FLOAT(1)))
    series = _polynomial(code, ops.fmul(ratio, ratio), [2 / odd for odd in range(1, 10, 2)])
    result = ops.fmul(ratio, series)
    for part in LOG_2_PARTS[::-1]:
        result = code.intrinsic("fmuladd", ops.sitofp(twos, FLOAT), FLOAT(part), result)
    for test, bound, answer in (("<", 2.0**-126, -np.inf), ("==", np.inf, np.inf)):
        result = ops.select(ops.fcmp_ordered(test, value, FLOAT(bound)), FLOAT(answer), result)
    return ops.select(ops.fcmp_unordered("<", value, FLOAT(0)), FLOAT(np.nan), result)


def _hyperbolic_tangent(code: Assembler, dtype: Any, value: Value) -> Value:
    """The C library's takes one number at a time. Near 0 a series keeps the small digits."""
    ops, size = code.ops, code.intrinsic("fabs", value)
    shrunk = _exponential(code, dtype, ops.fmul(size, FLOAT(-2)))
    far = ops.fdiv(ops.fsub(FLOAT(1), shrunk), ops.fadd(FLOAT(1), shrunk))
    series = _polynomial(code, ops.fmul(size, size), [1, -1 / 3, 2 / 15, -17 / 315, 62 / 2835])
    result = ops.select(ops.fcmp_ordered("<", size, FLOAT(0.25)), ops.fmul(size, series), far)
    return code.intrinsic("copysign", result, value)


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
    **{name: _intrinsic(name) for name in ("sqrt", "floor", "ceil")},
    "tanh": _hyperbolic_tangent,
    "exp": _exponential,
    "log": _logarithm,
    "eq": compare("=="),
    "ne": compare("!="),
    "lt": compare("<"),
    "le": compare("<="),
    "gt": compare(">"),
    "ge": compare(">="),
}
