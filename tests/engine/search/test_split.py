"""The search with its network on another device."""

import time
from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import run_python

from plyzero.engine.games import Hex
from plyzero.engine.position import Position
from plyzero.engine.search import batching, runners
from plyzero.engine.search import searcher as searcher_module
from plyzero.engine.search.evaluators import Evaluation
from plyzero.engine.search.searcher import Control, Searcher
from plyzero.engine.settings import Settings
from plyzero.selfplay.match.players import EnginePlayer, RandomPlayer
from plyzero.selfplay.match.referee import Fixture, play_games

START = Position.start(Hex(7, 7))
SETTINGS = Settings(600, max_time=0, early_stop=False, max_memory=5_000_000)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class TwoHalves:
    taste: np.ndarray

    def inputs(self, game, states):
        return jnp.sign(states.labels).astype(jnp.float32)

    def from_inputs(self, game, states, stones):
        return Evaluation(self.taste + jnp.roll(stones, 1, -1), (stones * self.taste).sum(-1) / 256)

    def __call__(self, game, states, key):
        return self.from_inputs(game, states, self.inputs(game, states))


EVALUATOR = TwoHalves(np.float32(np.arange(49) * 7 % 11) / 2)


@pytest.fixture
def batcher(monkeypatch):
    """Makes every evaluator count as one on an accelerator."""
    for module in (batching, searcher_module):
        monkeypatch.setattr(module, "is_on_host", lambda _: False)
    monkeypatch.setattr(runners, "batcher", fresh := batching.Batcher())
    return fresh


def search(position=START, searcher=None, control=None, **changes):
    return (searcher or Searcher()).search(
        position, EVALUATOR, replace(SETTINGS, **changes), control
    )


def outline(report):
    return [(move.action, move.visits, move.value, move.line) for move in report.candidates]


def test_one_batch_in_flight_gives_the_fused_searchs_result(request, monkeypatch):
    fused = search(leaf_batch=16, share_transpositions=False)
    batcher = request.getfixturevalue("batcher")
    monkeypatch.setattr(runners.Split, "in_flight", 1)
    assert outline(search(leaf_batch=16, share_transpositions=False)) == outline(fused)
    assert batcher.boards >= fused.evaluations


@pytest.mark.parametrize("simulations", [1, 2, 5, 37, 4000])
def test_makes_exactly_the_simulations_asked_for(batcher, simulations):
    report = search(searcher=(searcher := Searcher()), max_simulations=simulations)
    assert report.simulations == simulations == 1 + sum(c.visits for c in report.candidates)
    assert not np.asarray(searcher._tree.in_flight).any()


def test_batches_grow_and_two_are_out_at_once(batcher, monkeypatch):
    sent, send = [], runners.Split._send

    def noting(self, leaves, target):
        send(self, leaves, target)
        sent.append((len(self._flights[-1].rows), len(self._flights)))

    (searcher := Searcher()).prepare(START, EVALUATOR, SETTINGS)
    monkeypatch.setattr(runners.Split, "_send", noting)
    search(searcher=searcher, max_simulations=5000, share_transpositions=True)
    sizes, flights = np.array(sent).T
    assert sizes[:8].max() <= 4 and sizes.max() > 128
    assert flights.max() == 2 == np.median(flights)


def test_the_slicing_does_not_matter_and_a_full_tree_is_thinned(batcher, monkeypatch):
    report = search(max_simulations=20_000)
    monkeypatch.setattr(searcher_module, "SLICE_SECONDS", 1e-6)
    assert report.simulations == 20_000 and outline(search(max_simulations=20_000)) == outline(
        report
    )


def test_a_deadline_or_an_interrupt_leaves_a_tree_to_reuse(batcher):
    searcher, endless, asked = Searcher(), {"max_simulations": 10**9}, iter(range(10**9))
    first = search(searcher=searcher, control=Control(lambda: next(asked) > 3), **endless)
    second = search(START.play(first.best.action), searcher, max_time=0.05, **endless)
    assert second.inherited == first.best.visits > 0 and second.seconds >= 0.05
    assert not np.asarray(searcher._tree.in_flight).any()


def test_searches_side_by_side_share_batches_and_find_what_they_would_alone(batcher, monkeypatch):
    jobs = [lambda k=k: outline(search(START.play(k), max_simulations=60)) for k in range(8)]
    alone, joined, take = [job() for job in jobs], [], batcher._next_batch

    def slowly():
        time.sleep(0.005)
        joined.append(len(requests := take()))
        return requests

    monkeypatch.setattr(batcher, "_next_batch", slowly)
    assert list(batching.side_by_side(EVALUATOR, jobs)) == alone
    assert max(joined) > 2


def test_a_seeded_match_gives_the_same_games_side_by_side(batcher):
    def games(at_once):
        engine = EnginePlayer(EVALUATOR, replace(SETTINGS, max_simulations=20, sampled_moves=6))
        assert engine.shares_batches
        engine.games_at_once, names = at_once, ("engine", "random")
        fixtures = (Fixture(number, names, START) for number in range(6))
        players = dict(zip(names, (engine, RandomPlayer()), strict=True))
        return {g.number: g.record.moves for g in play_games(players, lambda: next(fixtures, None))}

    alone = games(1)
    assert games(4) == alone and len(set(alone.values())) == 6


def test_a_failing_network_fails_the_search_and_not_the_next(batcher, monkeypatch):
    (searcher := Searcher()).prepare(START, EVALUATOR, SETTINGS)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(batching, "_evaluate", lambda *_: 1 / 0)
        search(searcher=searcher)
    assert search(searcher=searcher).simulations == 600


SECOND_DEVICE = """
import jax
from plyzero.engine.games import Hex
from plyzero.engine.position import Position
from plyzero.engine.search.batching import batcher
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.settings import Settings
from plyzero.engine.support.devices import is_on_host
from plyzero.models import placement
from plyzero.models.catalogue import load_evaluator
import logging
from types import SimpleNamespace
logging.basicConfig(format="%(message)s")
placement.log.setLevel("INFO")
placement.accelerator = lambda kind: None if kind == "cpu" else jax.devices()[1]
game = Hex(4, 4)
rates = iter([1, 1e9, 1e9, 1])
placement._rate = lambda *_: next(rates)
placement.cache = SimpleNamespace(**dict.fromkeys(("digest", "read", "write"), lambda *_: None))
print([is_on_host(load_evaluator(None, game, kind)) for kind in ("cpu", "gpu", "auto", "auto")])
settings = Settings(100, max_time=0, early_stop=False, max_memory=10**6, leaf_batch=16)
report = Searcher().search(Position.start(game), load_evaluator(None, game, "gpu"), settings)
print(report.simulations, batcher.boards > 50)
"""


def test_the_device_setting_puts_the_network_on_a_second_device():
    result = run_python(SECOND_DEVICE, JAX_NUM_CPU_DEVICES="2", PLYZERO_DEVICE="auto")
    assert result.stdout == "[True, False, False, True]\n100 True\n", result.stderr
    assert result.stderr.count("searching on") == 2
