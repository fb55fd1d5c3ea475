"""A matrix product that stays in registers, in float32 or in pairs of 16-bit integers.

Integers are twice as many to a register. Each array is scaled to fill their range, so they are
more exact than bfloat16, and far more processors have them.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .assembly import FLOAT, INDEX, INT, SHORT, Assembler, Value, has_wide_registers, vector

TILE_ROWS = 6  # of two registers each, which with the operands fills sixteen
LARGEST_SHORT = 2**15 - 1
SMALLEST_MAGNITUDE = 1e-20


def lanes_for(count: int) -> int:
    """The most words, up to two registers' worth, that divide `count`."""
    return math.gcd(count, 32 if has_wide_registers() else 16)


class Gathered(NamedTuple):
    """A matrix whose entry [r, (s, i)] is the word at `rows[r] + spans[s] + i * stride`."""

    array: Value
    rows: Sequence[int]
    spans: Sequence[int]
    span_length: int
    stride: int


def multiply(
    code: Assembler,
    left: Gathered,
    panels: Value,
    columns: int,
    integers: bool,
    deliver: Callable[[Value, Value], None],
) -> None:
    """`panels` is [columns / lanes, depth, lanes]. `deliver` gets a place and its floats."""
    ops, lanes = code.ops, lanes_for(columns)
    word = INT if integers else FLOAT
    words, depth = vector(word, lanes), len(left.spans) * left.span_length

    def tile(panel: Value, first: Value, count: int) -> None:
        rows = [ops.add(first, INDEX(row)) for row in range(count)]
        starts = [code.at(left.array, (code.look_up(left.rows, row), 1)) for row in rows]
        sums = [code.variable(words(None)) for _ in rows]
        with code.loop(len(left.spans)) as span:
            offset = code.look_up(left.spans, span)
            block = code.at(panels, (panel, depth * lanes), (span, left.span_length * lanes))
            with code.loop(left.span_length) as step:
                right = code.load(code.at(block, (step, lanes)), words)
                for start, total in zip(starts, sums, strict=True):
                    entry = code.load(code.at(start, (offset, 1), (step, left.stride)), word)
                    ops.store(
                        _added(code, ops.load(total), code.spread(entry, lanes), right), total
                    )
        for row, total in zip(rows, sums, strict=True):
            place = ops.add(ops.mul(row, INDEX(columns)), ops.mul(panel, INDEX(lanes)))
            value = ops.load(total)
            deliver(place, ops.sitofp(value, vector(FLOAT, lanes)) if integers else value)

    whole, rest = divmod(len(left.rows), TILE_ROWS)
    with code.loop(columns // lanes) as panel:
        with code.loop(whole) as index:
            tile(panel, ops.mul(index, INDEX(TILE_ROWS)), TILE_ROWS)
        if rest:
            tile(panel, INDEX(whole * TILE_ROWS), rest)


def _added(code: Assembler, total: Value, left: Value, right: Value) -> Value:
    if total.type.element == FLOAT:
        return code.intrinsic("fmuladd", left, right, total)
    # LLVM turns this into one instruction that multiplies and adds neighbours.
    ops, count = code.ops, 2 * total.type.count
    factors = (ops.bitcast(words, vector(SHORT, count)) for words in (left, right))
    products = ops.mul(*(ops.sext(shorts, vector(INT, count)) for shorts in factors))
    return ops.add(total, ops.add(*(code.pick(products, range(k, count, 2)) for k in (0, 1))))


def largest_magnitude(code: Assembler, array: Value, count: int) -> Value:
    """Compared as bits, so that a NaN wins and spoils the result, as it would in floats."""
    ops, lanes = code.ops, lanes_for(count)
    floor = code.spread(ops.bitcast(FLOAT(SMALLEST_MAGNITUDE), INT), lanes)
    largest = code.variable(floor)
    with code.loop(count // lanes) as index:
        magnitudes = code.intrinsic("fabs", floats_at(code, array, lanes, (index, lanes)))
        bits = ops.bitcast(magnitudes, floor.type)
        ops.store(code.intrinsic("smax", ops.load(largest), bits), largest)
    return ops.bitcast(code.intrinsic("vector.reduce.smax", ops.load(largest), returns=INT), FLOAT)


def floats_at(code: Assembler, array: Value, lanes: int, *steps: tuple[Value, int]) -> Value:
    return code.load(code.at(array, *steps), vector(FLOAT, lanes))


def scaled(code: Assembler, floats: Value, factor: Value) -> Value:
    return code.ops.fmul(floats, code.spread(factor, floats.type.count))


def rounded(code: Assembler, floats: Value, factor: Value) -> Value:
    whole = code.intrinsic("rint", scaled(code, floats, factor))
    return code.ops.fptosi(whole, vector(INT, floats.type.count))


def paired(code: Assembler, low: Value, high: Value) -> Value:
    """Words that each hold two small integers."""
    ops, kind = code.ops, low.type
    return ops.or_(ops.and_(low, kind(0xFFFF)), ops.shl(high, kind(16)))
