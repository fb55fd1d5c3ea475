"""A kernel must compute what XLA does, and a stored program what a fresh one does."""

import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.stages import Lowered
from support import tiny_model

from plyzero.engine.compiler import compiling, programs
from plyzero.engine.compiler.arrays import MOST_TOGETHER
from plyzero.engine.compiler.compiling import compiled, in_one_kernel
from plyzero.engine.games import Hex
from plyzero.engine.position import Position
from plyzero.engine.support.devices import SPLIT, across, host, local_mesh, place
from plyzero.models import optimiser

FLOATS = np.float32(
    [[np.nan, -np.inf, np.inf, -0.0, 2.5], [3e9, -3e9, 0.5, -1.5, 7], [1, 1, 0, 2, 2]]
)
INTEGERS = np.int32([[0, -1, 1, -(2**31), 2**31 - 1], [7, -7, 31, 32, 33], [2, 0, -1, 4, 9]])


def arithmetic(x, n):
    pairs, small, unsigned = (n[:, :, None], n[:, None]), n.astype(np.int8), n.astype(np.uint32)
    binary = (lax.div, lax.rem, lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic)
    return (
        [function(*jnp.broadcast_arrays(*pairs)) for function in binary],
        [x.astype(kind) for kind in (np.int32, np.int8, np.uint16, bool)],
        (jnp.maximum(x, x[::-1]), jnp.sign(x), jnp.rint(x), lax.round(x), abs(x), x != x, x <= 1),
        (
            jnp.sign(n),
            abs(n),
            small * small,
            unsigned > 5,
            unsigned // 3,
            unsigned.astype(np.float32),
        ),
        (jnp.sqrt(x), jnp.exp(x), jnp.log(x), lax.population_count(n), jnp.clip(n, -2, 8)),
    )


def reductions(x, n):
    return [
        (
            x.max(k),
            x.min(k),
            x.argmax(k),
            x.argmin(k),
            x[2:].sum(k),
            n.min(k),
            n.prod(k),
            (n > 1).any(k),
            (n > -2).all(k),
            (n > 1).argmax(k),
            n.cumsum(k),
            lax.cumsum(n, k, reverse=True),
        )
        for k in (0, 1)
    ]


def layouts(x, n):
    return (
        (
            x.T.reshape(3, 5),
            lax.reshape(n, (15,), (1, 0)),
            (x + 1)[::-1, 1::2],
            jnp.stack([x, -x], 1),
            jnp.concatenate([n, n[:1]]),
        ),
        (lax.pad(n, 9, [(1, 0, 1), (0, 2, 0)]), jnp.unstack(n, axis=1), n[:, :0].sum(1), x, x),
    )


def indexing(x, n):
    rows = n[2]
    return (
        (x[rows], x.at[rows, rows].get(mode="fill", fill_value=5), x[:, rows], x[n[1, 0]]),
        (jnp.take_along_axis(n, n % 5, 1), lax.dynamic_slice(x, (n[1, 0], n[2, 2]), (2, 2))),
        (n.at[rows].add(1, mode="drop"), n.at[:, rows].max(3, mode="clip"), x.at[rows[3]].set(1)),
        jax.vmap(lambda row, k: row.at[k].set(-5))(n, rows[:3]),
        lax.dynamic_update_slice(n, n[:2, :2], (n[1, 0], n[2, 0])),
    )


def reads_around_updates(x, n):
    before, flat = n[1] + 1, n.reshape(-1)
    changed = n.at[1].set(n[1, ::-1])
    again = changed.at[0].add(changed[1])
    return again.at[2].set(before), flat, changed * 2


def loops(x, n):
    def step(carry, row):
        first, second, total = carry
        return (second, first.at[0].add(row[0]), total[::-1] + n[2]), first + second

    scanned = lax.scan(step, (n[1], n[1], n[2]), n, reverse=True)
    nested = lax.fori_loop(
        0,
        n[2, 0],
        lambda k, a: lax.fori_loop(0, 3, lambda j, b: b.at[j, k].add(a[0, 0] + n[j, 1]), a),
        n,
    )
    uneven = jax.vmap(
        lambda k: lax.while_loop(lambda c: c[0] < k, lambda c: (c[0] + 1, 2 * c[1]), (0, n[1]))
    )(n[2])
    return scanned, nested, uneven


