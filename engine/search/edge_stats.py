"""All that a descent needs to know of a move, in one 32-bit word.

The upper half is the move's value for its player. The lower half is its weight in the exploration
term, as a float of five exponent bits: the prior, until the move has been tried. A node's words lie
side by side, so choosing among them reads one short run of memory and no child.
"""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

VALUE_STEPS = 2**15 - 2
NO_VALUE, CLOSED = -VALUE_STEPS - 1, -VALUE_STEPS - 2  # in place of a value
WEIGHT_MASK = 2**16 - 1
SMALLEST_WEIGHT = 2.0**-31
DROPPED_BITS = 12  # of a float32's fraction
SMALLEST_WEIGHT_BITS = (127 - 31) << 23


def packed(value: ArrayLike, weight: Array, is_open: ArrayLike = True) -> Array:
    """The value is NaN if there is none. A descent does not take a move that is not open."""
    steps = jnp.rint(jnp.clip(value, -1, 1) * VALUE_STEPS)
    steps = jnp.where(is_open, jnp.where(jnp.isnan(steps), NO_VALUE, steps), CLOSED)
    bits = jax.lax.bitcast_convert_type(jnp.clip(weight, SMALLEST_WEIGHT, 1), jnp.int32)
    rounded = (bits - SMALLEST_WEIGHT_BITS + (1 << DROPPED_BITS - 1)) >> DROPPED_BITS
    return steps.astype(jnp.int32) << 16 | rounded & WEIGHT_MASK


def closed(words: ArrayLike) -> Array:
    return jnp.bitwise_and(words, WEIGHT_MASK) | CLOSED << 16


def is_open(words: Array) -> Array:
    return words >> 16 != CLOSED


def value_of(words: Array, otherwise: ArrayLike) -> Array:
    return jnp.where(words >> 16 > NO_VALUE, (words >> 16) * (1 / VALUE_STEPS), otherwise)


def weight_of(words: Array) -> Array:
    bits = ((words & WEIGHT_MASK) << DROPPED_BITS) + SMALLEST_WEIGHT_BITS
    return jax.lax.bitcast_convert_type(bits, jnp.float32)
