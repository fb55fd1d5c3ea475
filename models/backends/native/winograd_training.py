"""A block's convolution and its gradients by Winograd's method, as a differentiable JAX function.

It takes a quarter of the multiplications. Skipping zeros saves nearly as many, but runs them at
half the speed. The gradients are the same three steps, transposed.
"""

import contextlib
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ....engine.compiler.assembly import FLOAT, INDEX, Assembler, Handler, Value, vector
from . import matrices
from .boards import Board, Grid, clear, lanes_for, sum_cells
from .convolution import call_native, widened
from .winograd import Tiles, both_ways, tile_count, transforms

SIDES = (4, 5)
LEAST_SAVING = 3  # in multiplications, for this to be faster than skipping zeros
GROUP_TILES = 16  # with more, the slots outgrow the second cache
SLOT_GAP = 16  # words, or all slots would compete for one set of the cache


class _Plan(NamedTuple):
    channels: int
    side: int
    room: int  # tiles in a slot

    @classmethod
    def of(cls, planes: Array) -> "_Plan":
        _, rows, columns, channels = planes.shape
        side = best_side(rows, columns)
        room = max(tile_count(rows, columns, side), GROUP_TILES)
        return cls(channels, side, room + -room % 8)

    @property
    def points(self) -> int:
        return (self.side + 2) ** 2

    @property
    def stride(self) -> int:
        return self.room * self.channels + SLOT_GAP

    @property
    def slots(self) -> tuple[int, int]:
        return self.points + 1, self.stride

    @property
    def matrix_words(self) -> int:
        return self.channels**2 + SLOT_GAP

    @property
    def weights(self) -> tuple[int, int]:
        return self.points, self.matrix_words


def best_side(rows: int, columns: int) -> int:
    return min(SIDES, key=partial(_products, rows, columns))


def suits_winograd(rows: int, columns: int, cells: range) -> bool:
    fewest = _products(rows, columns, best_side(rows, columns))
    return rows * columns * len(cells) >= LEAST_SAVING * fewest


def _products(rows: int, columns: int, side: int) -> int:
    return tile_count(rows, columns, side) * (side + 2) ** 2


def convolve_block(planes: Array, kernel: Array, offsets: Array, cells: range) -> Array:
    """As `convolve` with a ReLU first, for as many outputs as inputs."""
    window = jnp.pad(kernel, ((cells.start, 9 - cells.stop), (0, 0), (0, 0)))
    result: Any = _convolve(widened(planes, 1), widened(window, 2), widened(offsets, 1))
    return result[..., : kernel.shape[-1]]


@jax.custom_vjp
def _convolve(planes: Array, kernel: Array, offsets: Array) -> Array:
    plan = _Plan.of(planes)
    results = (planes.shape, plan.weights, plan.slots, (plan.channels,))
    return call_native(_forward_handler(plan), results, planes, kernel, offsets)[0]


def _forward(planes: Array, kernel: Array, offsets: Array) -> tuple[Any, tuple[Array, Array]]:
    return _convolve(planes, kernel, offsets), (planes, kernel)


def _backward(saved: tuple[Array, Array], gradient: Array) -> Any:
    (planes, kernel), plan = saved, _Plan.of(gradient)
    results = (planes.shape, kernel.shape, (len(planes), plan.channels))
    results += (plan.weights, plan.weights, plan.slots, plan.slots, (plan.channels,))
    arguments = (planes, kernel.swapaxes(1, 2), gradient)
    return tuple(call_native(_backward_handler(plan), results, *arguments)[:3])


_convolve.defvjp(_forward, _backward)


@cache
def _forward_handler(plan: _Plan) -> str:
    code, channels, matrix = Handler(), plan.channels, transforms(plan.side)
    planes, kernel, offsets = map(code.argument, range(3))
    result, weights, slots, zeros = map(code.result, range(4))
    product, grid = matrices.product(code, matrices.panel_lanes(channels)), Grid.of(code, 0)

    def slot(point: Value) -> Value:
        return code.at(slots, (point, plan.stride))

    _transform_kernel(code, plan, kernel, weights)
    with _groups(code, plan, zeros) as (first, tiles):
        with code.loop(tiles.boards) as offset:
            board = grid.plain(code, result, index := code.ops.add(first, offset), channels)
            _fill(code, board, code.at(offsets, (index, channels)))
        source, target = (
            grid.plain(code, each, first, channels).start for each in (planes, result)
        )
        tiles.to_points(matrix.inputs, source, channels, lambda k: slot(k + 1), rectifies=True)
        with code.loop(plan.points) as point:  # each overwrites the inputs of the one before
            weight = code.at(weights, (point, plan.matrix_words))
            places = (code.at(slot(point), (plan.stride, 1)), weight, slot(point))
            code.ops.call(product, [*places, tiles.count, *[INDEX(channels)] * 2, INDEX(0)])
        tiles.to_cells(matrix.outputs, slot, target, channels, slot(plan.points))
    return code.register()


