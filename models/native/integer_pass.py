"""The whole network with its residual blocks in 16-bit integers.

It needs no calibration: each board finds its own scale, which follows the trunk's size. Should a
block outgrow the room that was left for it, that block starts again with more room.
"""

from typing import Any

import numpy as np

from ...engine.support.native.assembly import FLOAT, INDEX, INT, Value, vector
from ..resnet.architecture import Params
from . import fixed_point
from .boards import Board, fold_cells, padded
from .fixed_point import SHORT, ShortLayer, fold_shorts, map_shorts, peak, store_floats, to_shorts
from .float_pass import CACHE_LINE_WORDS, FIRST_BUFFER, FloatPass
from .layer import add_convolution

CHANNEL_MULTIPLE = 16
CEILING = 12_288  # of the trunk's magnitude as a block begins; each further try halves it
MOST_TRIES = 7
OVERFLOW = 24_576  # short of the limit, since a sum may saturate on its way and come back
MOST_HALVINGS = 3  # of a block's two kernels together; each costs a bit of precision
# The product of their norms. A block that magnifies more would need room that leaves too few bits.
LARGEST_GAIN = 8


def suits_integers(params: Params) -> bool:
    blocks = [block for name, block in params.items() if name.startswith("block")]
    kernels = [[block[name]["kernel"] for name in ("first", "second")] for block in blocks]
    halvings = max(sum(map(fixed_point.halvings_for, pair)) for pair in kernels)
    gain = np.linalg.norm(np.array(kernels), axis=(2, 3)).max(-1).prod(-1).max()
    fills_registers = padded(kernels[0][0].shape[-1]) % CHANNEL_MULTIPLE == 0
    return fills_registers and halvings <= MOST_HALVINGS and bool(gain <= LARGEST_GAIN)


def block_words(
    first: list[np.ndarray], pooling: list[np.ndarray], second: list[np.ndarray]
) -> list[np.ndarray]:
    """From each layer's bias and kernel. The hidden layer is doubled for each halving of either."""
    early, late = (fixed_point.halvings_for(kernel) for _, kernel in (first, second))
    return [
        np.full(CACHE_LINE_WORDS, early + late, np.int32),
        first[0] / 2**early,
        fixed_point.as_words(first[1] / 2**early),
        *pooling,
        second[0],
        fixed_point.as_words(second[1] / 2**late),
    ]