def branches(x, n):
    def chosen(k):
        ways = (lambda a: a.at[k, 1].add(7), lambda a: a[::-1], lambda a: a)
        return lax.switch(k, ways, n), lax.cond(k > 0, lambda: n[0, 1], lambda: k), n + k

    parts = jnp.split(n, [1, 3], 1)
    return lax.map(chosen, n[2]), parts, jnp.tile(n, (2, 3)), n**3, lax.reduce(n, 5, lax.max, [0])


def curves(x, n):
    wide = jnp.arange(-688, 720) / 8
    logs = jnp.log(2.0 ** np.arange(-100, 100, 0.3)), jnp.log(1 + wide / 2048)
    return jnp.exp(wide), *logs, jnp.tanh(wide), jnp.tanh(wide / 64), jnp.tanh(wide / 1e7)


def few_of_many(x, n):
    cube = jnp.arange(7)[:, None, None] * 100 + n
    return (3 * cube).reshape(5, -1).T.ravel()[n[1]], (cube - 1).reshape(-1, 7)[n[0, 0], 2:5]


def batches_of_kernels(x, n):
    def add(row, scale):
        return in_one_kernel(lambda row, by: (row.at[1].add(by * n[1, 0]), row.sum()), row, scale)

    return jax.vmap(jax.vmap(add, (0, None)), (None, 0))(n, n[2])


def many_long_loops(x, n):
    """More than one function holds, with numbers and arrays that pass from each to the next."""
    wide, found = jnp.tile(n.ravel() % 100, 4), []
    for step in range(MOST_TOGETHER):
        wide = (jnp.roll(wide, step) + wide.sum() * wide.argmax()) % 1000
        wide = wide.at[step % 20 : step % 20 + 40].add(jnp.cumsum(wide)[:40] % 7)
        found.append(wide.reshape(3, -1).max(0))
    return found


def test_a_kernel_under_vmap_takes_each_of_the_batch():
    rows, sums = jax.jit(batches_of_kernels)(FLOATS, INTEGERS)
    assert (rows == INTEGERS + 7 * INTEGERS[2, :, None, None] * (np.arange(5) == 1)).all()
    assert (sums == INTEGERS.sum(1, np.int32)).all()


@pytest.mark.parametrize(
    "function",
    [
        *(arithmetic, reductions, layouts, indexing, reads_around_updates, loops, branches),
        *(curves, few_of_many, many_long_loops),
    ],
)
def test_a_kernel_agrees_with_xla(function, monkeypatch):
    monkeypatch.setattr(compiling, "left_to_xla", {})
    kernel = jax.jit(lambda *arrays: (in_one_kernel(lambda both: function(*both), arrays), arrays))
    found, untouched = kernel(FLOATS, INTEGERS)
    expected = (jax.jit(function)(FLOATS, INTEGERS), FLOATS, INTEGERS)
    assert not compiling.left_to_xla
    for ours, theirs in zip(*map(jax.tree.leaves, ((found, untouched), expected)), strict=True):
        assert ours.dtype == theirs.dtype
        compare = (
            np.testing.assert_allclose
            if ours.dtype == np.float32
            else np.testing.assert_array_equal
        )
        compare(ours, theirs, **({"rtol": 1e-6} if ours.dtype == np.float32 else {}))


def test_a_kernel_takes_large_constants_and_sums():
    table = np.arange(64 * 400, dtype=np.float32).reshape(64, 400) % 7

    def add(totals, rows):
        return totals + jnp.sum(jnp.asarray(table)[rows] * totals[:, None], -1)

    @compiled()
    def twice(totals, rows):
        return jax.lax.fori_loop(0, 2, lambda _, totals: in_one_kernel(add, totals, rows), totals)

    found = twice(np.ones(32, np.float32), np.arange(32))
    np.testing.assert_allclose(found, (1 + table[:32].sum(1)) ** 2)


