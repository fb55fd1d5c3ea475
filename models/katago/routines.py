"""The native functions of a KataGo trunk other than its convolutions.

Boards are [cells, channels], and all sizes are given at run time.
"""

import math

from ...engine.compiler.assembly import FLOAT, INDEX, INT, Assembler, Value, vector
from ..backends.native.matrices import WIDTH_MULTIPLE, floats, lanes, routine
from .inputs import PLANES
from .layers import USUAL_SIDE

LARGEST_EXPONENT = 20.0  # beyond it, no activation differs from a straight line in 32 bits
EXPONENTIAL_TERMS = 7


def stem(caller: Assembler, side: int) -> Value:
    """A function (planes, kernel, bias, target, rows, columns, outputs).

    The inputs are a few ones among zeros, so a cell is a sum of some of the kernel's rows.
    """
    code = routine(caller, pointers=4, numbers=3)
    ops, (planes, kernel, bias, target, rows, columns, outputs) = code.ops, code.parameters
    listed = ops.bitcast(ops.alloca(INDEX, side * side * PLANES), planes.type)
    pieces = range(0, WIDTH_MULTIPLE, lanes())
    with code.loop(rows) as row, code.loop(columns) as column:
        count = code.variable(INDEX(0))
        with code.loop(side) as down, code.loop(side) as across:
            y, x = (
                ops.sub(ops.add(centre, step), INDEX(side // 2))
                for centre, step in ((row, down), (column, across))
            )
            is_inside = ops.and_(
                ops.icmp_unsigned("<", y, rows), ops.icmp_unsigned("<", x, columns)
            )
            with ops.if_then(is_inside):
                bits = code.load(code.at(planes, (y, columns), (x, 1)), INT)
                first = code.product(ops.add(code.product(down, side), across), PLANES)
                with code.set_bits(ops.zext(bits, INDEX)) as plane:
                    start = ops.mul(ops.add(first, plane), outputs)
                    code.store(code.at(listed, (ops.load(count), 2)), start)
                    ops.store(ops.add(ops.load(count), INDEX(1)), count)
        cell = code.at(target, (ops.add(ops.mul(row, columns), column), outputs))
        with code.loop(ops.udiv(outputs, INDEX(WIDTH_MULTIPLE))) as part:

            def at(array: Value, piece: int) -> Value:
                return code.at(array, (part, WIDTH_MULTIPLE), (piece, 1))

            sums = {piece: code.variable(code.load(at(bias, piece), floats())) for piece in pieces}
            with code.loop(ops.load(count)) as entry:
                start = code.load(code.at(listed, (entry, 2)), INDEX)
                for piece, total in sums.items():
                    weights = code.load(code.at(at(kernel, piece), (start, 1)), floats())
                    ops.store(ops.fadd(ops.load(total), weights), total)
            for piece, total in sums.items():
                code.store(at(cell, piece), ops.load(total))
    return code.finish()


def norm(caller: Assembler, activation: str) -> Value:
    """A function (source, offsets, weights, target, cells, source's channels, channels).

    It adds the offsets, scales, adds a bias, and activates. The bias follows the scale.
    """
    code = routine(caller, pointers=4, numbers=3)
    ops, (source, offsets, weights, target, cells, pitch, channels) = code.ops, code.parameters
    with code.loop(cells) as cell, code.loop(ops.udiv(channels, INDEX(lanes()))) as piece:

        def load(array: Value, *steps: tuple[Value, Value]) -> Value:
            return code.load(code.at(array, *steps, (piece, lanes())), floats())

        values = ops.fadd(load(source, (cell, pitch)), load(offsets))
        values = code.intrinsic("fmuladd", values, load(weights), load(weights, (channels, 1)))
        place = code.at(target, (cell, channels), (piece, lanes()))
        code.store(place, _activated(code, values, activation))
    return code.finish()


def pool(caller: Assembler) -> Value:
    """A function (source, target, cells, channels) that computes `layers.pooled`."""
    code = routine(caller, pointers=2, numbers=2)
    ops, (source, target, cells, channels) = code.ops, code.parameters
    area = ops.sitofp(cells, FLOAT)
    size = ops.fdiv(ops.fsub(code.square_root(area), FLOAT(USUAL_SIDE)), FLOAT(10))
    with code.loop(ops.udiv(channels, INDEX(lanes()))) as piece:
        total, top = code.variable(_all(0)), code.variable(_all(-math.inf))
        with code.loop(cells) as cell:
            values = code.load(code.at(source, (cell, channels), (piece, lanes())), floats())
            ops.store(ops.fadd(ops.load(total), values), total)
            ops.store(code.larger(ops.load(top), values), top)
        mean = ops.fdiv(ops.load(total), code.spread(area, lanes()))
        features = (mean, ops.fmul(mean, code.spread(size, lanes())), ops.load(top))
        for index, values in enumerate(features):
            code.store(code.at(target, (index, channels), (piece, lanes())), values)
    return code.finish()


def _all(number: float) -> Value:
    return floats()([float(number)] * lanes())


def _activated(code: Assembler, values: Value, activation: str) -> Value:
    ops = code.ops
    if activation == "identity":
        return values
    if activation == "relu":
        return code.larger(_all(0), values)
    growth = _exponential(code, values)
    if activation == "silu":
        return ops.fmul(values, ops.fdiv(growth, ops.fadd(growth, _all(1))))
    # Mish: tanh(log(1 + g)) is n / (n + 2), with n = g(g + 2).
    numerator = ops.fmul(growth, ops.fadd(growth, _all(2)))
    return ops.fmul(values, ops.fdiv(numerator, ops.fadd(numerator, _all(2))))


def _exponential(code: Assembler, values: Value) -> Value:
    """A power of two, times a short series for the rest."""
    ops, integers = code.ops, vector(INT, lanes())
    below = ops.fneg(code.larger(_all(-LARGEST_EXPONENT), ops.fneg(values)))
    values = code.larger(_all(-LARGEST_EXPONENT), below)
    doublings = code.intrinsic("rint", ops.fmul(values, _all(1 / math.log(2))))
    rest, series = code.intrinsic("fmuladd", doublings, _all(-math.log(2)), values), _all(0)
    for power in reversed(range(EXPONENTIAL_TERMS)):
        series = code.intrinsic("fmuladd", series, rest, _all(1 / math.factorial(power)))
    exponents = ops.shl(ops.fptosi(doublings, integers), integers([23] * lanes()))
    return ops.bitcast(ops.add(ops.bitcast(series, integers), exponents), floats())
