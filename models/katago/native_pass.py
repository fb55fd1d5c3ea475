"""A KataGo trunk as one native call. It must compute what `Network` does.

Small boards go in groups, since reading the weights would take longer than one board's
arithmetic. Widths are padded with channels that stay zero.
"""

import itertools
import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from jax import Array

from ...engine.compiler.assembly import INDEX, INT, Assembler, Value, as_index
from ..backends.native import matrices, thread_pool, winograd
from ..backends.native.boards import clear
from ..backends.native.convolution import call_native
from ..backends.native.matrices import FEWEST_ROWS, WIDTH_MULTIPLE, in_panels, widened
from . import routines
from .inputs import PLANES, SCALARS, Inputs
from .layers import Convolution, Layer, Norm, Params, Pooling, Residual, Trunk, all_layers

MOST_GROUPED_TILES = 18
ALIGNMENT = 64  # bytes; JAX takes over such an array without copying it
# Each thread's results after the first. A board of each depth of nesting follows them.
ZEROS, SUMMARY, OFFSETS, SLOTS, ACTIVATED, FIRST_BOARD = range(1, 7)


def covers(trunk: Trunk) -> bool:
    """It has no transformer's layers."""
    kinds = (Norm, Convolution, Pooling, Residual)
    return all(isinstance(layer, kinds) for layer in all_layers(trunk.layers))


