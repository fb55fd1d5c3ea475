"""The loop's accelerator paths, run on the CPU."""

import math
import threading
import tomllib
from collections import Counter, OrderedDict
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, replace

import jax
import numpy as np
import pytest
from support import SMALL_BOARD, TINY_RUN, evaluate, tiny_model, wait_until

from plyzero.engine.compiler import compiling, programs
from plyzero.engine.errors import InputError
from plyzero.engine.games import Hex, make_game
from plyzero.engine.position import Position
from plyzero.engine.search.evaluators import Evaluation
from plyzero.engine.support import batches
from plyzero.models import training
from plyzero.models.backends.xla import Computation, Execution
from plyzero.models.catalogue import load_model
from plyzero.models.resnet.network import inputs_of
from plyzero.selfplay.learn import replay
from plyzero.selfplay.learn.examples import examples_of
from plyzero.selfplay.loop import config as loop_config
from plyzero.selfplay.loop import rehearsal
from plyzero.selfplay.loop.cluster import gpus_of_workers
from plyzero.selfplay.loop.config import LoopConfig, default_config
from plyzero.selfplay.loop.folder import RunFolder
from plyzero.selfplay.loop.pools import TASKS_PER_ROUND, RemotePool
from plyzero.selfplay.loop.run import Run
from plyzero.selfplay.loop.workers import ThreadWorker
from plyzero.selfplay.play import mix, stream
from plyzero.selfplay.play.background import Background
from plyzero.selfplay.play.openings import draw_openings
from plyzero.selfplay.play.recorder import Recorder
from plyzero.selfplay.play.stream import SelfPlay, SelfPlayConfig

START = Position.start(SMALL_BOARD)
CONFIG = SelfPlayConfig(simulations=4, parallel_games=8)


@pytest.fixture
def accelerator(monkeypatch):
    for module in (mix, rehearsal, replay, stream, training):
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


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Opinionated:
    """Sharp enough for deep trees, and in numbers that every form of a program rounds alike."""

    def __call__(self, game, states, key):
        def opinion(state):
            seed = (game.legal(state) * np.arange(game.num_actions) ** 3).sum()
            return (jax.random.bits(jax.random.key(seed), (3, game.num_actions)) >> 19) / 4096 - 1

        draws = jax.vmap(opinion)(states)
        return Evaluation(20 * draws[:, 0], draws[:, 1, 0] / 8, draws[:, 2] / 8)


def test_sweeping_whole_trees_plays_the_games_that_walking_them_does(monkeypatch):
    def play():
        monkeypatch.setattr(compiling, "_slots", OrderedDict())
        games = SelfPlay(Position.start(Hex(5, 5)), replace(CONFIG, simulations=48), 0, limit=8)
        records = list(games.play_all(Opinionated()))
        return games._games.tree.in_step, sorted(records, key=lambda record: record.moves)

    was_in_step, expected = play()
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr(stream, "on_cpu", lambda: True)  # the same seeds for each move
    is_in_step, found = play()
    assert is_in_step and not was_in_step
    assert [record.moves for record in found] == [record.moves for record in expected]
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours.action_values, theirs.action_values, atol=2e-3)
        np.testing.assert_allclose(ours.policies, theirs.policies, atol=0.02)


def test_other_boards_join_in_once_compiled_and_get_their_share(accelerator, monkeypatch):
    shares, moves = {Hex(3, 3): 0.125, SMALL_BOARD: 0.875}, Counter()
    play, advance, job = mix.MixedPlay(CONFIG, 0), SelfPlay.advance, Future()

    def counted(games, evaluator):
        moves[games._start.game] += games.moves_per_call
        return advance(games, evaluator)

    def boards_in(tasks):
        moves.clear()
        ended = [g for _ in range(tasks) for g in play.play(shares, 1, tiny_model().evaluator())]
        return {game.record.game for game in ended}

    waiting = []
    monkeypatch.setattr(SelfPlay, "advance", counted)
    monkeypatch.setattr(Background, "job", lambda _, name, work: waiting.append(work) or job)
    assert boards_in(24) == {SMALL_BOARD}
    job.set_result(waiting[0]())
    assert boards_in(80) == set(shares)
    assert moves == {Hex(3, 3): 10, SMALL_BOARD: 70}


