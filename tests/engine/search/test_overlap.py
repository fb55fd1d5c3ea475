"""Searches whose tree is walked while other threads evaluate, here more than there are cores."""

import inspect
import re
from contextlib import nullcontext
from dataclasses import replace

import jax
import numpy as np
import pytest

from plyzero.engine.compiler import programs
from plyzero.engine.compiler.machine_code import SHARED
from plyzero.engine.games import Hex
from plyzero.engine.position import Position
from plyzero.engine.search import overlap, searcher
from plyzero.engine.search.control import Control
from plyzero.engine.search.searcher import Searcher, threads_of
from plyzero.engine.search.slices import Quota
from plyzero.engine.settings import Settings
from plyzero.models.backends.native.thread_pool import TAKEN
from plyzero.models.resnet.architecture import Architecture
from plyzero.models.resnet.model import Model

START = Position.start(Hex(5, 5)).play(0).play(23)
# The tree fills up and is thinned on the way.
SETTINGS = Settings(1500, max_time=0, early_stop=False, max_memory=300_000, num_threads=16)


@pytest.fixture(autouse=True)
def many_cores(monkeypatch):
    monkeypatch.setattr(searcher, "available_cores", lambda: 24)


@pytest.fixture(scope="module")
def network():
    return Model.random(START.game, Architecture(2, 16)).evaluator()


def search(network, control=None, **changes):
    return Searcher().search(START, network, replace(SETTINGS, **changes), control)


def outline(report):
    return [(move.action, move.visits, move.value, move.line) for move in report.candidates]


def test_all_cores_are_used_unless_fewer_are_asked_for():
    assert [threads_of(Settings(num_threads=count)) for count in (0, 16, 64)] == [24, 16, 24]


@pytest.mark.parametrize("threads", [2, 16])
def test_the_result_depends_neither_on_timing_nor_on_slices(network, threads, monkeypatch):
    first = search(network, num_threads=threads)
    assert (
        first.simulations == 1500 > SETTINGS.max_memory / searcher.node_bytes(START.game, SETTINGS)
    )
    monkeypatch.setattr(searcher, "SLICE_SECONDS", 1e-9)
    assert outline(search(network, num_threads=threads)) == outline(first)
    monkeypatch.setattr(searcher, "on_threads", lambda *_: nullcontext())
    assert outline(search(network, num_threads=threads)) == outline(first)


def test_a_leaf_batch_gives_one_result_on_any_number_of_threads(network):
    alone, shared = (search(network, leaf_batch=8, num_threads=count) for count in (1, 16))
    assert outline(alone) == outline(shared)


@pytest.mark.parametrize("simulations", [1, 2, 9, 200])
def test_each_leaf_gets_its_own_evaluation_and_nothing_stays_out(network, simulations):
    own = Searcher()
    report = own.search(START, network, replace(SETTINGS, max_simulations=simulations))
    assert report.simulations == simulations
    tree = jax.device_get(own._tree)
    assert not tree.in_flight[0, :-1].any() and SHARED[TAKEN] == 0
    nodes = np.flatnonzero((tree.visits[0, :-1] == 1) & np.isnan(tree.proof[0, :-1]))[:8]
    states = jax.tree.map(lambda array: array[0, np.resize(nodes, 8)], tree.states)
    expected = jax.jit(lambda each: each(START.game, states, None))(network).value[: len(nodes)]
    assert len(nodes) and np.all(expected != 0)
    np.testing.assert_allclose((tree.sign * tree.value_sum)[0, nodes], expected, rtol=1e-4)


def test_batches_grow_with_the_tree(network, monkeypatch):
    monkeypatch.setattr(searcher, "SLICE_SECONDS", 1e-9)
    seen = []
    control = Control(watch=lambda report: seen.append(report.simulations), watch_seconds=0)
    search(network, control)
    assert np.median(np.diff(seen)[:10]) == 8 and np.median(np.diff(seen)[-10:]) == 32


def test_a_failure_leaves_no_thread_at_work(network, monkeypatch):
    def fail(report):
        assert SHARED[TAKEN] != 0
        raise BrokenPipeError

    monkeypatch.setattr(searcher, "SLICE_SECONDS", 1e-9)
    with pytest.raises(BrokenPipeError):
        search(network, Control(watch=fail, watch_seconds=0))
    assert SHARED[TAKEN] == 0


def test_a_prepared_search_compiles_nothing(network, monkeypatch):
    (own := Searcher()).prepare(START, network, settings := replace(SETTINGS, max_memory=301_000))
    monkeypatch.delattr(programs, "obtain")
    assert own.search(START, network, settings).simulations == 1500


def test_xla_copies_neither_the_tree_nor_the_weights(network):
    """A copy of the weights would be freed while the other threads read it."""
    runner = Searcher()._rooted(START, network, SETTINGS, Control(), seed=0)
    program = jax.jit(
        inspect.unwrap(overlap.run_slice), static_argnums=(0, 1), donate_argnums=(2, 3)
    )
    static, terms = (
        (START.game, runner._pipeline),
        (network, runner.root, runner.rule, Quota(1, 1, 1)),
    )
    text = program.lower(*static, runner.tree, runner._flights, *terms).compile().as_text()
    for length in (runner.tree.visits.shape[1], len(network.forward.whole.weights)):
        users = set(re.findall(rf"= \w+\[(?:1,)?{length}\b\S* ([\w-]+)\(", text))
        assert {"parameter"} <= users <= {"parameter", "get-tuple-element", "bitcast"}