@cache
def _backward_handler(plan: _Plan) -> str:
    code, channels, matrix = Handler(), plan.channels, transforms(plan.side)
    ops, grid, lanes = code.ops, Grid.of(code, 0), matrices.panel_lanes(channels)
    planes, turned_kernel, gradients = map(code.argument, range(3))
    planes_gradient, kernel_gradient, offsets_gradient = map(code.result, range(3))
    weights, changes, inputs, arriving, zeros = map(code.result, range(3, 8))
    product, outer = (matrices.product(code, lanes, transposed) for transposed in (False, True))

    def slots_of(array: Value) -> Any:
        return lambda point: code.at(array, (point, plan.stride))

    _transform_kernel(code, plan, turned_kernel, weights)
    with _groups(code, plan, zeros) as (first, tiles):
        source, gradient, target = (
            grid.plain(code, each, first, channels) for each in (planes, gradients, planes_gradient)
        )
        tiles.to_points(matrix.inputs, source.start, channels, slots_of(inputs), rectifies=True)
        tiles.to_points(matrix.outputs.T, gradient.start, channels, slots_of(arriving))
        # The outer product takes its tiles four at a time, so zeros follow the last.
        extra = ops.and_(ops.neg(tiles.count), INDEX(matrices.UNROLLED - 1))
        with code.loop(plan.points) as point:
            pair = [slots_of(array)(point) for array in (inputs, arriving)]
            for slot in pair:
                clear(code, code.at(slot, (tiles.count, channels)), channels, extra)
            change, weight = (code.at(k, (point, plan.matrix_words)) for k in (changes, weights))
            size = INDEX(channels)
            ops.call(outer, [*pair, change, size, ops.add(tiles.count, extra), size, first])
            ops.call(product, [pair[1], weight, pair[0], tiles.count, size, size, INDEX(0)])
        clear(code, target.start, channels, code.product(tiles.boards, *grid))
        spare = slots_of(inputs)(plan.points)
        tiles.to_cells(matrix.inputs.T, slots_of(inputs), target.start, channels, spare)
        with code.loop(tiles.boards) as offset:
            index = ops.add(first, offset)
            source, gradient, target = (
                grid.plain(code, each, index, channels)
                for each in (planes, gradients, planes_gradient)
            )
            _keep_active(code, target, source)
            sum_cells(code, gradient, code.at(offsets_gradient, (index, channels)))
    _transform_back(code, plan, changes, kernel_gradient)
    return code.register()


@contextlib.contextmanager
def _groups(code: Assembler, plan: _Plan, zeros: Value) -> Iterator[tuple[Value, Tiles]]:
    """A loop over as many boards at a time as the slots hold. Gives the first one's index."""
    ops, count = code.ops, code.batch_size()
    shape: Any = (*Grid.of(code, 0), zeros, plan.side, vector(FLOAT, lanes_for(plan.channels)))
    size = ops.udiv(INDEX(plan.room), Tiles(code, 1, *shape).count)
    clear(code, zeros, plan.channels)
    with code.loop(ops.udiv(ops.add(count, ops.sub(size, INDEX(1))), size)) as group:
        first = ops.mul(group, size)
        yield first, Tiles(code, code.intrinsic("smin", size, ops.sub(count, first)), *shape)


def _transform_kernel(code: Assembler, plan: _Plan, kernel: Value, weights: Value) -> None:
    """Into the panels that the product reads."""
    channels, width = plan.channels, 2 * matrices.panel_lanes(plan.channels)
    kind = vector(FLOAT, lanes := min(width, lanes_for(channels)))
    with (
        code.loop(channels // width) as panel,
        code.loop(channels) as row,
        code.loop(width // lanes) as half,
    ):
        source = code.at(kernel, (row, channels), (panel, width), (half, lanes))
        target = code.at(weights, (panel, channels * width), (row, width), (half, lanes))

        def cell(y: int, x: int) -> Value:
            return code.load(code.at(source, (3 * y + x, channels**2)), kind)

        for (y, x), value in both_ways(code, transforms(plan.side).kernel, cell):
            code.store(code.at(target, (y * (plan.side + 2) + x, plan.matrix_words)), value)


def _transform_back(code: Assembler, plan: _Plan, changes: Value, kernel_gradient: Value) -> None:
    kind = vector(FLOAT, lanes := lanes_for(plan.channels))
    with code.loop(plan.channels**2 // lanes) as piece:

        def point(y: int, x: int) -> Value:
            number = y * (plan.side + 2) + x
            return code.load(code.at(changes, (number, plan.matrix_words), (piece, lanes)), kind)

        for (y, x), value in both_ways(code, transforms(plan.side).kernel.T, point):
            code.store(
                code.at(kernel_gradient, (3 * y + x, plan.channels**2), (piece, lanes)), value
            )


def _fill(code: Assembler, board: Board, offsets: Value) -> None:
    amounts = {piece: board.load(code, offsets, piece) for piece in board.pieces()}
    with board.cells(code) as cell:
        for piece, amount in amounts.items():
            code.store(code.at(board.place(code, *cell), (piece, 1)), amount)


def _keep_active(code: Assembler, gradient: Board, source: Board) -> None:
    """The ReLU's part."""
    with gradient.cells(code) as cell:
        for piece in gradient.pieces():
            before, change = (b.load(code, b.place(code, *cell), piece) for b in (source, gradient))
            is_active = code.ops.fcmp_unordered(">", before, before.type(None))
            place = code.at(gradient.place(code, *cell), (piece, 1))
            # A choice would become a masked store, which AMD's processors crawl through.
            code.store(place, code.ops.fmul(change, code.ops.uitofp(is_active, change.type)))
