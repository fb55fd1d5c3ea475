"""A dense matrix product in native code, for weights that are not in a near cache."""

from typing import NamedTuple

import numpy as np
from llvmlite import ir

from ....engine.compiler.assembly import (
    FLOAT,
    INDEX,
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


def panel_lanes(width: int) -> int:
    """The most of which two registers divide this width, itself a multiple of 8."""
    return max(count for count in (4, 8, lanes()) if width % (2 * count) == 0)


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


def product(caller: Assembler, count: int = 0, transposed: bool = False) -> Value:
    """A function (source, weights, target, rows, inputs, outputs, adds), of registers with `count`
    lanes, or all.

    With `adds`, the product is added to the target. Source and target need room for FEWEST_ROWS
    in each part: 4 rows if there are fewer, and 8 if there are 7. If it is `transposed`, the
    source is [inputs, rows], and the weights are [inputs, outputs] and not in panels.
    """
    code = routine(caller, pointers=3, numbers=4)
    ops, (source, weights, target, rows, inputs, outputs, adds) = code.ops, code.parameters
    kind = vector(FLOAT, count := count or lanes())
    width = 2 * count
    strides = _Strides(1, rows, outputs) if transposed else _Strides(inputs, 1, width)
    parts = ops.udiv(ops.add(rows, INDEX(MOST_ROWS - 1)), INDEX(MOST_ROWS))
    least, longer = ops.udiv(rows, parts), ops.urem(rows, parts)
    # The parts share the fetching of the next panel, so that memory is never idle.
    pace = ops.udiv(ops.add(parts, INDEX(UNROLLED * width - 1)), parts)
    with code.loop(ops.udiv(outputs, INDEX(width))) as column:
        panel = code.at(weights, (column, width if transposed else code.product(inputs, width)))
        ahead = code.variable(code.at(panel, (inputs, width), (PREFETCH_WORDS, 1)))

        def fetch() -> None:
            for line in range(0, 0 if transposed else UNROLLED * width, 16):
                code.prefetch(code.at(ops.load(ahead), (line, 1)), cache=2)
            ops.store(code.at(ops.load(ahead), (pace, 1)), ahead)

        done = code.variable(INDEX(0))
        with code.loop(parts) as part:
            due = ops.add(least, ops.zext(ops.icmp_signed("<", part, longer), INDEX))
            first = ops.load(done)
            ops.store(ops.add(first, due), done)
            left = code.at(source, (first, strides.row))
            result = code.at(target, (first, outputs), (column, width))
            for height in range(FEWEST_ROWS, MOST_ROWS + 1):
                relation = "<=" if height == FEWEST_ROWS else "=="
                with ops.if_then(ops.icmp_signed(relation, due, INDEX(height))):
                    sums = [code.variable(kind(None)) for _ in range(2 * height)]
                    with code.loop(ops.udiv(inputs, INDEX(UNROLLED))) as group:
                        fetch()
                        _add_steps(code, sums, left, panel, strides, group)
                    places = [
                        code.at(result, (row, outputs), (half, count))
                        for row in range(height)
                        for half in range(2)
                    ]
                    with ops.if_then(ops.icmp_signed("!=", adds, INDEX(0))):
                        for place, total in zip(places, sums, strict=True):
                            ops.store(ops.fadd(ops.load(total), code.load(place, kind)), total)
                    for place, total in zip(places, sums, strict=True):
                        code.store(place, ops.load(total))
    return code.finish()


class _Strides(NamedTuple):
    """In words."""

    row: Value  # of the source
    step: Value  # from one of its inputs to the next
    weights: Value  # likewise


def _add_steps(
    code: Assembler, sums: list[Value], left: Value, panel: Value, strides: _Strides, group: Value
) -> None:
    """`sums` are variables, with two registers of outputs for each row."""
    kind = sums[0].allocated_type
    for step in range(UNROLLED):
        index = code.ops.add(code.product(group, UNROLLED), INDEX(step))
        start = code.at(panel, (index, strides.weights))
        halves = [code.load(code.at(start, (half, kind.count)), kind) for half in range(2)]
        for row in range(len(sums) // 2):
            place = code.at(left, (row, strides.row), (index, strides.step))
            entry = code.spread(code.load(place, FLOAT), kind.count)
            for half, weight in enumerate(halves):
                code.add_product(sums[2 * row + half], entry, weight)
