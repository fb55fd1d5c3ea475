"""A run that starts from trained weights, moves to another machine or is interrupted."""

import math
import shutil
import subprocess
import time
import tomllib
from dataclasses import replace

import jax
import numpy as np
import pytest
from support import SMALL_BOARD, TINY_RUN, tiny_model

from plyzero.engine.games import Hex
from plyzero.engine.position import Move
from plyzero.engine.records.record import GameRecord
from plyzero.models.catalogue import load_model
from plyzero.models.optimiser import GENTLE_WARM_UP_STEPS
from plyzero.models.training import Trainer
from plyzero.selfplay.loop import gate
from plyzero.selfplay.loop.config import GateConfig, LoopConfig
from plyzero.selfplay.loop.folder import RunFolder
from plyzero.selfplay.loop.pools import InlinePool
from plyzero.selfplay.loop.run import Run
from plyzero.selfplay.play.stream import SelfPlay

TRAINED = replace(tiny_model(), provenance={"positions": 10**6})


def opened(path, text="", start=None):
    config = LoopConfig().merged(tomllib.loads(TINY_RUN)).merged(tomllib.loads(text))
    return Run(RunFolder(path), config, start)


def same(first, second):
    return all(jax.tree.leaves(jax.tree.map(np.array_equal, first, second)))


def fake_matches(monkeypatch, chances):
    """The first player wins on each board with this chance."""

    def match(game, models, config, random):
        first, second = models
        wins = random.random(60) < chances[game.width]
        return [
            GameRecord(game, (), 1.0 if won else -1.0, black=first, white=second) for won in wins
        ]

    monkeypatch.setattr(gate, "gating_match", match)


def test_trained_weights_wait_for_a_full_window_and_warm_up(tmp_path):
    run = opened(tmp_path, "[replay]\nwindow = 400", TRAINED)
    for metrics in run.rounds(InlinePool(), math.inf, 4):
        is_full = metrics["positions"] >= 400
        assert ("policy_loss" in metrics) == is_full == (metrics["round"] > 2)
        assert same(run.trainer.state.params, TRAINED.params) != is_full
    assert 0 < run.trainer.state.gentle_steps < GENTLE_WARM_UP_STEPS
    change = run.trainer.state.params["stem"]["kernel"] - TRAINED.params["stem"]["kernel"]
    one_update = run.config.training.learning_rate * run.config.training.adam_rate_factor
    assert np.abs(change).max() < one_update  # at the full rate


@pytest.mark.parametrize("enabled", ["true", "false"])
@pytest.mark.parametrize("chance", [0.35, 0.8])
def test_only_a_stronger_network_replaces_the_one_it_began_with(
    tmp_path, monkeypatch, enabled, chance
):
    fake_matches(monkeypatch, {4: chance})
    run = opened(tmp_path, f"[replay]\nfill = 0\n[gate]\nenabled = {enabled}", TRAINED)
    list(run.rounds(InlinePool(), math.inf, 1))
    assert run.folder.best.read_bytes() == run.folder.checkpoint(chance > 0.5).read_bytes()


@pytest.mark.parametrize(
    ("chances", "fewest", "most"),
    [({5: 0.7, 7: 0.5}, 90, 100), ({5: 0.9, 7: 0.2}, 0, 0), ({5: 0.46, 7: 0.46}, 0, 2)],
)
def test_a_gain_on_one_board_does_not_hide_a_loss_on_another(monkeypatch, chances, fewest, most):
    fake_matches(monkeypatch, chances)
    mix, random = {Hex(5, 5): 0.9, Hex(7, 7): 0.1}, np.random.default_rng(0)
    models = dict.fromkeys(("new", "old"))
    passes = sum(gate.proves_stronger(mix, models, GateConfig(), random)[0] for _ in range(100))
    assert fewest <= passes <= most


def test_a_gate_that_outlasts_the_time_limit_is_the_last(tmp_path, monkeypatch):
    run, delay, now = opened(tmp_path), [], time.monotonic
    run.progress.next_gate_round = 0
    monkeypatch.setattr(time, "monotonic", lambda: now() + sum(delay))
    monkeypatch.setattr(run, "_gate", lambda *_: delay.append(10**6) or {"promoted": False})
    assert len(list(run.rounds(InlinePool(), now() + 10**5))) == 1


