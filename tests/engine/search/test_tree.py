"""The tree's shortcuts and forms must all search the same."""

import contextlib
import inspect
import re
from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from plyzero.engine.compiler import compiling, kernel
from plyzero.engine.games import Hex
from plyzero.engine.position import Position
from plyzero.engine.search import edge_stats, slices
from plyzero.engine.search.allocation import LOW_NODES
from plyzero.engine.search.evaluators import Evaluation
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.search.selection import Selection, best_of, best_slot, selection_scores
from plyzero.engine.search.tree import NO_NODE, edges_of
from plyzero.engine.settings import Settings

BOARD = Hex(5, 5)
SETTINGS = Settings(1500, max_time=0, early_stop=False, max_memory=2_000_000, leaf_batch=4)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Arbitrary:
    """Opinions that depend on the position alone, and are sharp enough for a deep tree."""

    def __call__(self, game, states, key):
        def opinion(state):
            seed = jnp.sum(jnp.sign(state.labels) * 3 ** (jnp.arange(25) % 19))
            return jax.random.normal(jax.random.key(seed), (3, 25))

        draws = jax.vmap(opinion)(states)
        taste = 4 * np.sin(np.arange(25))  # so that the same moves come in many orders
        return Evaluation(taste + draws[:, 0], 0.1 * draws[:, 1, 0], 0.1 * draws[:, 2])


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class OnlyWhatIsWanted(Arbitrary):
    def evaluate_only(self, game, states, wanted, moves=None):
        full = self(game, states, None).of_moves(moves)
        return jax.tree.map(lambda array: (array.T * wanted).T, full)

    def on_threads(self, count):
        return contextlib.nullcontext()


class HexInSlots(Hex):
    most_legal_moves = 23


def start_on(game):
    return Position.start(game).play(0).play(24)


def searched(game=BOARD, evaluator=None, **changes):
    searcher = Searcher()
    report = searcher.search(start_on(game), evaluator or Arbitrary(), replace(SETTINGS, **changes))
    return report, searcher._tree


def outline(report):
    return [(move.action, move.visits, move.line) for move in report.candidates]


def test_an_edges_word_keeps_its_value_and_weight():
    values, weights = np.linspace(-1, 1, 99), np.logspace(-9, 0, 99)
    words = edge_stats.packed(values, weights)
    np.testing.assert_allclose(edge_stats.value_of(words, 9), values, atol=2e-5)
    np.testing.assert_allclose(edge_stats.weight_of(edge_stats.closed(words)), weights, rtol=3e-4)
    assert (
        edge_stats.is_open(words).all() and not edge_stats.is_open(edge_stats.closed(words)).any()
    )
    assert edge_stats.value_of(edge_stats.packed(np.nan, weights[0]), 9) == 9


def test_best_of_is_argmax():
    scores = np.array([[-2, -0.5, -0.5], [0, 3, -np.inf], [-np.inf] * 3], np.float32)
    assert [part.tolist() for part in best_of(scores)] == [[1, 1, 0], [True, True, False]]


@pytest.mark.parametrize("changes", [{}, {"first_play_urgency": -1, "max_memory": 100_000}])
def test_edge_words_choose_as_the_formula_does_in_a_thinned_tree_too(changes):
    _, tree = searched(**changes)
    rule = Selection.of(replace(SETTINGS, **changes))
    nodes = np.flatnonzero((tree.visits[0] > 1) & np.isnan(tree.proof[0]))
    place = (np.zeros_like(nodes), nodes)
    scores = selection_scores(edges_of(tree, nodes, place[0]), rule)
    chosen = np.take_along_axis(scores, best_slot(tree, rule, place)[0][:, None], 1)
    assert len(nodes) > 50 and not tree.in_flight[place].any()
    np.testing.assert_allclose(chosen[:, 0], scores.max(1), atol=2e-3)


