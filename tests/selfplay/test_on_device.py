"""The loop's accelerator paths, run on the CPU."""

import json
import math
import runpy
import threading
import tomllib
from contextlib import closing

import jax
import numpy as np
import pytest
from support import ROOT, SMALL_BOARD, TINY_RUN, tiny_model

from plyzero.engine.compiler import programs
from plyzero.engine.errors import InputError
from plyzero.engine.games import Hex
from plyzero.engine.games.hex import bridges
from plyzero.engine.position import Position
from plyzero.engine.search import allocation
from plyzero.engine.support import batches
from plyzero.models import training
from plyzero.models.catalogue import load_model
from plyzero.models.resnet.architecture import Execution
from plyzero.models.resnet.evaluator import NetworkEvaluator
from plyzero.models.resnet.network import Network, evaluate
from plyzero.selfplay.learn.examples import examples_of
from plyzero.selfplay.loop.cluster import gpus_of_workers
from plyzero.selfplay.loop.config import LoopConfig
from plyzero.selfplay.loop.folder import RunFolder
from plyzero.selfplay.loop.pools import TASKS_PER_ROUND, RemotePool
from plyzero.selfplay.loop.run import Run
from plyzero.selfplay.loop.workers import ThreadWorker
from plyzero.selfplay.play import stream
from plyzero.selfplay.play.openings import draw_openings
from plyzero.selfplay.play.recorder import Recorder
from plyzero.selfplay.play.stream import SelfPlay, SelfPlayConfig

START = Position.start(SMALL_BOARD)
CONFIG = SelfPlayConfig(simulations=4, parallel_games=8)


@pytest.fixture
def accelerator(monkeypatch):
    for module in (stream, training):
        monkeypatch.setattr(module, "on_cpu", lambda: False)


def played(count):
    return list(SelfPlay(START, CONFIG, 0, limit=count).play_all(tiny_model().evaluator()))


def test_games_begin_and_end_within_a_call(accelerator, monkeypatch):
    calls, play_moves = [], stream.play_moves
    monkeypatch.setattr(stream, "play_moves", lambda *given: calls.append(1) or play_moves(*given))
    records = played(100)
    assert len(records) == 100
    searched = sum(record.policies.any(1).sum() for record in records)
    assert searched / len(calls) > 0.6 * CONFIG.parallel_games * stream.ACCELERATOR_MOVES
    for record in records:
        *before, end = record.positions()
        assert end.black_value == record.black_value or record.ending == "resignation"
        for position, policy, move in zip(before, record.policies, record.moves, strict=True):
            assert set(np.flatnonzero(policy)) <= set(position.legal_actions)
            assert move.colour == position.to_play and not position.is_over


def test_the_next_call_runs_while_games_are_cut(accelerator, monkeypatch):
    calls, play_moves, take_in = threading.Semaphore(0), stream.play_moves, Recorder.take_in

    def after_two_calls(*given):
        assert calls.acquire(timeout=300) and calls.acquire(timeout=300)
        return take_in(*given)

    monkeypatch.setattr(
        stream, "play_moves", lambda *given: (play_moves(*given), calls.release())[0]
    )
    monkeypatch.setattr(Recorder, "take_in", after_two_calls)
    SelfPlay(START, CONFIG, 0).advance(tiny_model().evaluator())


def test_the_next_round_is_played_while_one_is_learned(accelerator, monkeypatch, tmp_path):
    config = LoopConfig().merged(tomllib.loads(TINY_RUN))
    config = config.merged({"replay": {"round_moves": 32}})
    run = Run(RunFolder(tmp_path), config)
    tasks, submit, train = [], ThreadWorker.submit, run.trainer.train

    def once_more_is_played(*given):
        assert len(tasks) >= 2 * TASKS_PER_ROUND and tasks[-1].result(timeout=300).evaluations
        return train(*given)

    monkeypatch.setattr(ThreadWorker, "submit", lambda *a: tasks.append(submit(*a)) or tasks[-1])
    monkeypatch.setattr(run.trainer, "train", once_more_is_played)
    with closing(RemotePool([ThreadWorker])) as pool:
        (metrics,) = run.rounds(pool, math.inf, 1)
    assert run.trainer.state.steps % training.ACCELERATOR_STEPS == 0 < metrics["policy_loss"]
    assert 0 <= metrics["idle_seconds"] < metrics["seconds"]


