"""Boards and layers of 16-bit integers: twice the numbers in a register, and half the memory.

A weight is a fraction of 2^15, and a product is rounded to the input's scale, which x86 does in one
instruction. Totals saturate. A `Board` or a `Layer`'s outputs count words, of two channels each.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir

from ...engine.support.native import machine_code
from ...engine.support.native.assembly import FLOAT, INT, Assembler, Value, vector
from .boards import Board, lanes_for
from .layer import Layer

SHORT: Any = ir.IntType(16)
FRACTION_BITS, LARGEST = 15, 2**15 - 1
# By lanes: the feature, and the instruction that it brings.
ROUNDED_PRODUCTS = {
    16: ("avx2", "llvm.x86.avx2.pmul.hr.sw"),
    32: ("avx512bw", "llvm.x86.avx512.pmul.hr.sw.512"),
}


def halvings_for(kernel: np.ndarray) -> int:
    """So many bring all its weights below 1."""
    return max(int(np.frexp(np.abs(kernel).max())[1]), 0)


def as_words(kernel: np.ndarray) -> np.ndarray:
    fractions = np.rint(kernel * 2**FRACTION_BITS).clip(-LARGEST, LARGEST)
    return np.ascontiguousarray(fractions, np.int16).view(np.int32)


@dataclass(frozen=True)
class ShortLayer(Layer):
    def mask(self, code: Assembler, inputs: Value, part: Value) -> Value:
        shorts = code.load(code.at(inputs, (part, self.span // 2)), vector(SHORT, self.span))
        return code.as_bits(code.ops.icmp_signed(">", shorts, shorts.type(None)))

    def entry(self, code: Assembler, inputs: Value, part: Value, bit: Value) -> Value:
        place = code.ops.gep(code.at(inputs, (part, self.span // 2)), [bit], source_etype=SHORT)
        return code.spread(code.ops.load(place, typ=SHORT), 2 * lanes_for(self.outputs))

    def add_product(self, code: Assembler, total: Value, entry: Value, weights: Value) -> None:
        ops = code.ops
        product = rounded_product(code, entry, ops.bitcast(weights, entry.type))
        added = ops.add(ops.bitcast(ops.load(total), entry.type), product)
        ops.store(ops.bitcast(added, weights.type), total)

    def opened(self, before: Value) -> Value:
        """Saturating additions compete with the products for Intel's ports. So what one cell
        gives a neighbour, a small part of the whole, is summed without them."""
        return before.type(None)

    def closed(self, code: Assembler, before: Value, total: Value) -> Value:
        shorts = (code.ops.bitcast(x, vector(SHORT, 2 * x.type.count)) for x in (before, total))
        return code.ops.bitcast(code.intrinsic("sadd.sat", *shorts), total.type)


def rounded_product(code: Assembler, first: Value, second: Value) -> Value:
    feature, instruction = ROUNDED_PRODUCTS[lanes := first.type.count]
    if machine_code.features().get(feature):
        return code.call(instruction, first.type, first, second)
    ops, wide = code.ops, vector(INT, lanes)
    product = ops.mul(ops.sext(first, wide), ops.sext(second, wide))
    rounded = ops.add(product, code.spread(INT(1 << FRACTION_BITS - 1), lanes))
    return ops.trunc(ops.ashr(rounded, code.spread(INT(FRACTION_BITS), lanes)), first.type)


def kind_of(board: Board) -> Any:
    return vector(SHORT, 2 * lanes_for(board.channels))


def to_shorts(code: Assembler, floats: Value, board: Board, piece: int, scale: Value) -> Value:
    """One register of a cell, from the float32 channels at that address."""
    ops, lanes = code.ops, kind_of(board).count
    loaded = code.load(code.at(floats, (piece, 2)), vector(FLOAT, lanes))
    scaled = code.intrinsic("rint", ops.fmul(loaded, code.spread(scale, lanes)))
    low, high = (code.spread(FLOAT(limit), lanes) for limit in (-LARGEST, LARGEST))
    scaled = code.larger(scaled, low)
    scaled = ops.select(ops.fcmp_ordered("<", scaled, high), scaled, high)
    return ops.fptosi(scaled, kind_of(board))


def store_floats(code: Assembler, floats: Value, piece: int, numbers: Value, unit: Value) -> None:
    lanes = numbers.type.count
    converted = code.ops.sitofp(numbers, vector(FLOAT, lanes))
    code.store(code.at(floats, (piece, 2)), code.ops.fmul(converted, code.spread(unit, lanes)))


def map_shorts(code: Assembler, board: Board, change: Callable[[Any, int, Value], Value]) -> None:
    """In place. `change` gets the cell, the piece and its numbers, and gives None to leave them."""
    with board.cells(code) as cell:
        for piece in board.pieces():
            place = code.at(board.place(code, *cell), (piece, 1))
            if (changed := change(cell, piece, code.load(place, kind_of(board)))) is not None:
                code.store(place, changed)


def fold_shorts(
    code: Assembler, board: Board, element: Any, combine: Callable[[Value, Value], Value]
) -> dict[int, Value]:
    """For each piece, `combine(so far, cell's numbers)` over all cells, starting from 0."""
    zero = vector(element, kind_of(board).count)(None)
    totals = {piece: code.variable(zero) for piece in board.pieces()}

    def add(_: Any, piece: int, shorts: Value) -> None:
        code.ops.store(combine(code.ops.load(totals[piece]), shorts), totals[piece])

    map_shorts(code, board, add)
    return {piece: code.ops.load(total) for piece, total in totals.items()}


def peak(code: Assembler, board: Board, either_sign: bool) -> Value:
    """The largest number, or magnitude."""

    def larger(top: Value, shorts: Value) -> Value:
        top = code.intrinsic("smax", top, shorts)
        return code.intrinsic("smax", top, code.ops.not_(shorts)) if either_sign else top

    top, *others = fold_shorts(code, board, SHORT, larger).values()
    for other in others:
        top = code.intrinsic("smax", top, other)
    return code.call(f"llvm.vector.reduce.smax.v{top.type.count}i16", SHORT, top)
