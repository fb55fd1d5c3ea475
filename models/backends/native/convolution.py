"""The native layer as a differentiable JAX function."""

from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from ....engine.compiler.assembly import Handler
from ...layers import Convolution
from .boards import Grid, add_to_cells, clear, copy_board, framed_cells, padded, sum_cells
from .layer import Layer, add_convolution, add_gradients, gradient_note_words, note_words


def convolve(planes: Array, kernel: Array, offsets: Array, cells: range, rectifies: bool) -> Array:
    """[batch, rows, columns, inputs] by [cells of a 3x3 window, inputs, outputs], plus
    [batch, outputs]. With `rectifies` a ReLU comes first; without, `planes` get no gradient."""
    planes = planes if rectifies else jax.lax.stop_gradient(planes)
    arguments = (widened(planes, 1), widened(kernel, 2), widened(offsets, 1))
    result: Any = _convolve(*arguments, cells, rectifies)
    return result[..., : kernel.shape[-1]]


def window_cells(layer: Convolution) -> range:
    """Those of a 3x3 window that it covers."""
    return layer.cells if layer.side == 3 else range(4, 5)


def widened(array: Any, axes: int) -> Any:
    """As float32, with its last axes padded to whole registers."""
    extra = [(0, padded(size) - size) for size in array.shape[-axes:]]
    return jnp.pad(array.astype(jnp.float32), [(0, 0)] * (array.ndim - axes) + extra)


@partial(jax.custom_vjp, nondiff_argnums=(3, 4))
def _convolve(planes: Array, kernel: Array, offsets: Array, cells: range, rectifies: bool) -> Array:
    (count, rows, columns, inputs), outputs = planes.shape, kernel.shape[-1]
    layer = Layer(inputs, outputs, cells, rectifies)
    results = ((count, rows, columns, outputs), (framed_cells(rows, columns), outputs))
    results += ((note_words(rows * columns, inputs),),)
    return call_native(_forward_handler(layer), results, planes, kernel, offsets)[0]


def _forward(planes: Array, kernel: Array, *others: Any) -> tuple[Any, tuple[Array, Array]]:
    return _convolve(planes, kernel, *others), (planes, kernel)


def _backward(cells: range, rectifies: bool, saved: tuple[Array, Array], gradient: Array) -> Any:
    planes, kernel = saved
    (count, rows, columns, inputs), outputs = planes.shape, kernel.shape[-1]
    layer = Layer(inputs, outputs, cells, rectifies)
    results = (planes.shape, kernel.shape, (count, outputs))
    results += ((framed_cells(rows, columns), outputs), (gradient_note_words(rows * columns),))
    return tuple(call_native(_backward_handler(layer), results, planes, kernel, gradient)[:3])


_convolve.defvjp(_forward, _backward)


def call_native(name: str, shapes: Any, *arguments: Array) -> Any:
    """Room to work in is asked for as further results."""
    results = [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes]
    return jax.ffi.ffi_call(name, results, vmap_method="sequential")(*arguments)


@cache
def _forward_handler(layer: Layer) -> str:
    code = Handler()
    planes, kernel, offsets = map(code.argument, range(3))
    result, frame, notes = map(code.result, range(3))
    grid = Grid.of(code, 0)
    with code.loop(code.batch_size()) as index:
        source = grid.plain(code, planes, index, layer.inputs)
        clear(code, frame, layer.outputs, code.length(1, 0, of_result=True))
        framed = grid.framed(code, frame, layer.outputs)
        add_convolution(code, layer, source, kernel, framed, notes)
        target = grid.plain(code, result, index, layer.outputs)
        add_to_cells(code, framed, code.at(offsets, (index, layer.outputs)), target)
    return code.register()


@cache
def _backward_handler(layer: Layer) -> str:
    code = Handler()
    planes, kernel, gradients = map(code.argument, range(3))
    planes_gradient, kernel_gradient, offsets_gradient, frame, notes = map(code.result, range(5))
    grid = Grid.of(code, 0)
    framed = grid.framed(code, frame, layer.outputs)
    clear(code, frame, layer.outputs, code.length(3, 0, of_result=True))
    clear(code, kernel_gradient, layer.kernel_words)
    with code.loop(code.batch_size()) as index:
        source, source_gradient = (
            grid.plain(code, array, index, layer.inputs) for array in (planes, planes_gradient)
        )
        copy_board(code, grid.plain(code, gradients, index, layer.outputs), framed)
        sum_cells(code, framed, code.at(offsets_gradient, (index, layer.outputs)))
        clear(code, source_gradient.start, layer.inputs, code.product(*grid))
        results = (source_gradient.start, kernel_gradient)
        add_gradients(code, layer, source, kernel, framed, results, notes)
    return code.register()
