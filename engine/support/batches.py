"""Helpers for pytrees whose arrays share a leading batch axis."""

from collections.abc import Sequence
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

Batch = TypeVar("Batch")


def select(condition: Array | np.ndarray, chosen: Batch, otherwise: Batch) -> Batch:
    """`jnp.where` with a condition over the leading axes."""

    def pick(first: Array, second: Array) -> Array:
        trailing = (1,) * (first.ndim - condition.ndim)
        return jnp.where(condition.reshape(condition.shape + trailing), first, second)

    return jax.tree.map(pick, chosen, otherwise)


def repeat(item: Batch, *shape: int) -> Batch:
    return jax.tree.map(lambda array: jnp.broadcast_to(array, shape + array.shape), item)


def take(batch: Batch, index: Any) -> Batch:
    return jax.tree.map(lambda array: array[index], batch)


def put(batch: Batch, index: Any, items: Batch) -> None:
    """In place, on the host."""
    for array, part in zip(jax.tree.leaves(batch), jax.tree.leaves(items), strict=True):
        array[index] = part


def stack(items: Sequence[Batch]) -> Batch:
    """On the host, so that nothing is compiled for each new length."""
    return jax.tree.map(lambda *arrays: np.stack(arrays), *items)


def concatenate(batches: Sequence[Batch]) -> Batch:
    """On the host, like `stack`."""
    return jax.tree.map(lambda *arrays: np.concatenate(arrays), *batches)


def length(batch: Any) -> int:
    return len(jax.tree.leaves(batch)[0])


def largest_divisor(count: int, limit: int) -> int:
    """For cutting a batch into equal parts, which share one compiled program."""
    return max(number for number in range(1, limit + 1) if count % number == 0)


def true_places(mask: Array, size: int, otherwise: int) -> Array:
    """As `jnp.flatnonzero`, which from JAX 0.12 on is not made of steps that a kernel can take."""
    slots = jnp.where(mask, jnp.cumsum(mask) - 1, size)
    return jnp.full(size, otherwise).at[slots].set(jnp.arange(len(mask)), mode="drop")
