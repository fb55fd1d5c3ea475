"""Means over the tree, and the wide root noise."""

from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from plyzero.engine.games import Go, colour_sign
from plyzero.engine.position import Position
from plyzero.engine.search import ownership
from plyzero.engine.search.batching import _is_same
from plyzero.engine.search.blends import WithPlayouts
from plyzero.engine.search.evaluators import Evaluation, Hints
from plyzero.engine.search.searcher import Control, Searcher
from plyzero.engine.settings import Settings

BOARD = Go(5, 5)
START = Position.start(BOARD)
SETTINGS = Settings(max_simulations=200, max_time=0, early_stop=False, max_memory=2_000_000)
MEASURING = Control(measures_ownership=True)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Stones:
    """Each stone owns its cell, and the value is their mean. It likes low cells, and no pass."""

    def __call__(self, game, states, key):
        owners = colour_sign(states.to_play)[:, None] * states.board.astype(jnp.float32)
        logits = jnp.tile(-0.5 * jnp.arange(game.num_actions), (len(owners), 1))
        return Evaluation(logits, owners.mean(-1), ownership=owners)

    def hints(self, game):
        return Hints(is_symmetric=True)


STONES = Stones()


def test_ownership_and_the_value_are_means_over_all_simulations_also_of_a_kept_tree():
    searcher, position = Searcher(), START.play_text("B1")
    for _ in range(2):
        report = searcher.search(position, STONES, SETTINGS, MEASURING)
        mean, deviation = report.ownership
        assert mean[-1].mean() == pytest.approx(report.mean_value, abs=1e-5)
        for move in (move for move in report.candidates if move.visits):
            assert mean[move.action].mean() == pytest.approx(move.value, abs=1e-5)
            assert move.visits > 3 or mean[move.action, move.action] == pytest.approx(1)
            assert (deviation[move.action].max() > 0.05) == (move.visits > 1)
        assert deviation[-1].max() > 0.4
        position = position.play(report.best.action)
    assert report.inherited > 10 and report.mean_value != report.value
    assert searcher.search(position, STONES, SETTINGS).ownership is None


def test_moves_that_are_equal_by_symmetry_get_the_ownership_turned():
    report = Searcher().search(START, STONES, replace(SETTINGS, max_simulations=12), MEASURING)
    mean = report.ownership.mean
    for turned in (np.transpose, np.flipud):
        np.testing.assert_allclose(turned(mean[-1].reshape(5, 5)).ravel(), mean[-1], atol=1e-6)
    copies = [move for move in report.candidates if move.visits and move.symmetry_of is not None]
    assert len(copies) >= 10
    for move in copies:
        assert mean[move.action, move.action] == pytest.approx(mean[(move.symmetry_of,) * 2])
        assert len(move.line) < 2 or mean[move.action, move.line[1]] < 0


def test_in_a_large_tree_the_most_visited_nodes_stand_for_the_others(monkeypatch):
    search = [START.play_text("B1"), STONES, SETTINGS, MEASURING]
    exact = Searcher().search(*search).ownership.mean[-1]
    monkeypatch.setattr(ownership, "MOST_NODES", 100)
    assert 0 < np.abs(Searcher().search(*search).ownership.mean[-1] - exact).mean() < 0.05


def test_wide_root_noise_spreads_the_visits_and_leaves_the_priors():
    def searched(noise):
        settings = replace(SETTINGS, wide_root_noise=noise)
        report = Searcher().search(START.play_text("B1"), STONES, settings)
        return sorted((move.action, move.prior, move.visits) for move in report.candidates)

    plain, slight, wide = (np.array(searched(noise)) for noise in (0, 0.04, 1))
    tried = [np.count_nonzero(each[:, 2]) for each in (plain, slight, wide)]
    assert tried[0] < tried[1] < tried[2] and wide[:, 2].sum() == 199
    np.testing.assert_array_equal(plain[:, 1], wide[:, 1])
    np.testing.assert_array_equal(searched(1), wide)


def test_copies_of_an_evaluator_share_a_batch_if_their_numbers_agree():
    one, same, other = (WithPlayouts(STONES, float(text)) for text in ("0.5", "0.5", "0.25"))
    assert _is_same(one, same) and not _is_same(one, other) and not _is_same(one, STONES)
