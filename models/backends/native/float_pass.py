"""The native code of the whole network for one board. It must compute what `Network` does."""

from dataclasses import dataclass

from ....engine.compiler.assembly import FLOAT, INDEX, INT, Assembler, Value, vector
from ...resnet import architecture
from ...resnet.architecture import CENTRE
from .boards import (
    Board,
    Grid,
    add_to_cells,
    clear,
    copy_board,
    fold_cells,
    framed_cells,
    lanes_for,
    map_cells,
)
from .layer import Layer, add_convolution, note_words

CACHE_LINE_WORDS = 16
BUFFERS = (
    "trunk",
    "hidden",
    "shorts",
    "peaks",
    "marks",
    "notes",
    "pooled",
    "offsets",
    "board_hidden",
)
FIRST_BUFFER = 2  # among the results


@dataclass(frozen=True)
class Plan:
    """Counts of channels are padded."""

    cells: range
    blocks: int
    real_channels: int  # not padded
    channels: int
    board_hidden: int
    planes: int
    scalars: int
    cell_outputs: int
    board_outputs: int

    def scratch(self, rows: int, columns: int) -> list[tuple[int, ...]]:
        """The shapes of each thread's BUFFERS, in whole cache lines."""
        frame = (framed_cells(rows, columns), max(self.cell_outputs, self.channels))
        notes = note_words(rows * columns, max(self.planes, self.channels))
        sizes = (frame[0], frame[0], notes, 2 * self.channels, self.channels, self.board_hidden)
        return [frame, frame, frame, *((size + -size % CACHE_LINE_WORDS, 1) for size in sizes)]