def test_what_a_kernel_cannot_do_is_left_to_xla_and_named(monkeypatch):
    monkeypatch.setattr(compiling, "left_to_xla", {})
    found = jax.jit(lambda n: in_one_kernel(jnp.sort, n))(INTEGERS)
    assert (found == np.sort(INTEGERS)).all() and compiling.left_to_xla == {"sort": "sort"}


def test_a_program_that_was_dropped_comes_back_without_tracing(monkeypatch):
    expected = Position.start(Hex(4, 4)).play(5).legal_actions
    monkeypatch.setattr(compiling, "MOST_LOADED_PROGRAMS", 1)
    monkeypatch.setattr(compiling, "_slots", type(compiling._slots)())
    monkeypatch.setattr(programs, "trouble", set())
    monkeypatch.setattr(Hex, "legal", None)
    assert Position.start(Hex(4, 4)).play(5).legal_actions == expected
    assert len(compiling._slots) == 1 and not programs.trouble


def test_so_does_one_that_gives_another_librarys_classes_without_compiling(monkeypatch):
    monkeypatch.setattr(programs, "trouble", set())
    first = optimiser.initial_optimiser(tiny_model().params)
    monkeypatch.setattr(compiling, "_slots", type(compiling._slots)())
    monkeypatch.setattr(Lowered, "compile", None)
    again = optimiser.initial_optimiser(tiny_model().params)
    assert jax.tree.structure(again) == jax.tree.structure(first) and not programs.trouble


def test_a_program_that_jaxs_own_cache_holds_is_stored_whole(tmp_path, monkeypatch):
    def doubled(numbers):
        return 2 * numbers

    assert jax.config.jax_compilation_cache_dir
    jax.jit(doubled)(INTEGERS)
    for folder in "abb":
        monkeypatch.setenv("PLYZERO_CACHE", str(tmp_path / folder))
        monkeypatch.setattr(compiling, "_slots", type(compiling._slots)())
        assert (compiled()(doubled)(INTEGERS) == 2 * INTEGERS).all()


def test_a_game_of_ones_own_is_traced_again_so_that_an_edit_counts():
    def with_rule(last):
        class Edited(Hex):
            def legal(self, state):
                return jnp.arange(16) <= last

        return Position.start(Edited(4, 4)).legal_actions

    assert [with_rule(1), with_rule(2)] == [[0, 1], [0, 1, 2]]


@pytest.mark.parametrize("intruder", [print, compiled, programs._Reader])
def test_a_stored_program_may_name_only_what_is_allowed(intruder):
    with pytest.raises(pickle.UnpicklingError, match="is not allowed"):
        programs._Reader(pickle.dumps(intruder), host().client, [host()]).load()


@pytest.mark.parametrize("protocol", range(4, pickle.HIGHEST_PROTOCOL + 1))
def test_a_stored_program_may_hold_an_array_in_any_pythons_pickle(protocol):
    pickled = pickle.dumps(np.arange(3), protocol)
    assert programs._Reader(pickled, host().client, [host()]).load().tolist() == [0, 1, 2]


def test_a_program_over_a_mesh_is_stored_too(monkeypatch):
    monkeypatch.setattr(programs, "trouble", set())
    rows = place(INTEGERS, mesh := local_mesh(), SPLIT)
    for _ in range(2):
        doubled = compiled()(across(mesh, lambda n: 2 * n, SPLIT, SPLIT))
        assert (doubled(rows) == 2 * INTEGERS).all()
    assert not programs.trouble


def test_so_is_one_in_bfloat16(monkeypatch):
    monkeypatch.setattr(programs, "trouble", set())
    for _ in range(2):
        assert compiled()(lambda x: x + x)(np.ones(3, jnp.bfloat16)).sum() == 6
    assert not programs.trouble
