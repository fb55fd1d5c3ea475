"""A dense matrix product in native code, for weights that are read once from main memory."""

import numpy as np
from llvmlite import ir

from ...engine.support.native.assembly import (
    FLOAT,
    INDEX,
    INT,
    POINTER,
    Assembler,
    Value,
    has_wide_registers,
    vector,
)

WIDTH_MULTIPLE = 32
FEWEST_ROWS, MOST_ROWS = 4, 6  # at a time: enough sums to hide latency, and no more than registers
UNROLLED = 4
PREFETCH_WORDS = 1024  # beyond the next panel
SMALLEST_WEIGHT = 1e-20  # smaller ones make denormal numbers, which some processors crawl through


def widened(width: int) -> int:
    return width + -width % WIDTH_MULTIPLE


def lanes() -> int:
    return 16 if has_wide_registers() else 8


def floats() -> ir.VectorType:
    return vector(FLOAT, lanes())


def in_panels(matrices: np.ndarray) -> np.ndarray:
    """[..., inputs, outputs] in the order in which `product` reads it."""
    panels = matrices.reshape(*matrices.shape[:-1], -1, 2 * lanes()).swapaxes(-2, -3)
    return np.where(np.abs(panels) < SMALLEST_WEIGHT, 0, panels)


def routine(code: Assembler, pointers: int, numbers: int) -> Assembler:
    """A function for `code` to call, of some arrays and then some integers."""
    kind = ir.FunctionType(POINTER, [POINTER] * pointers + [INDEX] * numbers)
    callee = Assembler(module=code.module, kind=kind)
    callee.function.attributes.add("noinline")
    return callee


def product(caller: Assembler) -> Value:
    """A function (source, weights, target, rows, inputs, outputs, adds).

    With `adds`, the product is added to the target. Source and target need room for FEWEST_ROWS
    in each part: 4 rows if there are fewer, and 8 if there are 7.
    """
    code = routine(caller, pointers=3, numbers=4)
    ops, (source, weights, target, rows, inputs, outputs, adds) = code.ops, code.parameters
    width = 2 * lanes()
    parts = ops.udiv(ops.add(rows, INDEX(MOST_ROWS - 1)), INDEX(MOST_ROWS))
    least, longer = ops.udiv(rows, parts), ops.urem(rows, parts)
    # The parts share the fetching of the next panel, so that memory is never idle.
    pace = ops.udiv(ops.add(parts, INDEX(UNROLLED * width - 1)), parts)
    with code.loop(ops.udiv(outputs, INDEX(width))) as column:
        panel = code.at(weights, (column, code.product(inputs, width)))
        ahead = code.variable(code.at(panel, (inputs, width), (PREFETCH_WORDS, 1)))
        done = code.variable(INDEX(0))
        with code.loop(parts) as part:
            count = ops.add(least, ops.zext(ops.icmp_signed("<", part, longer), INDEX))
            first = ops.load(done)
            ops.store(ops.add(first, count), done)
            left = code.at(source, (first, inputs))
            result = code.at(target, (first, outputs), (column, width))
            for height in range(FEWEST_ROWS, MOST_ROWS + 1):
                relation = "<=" if height == FEWEST_ROWS else "=="
                with ops.if_then(ops.icmp_signed(relation, count, INDEX(height))):
                    sums = _sums(code, height, left, panel, inputs, ahead, pace)
                    places = [
                        code.at(result, (row, outputs), (half, lanes()))
                        for row in range(height)
                        for half in range(2)
                    ]
                    with ops.if_then(ops.icmp_signed("!=", adds, INDEX(0))):
                        for place, total in zip(places, sums, strict=True):
                            ops.store(ops.fadd(ops.load(total), code.load(place, floats())), total)
                    for place, total in zip(places, sums, strict=True):
                        code.store(place, ops.load(total))
    return code.finish()


def _sums(
    code: Assembler,
    height: int,
    left: Value,
    panel: Value,
    inputs: Value,
    ahead: Value,
    pace: Value,
) -> list[Value]:
    """Variables with two registers of outputs for each of `height` rows."""
    ops, width = code.ops, 2 * lanes()
    sums = [code.variable(floats()(None)) for _ in range(2 * height)]
    with code.loop(ops.udiv(inputs, INDEX(UNROLLED))) as group:
        for line in range(0, UNROLLED * width, 16):
            # To read, into the second cache, as data.
            address = code.at(ops.load(ahead), (line, 1))
            code.call("llvm.prefetch.p0", ir.VoidType(), address, INT(0), INT(2), INT(1))
        ops.store(code.at(ops.load(ahead), (pace, 1)), ahead)
        for step in range(UNROLLED):
            start = code.at(panel, (group, UNROLLED * width), (step, width))
            halves = [code.load(code.at(start, (half, lanes())), floats()) for half in range(2)]
            for row in range(height):
                place = code.at(left, (row, inputs), (group, UNROLLED), (step, 1))
                entry = code.spread(code.load(place, FLOAT), lanes())
                for half, weight in enumerate(halves):
                    code.add_product(sums[2 * row + half], entry, weight)
    return sums
