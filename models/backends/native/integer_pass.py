"""The whole network, with the insides of its residual blocks in 16-bit integers.

It needs no calibration: the weights give each channel a scale, and each board finds its own for
each block. The trunk is float32, and so is whatever 16 bits would not do justice to: a cell that
dwarfs the others, or the whole block if one channel does, or a sum overflows.
"""

from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from ....engine.compiler.assembly import FLOAT, INDEX, INT, Value, vector
from . import fixed_point
from .boards import Board, clear, lanes_for, padded
from .fixed_point import SHORT, ShortLayer
from .float_pass import FIRST_BUFFER, FloatPass
from .layer import CellTest, Layer, add_convolution

CHANNEL_MULTIPLE = 16
CEILING = 18_000  # of a layer's inputs. Its sums are seldom much larger
OVERFLOW = 30_000  # short of the limit, since a sum may saturate on its way and come back
# In means of the cells' largest inputs. Once a cell spikes, all beyond OUTLIER are taken out. Later
# blocks magnify an error, so before all but the last few a smaller spike counts.
OUTLIER, EARLY_SPIKE, SPIKE, LATE_BLOCKS = 2.5, 4.0, 10.0, 9
# Rounding adds about 3 to each sum, so one input in so many must be at least so large.
CLEAR_SHARE, CLEAR_SIZE = 32, 256
LARGEST_GAIN = 16  # of a block. One that may magnify its rounding errors more stays in float32
TINY, HUGE = 1e-15, 1e15


def suits_integers(channels: int) -> bool:
    return padded(channels) % CHANNEL_MULTIPLE == 0


class _Weights(NamedTuple):
    """A block's, in the order in which they are packed. Its pooling layer follows."""

    input_factors: Value
    first_shorts: Value
    hidden_factors: Value
    second_shorts: Value
    output_factors: Value
    first_bias: Value
    first: Value
    second_bias: Value
    second: Value


