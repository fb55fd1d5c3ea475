"""Boards and layers of 16-bit integers: twice the numbers in a register, and half the memory.

A weight is a fraction of 2^15, and a product is rounded to the input's scale, which x86 does in one
instruction. Totals saturate. A `Board` or a `Layer`'s outputs count words, of two channels each.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir

from ....engine.compiler import machine_code
from ....engine.compiler.assembly import INT, Assembler, Value, vector
from .boards import Board, lanes_for
from .layer import EDGES, Layer

SHORT: Any = ir.IntType(16)
FRACTION_BITS, LARGEST = 15, 2**15 - 1
# By lanes: the feature, and the instruction that it brings.
ROUNDED_PRODUCTS = {
    16: ("avx2", "llvm.x86.avx2.pmul.hr.sw"),
    32: ("avx512bw", "llvm.x86.avx512.pmul.hr.sw.512"),
}


def as_words(kernel: np.ndarray) -> np.ndarray:
    fractions = np.rint(kernel.swapaxes(0, 1) * 2**FRACTION_BITS).clip(-LARGEST, LARGEST)
    return np.ascontiguousarray(fractions, np.int16).view(np.int32)


@dataclass(frozen=True)
class ShortLayer(Layer):
    """Its kernel is [inputs, cells, outputs], which spreads evenly over the first cache."""

    @property
    def pitches(self) -> tuple[int, int]:
        return self.outputs, len(self.cells) * self.outputs

    @property
    def edges(self) -> tuple[tuple[int, int], ...]:
        return EDGES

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


def load(code: Assembler, board: Board, cell: tuple[Value, Value], piece: int) -> Value:
    return code.load(code.at(board.place(code, *cell), (piece, 1)), kind_of(board))


def store(
    code: Assembler, board: Board, cell: tuple[Value, Value], piece: int, shorts: Value
) -> None:
    code.store(code.at(board.place(code, *cell), (piece, 1)), shorts)


def rounded(code: Assembler, floats: Value, at_most_ceiling: bool = False) -> Value:
    """To the nearest that 16 bits hold, and right for positive numbers. A NaN gives the lowest."""
    ops, lanes = code.ops, floats.type.count

    def all_of(number: float) -> Value:
        return floats.type([number] * lanes)

    floats = code.larger(ops.fadd(floats, all_of(0.5), flags=["contract"]), all_of(-LARGEST))
    if not at_most_ceiling:
        floats = code.intrinsic("minnum", floats, all_of(LARGEST))
    whole = ops.fptosi(floats, vector(INT, lanes))
    # Clamped, the narrowing is one instruction.
    whole = code.intrinsic("smin", whole, whole.type([LARGEST] * lanes))
    whole = code.intrinsic("smax", whole, whole.type([-LARGEST - 1] * lanes))
    return ops.trunc(whole, vector(SHORT, lanes))
