"""The layers that take or give a vector, as calls of a native pass."""

from dataclasses import replace

import numpy as np

from ....engine.compiler.assembly import INDEX, Assembler, Value
from ...layers import Dense, Params
from . import matrices, routines
from .boards import padded
from .matrices import UNROLLED, Floats, lanes, widened
from .program import SHAPE, Routine
from .routines import Layout
from .tensors import Tensor, bias_of, kernel_of

LARGE_KERNEL = 2**16  # weights. So many leave the near caches, so a group's boards share a reading


def flattened(board: Tensor, cells: int) -> Tensor:
    count = cells * board.channels
    return _seen_as(board.settled("board", board.channels), Layout("vector", count, count))


def unflattened(vector: Tensor, cells: int) -> Tensor:
    count = vector.channels // cells
    return _seen_as(vector.settled(stride=vector.channels), Layout("board", count, count))


def _seen_as(value: Tensor, layout: Layout) -> Tensor:
    return replace(value, layout=layout, is_whole=layout.stride == padded(layout.stride))


def has_dense(layer: Dense) -> bool:
    return layer.groups == 1 or _fits_product(layer)


def dense(layer: Dense, value: Tensor) -> Tensor:
    is_large = layer.groups > 1 or layer.inputs * layer.outputs >= LARGE_KERNEL
    if is_large and _fits_product(layer):
        return _as_product(layer, value)
    source, target = value.settled() if value.changes else value, value.new_vector(layer.outputs)
    outputs = target.layout.stride

    def rows(params: Params) -> np.ndarray:
        kernel = kernel_of(params, layer, layer.inputs, outputs)[0]
        return np.vstack([bias_of(params, layer, outputs), kernel])

    weights = value.program.weights((1 + layer.inputs, outputs), rows)
    routine = Routine(routines.dense, (source.layout, target.layout))
    value.program.call(routine, target.place, source.place, weights, *SHAPE)
    return target


def _fits_product(layer: Dense) -> bool:
    """Groups must follow each other with no gap, and a bias would be one group's."""
    has_gaps = layer.outputs != widened(layer.outputs)
    return layer.inputs % UNROLLED == 0 and not (layer.groups > 1 and (has_gaps or layer.biased))


def _as_product(layer: Dense, value: Tensor) -> Tensor:
    """Each group of each board is a row."""
    program, shape = value.program, (layer.inputs, widened(layer.outputs))
    source = value.settled(stride=value.channels)
    layout = Layout("vector", layer.groups * layer.outputs, layer.groups * shape[1])
    target = Tensor.new(program, layout)

    def panels(params: Params) -> np.ndarray:
        return Floats(lanes()).panels(kernel_of(params, layer, *shape))

    weights = program.once(layer, lambda: program.weights(shape, panels))
    routine = Routine(_product, (Routine(matrices.product, (lanes(),)), layer.groups, *shape))
    program.call(routine, source.place, weights, target.place, *SHAPE)
    return target.with_bias(layer)


def _product(caller: Assembler, product: Value, groups: int, inputs: int, outputs: int) -> Value:
    """A function (source, weights, target)."""
    code, arrays, shape = routines.opened(caller, 3)
    rows = code.product(shape.boards, groups)
    code.ops.call(product, [*arrays, rows, *map(INDEX, (inputs, outputs, 0))])
    return code.finish()
