"""Dense products in 16-bit integers with 32-bit sums: twice the products in an instruction.

Each row and each column is scaled to a fixed Euclidean length. So no number or sum can overflow,
by Cauchy and Schwarz, and nothing needs calibrating. A word holds two inputs, a register apart.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from llvmlite import ir

from ....engine.compiler import machine_code
from ....engine.compiler.assembly import FLOAT, INT, Assembler, Value, vector
from .activations import ROUNDER
from .fixed_point import LARGEST, SHORT
from .matrices import Floats, Rows, lanes

ROW_LENGTH, COLUMN_LENGTH = 32_700, 65_000  # their product is short of 2^31, after rounding too
SHORTEST = 1e-15
# By lanes: the feature, and the instruction that it brings. Where the processor has VNNI, LLVM
# may join it with the addition that follows.
PAIRED_PRODUCTS = {
    8: ("avx2", "llvm.x86.avx2.pmadd.wd"),
    16: ("avx512bw", "llvm.x86.avx512.pmaddw.d.512"),
}


def has_paired_products() -> bool:
    """Without them, integers are slower than floats."""
    return bool(machine_code.features().get(PAIRED_PRODUCTS[lanes()][0]))


@dataclass(frozen=True)
class Shorts(Floats):
    """A row begins with the value of its unit, and a panel with a step of its columns' units."""

    per_word: ClassVar[int] = 2
    header: ClassVar[int] = 8

    @property
    def most_rows(self) -> int:
        """A plain addition has no latency to hide, but VNNI's has."""
        return 6 if any(map(machine_code.features().get, ("avxvnni", "avx512vnni"))) else 4

    def panels(self, matrices: np.ndarray) -> np.ndarray:
        lengths = np.sqrt(np.einsum("...io,...io->...o", matrices, matrices))
        peaks = np.maximum(matrices.max(-2), -matrices.min(-2))
        units = np.maximum(lengths / COLUMN_LENGTH, peaks / LARGEST).clip(SHORTEST)[..., None, :]
        *others, _, outputs = matrices.shape
        with np.errstate(invalid="ignore"):  # a weight that is not finite shows in its unit
            whole = np.rint(matrices / units).astype(np.int16)
        pairs = np.moveaxis(whole.reshape(*others, -1, 2, self.lanes, outputs), -3, -1)
        words = np.ascontiguousarray(pairs).view(np.int32).reshape(*others, -1, outputs)
        words = np.concatenate([units.astype(np.float32).view(np.int32), words], -2)
        split = words.reshape(*words.shape[:-1], -1, self.width).swapaxes(-2, -3)
        return split.reshape(*others, outputs // self.width, -1)

    def store_rows(self, code: Assembler, source: Rows, target: Rows, inputs: Value) -> None:
        ops, pairs = code.ops, code.parts_in(inputs, self.width)

        def load(row: Value, pair: Value) -> list[Value]:
            start = code.at(source.at(code, row), (pair, self.width))
            return [code.load(code.at(start, (half, self.lanes)), self.kind) for half in range(2)]

        # Two loops, so that no row waits for its square root.
        with code.loop(source.count) as row:
            squares = [code.variable(self.kind(None)) for _ in range(2)]
            with code.loop(pairs) as pair:
                for total, numbers in zip(squares, load(row, pair), strict=True):
                    code.add_product(total, numbers, numbers)
            square = code.sum_of_lanes(ops.fadd(*map(ops.load, squares)))
            code.store(target.at(code, row), _unit(code, square))
        with code.loop(source.count) as row:
            unit = code.load(start := target.at(code, row), FLOAT)
            scale = code.spread(ops.fdiv(FLOAT(1), unit), self.lanes)
            with code.loop(pairs) as pair:
                place = code.at(start, (self.header, 1), (pair, self.lanes))
                code.store(place, self._words(code, load(row, pair), scale))

    def convert_panel(self, code: Assembler, panel: Value, inputs: Value) -> None:
        steps = self.steps(code, panel)
        ops, blocks, halves = code.ops, code.parts_in(inputs, self.width), (0, self.lanes)

        def load(block: Value, step: Value, column: int) -> list[Value]:
            start = code.at(steps, (block, self.width**2), (step, self.width), (column, 1))
            places = (code.at(start, (apart, self.width)) for apart in halves)
            return [code.load(place, self.kind) for place in places]

        squares = [[code.variable(self.kind(None)) for _ in range(2)] for _ in halves]
        with code.loop(blocks) as block, code.loop(self.lanes) as step:
            for column, totals in zip(halves, squares, strict=True):
                for total, numbers in zip(totals, load(block, step, column), strict=True):
                    code.add_product(total, numbers, numbers)
        scales = {}
        for column, totals in zip(halves, squares, strict=True):
            units = _unit(code, ops.fadd(*map(ops.load, totals)))
            code.store(code.at(panel, (column, 1)), units)
            scales[column] = ops.fdiv(self.kind(1.0), units)
        with code.loop(blocks) as block, code.loop(self.lanes) as step:
            start = code.at(steps, (block, self.lanes * self.width), (step, self.width))
            for column, scale in scales.items():
                words = self._words(code, load(block, step, column), scale)
                code.store(code.at(start, (column, 1)), words)

    def zeros(self) -> Value:
        return vector(INT, self.lanes)(None)

    def add_product(self, code: Assembler, total: Value, entry: Value, weights: Value) -> None:
        ops, (feature, instruction) = code.ops, PAIRED_PRODUCTS[self.lanes]
        pair = [ops.bitcast(words, vector(SHORT, self.width)) for words in (entry, weights)]
        if machine_code.features().get(feature):
            added = ops.add(ops.load(total), code.call(instruction, entry.type, *pair))
            # Or LLVM would reorder the additions, and run out of registers.
            added = ops.asm(ir.FunctionType(added.type, [added.type]), "", "=v,0", [added], True)
        else:
            products = ops.mul(*(ops.sext(shorts, vector(INT, self.width)) for shorts in pair))
            halves = (code.pick(products, range(k, self.width, 2)) for k in range(2))
            added = ops.add(ops.load(total), ops.add(*halves))
        ops.store(added, total)

    def result(self, code: Assembler, total: Value, row: Value, columns: Value) -> Value:
        ops, unit = code.ops, code.spread(code.load(row, FLOAT), self.lanes)
        return ops.fmul(ops.fmul(ops.sitofp(total, self.kind), code.load(columns, self.kind)), unit)

    def _words(self, code: Assembler, pair: list[Value], scale: Value) -> Value:
        ops, words, shorts = code.ops, vector(INT, self.lanes), vector(SHORT, self.width)
        low, high = (
            ops.bitcast(code.intrinsic("fmuladd", numbers, scale, self.kind(ROUNDER)), words)
            for numbers in pair
        )
        low, high = (ops.bitcast(each, shorts) for each in (low, ops.shl(high, words(16))))
        return code.pick(low, [k + k % 2 * self.width for k in range(self.width)], high)


def numbers_for(is_exact: bool) -> Floats:
    return Floats(lanes()) if is_exact or not has_paired_products() else Shorts(lanes())


def _unit(code: Assembler, square: Value) -> Value:
    """Never 0, and not finite if the numbers are not."""
    length = code.square_root(code.ops.fadd(square, square.type(SHORTEST**2)))
    return code.ops.fmul(length, square.type(1 / ROW_LENGTH))