def block_words(first: list[np.ndarray], second: list[np.ndarray]) -> list[np.ndarray]:
    """From each layer's bias and kernel. The integer kernels have columns of length 1, and the
    factors make up for that. So a channel is scaled by how much it matters, not by its numbers."""

    def normalised(weights: np.ndarray, axes: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        lengths = np.sqrt(np.square(weights).sum(axes, keepdims=True)).clip(TINY)
        return weights / lengths, lengths.ravel()

    even, before = normalised(first[1].astype(float), (0, 1))
    even, inputs = normalised(even, (0, 2))
    early, after = normalised(even, (0, 1))
    late, outputs = normalised(second[1] * (hidden := (before * after).clip(TINY))[:, None], (0, 1))
    inputs *= (inputs * outputs).max() <= LARGEST_GAIN
    inputs, hidden, outputs = (array.astype(np.float32) for array in (inputs, hidden, outputs))
    early, late = map(fixed_point.as_words, (early, late))
    return list(_Weights(inputs, early, hidden, late, outputs, *first, *second))


class IntegerPass(FloatPass):
    def _blocks(self, trunk: Board) -> None:
        code, grid, words = self.code, self.grid, trunk.channels // 2
        frame, self.cells = self.buffers["shorts"], code.length(FIRST_BUFFER, 1, of_result=True)
        self.sums = grid.framed(code, frame, words)  # zeros, between one layer and the next
        self.inputs = grid.plain(code, code.at(frame, (self.cells, words)), 0, words)
        self.hidden = grid.framed(code, self.buffers["hidden"], trunk.channels)
        self.peaks = grid.plain(code, self.buffers["peaks"], 0, 1)
        self.marks = grid.framed(code, self.buffers["marks"], 1)  # the cells that outliers reach
        clear(code, frame, words, self.cells)
        with code.loop(self.plan.blocks) as block:
            self._block(trunk, block)

    def _block(self, trunk: Board, block: Value) -> None:
        code, ops, channels = self.code, self.code.ops, trunk.channels
        layer, notes = Layer(channels, channels, self.plan.cells), self.buffers["notes"]
        short = ShortLayer(channels, channels // 2, layer.cells)
        sizes = (*(channels, short.kernel_words) * 2, channels, *(channels, layer.kernel_words) * 2)
        weights = _Weights(*map(self._next_weights, sizes))
        is_early = ops.icmp_signed("<", block, INDEX(self.plan.blocks - LATE_BLOCKS))
        spike = ops.select(is_early, FLOAT(EARLY_SPIKE), FLOAT(SPIKE))
        highest, limit = self._note_peaks(trunk, weights.input_factors, spike)
        unit = ops.fdiv(limit, FLOAT(CEILING))

        def is_usual(row: Value, column: Value) -> Value:
            peak = code.load(self.peaks.place(code, row, column), FLOAT)
            return ops.fcmp_ordered("<=", peak, limit)

        def is_unmarked(row: Value, column: Value) -> Value:
            return ops.icmp_signed(
                "==", code.load(self.marks.place(code, row, column), INT), INT(0)
            )

        last_unit = code.variable(unit)
        fits = code.variable(self._round(trunk, weights.input_factors, unit, is_usual))
        with ops.if_then(ops.load(fits)):
            add_convolution(
                code, short, self.inputs, weights.first_shorts, self.sums, notes, is_usual
            )
            finer, in_range = self._turn_sums_to_inputs(weights, unit, is_unmarked)
            add_convolution(
                code, short, self.inputs, weights.second_shorts, self.sums, notes, is_unmarked
            )
            ops.store(ops.and_(in_range, self._extremes()[1]), fits)
            ops.store(finer, last_unit)
        fits = ops.load(fits)

        def in_floats(is_done: CellTest) -> CellTest:
            return lambda row, column: ops.not_(ops.and_(fits, is_done(row, column)))

        with ops.if_then(ops.not_(fits)):
            clear(code, self.buffers["shorts"], short.outputs, self.cells)
            clear(code, self.buffers["hidden"], channels, self.cells)
            self._add(self.hidden, weights.first_bias)
        needs_floats = ops.or_(ops.not_(fits), ops.fcmp_unordered(">", highest, limit))
        with ops.if_then(needs_floats):
            add_convolution(
                code, layer, trunk, weights.first, self.hidden, notes, in_floats(is_usual)
            )
        self._add_sums(trunk, weights, ops.load(last_unit), self._pooled_offsets(trunk, block))
        with ops.if_then(needs_floats):
            add_convolution(
                code, layer, self.hidden, weights.second, trunk, notes, in_floats(is_unmarked)
            )

    def _note_peaks(self, trunk: Board, factors: Value, spike: Value) -> tuple[Value, Value]:
        """Notes each cell's largest input. Gives the largest of all, and the most that is usual.

        Positive numbers are ordered by their bits. A NaN may be missed, but it stays in the trunk.
        """
        code, ops, kind = self.code, self.code.ops, vector(INT, lanes_for(trunk.channels))
        each = {piece: trunk.load(code, factors, piece) for piece in trunk.pieces()}
        total, highest = code.variable(FLOAT(0)), code.variable(INT(0))
        with trunk.cells(code) as cell:
            tops = kind(None)
            for piece, factor in each.items():
                scaled = ops.fmul(trunk.load(code, trunk.place(code, *cell), piece), factor)
                tops = code.intrinsic("smax", tops, ops.bitcast(scaled, kind))
            code.store(self.peaks.place(code, *cell), top := code.reduced("smax", tops))
            ops.store(code.intrinsic("smax", ops.load(highest), top), highest)
            ops.store(ops.fadd(ops.load(total), ops.bitcast(top, FLOAT)), total)
        mean = ops.fdiv(ops.load(total), ops.sitofp(code.product(*self.grid), FLOAT))
        largest = ops.bitcast(ops.load(highest), FLOAT)
        with ops.if_then(ops.fcmp_unordered(">", largest, ops.fmul(mean, spike))):
            bound = ops.bitcast(ops.fmul(mean, FLOAT(OUTLIER)), INT)
            ops.store(INT(0), highest)
            with code.loop(code.product(*self.grid)) as index:
                top = code.load(code.at(self.peaks.start, (index, 1)), INT)
                top = ops.select(ops.icmp_signed("<=", top, bound), top, INT(0))
                ops.store(code.intrinsic("smax", ops.load(highest), top), highest)
        limit = code.intrinsic("maxnum", ops.bitcast(ops.load(highest), FLOAT), FLOAT(TINY))
        return largest, code.intrinsic("minnum", limit, FLOAT(HUGE))

    def _round(self, trunk: Board, factors: Value, unit: Value, is_usual: CellTest) -> Value:
        """The usual cells become inputs, and the others mark their neighbours. Gives whether
        enough of the inputs are clear."""
        code, ops, kind = self.code, self.code.ops, fixed_point.kind_of(self.inputs)
        count, lanes = code.variable(kind(None)), kind.count
        scales = {
            piece: ops.fdiv(self._floats(factors, piece), code.spread(unit, lanes))
            for piece in self.inputs.pieces()
        }
        clear(code, self.buffers["marks"], 8, ops.udiv(ops.add(self.cells, INDEX(7)), INDEX(8)))
        with trunk.cells(code) as cell, ops.if_else(is_usual(*cell)) as (usual, outlier):
            with usual:
                for piece, scale in scales.items():
                    floats = self._floats(trunk.place(code, *cell), piece)
                    shorts = fixed_point.rounded(
                        code, ops.fmul(floats, scale, flags=["contract"]), at_most_ceiling=True
                    )
                    fixed_point.store(code, self.inputs, cell, piece, shorts)
                    is_clear = ops.icmp_signed(">", shorts, kind([CLEAR_SIZE] * lanes))
                    ops.store(ops.add(ops.load(count), ops.zext(is_clear, kind)), count)
            with outlier:
                for tap in self.plan.cells:
                    steps = ((self.marks.pitch, 1 - tap // 3), (1 - tap % 3, 1))
                    code.store(code.at(self.marks.place(code, *cell), *steps), INT(1))
        found = code.reduced("add", ops.zext(ops.load(count), vector(INT, lanes)))
        wanted = code.product(*self.grid, trunk.channels)
        return ops.icmp_signed(">=", code.product(ops.zext(found, INDEX), CLEAR_SHARE), wanted)

    def _turn_sums_to_inputs(
        self, weights: _Weights, unit: Value, is_unmarked: CellTest
    ) -> tuple[Value, Value]:
        """With the first layer's bias, and scaled up to the ceiling. A marked cell goes to the
        float32 hidden layer. Gives the inputs' unit, and whether the sums were in range."""
        code, ops, kind = self.code, self.code.ops, fixed_point.kind_of(self.sums)
        units = self._units(weights.hidden_factors, unit)
        biases = {piece: self._floats(weights.first_bias, piece) for piece in units}
        rounded = {k: fixed_point.rounded(code, ops.fdiv(biases[k], units[k])) for k in units}
        tops, in_range = self._extremes()
        top = kind([CLEAR_SIZE] * kind.count)
        for piece, each in tops.items():
            top = code.intrinsic("smax", top, code.intrinsic("sadd.sat", each, rounded[piece]))
        top = code.reduced("smax", top)
        whole = ops.udiv(SHORT(fixed_point.LARGEST), top)
        fraction = ops.udiv(
            INT(CEILING << fixed_point.FRACTION_BITS), ops.zext(ops.mul(whole, top), INT)
        )
        fraction = ops.trunc(code.intrinsic("smin", fraction, INT(fixed_point.LARGEST)), SHORT)
        wholes, fractions = (code.spread(factor, kind.count) for factor in (whole, fraction))
        with self.sums.cells(code) as cell:
            found = {piece: self._taken(cell, piece) for piece in units}
            with ops.if_else(is_unmarked(*cell)) as (unmarked, marked):
                with unmarked:
                    for piece, shorts in found.items():
                        shorts = code.intrinsic("sadd.sat", shorts, rounded[piece])
                        shorts = ops.mul(code.intrinsic("smax", shorts, kind(None)), wholes)
                        shorts = fixed_point.rounded_product(code, shorts, fractions)
                        fixed_point.store(code, self.inputs, cell, piece, shorts)
                with marked:
                    for piece, shorts in found.items():
                        floats = self._restored(shorts, units[piece], biases[piece])
                        code.store(code.at(self.hidden.place(code, *cell), (piece, 2)), floats)
        gain = ops.fmul(*(ops.sitofp(factor, FLOAT) for factor in (whole, fraction)))
        unit = ops.fdiv(ops.fmul(unit, FLOAT(2**fixed_point.FRACTION_BITS)), gain)
        return unit, ops.and_(in_range, ops.icmp_signed("<", top, SHORT(OVERFLOW)))

    def _extremes(self) -> tuple[dict[int, Value], Value]:
        """Each channel's largest sum, and whether all are in range."""
        code, ops, kind = self.code, self.code.ops, fixed_point.kind_of(self.sums)
        lowest = code.variable(kind(None))
        tops = {k: code.variable(kind([-OVERFLOW] * kind.count)) for k in self.sums.pieces()}
        with self.sums.cells(code) as cell:
            for piece, top in tops.items():
                shorts = fixed_point.load(code, self.sums, cell, piece)
                for name, end in (("smax", top), ("smin", lowest)):
                    ops.store(code.intrinsic(name, ops.load(end), shorts), end)
        tops = {piece: ops.load(top) for piece, top in tops.items()}
        size = reduce(partial(code.intrinsic, "smax"), tops.values(), ops.not_(ops.load(lowest)))
        return tops, ops.icmp_signed("<", code.reduced("smax", size), SHORT(OVERFLOW))

    def _add_sums(self, trunk: Board, weights: _Weights, unit: Value, offsets: Value) -> None:
        code, ops, units = self.code, self.code.ops, self._units(weights.output_factors, unit)
        biases = {
            piece: ops.fadd(self._floats(weights.second_bias, piece), self._floats(offsets, piece))
            for piece in units
        }
        with trunk.cells(code) as cell:
            for piece in units:
                floats = self._restored(self._taken(cell, piece), units[piece], biases[piece])
                before = self._floats(place := trunk.place(code, *cell), piece)
                code.store(code.at(place, (piece, 2)), ops.fadd(before, floats))

    def _pooled_offsets(self, trunk: Board, block: Value) -> Value:
        """Zeros, in a block that does not pool."""
        clear(self.code, self.buffers["offsets"], trunk.channels)
        with self.code.ops.if_then(self._pools(block)):
            self._offsets_from(self._pooled(trunk)[0])
        return self.buffers["offsets"]

    def _taken(self, cell: tuple[Value, Value], piece: int) -> Value:
        """A register of the sums, which is left zero."""
        shorts = fixed_point.load(self.code, self.sums, cell, piece)
        fixed_point.store(self.code, self.sums, cell, piece, shorts.type(None))
        return shorts

    def _floats(self, channels: Value, piece: int) -> Value:
        """The channels that a piece of the integers stands for."""
        kind = vector(FLOAT, fixed_point.kind_of(self.sums).count)
        return self.code.load(self.code.at(channels, (piece, 2)), kind)

    def _units(self, factors: Value, unit: Value) -> dict[int, Value]:
        spread = self.code.spread(unit, fixed_point.kind_of(self.sums).count)
        return {k: self.code.ops.fmul(self._floats(factors, k), spread) for k in self.sums.pieces()}

    def _restored(self, shorts: Value, units: Value, biases: Value) -> Value:
        return self.code.intrinsic(
            "fmuladd", self.code.ops.sitofp(shorts, units.type), units, biases
        )
