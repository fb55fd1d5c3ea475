"""The ways to run a convolution natively: where each suits, what it costs, and its calls.

A cost is in cycles for one board, fitted on a Zen 3. Only their ratios count.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from ....engine.compiler.assembly import Assembler, Value
from ...layers import Convolution, Params
from . import dense, integer_block, routines
from .bit_planes import sum_of_rows
from .boards import framed_cells, lanes_for, padded
from .convolution import window_cells
from .layer import Layer, add_convolution, note_words
from .matrices import SMALLEST_WEIGHT, lanes, widened
from .program import ROOM, SHAPE, Place, Program, Routine
from .routines import Layout, Reading
from .shorts import has_paired_products, numbers_for
from .tensors import Tensor, bias_of, kernel_of

# By whether it is exact: a register of a matrix product's, and readying a row for it.
DENSE_PRODUCT, ROW = {True: 0.52, False: 0.34}, {True: 5, False: 15}
# Each loads its own weights, and with more inputs more of those miss the first cache.
SPARSE_PRODUCT, SPARSE_MISSES = 0.5, 1 / 320
SPARSE_INPUT, SPARSE_SUM = 2.0, 1.3  # finding an input; fetching and storing a register of sums
TRANSFORM = 5.5  # of a register, to or from one of Winograd's points
PASS = 1.5  # of a register, in a simple pass over a board
INTEGER_PASSES = 3  # for each convolution of a block
# With more channels, sparse integers round several times worse than dense ones: they need a lead.
MOST_NARROW_CHANNELS, WIDE_LEAD = 64, 1.5


class Site(NamedTuple):
    layer: Convolution
    source: Literal["bits", "input", "rectified", "dense"]
    second: Convolution | None  # that follows it, after a ReLU

    @property
    def may_be_sparse(self) -> bool:
        return self.source in ("input", "rectified")


class Load(NamedTuple):
    rows: int
    columns: int
    shares: Mapping[str, float]  # of each convolution's inputs that are not zero

    @property
    def cells(self) -> int:
        return self.rows * self.columns


class Kernel:
    is_exact = True  # as far as float32 is
    takes_pair = False  # it runs the site's second convolution too
    groups_boards = False  # reading its weights takes longer than a small board's arithmetic

    def suits(self, site: Site) -> bool:
        raise NotImplementedError

    def cost(self, site: Site, load: Load) -> float:
        raise NotImplementedError

    def lower(
        self, site: Site, source: Tensor, board: Tensor | None, vector: Tensor | None
    ) -> Tensor:
        """Lists the calls for the convolution with its bias, plus a board and a vector."""
        raise NotImplementedError


class BitPlanes(Kernel):
    def suits(self, site: Site) -> bool:
        return site.source == "bits"

    def cost(self, site: Site, load: Load) -> float:
        return 0

    def lower(
        self, site: Site, source: Tensor, board: Tensor | None, vector: Tensor | None
    ) -> Tensor:
        layer, program, outputs = site.layer, source.program, widened(site.layer.outputs)
        shape = (layer.side**2, layer.inputs, outputs)
        weights = program.weights(shape, lambda params: _window(params, layer, *shape[1:]))
        target = Tensor.new(program, Layout("board", layer.outputs, outputs))
        routine = Routine(sum_of_rows, (layer.side, layer.inputs, outputs))
        program.call(routine, target.place, source.place, weights, *SHAPE)
        return _plus(target.with_bias(layer), board, vector)


class Product(Kernel):
    """Of matrices: of each cell alone or, given a tile's side, by Winograd's method."""

    def __init__(self, is_exact: bool, tile: int = 0) -> None:
        self.is_exact, self.tile, self.groups_boards = is_exact, tile, tile > 0

    def suits(self, site: Site) -> bool:
        fits = site.layer.side == (3 if self.tile else 1) and site.source != "bits"
        return fits and (self.is_exact or has_paired_products())

    def cost(self, site: Site, load: Load) -> float:
        form, outputs = self._form(site.layer), widened(site.layer.outputs)
        each = form.inputs * outputs * DENSE_PRODUCT[self.is_exact] + ROW[self.is_exact] * lanes()
        each += (form.inputs + outputs) * (TRANSFORM if self.tile else PASS)
        rows = form.points * form.height(load.rows, load.columns)
        return (rows * each + load.cells * form.inputs * PASS) / lanes()

    def lower(
        self, site: Site, source: Tensor, board: Tensor | None, vector: Tensor | None
    ) -> Tensor:
        layer, program, form = site.layer, source.program, self._form(site.layer)
        outputs = widened(layer.outputs)

        def lengths(params: Params) -> np.ndarray:
            kernel = kernel_of(params, layer, form.inputs, layer.outputs)
            return np.sqrt(np.einsum("cio,cio->i", kernel, kernel))

        def packed(params: Params) -> np.ndarray:
            kernel = _window(params, layer, form.inputs, outputs)
            if not self.is_exact:
                kernel /= lengths(params).clip(SMALLEST_WEIGHT)[:, None]
            return form.pack(kernel, bias_of(params, layer, outputs))

        if not self.is_exact:
            # So an input is rounded by how much it matters, whatever its units.
            factors = program.weights((form.inputs,), lengths)
            constant = Layout("constant", layer.inputs, form.inputs)
            source = source.combined("multiply", Tensor(program, factors, constant))
        left, room = (
            program.scratch("left", form.left_words),
            program.scratch(ROOM, form.room_words),
        )
        reader = form.reader(Reading(source.layout, source.changes))
        program.call(reader, left, room, source.place, *source.operands, *SHAPE)
        is_framed = self.tile and board and board.layout.kind == "framed"
        layout = Layout("framed" if is_framed else "board", layer.outputs, outputs)
        target = _target(layout, source, board, may_overlap=True)
        weights = program.weights((form.weight_words(outputs),), packed)
        writer = form.writer(layout, layer.biased, adds=board is not None)
        program.call(writer, target.place, left, room, weights, *SHAPE)
        return _plus(target, vector)

    def _form(self, layer: Convolution) -> dense.Plain:
        numbers, inputs = numbers_for(self.is_exact), widened(layer.inputs)
        return (
            dense.Tiled(numbers, inputs, self.tile) if self.tile else dense.Plain(numbers, inputs)
        )


class Sparse(Kernel):
    """It skips the inputs that are zero."""

    def suits(self, site: Site) -> bool:
        return site.may_be_sparse and site.layer.side <= 3

    def cost(self, site: Site, load: Load) -> float:
        return _sparse_cost(site.layer, padded(site.layer.outputs), load)

    def lower(
        self, site: Site, source: Tensor, board: Tensor | None, vector: Tensor | None
    ) -> Tensor:
        layer, program, inputs = site.layer, source.program, padded(site.layer.inputs)
        source = source.before_relu().settled(stride=inputs, keeping=board)
        layout = Layout("framed", layer.outputs, padded(layer.outputs))
        start = board or Tensor.new(program, layout)
        target = _target(layout, source, start.with_bias(layer))
        sparse = Layer(inputs, layout.stride, window_cells(layer), site.source == "rectified")
        weights = program.weights(
            (sparse.kernel_words,), lambda params: kernel_of(params, layer, inputs, layout.stride)
        )
        routine = Routine(_sparse_routine, (sparse, source.layout, layout))
        program.call(routine, target.place, source.place, weights, _notes(program, inputs), *SHAPE)
        return _plus(target, vector)


class SparseIntegers(Kernel):
    """Both convolutions of a residual block, in 16 bits."""

    is_exact, takes_pair = False, True

    def suits(self, site: Site) -> bool:
        first, second = site.layer, site.second
        return (
            second is not None
            and site.source == "rectified"
            and first.side == second.side == 3
            and first.cells == second.cells
            and first.inputs == first.outputs == second.outputs
            and integer_block.suits_integers(first.inputs)
        )

    def cost(self, site: Site, load: Load) -> float:
        assert site.second
        channels = padded(site.layer.inputs)
        passes = load.cells * INTEGER_PASSES * PASS * channels / lanes_for(channels)
        pair = (site.layer, site.second)
        lead = WIDE_LEAD if channels > MOST_NARROW_CHANNELS else 1
        return lead * sum(_sparse_cost(layer, channels // 2, load) + passes for layer in pair)

    def lower(
        self, site: Site, source: Tensor, board: Tensor | None, vector: Tensor | None
    ) -> Tensor:
        assert site.second
        program, pair, channels = source.program, (site.layer, site.second), padded(source.channels)
        source = source.before_relu().settled(stride=channels, keeping=board)
        layout = Layout("framed", source.channels, channels)
        # It has read all of the source before it writes, so the two may be one.
        is_in_place = board is not None and not board.changes
        target = _target(layout, source, board, may_overlap=is_in_place)
        offsets = vector.settled(stride=channels).place if vector else None
        block = integer_block.Block(channels, site.layer.cells, source.layout, layout)
        earlier = len(program.calls)

        def words(params: Params) -> np.ndarray:
            arrays = [
                [bias_of(params, k, channels), kernel_of(params, k, channels, channels)]
                for k in pair
            ]
            later = sum(call[0].write is integer_block.routine for call in program.calls[earlier:])
            return integer_block.block_words(arrays[0], arrays[1], later)

        def frame(name: str, stride: int) -> Place:
            return program.scratch(name, lambda shape: framed_cells(*shape[1:]) * stride + 8)

        def cleared_sums() -> Place:
            return Tensor.new(program, Layout("framed", *[channels // 2] * 2)).place

        arrays = (target.place, source.place, offsets or program.zeros(channels))
        room = (program.once(("sums", channels), cleared_sums), frame("shorts", channels // 2))
        room += (frame("board", channels), frame("peaks", 1), frame("marks", 1))
        weights, notes = program.weights((sum(block.sizes),), words), _notes(program, channels)
        routine, spacing = Routine(integer_block.routine, (block,)), channels if offsets else 0
        program.call(routine, *arrays, weights, *room, notes, *SHAPE, spacing)
        return target


KERNELS: dict[str, Kernel] = {
    "bit planes": BitPlanes(),
    "sparse": Sparse(),
    "product": Product(is_exact=True),
    "Winograd 5": Product(is_exact=True, tile=5),
    "Winograd 4": Product(is_exact=True, tile=4),
    "integer product": Product(is_exact=False),
    "integer Winograd 5": Product(is_exact=False, tile=5),
    "integer Winograd 4": Product(is_exact=False, tile=4),
    "sparse integers": SparseIntegers(),
}


def _plus(total: Tensor, *terms: Tensor | None) -> Tensor:
    for term in filter(None, terms):
        total = total.combined("add", term)
    return total


def _target(
    layout: Layout, source: Tensor, board: Tensor | None, may_overlap: bool = False
) -> Tensor:
    """For a kernel to add to. With no board to begin from, it is new."""
    if board is None:
        return Tensor.new(source.program, layout)
    place = board.writable(layout, None if may_overlap else source).place
    return Tensor(source.program, place, layout)


def _window(params: Params, layer: Convolution, inputs: int, outputs: int) -> np.ndarray:
    """The kernel, with zeros for the cells that it lacks."""
    corners = (layer.cells.start,) * 2
    return np.pad(kernel_of(params, layer, inputs, outputs), (corners, (0, 0), (0, 0)))


def _notes(program: Program, inputs: int) -> Place:
    return program.scratch("notes", lambda shape: note_words(shape.rows * shape.columns, inputs))


def _sparse_cost(layer: Convolution, words: int, load: Load) -> float:
    registers = len(layer.cells) * words / lanes_for(words)
    active = load.shares[layer.name] * layer.inputs
    product = SPARSE_PRODUCT + SPARSE_MISSES * layer.inputs
    return load.cells * (active * (registers * product + SPARSE_INPUT) + registers * SPARSE_SUM)


def _sparse_routine(caller: Assembler, layer: Layer, source: Layout, target: Layout) -> Value:
    code, (sums, inputs, kernel, notes), shape = routines.opened(caller, 4)
    with code.loop(shape.boards) as index:
        board, frame = (
            source.board(code, inputs, shape, index),
            target.board(code, sums, shape, index),
        )
        add_convolution(code, layer, board, kernel, frame, notes)
    return code.finish()