class FloatPass:
    """Writes the function of one board, which takes the board's index and the thread's.

    Boards hold their values from before the ReLU, which each reader applies.
    """

    def __init__(self, code: Assembler, plan: Plan) -> None:
        self.code, self.plan = code, plan
        self.index, thread = code.indices
        self.cursor = code.variable(code.argument(1))
        self.grid, self.buffers = Grid.of(code, 2), {}
        for number, name in enumerate(BUFFERS, FIRST_BUFFER):
            words = code.product(*(code.length(number, axis, of_result=True) for axis in (1, 2)))
            self.buffers[name] = code.at(code.result(number), (thread, words))

    def write(self) -> None:
        code, plan, ops = self.code, self.plan, self.code.ops
        last = Layer(plan.channels, plan.cell_outputs, CENTRE)
        cells = self.grid.plain(code, code.result(0), self.index, last.outputs)
        board = code.at(code.result(1), (self.index, plan.board_outputs))
        wanted = code.load(code.at(code.argument(0), (self.index, 1)), INT)
        with ops.if_else(ops.icmp_signed("!=", wanted, INT(0))) as (computed, skipped):
            with computed:
                moves = self._convolve(last, self._heads(self._trunk(), board), "trunk")
                copy_board(code, moves, cells)
            with skipped:
                clear(code, cells.start, last.outputs, code.product(*self.grid))
                clear(code, board, plan.board_outputs)

    def _trunk(self) -> Board:
        code, plan, channels = self.code, self.plan, self.plan.channels
        stem = Layer(plan.planes, channels, plan.cells, rectifies=False)
        planes = self.grid.plain(code, code.argument(2), self.index, stem.inputs)
        trunk = self._convolve(stem, planes, "trunk")
        if plan.scalars:
            scalars = code.at(code.argument(3), (self.index, plan.scalars))
            self._add(trunk, self._dense(scalars, plan.scalars, self.buffers["offsets"], channels))
        self._blocks(trunk)
        return trunk

    def _blocks(self, trunk: Board) -> None:
        inner = Layer(trunk.channels, trunk.channels, self.plan.cells)
        with self.code.loop(self.plan.blocks) as block:
            hidden = self._convolve(inner, trunk, "hidden")
            with self.code.ops.if_then(self._pools(block)):
                self._add(trunk, self._offsets_from(self._pooled(trunk)[0]))
            self._convolve(inner, hidden, "trunk", adds=True)

    def _pools(self, block: Value) -> Value:
        return self.code.ops.icmp_signed("==", self.code.ops.and_(block, INDEX(1)), INDEX(1))

    def _heads(self, trunk: Board, board: Value) -> Board:
        """Fills in the board's outputs, and gives the hidden layer of the cells'."""
        plan, channels, hidden = self.plan, self.plan.channels, self.buffers["board_hidden"]
        pooled, level = self._pooled(trunk)
        self._dense(pooled, 2 * channels, hidden, plan.board_hidden, rectifies=True)
        self._dense(hidden, plan.board_hidden, board, plan.board_outputs)
        ops = self.code.ops
        factor = ops.fdiv(
            FLOAT(architecture.HEAD_LEVEL), ops.fadd(level, FLOAT(architecture.SMALLEST_SPREAD))
        )
        factors = self.code.spread(factor, lanes_for(channels))
        map_cells(self.code, trunk, trunk, lambda _, floats: ops.fmul(floats, factors))
        cells = self._convolve(Layer(channels, channels, CENTRE), trunk, "hidden")
        self._add(cells, self._offsets_from(pooled))
        return cells

    def _next_weights(self, words: int) -> Value:
        start = self.code.ops.load(self.cursor)
        self.code.ops.store(self.code.at(start, (words, 1)), self.cursor)
        return start

    def _convolve(self, layer: Layer, source: Board, into: str, adds: bool = False) -> Board:
        code, target = self.code, self.grid.framed(self.code, self.buffers[into], layer.outputs)
        if not adds:
            cells = code.length(FIRST_BUFFER, 1, of_result=True)
            clear(code, self.buffers[into], layer.outputs, cells)
        self._add(target, self._next_weights(layer.outputs))
        kernel = self._next_weights(layer.kernel_words)
        add_convolution(code, layer, source, kernel, target, self.buffers["notes"])
        return target

    def _add(self, board: Board, offsets: Value) -> None:
        add_to_cells(self.code, board, offsets, board)

    def _offsets_from(self, pooled: Value) -> Value:
        channels = self.plan.channels
        return self._dense(pooled, 2 * channels, self.buffers["offsets"], channels)

    def _pooled(self, board: Board) -> tuple[Value, Value]:
        """The standardised means and maxima after the ReLU, and the mean of the whole board."""
        code, ops = self.code, self.code.ops
        means = self.buffers["pooled"]
        maxima = code.at(means, (board.channels, 1))
        area = ops.sitofp(code.product(*self.grid), FLOAT)
        share = code.spread(ops.fdiv(FLOAT(1), area), lanes_for(board.channels))

        def with_share(mean: Value, floats: Value) -> Value:
            return ops.fadd(mean, ops.fmul(share, code.larger(floats.type(None), floats)))

        fold_cells(code, board, means, with_share)
        fold_cells(code, board, maxima, code.larger)
        self._standardise(maxima)
        return means, self._standardise(means)

    def _standardise(self, features: Value) -> Value:
        """In place. Gives their mean."""
        code, ops, count = self.code, self.code.ops, self.plan.real_channels

        def mean_of(floats: Value) -> Value:
            return ops.fdiv(code.sum_of_lanes(floats), FLOAT(count))

        floats = code.load(features, vector(FLOAT, count))
        centred = ops.fsub(floats, code.spread(mean := mean_of(floats), count))
        variance = ops.fadd(
            mean_of(ops.fmul(centred, centred)), FLOAT(architecture.SMALLEST_SPREAD**2)
        )
        factor = ops.fdiv(FLOAT(architecture.POOLED_SCALE), code.square_root(variance))
        code.store(features, ops.fmul(centred, code.spread(factor, count)))
        return mean

    def _dense(
        self, source: Value, inputs: int, result: Value, outputs: int, rectifies: bool = False
    ) -> Value:
        """With `rectifies`, a ReLU follows."""
        code, lanes = self.code, lanes_for(outputs)
        kind = vector(FLOAT, lanes)
        bias, kernel = self._next_weights(outputs), self._next_weights(inputs * outputs)
        with code.loop(outputs // lanes) as piece:
            total = code.variable(code.load(code.at(bias, (piece, lanes)), kind))
            with code.loop(inputs) as row:
                entry = code.spread(code.load(code.at(source, (row, 1)), FLOAT), lanes)
                weights = code.load(code.at(kernel, (row, outputs), (piece, lanes)), kind)
                code.add_product(total, entry, weights)
            floats = code.ops.load(total)
            floats = code.larger(kind(None), floats) if rectifies else floats
            code.store(code.at(result, (piece, lanes)), floats)
        return result
