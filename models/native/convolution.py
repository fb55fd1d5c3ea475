"""The kernels as a differentiable JAX function."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from . import kernels

CHANNEL_MULTIPLE = 8  # fewer would leave registers part empty


def convolve(planes: Array, kernel: Array, cells: range, integers: bool) -> Array:
    """[batch, rows, columns, inputs] by [cells of a 3x3 window, inputs, outputs]."""
    inputs, outputs = (-size % CHANNEL_MULTIPLE for size in kernel.shape[1:])
    planes = jnp.pad(planes, ((0, 0), (0, 0), (0, 0), (0, inputs)))
    padded = jnp.pad(kernel, ((0, 0), (0, inputs), (0, outputs)))
    result: Any = _convolve(planes, padded, cells, integers)
    return result[..., : kernel.shape[-1]]


@partial(jax.custom_vjp, nondiff_argnums=(2, 3))
def _convolve(planes: Array, kernel: Array, cells: range, integers: bool) -> Array:
    result = (*planes.shape[:3], kernel.shape[-1])
    return _call(kernels.forward, planes, kernel, result, cells, integers)


def _forward(
    planes: Array, kernel: Array, cells: range, integers: bool
) -> tuple[Array, tuple[Array, Array]]:
    return _convolve(planes, kernel, cells, integers), (planes, kernel)


def _backward(
    cells: range, integers: bool, saved: tuple[Array, Array], gradient: Array
) -> tuple[Array, Array]:
    planes, kernel = saved
    to_even = ((0, len(planes) % 2), (0, 0), (0, 0), (0, 0))
    pair = (jnp.pad(planes, to_even), jnp.pad(gradient, to_even))
    return (
        _convolve(gradient, kernel[::-1].swapaxes(1, 2), cells, integers),
        _call(kernels.kernel_gradient, *pair, kernel.shape, cells, integers),
    )


_convolve.defvjp(_forward, _backward)


def _call(
    name_of: Callable[[kernels.Shape], str],
    planes: Array,
    other: Array,
    result: tuple[int, ...],
    cells: range,
    integers: bool,
) -> Array:
    _, rows, columns, inputs = planes.shape
    shape = kernels.Shape(rows, columns, inputs, result[-1], cells, integers)
    results = [jax.ShapeDtypeStruct(size, jnp.float32) for size in (result, (shape.scratch_words,))]
    call = jax.ffi.ffi_call(name_of(shape), results, vmap_method="sequential")
    return call(planes.astype(jnp.float32), other.astype(jnp.float32))[0]