@pytest.mark.parametrize("changes", [{}, {"use_rave": True, "expand_threshold": 1}])
def test_slots_for_the_legal_moves_search_as_slots_for_all_do(changes):
    report, tree = searched(HexInSlots(5, 5), max_memory=9_000_000, **changes)
    assert tree.moves is not None
    assert outline(report) == outline(searched(max_memory=9_000_000, **changes)[0])


def test_a_new_root_frees_all_other_nodes_after_short_searches_and_long_ones():
    searcher, position = Searcher(), start_on(BOARD)
    for simulations in (50, 100, 3 * LOW_NODES, 3 * LOW_NODES, 50, 50, 50):
        settings = replace(SETTINGS, max_simulations=simulations, max_memory=9_000_000)
        report = searcher.search(position, Arbitrary(), settings)
        position, tree = position.play(report.best.action), jax.device_get(searcher._tree)
        free, used = tree.free[0, : tree.free_count[0]], np.flatnonzero(tree.visits[0])
        assert tree.capacity > 4 * LOW_NODES and len(used) <= report.simulations
        assert sorted([NO_NODE, *free, *used]) == list(range(tree.capacity))
        assert not tree.parent[0, free].any() and np.isnan(tree.proof[0, free]).all()


def test_the_accelerators_form_searches_as_the_cpus_does(monkeypatch):
    expected, _ = searched()
    allocate_tree = slices.allocate_tree
    monkeypatch.setattr(
        slices, "allocate_tree", lambda *shape: allocate_tree(*shape)._replace(in_step=True)
    )
    report, tree = searched()
    assert tree.in_step
    assert outline(report) == outline(expected)


def test_a_transposition_gets_the_same_priors_and_no_evaluation():
    report, tree = searched(evaluator=OnlyWhatIsWanted())
    apart, _ = searched(evaluator=OnlyWhatIsWanted(), share_transpositions=False)
    assert report.evaluations < 0.9 * apart.evaluations
    assert outline(apart) == outline(searched()[0])
    nodes = np.flatnonzero((tree.parent[0] != NO_NODE) & np.isnan(tree.proof[0]))
    edges = edges_of(tree, nodes, np.zeros_like(nodes))
    logits = Arbitrary()(BOARD, jax.tree.map(lambda array: array[0, nodes], tree.states), None)[0]
    expected = jax.nn.softmax(logits, where=edges.allowed)
    np.testing.assert_allclose(edges.prior * edges.allowed, expected, rtol=5e-3, atol=1e-8)


@pytest.mark.parametrize(
    ("game", "changes"),
    [(BOARD, {}), (HexInSlots(5, 5), {"use_rave": True, "expand_threshold": 1})],
)
def test_the_compiled_search_copies_no_array_of_the_tree(game, changes, monkeypatch):
    """A copy in the loop costs a thousand times the simulation, and shows in no result."""
    rule = Selection.of(Settings(**changes))
    tree = slices.allocate_tree(game, 776, rule.extras._replace(transpositions=True))
    allowed, noise = np.ones((1, 25), bool), np.zeros((1, 25))
    root = slices.Root(allowed, noise, 0.0, np.uint32(0), np.nan, np.arange(25), np.ones(25))
    program = jax.jit(
        inspect.unwrap(slices.run_slice),
        static_argnums=(0, 1),
        donate_argnums=2,
    )
    kernels, compile_kernel = [], kernel.compile_kernel
    monkeypatch.setattr(compiling, "left_to_xla", {})
    monkeypatch.setattr(
        kernel, "compile_kernel", lambda *a: kernels.append(compile_kernel(*a)) or kernels[-1]
    )
    lowered = program.lower(game, 4, tree, OnlyWhatIsWanted(), root, rule, slices.Quota(1, 1, 1))
    text = lowered.compile().as_text()
    assert "[1,777" in text
    # XLA only hands the tree's arrays from one native call to the next, and no call makes one.
    users = set(re.findall(r"= \w+\[(?:1,)?777\S* ([\w-]+)\(", text))
    assert not compiling.left_to_xla
    assert users <= {"parameter", "get-tuple-element", "bitcast"}
    assert 0 < max(k.largest_array for k in kernels) < 777