def test_matches_against_the_start_keep_to_their_share_of_the_work(tmp_path, monkeypatch):
    def long_proof(mix, models, *_):
        # Two games at once, at two simulations a move: 48 steps, where a round has 192.
        moves = (Move(0, 0),) * 24
        return False, [GameRecord(SMALL_BOARD, moves, 1.0, black=name) for name in models]

    monkeypatch.setattr(gate, "proves_stronger", long_proof)
    monkeypatch.setattr("plyzero.selfplay.loop.run.FIRST_GATE_STEPS", 1)
    text = "[replay]\nfill = 400\n[gate]\nenabled = false\ntime_share = 0.1"
    monkeypatch.setattr("plyzero.selfplay.loop.run.UNGATED_CHECKPOINT_STEPS", 1)
    rows = opened(tmp_path, text, TRAINED).rounds(InlinePool(), math.inf, 9)
    # The window fills in two rounds. The last match is that of the run's end.
    assert [row["round"] for row in rows if "promoted" in row] == [4, 7, 9]


def test_gating_games_are_legal_and_come_in_pairs():
    models = {"new": tiny_model(), "old": tiny_model(1)}
    config = GateConfig(games=4, simulations=2)
    records = gate.gating_match(SMALL_BOARD, models, config, np.random.default_rng(0))
    assert [record.black for record in records] == ["new", "old"] * 2
    assert records[0].moves[:3] == records[1].moves[:3] != records[2].moves[:3]
    for record in records:
        *before, end = record.positions()
        assert (end.is_over, end.black_value) == (True, record.black_value)
        assert [position.to_play for position in before] == [move.colour for move in record.moves]


def test_a_gate_of_one_simulation_plays_the_raw_policies():
    models = {"trained": load_model("hex", SMALL_BOARD), "random": tiny_model()}
    config = GateConfig(games=32, simulations=1)
    records = gate.gating_match(SMALL_BOARD, models, config, np.random.default_rng(0))
    assert gate.results_of(records, list(models)).score > 0.75


def test_what_git_keeps_of_a_run_goes_on_elsewhere(tmp_path):
    (here := tmp_path / "here").mkdir()
    run = opened(here)
    list(run.rounds(InlinePool(), math.inf, 3))
    subprocess.run(["git", "init", "-q", here], check=True)
    listing = ["git", "-C", here, "ls-files", "--others", "--exclude-standard"]
    kept = subprocess.check_output(listing, text=True).split()
    assert kept == [".gitignore", "best.safetensors", "config.toml", "state.safetensors"]
    (there := tmp_path / "there").mkdir()
    for name in kept:
        shutil.copy(here / name, there)
    moved = opened(there)
    assert same(moved.trainer.state, run.trainer.state) and same(moved.best.params, run.best.params)
    trained = ["policy_loss" in row for row in moved.rounds(InlinePool(), math.inf, 5)]
    assert not trained[0] and trained[-1]


@pytest.mark.parametrize(
    ("owner", "step", "calls"), [(SelfPlay, "advance", 15), (Trainer, "train", 0)]
)
def test_an_interrupt_keeps_the_finished_games(tmp_path, monkeypatch, owner, step, calls):
    play, finished, budget = SelfPlay.advance, [], iter(range(calls))
    monkeypatch.setattr(
        SelfPlay, "advance", lambda *given: finished.extend(games := play(*given)) or games
    )
    original = getattr(owner, step)

    def interrupted(*arguments):
        if next(budget, None) is None:
            raise KeyboardInterrupt
        return original(*arguments)

    for _ in range(2):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(owner, step, interrupted)
            list(opened(tmp_path).rounds(InlinePool(), math.inf))
    run = opened(tmp_path)
    assert run.progress.round == 0 and run.progress.games == len(finished) > 0
    list(run.rounds(InlinePool(), math.inf, 1))
    assert opened(tmp_path).progress.games == len(finished)