@pytest.mark.parametrize(
    ("name", "gigabytes", "games", "window"),
    [("hex", 60, 16_384, 3_000_000), ("hex", 6, 2048, 1_239_669), ("chess", 60, 8192, 321_061)],
)
def test_games_and_the_window_fill_a_device(monkeypatch, name, gigabytes, games, window):
    for module in (stream, loop_config):
        monkeypatch.setattr(module, "on_cpu", lambda: False)
        monkeypatch.setattr(module, "device_bytes", lambda: gigabytes * 10**9)
    monkeypatch.setattr(stream, "host_bytes", lambda: 128 * 10**9)
    config = default_config(game := make_game(name), from_weights=True)
    assert (config.selfplay.batch_size(game, 1), config.replay.window) == (games, window)


def test_boards_share_a_batch_but_none_gets_too_few_games(accelerator):
    counts = [mix.games_on_a_board(share, 16_384) for share in (0.01, 0.24, 0.75)]
    assert counts == [1024, 3968, 12_288]


def test_playing_training_and_gating_find_their_programs_ready(accelerator, monkeypatch, tmp_path):
    compiled_by, key_of_call = {}, programs.key_of_call

    def noted(function, *rest):
        compiled_by.setdefault(function.__name__, []).append(threading.current_thread())
        return key_of_call(function, *rest)

    monkeypatch.setattr(compiling, "_slots", OrderedDict())
    monkeypatch.setattr(programs, "key_of_call", noted)
    run = Run(RunFolder(tmp_path), LoopConfig().merged(tomllib.loads(TINY_RUN)))
    ahead = rehearsal.Rehearsal(run.config)
    wait_until(lambda: run._is_rehearsed(ahead))
    with closing(RemotePool([ThreadWorker])) as pool:
        *_, last = run.rounds(pool, math.inf, 2)
    assert "policy_loss" in last and "gate_score" in last
    for name in ("play_moves", "updates", "_take_turn"):
        (thread,) = compiled_by[name]
        assert thread is not threading.main_thread()


def test_many_updates_in_a_call_are_those_made_one_by_one(monkeypatch):
    config = training.TrainingConfig(batch_size=16)
    examples = batches.take(examples_of(played(24), config), slice(128))
    apart, together = (training.Trainer(tiny_model(), config) for _ in range(2))
    pieces = [(SMALL_BOARD, batches.take(examples, slice(n, n + 16))) for n in range(0, 128, 16)]
    expected = apart.train(pieces, np.random.default_rng(0), 0)
    monkeypatch.setattr(training, "_on_threads", None)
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
    wide, narrow = (Execution("matmul", precision) for precision in ("float32", "bfloat16"))
    expected, found = (
        evaluate(game, model.evaluator(execution).unoriented(), states)
        for execution in (wide, narrow)
    )
    assert np.abs(found.value - expected.value).mean() < 0.02
    assert np.abs(jax.nn.softmax(found.logits) - jax.nn.softmax(expected.logits)).mean() < 1e-3

    def layers(seen):
        Computation(model.network, narrow).apply(model.params, inputs_of(game, states), seen)
        return seen

    assert jax.eval_shape(layers, {})["block4/first"].dtype == "bfloat16"


@pytest.mark.parametrize(
    ("workers", "gpus"), [(None, [1, 1, 0, 0, 0]), (1, [1]), (7, [1, 1, 0, 0, 0, 0, 0])]
)
def test_a_cluster_uses_its_gpus_first_and_its_other_hosts_too(workers, gpus):
    nodes = [{"CPU": 4.0, "GPU": 2.0}, {"CPU": 3.0}, {"GPU": 1.0}]
    assert gpus_of_workers(nodes, workers) == gpus
    with pytest.raises(InputError, match="room for 7 workers, not for 8"):
        gpus_of_workers(nodes, 8)
