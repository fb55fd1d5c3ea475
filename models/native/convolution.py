"""The native layer as a differentiable JAX function."""

from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.support.native.assembly import Handler
from .boards import add_to_cells, clear, copy_board, padded, sum_cells
from .layer import Layer, add_convolution, add_gradients


def convolve(planes: Array, kernel: Array, offsets: Array, cells: range, rectifies: bool) -> Array:
    """[batch, rows, columns, inputs] by [cells of a 3x3 window, inputs, outputs], plus
    [batch, outputs]. With `rectifies` a ReLU comes first; without, `planes` get no gradient."""
    planes = planes if rectifies else jax.lax.stop_gradient(planes)
    arguments = (widened(planes, 1), widened(kernel, 2), widened(offsets, 1))
    result: Any = _convolve(*arguments, cells, rectifies)
    return result[..., : kernel.shape[-1]]


def widened(array: Any, axes: int) -> Any:
    """As float32, with its last axes padded to whole registers. A NumPy array stays one."""
    extra = [(0, padded(size) - size) for size in array.shape[-axes:]]
    pad = np.pad if isinstance(array, np.ndarray) else jnp.pad
    return pad(array.astype(np.float32), [(0, 0)] * (array.ndim - axes) + extra)


@partial(jax.custom_vjp, nondiff_argnums=(3, 4))
def _convolve(planes: Array, kernel: Array, offsets: Array, cells: range, rectifies: bool) -> Array:
    layer = _layer(planes, kernel, cells, rectifies)
    results = ((*planes.shape[:3], layer.outputs), (layer.frame_words,), (layer.note_words,))
    return call_native(_forward_handler(layer), results, planes, kernel, offsets)[0]


def _forward(planes: Array, kernel: Array, *others: Any) -> tuple[Any, tuple[Array, Array]]:
    return _convolve(planes, kernel, *others), (planes, kernel)


def _backward(cells: range, rectifies: bool, saved: tuple[Array, Array], gradient: Array) -> Any:
    planes, kernel = saved
    layer = _layer(planes, kernel, cells, rectifies)
    results = (planes.shape, kernel.shape, (len(planes), layer.outputs))
    results += ((layer.frame_words,), (2 * layer.area,))
    return tuple(call_native(_backward_handler(layer), results, planes, kernel, gradient)[:3])


_convolve.defvjp(_forward, _backward)


def call_native(name: str, shapes: Any, *arguments: Array) -> Any:
    """Room to work in is asked for as further results."""
    results = [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes]
    return jax.ffi.ffi_call(name, results, vmap_method="sequential")(*arguments)


def _layer(planes: Array, kernel: Array, cells: range, rectifies: bool) -> Layer:
    _, rows, columns, inputs = planes.shape
    return Layer(rows, columns, inputs, kernel.shape[-1], cells, rectifies)


def _name(job: str, layer: Layer) -> str:
    sizes = (layer.rows, layer.columns, layer.inputs, layer.outputs, len(layer.cells))
    return "_".join(map(str, ("plyzero", job, *sizes, layer.rectifies)))


@cache
def _forward_handler(layer: Layer) -> str:
    code = Handler(_name("layer", layer))
    planes, kernel, offsets = map(code.argument, range(3))
    result, frame, notes = map(code.result, range(3))
    with code.loop(code.batch_size()) as index:
        source, target = (
            layer.plain(code.at(array, (index, layer.area * channels)), channels)
            for array, channels in ((planes, layer.inputs), (result, layer.outputs))
        )
        clear(code, frame, layer.frame_words)
        framed = layer.framed(code, frame)
        add_convolution(code, layer, source, kernel, framed, notes)
        add_to_cells(code, framed, code.at(offsets, (index, layer.outputs)), target)
    return code.register()


@cache
def _backward_handler(layer: Layer) -> str:
    code = Handler(_name("layer_gradients", layer))
    planes, kernel, gradients = map(code.argument, range(3))
    planes_gradient, kernel_gradient, offsets_gradient, frame, places = map(code.result, range(5))
    clear(code, frame, layer.frame_words)
    clear(code, kernel_gradient, layer.kernel_words)
    with code.loop(code.batch_size()) as index:
        step = (index, layer.area * layer.inputs)
        source, framed = layer.plain(code.at(planes, step), layer.inputs), layer.framed(code, frame)
        arriving = code.at(gradients, (index, layer.area * layer.outputs))
        copy_board(code, layer.plain(arriving, layer.outputs), framed)
        sum_cells(code, framed, code.at(offsets_gradient, (index, layer.outputs)))
        clear(code, source_gradient := code.at(planes_gradient, step), layer.area * layer.inputs)
        results = (source_gradient, kernel_gradient)
        add_gradients(code, layer, source, kernel, framed, results, places)
    return code.register()
