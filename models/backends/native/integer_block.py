"""A residual block, with its insides in 16-bit integers.

It needs no calibration: the weights give each channel a scale, and each board finds its own for
each block. The trunk is float32, and so is whatever 16 bits would not do justice to: a cell that
dwarfs the others, or the whole block if one channel does, or a sum overflows.
"""

from functools import partial, reduce
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ....engine.compiler.assembly import FLOAT, INDEX, INT, Assembler, Value, vector
from . import fixed_point, matrices
from .boards import Board, Grid, add_to_cells, clear, lanes_for, padded
from .fixed_point import SHORT, ShortLayer
from .layer import CellTest, Layer, add_convolution
from .program import Shape
from .routines import Layout

CHANNEL_MULTIPLE = 16
# Of a layer's inputs. Its sums are seldom much larger, but an overflow takes long, so the last
# blocks leave more room.
EARLY_CEILING, CEILING = 18_000, 13_000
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
    """A block's, in the order in which they are packed."""

    input_factors: Value
    first_shorts: Value
    hidden_factors: Value
    second_shorts: Value
    output_factors: Value
    first_bias: Value
    first: Value
    second_bias: Value
    second: Value
    spike: Value
    ceiling: Value


class Block(NamedTuple):
    channels: int  # padded
    cells: range
    source: Layout
    target: Layout

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of its weights, in words."""
        channels, kernel = self.channels, len(self.cells) * self.channels**2
        return *(channels, kernel // 2) * 2, channels, *(channels, kernel) * 2, 1, 1


def block_words(first: list[np.ndarray], second: list[np.ndarray], blocks_left: int) -> np.ndarray:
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
    limits = (EARLY_SPIKE, EARLY_CEILING) if blocks_left > LATE_BLOCKS else (SPIKE, CEILING)
    last = (*first, *second, *np.array(limits, np.float32))
    arrays = _Weights(inputs, early, hidden, late, outputs, *last)
    return np.concatenate([array.ravel().view(np.int32) for array in arrays])


def routine(caller: Assembler, block: Block) -> Value:
    """A function (target, source, offsets, weights, sums, shorts, hidden, peaks, marks, notes).

    It adds the block's result and the offsets to the target. After the shape comes the distance
    between two boards' offsets. `sums` are zeros, before and after.
    """
    code = matrices.routine(caller, pointers=10, numbers=4)
    target, source, offsets, weights, *room = code.parameters[:10]
    shape, spacing = Shape(*code.parameters[10:13]), code.parameters[13]
    writer = _Writer(code, block, shape, room)
    starts = accumulate(block.sizes[:-1], initial=0)
    weights = _Weights(*(code.at(weights, (start, 1)) for start in starts))
    with code.loop(shape.boards) as index:
        trunk = block.source.board(code, source, shape, index)
        result = block.target.board(code, target, shape, index)
        writer.write(trunk, result, weights, code.at(offsets, (index, spacing)))
    return code.finish()


class _Writer:
    def __init__(self, code: Assembler, block: Block, shape: Shape, room: list[Value]) -> None:
        self.code, self.window, self.cells = code, block.cells, block.target.cells(code, shape)
        self.sums_frame, shorts, self.hidden_frame, peaks, self.marks_frame, self.notes = room
        self.grid = grid = Grid(shape.rows, shape.columns)
        self.sums = grid.framed(code, self.sums_frame, block.channels // 2)
        self.inputs = grid.plain(code, shorts, 0, block.channels // 2)
        self.hidden = grid.framed(code, self.hidden_frame, block.channels)
        self.peaks = grid.plain(code, peaks, 0, 1)
        self.marks = grid.framed(code, self.marks_frame, 1)  # the cells that outliers reach

    def write(self, trunk: Board, target: Board, weights: _Weights, offsets: Value) -> None:
        code, ops, channels, notes = self.code, self.code.ops, trunk.channels, self.notes
        layer = Layer(channels, channels, self.window)
        short = ShortLayer(channels, channels // 2, self.window)
        spike = code.load(weights.spike, FLOAT)
        highest, limit = self._note_peaks(trunk, weights.input_factors, spike)
        unit = ops.fdiv(limit, code.load(weights.ceiling, FLOAT))

        def is_usual(row: Value, column: Value) -> Value:
            peak = code.load(self.peaks.place(code, row, column), FLOAT)
            return ops.fcmp_ordered("<=", peak, limit)

        def is_unmarked(row: Value, column: Value) -> Value:
            return ops.icmp_signed(
                "==", code.load(self.marks.place(code, row, column), INT), INT(0)
            )

        last_unit, convolve = (
            code.variable(unit),
            partial(add_convolution, code, short, self.inputs),
        )
        fits = code.variable(self._round(trunk, weights.input_factors, unit, is_usual))
        with ops.if_then(ops.load(fits)):
            convolve(weights.first_shorts, self.sums, notes, is_usual, weights.second_shorts)
            finer, in_range = self._turn_sums_to_inputs(weights, unit, is_unmarked)
            # What follows a block's last weights is mostly the next block's first.
            convolve(weights.second_shorts, self.sums, notes, is_unmarked, weights.spike)
            ops.store(ops.and_(in_range, self._extremes()[1]), fits)
            ops.store(finer, last_unit)
        fits = ops.load(fits)

        def in_floats(is_done: CellTest) -> CellTest:
            return lambda row, column: ops.not_(ops.and_(fits, is_done(row, column)))

        with ops.if_then(ops.not_(fits)):
            clear(code, self.sums_frame, short.outputs, self.cells)
            clear(code, self.hidden_frame, channels, self.cells)
            add_to_cells(code, self.hidden, weights.first_bias, self.hidden)
        needs_floats = ops.or_(ops.not_(fits), ops.fcmp_unordered(">", highest, limit))
        with ops.if_then(needs_floats):
            add_convolution(
                code, layer, trunk, weights.first, self.hidden, notes, in_floats(is_usual)
            )
        self._add_sums(target, weights, ops.load(last_unit), offsets)
        with ops.if_then(needs_floats):
            add_convolution(
                code, layer, self.hidden, weights.second, target, notes, in_floats(is_unmarked)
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
        clear(code, self.marks_frame, 8, ops.udiv(ops.add(self.cells, INDEX(7)), INDEX(8)))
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
                for tap in self.window:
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
        ceiling = ops.fptosi(code.load(weights.ceiling, FLOAT), INT)
        fraction = ops.udiv(
            ops.shl(ceiling, INT(fixed_point.FRACTION_BITS)), ops.zext(ops.mul(whole, top), INT)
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
