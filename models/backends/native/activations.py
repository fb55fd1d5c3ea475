"""Activations in native code, of vectors of any length."""

import math

import numpy as np

from ....engine.compiler.assembly import INT, Assembler, Value, vector

FUNCTIONS = ("relu", "squared relu", "selu", "mish", "silu", "sigmoid")
SELU_SCALE, SELU_DEPTH = 1.05070098, 1.75809934
# In doublings. Beyond it, no activation differs from a straight line in 32 bits.
LARGEST_EXPONENT = 30.0
POWER_DEGREE = 5  # of the polynomial for a fraction of a doubling, which is then right to 2e-7
ROUNDER = 1.5 * 2**23  # added to a float, it leaves the nearest integer in the low bits


def like(values: Value, number: float) -> Value:
    return values.type([float(number)] * values.type.count)


def activated(code: Assembler, values: Value, function: str) -> Value:
    ops = code.ops
    if function == "relu":
        return code.larger(like(values, 0), values)
    if function == "squared relu":
        return ops.fmul(values, activated(code, values, "relu"))
    doublings, top = ops.fmul(values, like(values, 1 / math.log(2))), like(values, LARGEST_EXPONENT)
    growth = power_of_two(code, ops.select(ops.fcmp_ordered("<", top, doublings), top, doublings))
    if function == "selu":
        below = ops.fmul(ops.fsub(growth, like(values, 1)), like(values, SELU_DEPTH))
        above = ops.fmul(values, like(values, SELU_SCALE))
        return ops.select(ops.fcmp_ordered("<", values, like(values, 0)), below, above)
    if function == "mish":
        # tanh(log(1 + g)) is n / (n + 2), with n = g(g + 2).
        numerator = ops.fmul(growth, ops.fadd(growth, like(values, 2)))
        return ops.fmul(values, ops.fdiv(numerator, ops.fadd(numerator, like(values, 2))))
    sigmoid = ops.fdiv(growth, ops.fadd(growth, like(values, 1)))
    return ops.fmul(values, sigmoid) if function == "silu" else sigmoid


def power_of_two(code: Assembler, exponents: Value) -> Value:
    """They must not exceed LARGEST_EXPONENT, and count as no less than its negative."""
    ops, kind, words = code.ops, exponents.type, vector(INT, exponents.type.count)
    exponents = code.larger(kind(-LARGEST_EXPONENT), exponents)
    whole = ops.fadd(exponents, kind(ROUNDER))
    rest = ops.fsub(exponents, ops.fsub(whole, kind(ROUNDER)))
    fit = np.polynomial.Chebyshev.interpolate(np.exp2, POWER_DEGREE, (-0.5, 0.5))
    *terms, last = fit.convert(kind=np.polynomial.Polynomial).coef.tolist()
    series = kind(last)
    for term in reversed(terms):
        series = code.intrinsic("fmuladd", series, rest, kind(term))
    shifted = ops.shl(ops.bitcast(whole, words), words(23))
    return ops.bitcast(ops.add(ops.bitcast(series, words), shifted), kind)
