"""XLA aborts or refuses some fused kernels, but only once their arrays are large."""

import jax
import jax.numpy as jnp
import numpy as np

from plyzero.engine.support.compiling import compiled, in_one_kernel


def test_a_kernel_takes_large_constants_and_sums():
    table = np.arange(64 * 400, dtype=np.float32).reshape(64, 400) % 7

    def add(totals, rows):
        return totals + jnp.sum(jnp.asarray(table)[rows] * totals[:, None], -1)

    @compiled()
    def twice(totals, rows):
        return jax.lax.fori_loop(0, 2, lambda _, totals: in_one_kernel(add, totals, rows), totals)

    found = twice(np.ones(32, np.float32), np.arange(32))
    np.testing.assert_allclose(found, (1 + table[:32].sum(1)) ** 2)
