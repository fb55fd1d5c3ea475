"""Activations in native code, of vectors of any length."""

import math

from ....engine.compiler.assembly import INT, Assembler, Value, vector

FUNCTIONS = ("relu", "mish", "silu", "sigmoid")
LARGEST_EXPONENT = 20.0  # beyond it, no activation differs from a straight line in 32 bits
EXPONENTIAL_TERMS = 7


def like(values: Value, number: float) -> Value:
    return values.type([float(number)] * values.type.count)


def activated(code: Assembler, values: Value, function: str) -> Value:
    ops = code.ops
    if function == "relu":
        return code.larger(like(values, 0), values)
    growth = exponential(code, values)
    if function == "mish":
        # tanh(log(1 + g)) is n / (n + 2), with n = g(g + 2).
        numerator = ops.fmul(growth, ops.fadd(growth, like(values, 2)))
        return ops.fmul(values, ops.fdiv(numerator, ops.fadd(numerator, like(values, 2))))
    sigmoid = ops.fdiv(growth, ops.fadd(growth, like(values, 1)))
    return ops.fmul(values, sigmoid) if function == "silu" else sigmoid


def exponential(code: Assembler, values: Value) -> Value:
    """A power of two, times a short series for the rest."""
    ops, integers = code.ops, vector(INT, values.type.count)
    lowest = like(values, -LARGEST_EXPONENT)
    values = code.larger(lowest, ops.fneg(code.larger(lowest, ops.fneg(values))))
    doublings = code.intrinsic("rint", ops.fmul(values, like(values, 1 / math.log(2))))
    rest = code.intrinsic("fmuladd", doublings, like(values, -math.log(2)), values)
    series = like(values, 0)
    for power in reversed(range(EXPONENTIAL_TERMS)):
        series = code.intrinsic("fmuladd", series, rest, like(values, 1 / math.factorial(power)))
    exponents = ops.shl(ops.fptosi(doublings, integers), integers([23] * integers.count))
    return ops.bitcast(ops.add(ops.bitcast(series, integers), exponents), values.type)