class IntegerPass(FloatPass):
    def _blocks(self, trunk: Board) -> None:
        code, ops, words = self.code, self.code.ops, trunk.channels // 2
        self.frame_cells = code.length(FIRST_BUFFER, 1, of_result=True)
        self.frame = self.buffers["hidden"]  # whose second half holds the trunk
        self.hidden, self.trunk = (
            self.grid.framed(code, code.at(self.frame, (self.frame_cells, half * words)), words)
            for half in range(2)
        )
        self.scale = code.variable(scale := ops.fdiv(FLOAT(CEILING), self._float_peak(trunk)))
        map_shorts(
            code,
            self.trunk,
            lambda cell, piece, _: to_shorts(
                code, trunk.place(code, *cell), self.trunk, piece, scale
            ),
        )
        with code.loop(self.plan.blocks) as block:
            self._rescale(self._fitting_block(block, spare=trunk))
        unit = ops.fdiv(FLOAT(1), ops.load(self.scale))
        map_shorts(
            code,
            self.trunk,
            lambda cell, piece, shorts: store_floats(
                code, trunk.place(code, *cell), piece, shorts, unit
            ),
        )

    def _fitting_block(self, block: Value, spare: Board) -> Value:
        """Gives the trunk's largest magnitude. `spare` keeps the block's input for another try."""
        code, ops, trunk = self.code, self.code.ops, self.trunk

        def kept(cell: Any, piece: int) -> Value:
            return code.at(spare.place(code, *cell), (piece, 1))

        def overflows() -> Value:
            has_room = ops.icmp_signed("<", ops.load(tries), SHORT(MOST_TRIES))
            return ops.and_(has_room, ops.icmp_signed(">=", ops.load(highest), SHORT(OVERFLOW)))

        weights, kind = ops.load(self.cursor), fixed_point.kind_of(trunk)
        tries, highest, top = (code.variable(SHORT(first)) for first in (0, OVERFLOW, 0))
        with code.repeat_while(overflows):
            with ops.if_then(ops.icmp_signed(">", ops.load(tries), SHORT(0))):
                ops.store(weights, self.cursor)
                map_shorts(code, trunk, lambda cell, k, _: code.load(kept(cell, k), kind))
                self._shrink_by(SHORT(2 ** (fixed_point.FRACTION_BITS - 1)))
            map_shorts(code, trunk, lambda cell, k, shorts: code.store(kept(cell, k), shorts))
            hidden_top = self._block(block)
            ops.store(peak(code, trunk, either_sign=True), top)
            ops.store(code.intrinsic("smax", ops.load(top), hidden_top), highest)
            ops.store(ops.add(ops.load(tries), SHORT(1)), tries)
        return ops.load(top)

    def _block(self, block: Value) -> Value:
        """Gives the hidden layer's largest number."""
        code, ops, trunk, hidden = self.code, self.code.ops, self.trunk, self.hidden
        layer = ShortLayer(self.plan.channels, trunk.channels, self.plan.cells)
        doublings = ops.zext(code.load(self._next_weights(CACHE_LINE_WORDS), INT), INDEX)
        bias = self._as_cell(self._next_weights(layer.inputs))
        map_shorts(code, hidden, lambda _, piece, __: bias[piece])
        kernel = self._next_weights(layer.kernel_words)
        add_convolution(code, layer, trunk, kernel, hidden, self.buffers["notes"])
        with code.loop(doublings):
            map_shorts(
                code, hidden, lambda _, __, shorts: code.intrinsic("sadd.sat", shorts, shorts)
            )
        top = peak(code, hidden, either_sign=False)
        with ops.if_then(self._pools(block)):
            self._add_to_trunk(self._offsets_from(self._pooled_shorts()))
        self._add_to_trunk(self._next_weights(layer.inputs))
        kernel = self._next_weights(layer.kernel_words)
        add_convolution(code, layer, hidden, kernel, trunk, self.buffers["notes"])
        return top

    def _rescale(self, top: Value) -> None:
        """Brings the trunk's largest magnitude to the ceiling."""
        code, ops = self.code, self.code.ops
        now = code.variable(code.intrinsic("smax", top, SHORT(CEILING >> MOST_TRIES)))
        with code.repeat_while(lambda: ops.icmp_signed("<=", ops.load(now), SHORT(CEILING))):
            map_shorts(code, self.trunk, lambda _, __, shorts: ops.add(shorts, shorts))
            ops.store(ops.add(ops.load(now), ops.load(now)), now)
            ops.store(ops.fmul(ops.load(self.scale), FLOAT(2)), self.scale)
        whole = FLOAT(CEILING * 2**fixed_point.FRACTION_BITS)
        self._shrink_by(ops.fptosi(ops.fdiv(whole, ops.sitofp(ops.load(now), FLOAT)), SHORT))

    def _shrink_by(self, fraction: Value) -> None:
        code, ops = self.code, self.code.ops
        fractions = code.spread(fraction, fixed_point.kind_of(self.trunk).count)
        map_shorts(
            code, self.trunk, lambda _, __, x: fixed_point.rounded_product(code, x, fractions)
        )
        share = ops.fdiv(ops.sitofp(fraction, FLOAT), FLOAT(2**fixed_point.FRACTION_BITS))
        ops.store(ops.fmul(ops.load(self.scale), share), self.scale)

    def _as_cell(self, floats: Value) -> dict[int, Value]:
        scale = self.code.ops.load(self.scale)
        return {k: to_shorts(self.code, floats, self.trunk, k, scale) for k in self.trunk.pieces()}

    def _add_to_trunk(self, floats: Value) -> None:
        code, amounts = self.code, self._as_cell(floats)
        map_shorts(code, self.trunk, lambda _, k, x: code.intrinsic("sadd.sat", x, amounts[k]))

    def _pooled_shorts(self) -> Value:
        code, ops, means = self.code, self.code.ops, self.buffers["pooled"]
        maxima = code.at(means, (self.plan.channels, 1))

        def with_positive(total: Value, shorts: Value) -> Value:
            positive = code.intrinsic("smax", shorts, shorts.type(None))
            return ops.add(total, ops.zext(positive, total.type))

        unit = ops.fdiv(FLOAT(1), ops.load(self.scale))
        share = ops.fdiv(unit, ops.sitofp(code.product(*self.grid), FLOAT))
        folds: Any = (
            (means, share, INT, with_positive),
            (maxima, unit, SHORT, lambda *pair: code.intrinsic("smax", *pair)),
        )
        for features, factor, element, combine in folds:
            for piece, total in fold_shorts(code, self.trunk, element, combine).items():
                store_floats(code, features, piece, total, factor)
            self._standardise(features)
        return means

    def _float_peak(self, board: Board) -> Value:
        """Never 0."""
        code, tops = self.code, self.buffers["pooled"]
        fold_cells(code, board, tops, lambda top, x: code.larger(top, code.intrinsic("fabs", x)))
        name = f"llvm.vector.reduce.fmax.v{board.channels}f32"
        top = code.call(name, FLOAT, code.load(tops, vector(FLOAT, board.channels)))
        return code.larger(top, FLOAT(2.0**-10))
