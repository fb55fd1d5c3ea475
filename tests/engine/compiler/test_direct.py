from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from plyzero.engine.compiler import direct
from plyzero.engine.compiler.compiling import on_numpy

TABLE = np.arange(35.0).reshape(5, 7)
FLAGS, BYTES = np.array([True, False, True]), np.arange(5, dtype=np.int8)


def mixed(scale, flags, row, small, factor):
    picked = jnp.asarray(TABLE)[row] * factor
    return {"same": small, "table": TABLE, "made": (~flags, scale * picked, small[::-1], None)}


def with_a_sort(scale, numbers):
    return scale * jnp.sort(numbers)


def test_a_direct_call_agrees_with_xla_and_needs_none(monkeypatch):
    expected = jax.jit(mixed, static_argnums=0)(3, FLAGS, 2, BYTES, 0.5)
    monkeypatch.setattr(jax, "jit", None)
    found = on_numpy(mixed)(3, FLAGS, 2, jax.device_put(BYTES), 0.5)
    assert jax.tree.structure(found) == jax.tree.structure(expected)
    for ours, theirs in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        np.testing.assert_array_equal(ours, np.asarray(theirs), strict=True)


def test_results_outlast_later_calls_by_any_thread_and_cannot_be_changed():
    call = on_numpy(mixed)
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda k: call(1, FLAGS, 1, BYTES, float(k)), range(2000)))
    assert [each["made"][1][0] for each in found] == list(range(0, 14_000, 7))
    with pytest.raises(ValueError, match="read-only"):
        found[0]["same"][0] = 1


def test_what_a_kernel_cannot_do_goes_through_xla(monkeypatch):
    monkeypatch.setattr(direct, "DirectProgram", None)
    found = on_numpy(with_a_sort)(2, BYTES[::-1])
    assert isinstance(found, np.ndarray) and found.tolist() == [0, 2, 4, 6, 8]


def test_it_can_be_part_of_another_program():
    whole = jax.jit(lambda row: on_numpy(mixed)(1, FLAGS, row, BYTES, 1.0)["made"][1])
    assert whole(4).tolist() == TABLE[4].tolist()