def test_the_accelerator_report_runs(tmp_path):
    tiny_model().save(model := tmp_path / "tiny.safetensors")
    report = runpy.run_path(str(ROOT / "benchmarks" / "accelerator.py"))["report"]
    arguments = [tmp_path / "report.json", "--model", model, "--boardsize", 4, "--games", 8]
    arguments += ["--seconds", 0.01, "--part", "machine", "--part", "self_play", "--part", "loop"]
    report.main(list(map(str, arguments)), standalone_mode=False)
    figures = json.loads((tmp_path / "report.json").read_text())
    assert figures["self_play"]["per_s"] > 0 < figures["loop"]["positions_per_s"]
    assert 0 <= figures["loop"]["device_idle_share"] < 1


def test_a_move_waits_for_the_device_a_bounded_number_of_times(accelerator, monkeypatch):
    """An accelerator reports to the host at each trip of a loop whose length is not static."""
    waits, while_loop, fori_loop = [], jax.lax.while_loop, jax.lax.fori_loop

    def counted(condition, body, start):
        def asking(carry):
            jax.debug.callback(lambda: waits.append(1))
            return condition(carry)

        return while_loop(asking, body, start)

    def static(low, high, *rest):
        assert isinstance(high, int)
        return fori_loop(low, high, *rest)

    monkeypatch.setattr(jax.lax, "while_loop", counted)
    monkeypatch.setattr(jax.lax, "fori_loop", static)
    monkeypatch.setenv("PLYZERO_NATIVE", "0")
    monkeypatch.setattr(programs, "obtain", lambda *given: given[-1]().compile())
    for module in (allocation, bridges):
        monkeypatch.setattr(module, "on_cpu", lambda: False)
    model, config = tiny_model(), SelfPlayConfig(simulations=16, parallel_games=24)
    evaluator = NetworkEvaluator(model.architecture, Execution(), model.params)
    games = SelfPlay(Position.start(Hex(6, 6)), config, 0)
    games._ahead = None
    for _ in range(4):
        games.advance(evaluator)
    jax.effects_barrier()
    per_simulation = len(waits) / (4 * games.moves_per_call * config.simulations)
    assert 4 < per_simulation < 15


def test_many_updates_in_a_call_are_those_made_one_by_one(monkeypatch):
    config = training.TrainingConfig(batch_size=16)
    examples = batches.take(examples_of(played(24), config), slice(128))
    apart, together = (training.Trainer(tiny_model(), config) for _ in range(2))
    pieces = [(SMALL_BOARD, batches.take(examples, slice(n, n + 16))) for n in range(0, 128, 16)]
    expected = apart.train(pieces, np.random.default_rng(0), 0)
    monkeypatch.setattr(training, "update", None)
    losses = together.train([(SMALL_BOARD, examples)], np.random.default_rng(0), 0)
    assert losses == pytest.approx(expected, abs=1e-4) and together.state.steps == 8
    weights = [jax.tree.map(np.array, trainer.state.params) for trainer in (apart, together)]
    # The bias that all logits share has no effect, so Adam moves it by rounding errors alone.
    for params in weights:
        params["move_output"]["bias"][0] = 0
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), *weights)


def test_a_bfloat16_trunk_stays_narrow_and_agrees_with_float32():
    game = Hex(7, 7)
    model = load_model("hex", game)
    states = draw_openings(Position.start(game), 2, 12, 32, np.random.default_rng(0)).states
    wide, narrow = (
        Network(game.encoding, model.architecture, Execution("matmul", precision))
        for precision in ("float32", "bfloat16")
    )
    expected, found = (
        jax.jit(evaluate, static_argnums=(0, 2))(network, model.params, game, states)
        for network in (wide, narrow)
    )
    assert np.abs(found.value - expected.value).mean() < 0.02
    assert np.abs(jax.nn.softmax(found.logits) - jax.nn.softmax(expected.logits)).mean() < 1e-3
    _, layers = jax.eval_shape(
        lambda: narrow.apply(
            {"params": model.params}, jax.vmap(game.observe)(states), capture_intermediates=True
        )
    )
    assert layers["intermediates"]["block3"]["__call__"][0].dtype == "bfloat16"


@pytest.mark.parametrize(
    ("workers", "gpus"), [(None, [1, 1, 0, 0, 0]), (1, [1]), (7, [1, 1, 0, 0, 0, 0, 0])]
)
def test_a_cluster_uses_its_gpus_first_and_its_other_hosts_too(workers, gpus):
    nodes = [{"CPU": 4.0, "GPU": 2.0}, {"CPU": 3.0}, {"GPU": 1.0}]
    assert gpus_of_workers(nodes, workers) == gpus
    with pytest.raises(InputError, match="room for 7 workers, not for 8"):
        gpus_of_workers(nodes, 8)
