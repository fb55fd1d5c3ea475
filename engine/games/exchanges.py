"""Static exchange evaluation, for the networks' inputs in the games of pieces."""

import jax.numpy as jnp
from jax import Array

CAPTURES = 3  # by each side, in an exchange


def exchange_gains(worth: Array, attackers: Array, capturers: Array) -> Array:
    """[sides, cells]: what a side wins by starting captures that either may stop. Pins aside.

    `worth` [cells] is of the pieces there, `attackers` [sides, cells] their number, and `capturers`
    [sides, CAPTURES, cells] their worth, in order of capture.
    """
    gain = 0
    for turn in reversed(range(CAPTURES)):
        reply = jnp.maximum(capturers[:, turn] - gain, 0) * (attackers[::-1] > turn)
        victim = capturers[::-1, turn - 1] if turn else worth
        gain = jnp.maximum(victim - reply, 0) * (attackers > turn)
    return jnp.asarray(gain)