def pack(trunk: Trunk, params: Params) -> np.ndarray:
    """The weights in the order in which the pass reads them."""
    words = _Pass(trunk).words
    memory = np.empty(words + ALIGNMENT, np.float32)
    packed, start = memory[-memory.ctypes.data % ALIGNMENT // 4 :][:words], 0
    for array in _arrays(trunk, params):
        packed[start : start + array.size] = array.ravel()
        start += array.size
    assert start == words
    return packed


def _arrays(trunk: Trunk, params: Params) -> Iterator[np.ndarray]:
    def padded(array: np.ndarray, axes: int) -> np.ndarray:
        extra = [(0, widened(size) - size) for size in array.shape[-axes:]]
        return np.pad(array, [(0, 0)] * (array.ndim - axes) + extra)

    def norm(name: str) -> np.ndarray:
        return padded(np.stack([params[name]["scale"], params[name]["bias"]]), 1)

    yield in_panels(padded(params["scalars"]["kernel"], 2))
    yield padded(params[trunk.stem.name]["kernel"], 1)
    for layer, following in itertools.pairwise([*all_layers(trunk.layers), None]):
        if isinstance(layer, Norm):
            yield norm(layer.name)
        elif isinstance(layer, Convolution):
            cuts = [following.kept] if isinstance(following, Pooling) else []
            parts = np.split(params[layer.name]["kernel"], cuts, -1)
            kernel = np.concatenate([padded(part, 2) for part in parts], -1)
            yield in_panels(winograd.transformed_kernel(kernel) if layer.side > 1 else kernel)
        elif isinstance(layer, Pooling):
            yield norm(layer.norm.name)
            kernel = padded(params[layer.name]["kernel"].reshape(3, -1, layer.kept), 2)
            yield in_panels(kernel.reshape(-1, kernel.shape[-1]))


def group_size(rows: int, columns: int) -> int:
    tiles = winograd.tile_count(rows, columns)
    return next((size for size in (FEWEST_ROWS, 2) if size * tiles <= MOST_GROUPED_TILES), 1)


def native_pass(trunk: Trunk, weights: Array, inputs: Inputs, wanted: Array) -> Array:
    """[batch, rows, columns, channels], perhaps zeros for a board that is not `wanted`."""
    name, outputs, width, depth = _handler(trunk)
    count, rows, columns = inputs.planes.shape
    tiles, size = winograd.tile_count(rows, columns), math.gcd(group_size(rows, columns), count)
    cells = max(size * rows * columns, FEWEST_ROWS)
    scratch = [width, FEWEST_ROWS * 3 * width, FEWEST_ROWS * width]
    scratch += [winograd.slot_words(size * tiles, width), *[cells * width] * (1 + depth)]
    shapes = [(count // size, cells, outputs), *((thread_pool.MAX_THREADS, n) for n in scratch)]
    flags, *grouped = (array.reshape(-1, size, *array.shape[1:]) for array in (wanted, *inputs))
    planes, *_ = call_native(name, shapes, flags.any(1).astype(np.int32), weights, *grouped)
    return planes[:, : size * rows * columns].reshape(count, rows, columns, outputs)


@cache
def _handler(trunk: Trunk) -> tuple[str, int, int, int]:
    """With the width of its result, that of its widest board, and how deep its blocks nest."""
    written = _Pass(trunk)
    return thread_pool.for_each_item(written.code), written.outputs, written.widest, written.depth


class _Pass:
    """Writes the function of a group of boards, which takes the group's index and the thread's."""

    def __init__(self, trunk: Trunk) -> None:
        self.code = code = Assembler(indices=2)
        self.words = self.widest = self.depth = 0
        ops, index = code.ops, code.indices[0]
        self._count, *self._size = (code.length(2, axis) for axis in (1, 2, 3))
        self._area, self._cells = code.product(*self._size), code.product(self._count, *self._size)
        self._product, self._pool = matrices.product(code), routines.pool(code)
        self._winograd = winograd.convolution(code, self._product)
        self._norms = cache(partial(routines.norm, code))
        last = trunk.layers[-1]
        assert isinstance(last, Convolution)
        self.outputs, cells = widened(last.outputs), code.length(0, 1, of_result=True)
        result = code.at(code.result(0), (index, code.product(cells, self.outputs)))
        wanted = code.load(code.at(code.argument(0), (index, 1)), INT)
        with ops.if_else(ops.icmp_signed("!=", wanted, INT(0))) as (computed, skipped):
            with computed:
                parts = ops.udiv(self._length(ZEROS), INDEX(WIDTH_MULTIPLE))
                clear(code, self._buffer(ZEROS), WIDTH_MULTIPLE, parts)
                self._stem(trunk.stem)
                self._layers(trunk.layers, FIRST_BOARD, widened(trunk.stem.outputs), result, False)
            with skipped:
                clear(code, result, self.outputs, cells)

    def _stem(self, stem: Convolution) -> None:
        code, group, channels = self.code, self.code.indices[0], widened(stem.outputs)
        summary, offsets = self._buffer(SUMMARY), self._buffer(OFFSETS)
        scalars = code.at(code.argument(3), (group, code.product(self._count, SCALARS)))
        clear(code, summary, widened(SCALARS), FEWEST_ROWS)
        with code.loop(self._count) as board, code.loop(SCALARS) as scalar:
            value = code.load(code.at(scalars, (board, SCALARS), (scalar, 1)), INT)
            code.store(code.at(summary, (board, widened(SCALARS)), (scalar, 1)), value)
        self._multiply(summary, offsets, self._count, widened(SCALARS), channels)
        kernel = self._next_weights(stem.side, stem.side, PLANES, channels)
        with code.loop(self._count) as board:
            planes = code.at(code.argument(2), (group, self._cells), (board, self._area))
            target = self._board(self._buffer(FIRST_BOARD), board, channels)
            arrays = (planes, kernel, code.at(offsets, (board, channels)), target)
            self._call(routines.stem(code, stem.side), *arrays, *self._size, channels)

    def _layers(
        self, layers: tuple[Layer, ...], board: int, width: int, result: Value, adds: bool
    ) -> None:
        """They begin with a norm of this board, and end with a convolution into `result`."""
        source, pitch, offsets = board, width, ZEROS
        for layer, following in itertools.pairwise([*layers, None]):
            self.widest = max(self.widest, pitch)
            if isinstance(layer, Norm):
                self._norm(layer, self._buffer(source), offsets, pitch, width)
                offsets = ZEROS
            elif isinstance(layer, Convolution):
                kept = following.kept if isinstance(following, Pooling) else 0
                source, pitch = board + 1, widened(kept) + widened(layer.outputs - kept)
                target = self._buffer(source) if following else result
                self._convolve(layer, target, width, pitch, adds and not following)
                width = pitch
            elif isinstance(layer, Pooling):
                width, offsets = widened(layer.kept), OFFSETS
                self._offsets_from(layer, self._buffer(source), pitch, width)
            elif isinstance(layer, Residual):
                self._layers(layer.layers, source, width, self._buffer(source), True)

    def _norm(self, norm: Norm, source: Value, offsets: int, pitch: int, width: int) -> None:
        weights = self._next_weights(2, width)
        with self.code.loop(self._count) as board:
            added = self.code.at(self._buffer(offsets), (board, width * (offsets != ZEROS)))
            target = self._board(self._buffer(ACTIVATED), board, width)
            arrays = (self._board(source, board, pitch), added, weights, target)
            self._call(self._norms(norm.activation), *arrays, self._area, pitch, width)

    def _convolve(
        self, layer: Convolution, target: Value, inputs: int, outputs: int, adds: bool
    ) -> None:
        source = self._buffer(ACTIVATED)
        if layer.side == 1:
            self._multiply(source, target, self._cells, inputs, outputs, adds)
        else:
            weights = self._next_weights(winograd.WINDOW**2, inputs, outputs)
            arrays = (source, weights, target, self._buffer(SLOTS), self._buffer(ZEROS))
            self._call(
                self._winograd, *arrays, self._count, *self._size, inputs, outputs, int(adds)
            )

    def _offsets_from(self, layer: Pooling, source: Value, pitch: int, kept: int) -> None:
        summary, pooled = self._buffer(SUMMARY), pitch - kept
        self._norm(layer.norm, self.code.at(source, (kept, 1)), ZEROS, pitch, pooled)
        clear(self.code, summary, 3 * pooled, FEWEST_ROWS)
        with self.code.loop(self._count) as board:
            cells = self._board(self._buffer(ACTIVATED), board, pooled)
            target = self.code.at(summary, (board, 3 * pooled))
            self._call(self._pool, cells, target, self._area, pooled)
        self._multiply(summary, self._buffer(OFFSETS), self._count, 3 * pooled, kept)

    def _multiply(
        self,
        source: Value,
        target: Value,
        rows: Value,
        inputs: int,
        outputs: int,
        adds: bool = False,
    ) -> None:
        weights = self._next_weights(inputs, outputs)
        self._call(self._product, source, weights, target, rows, inputs, outputs, int(adds))

    def _call(self, function: Value, *arguments: Value) -> None:
        self.code.ops.call(function, list(map(as_index, arguments)))

    def _next_weights(self, *shape: int) -> Value:
        start, self.words = self.words, self.words + math.prod(shape)
        return self.code.at(self.code.argument(1), (start, 1))

    def _board(self, array: Value, index: Value, channels: int) -> Value:
        return self.code.at(array, (index, self.code.product(self._area, channels)))

    def _length(self, buffer: int) -> Value:
        return self.code.length(buffer, 1, of_result=True)

    def _buffer(self, number: int) -> Value:
        self.depth = max(self.depth, number + 1 - FIRST_BOARD)
        thread = self.code.indices[1]
        return self.code.at(self.code.result(number), (thread, self._length(number)))
