"""What `accelerator report` measures.

Each part runs in a process of its own. It compiles what it needs, yields READY, and then has the
machine to itself while it yields its figures.
"""

import math
import os
import platform
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import numpy as np

from plyzero.engine.games import Game, make_game
from plyzero.engine.position import Position
from plyzero.engine.search.batching import evaluate
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.settings import Settings
from plyzero.engine.support.devices import current_device, host, local_mesh, on_cpu, on_device
from plyzero.models.backends.pallas import fused
from plyzero.models.backends.passes import EXACT_NATIVE
from plyzero.models.backends.tuning import forms_for_playing, processor_name
from plyzero.models.backends.xla import Execution
from plyzero.models.catalogue import load_evaluator, load_model
from plyzero.models.resnet.model import Model
from plyzero.models.training import Trainer
from plyzero.selfplay.bench import speed
from plyzero.selfplay.learn.examples import examples_of
from plyzero.selfplay.loop.config import default_config
from plyzero.selfplay.loop.folder import RunFolder
from plyzero.selfplay.loop.pools import RemotePool
from plyzero.selfplay.loop.run import Run
from plyzero.selfplay.loop.workers import ThreadWorker
from plyzero.selfplay.play.openings import draw_openings
from plyzero.selfplay.play.stream import SelfPlay, SelfPlayConfig

READY = None
LOOP_TIMINGS = 6  # the loop is timed for this many times as long as any other figure
QUEUED_ROUNDS = 2  # which the loop has played while it waited

Figures = Iterator[dict[str, Any] | None]


@dataclass(frozen=True)
class Trial:
    name: str
    boardsize: str
    given_games: int | None
    seconds: float

    @cached_property
    def game(self) -> Game:
        return make_game("hex", self.boardsize)

    @cached_property
    def model(self) -> Model:
        return load_model(self.name, self.game)

    @property
    def games(self) -> int:
        return self.given_games or (32 if on_cpu() else 2048)

    def timed(self, workloads: dict[str, speed.Workload]) -> Figures:
        for work in workloads.values():
            work()
        yield READY
        yield from kernel_trouble()
        for name, work in workloads.items():
            yield {name: round(speed.rates({name: work}, self.seconds, turns=1)[name])}


def kernel_trouble() -> Figures:
    """Or XLA's figures would pass for those of the fused kernel."""
    if fused.troubles:
        yield {"fused_kernel_failed": fused.troubles[0]}


def name_of(execution: Execution) -> str:
    return f"{execution.form} {execution.precision}"


def machine(trial: Trial) -> Figures:
    """It comes before all others, since choosing the network's form is itself a timing."""
    yield READY
    yield {
        "device": f"{local_mesh().size} x {processor_name()}",
        "back_end": current_device().platform,
        "python": platform.python_version(),
        **{name: version(name) for name in ("jax", "flax", "optax")},
        "XLA_FLAGS": os.environ.get("XLA_FLAGS", ""),
        "network": f"{trial.model.architecture} on {trial.game.size_text}",
        "forms": [name_of(execution) for execution in forms_for_playing()],
    }
    yield {"chosen_form": name_of(trial.model.evaluator().execution)}
    yield from kernel_trouble()


def network(trial: Trial, form: str) -> Figures:
    """The largest difference from the CPU's float32, which on a GPU may mean TF32, and rates."""
    (execution,) = (each for each in forms_for_playing() if name_of(each) == form)
    game, evaluator = trial.game, trial.model.evaluator(execution)
    longest, random = game.width * game.height // 3, np.random.default_rng(0)
    states = draw_openings(Position.start(game), 1, longest, 64, random).states

    def outputs(evaluator: Any) -> dict[str, np.ndarray]:
        found = jax.device_get(evaluate(game, evaluator, states))
        odds = np.exp(found.logits - found.logits.max(1, keepdims=True)) * (states.labels == 0)
        return {"value": found.value, "prior": odds / odds.sum(1, keepdims=True)}

    with on_device(host()):
        expected = outputs(trial.model.evaluator(EXACT_NATIVE))
    found = outputs(evaluator)
    yield {f"{name}_error": float(abs(found[name] - expected[name]).max()) for name in found}
    sizes = (max(trial.games // 32, 1), trial.games, 8 * trial.games)
    yield from trial.timed(
        {
            f"evaluations_per_s, {n} a call": speed.network_workload(game, evaluator, n)
            for n in sizes
        }
    )


def parity(trial: Trial) -> Figures:
    """The same games on each device. Rounding soon parts them, so their first searches count."""
    start, firsts = Position.start(trial.game), []
    config = SelfPlayConfig(parallel_games=(count := min(trial.games, 32)), random_moves=8)
    for device in (host(), current_device()):
        with on_device(device):
            games = SelfPlay(start, config, 0, limit=count, mesh=local_mesh(1), most_moves=1)
            records = list(games.play_all(trial.model.evaluator()))
        plies = [int(record.policies.any(1).argmax()) for record in records]
        firsts.append(
            {r.moves[:n]: (r.moves[n], r.policies[n]) for r, n in zip(records, plies, strict=True)}
        )
    pairs = [(firsts[0][opening], firsts[1][opening]) for opening in firsts[0]]
    ended = [record for record in records if record.ending == "rules"]
    agreeing = sum(record.last_position().black_value == record.black_value for record in ended)
    yield {
        "same_first_move": f"{sum(ours[0] == theirs[0] for ours, theirs in pairs)} of {len(pairs)}",
        "median_policy_distance": float(np.median([abs(a[1] - b[1]).sum() / 2 for a, b in pairs])),
        "results_confirmed_on_the_cpu": f"{agreeing} of {len(ended)}",
    }


def search(trial: Trial) -> Figures:
    """One search from the empty board, with the network on each device."""
    game, workloads = trial.game, {}
    settings = Settings(trial.games, max_time=0, early_stop=False)
    for kind in dict.fromkeys(("cpu", current_device().platform)):
        evaluator = load_evaluator(trial.name, game, kind)
        report = Searcher().search(start := Position.start(game), evaluator, settings)
        leaders = {start.format(move.action): move.visits for move in report.candidates[:3]}
        yield {f"{kind}, most visits": leaders, f"{kind}, value": round(report.best.value, 3)}
        for count in (trial.games, 16 * trial.games)[: 1 if kind == "cpu" else 2]:
            work = speed.search_workload(game, evaluator, count)
            workloads[f"{kind}, simulations_per_s in {count}"] = work
    yield from trial.timed(workloads)


def self_play(trial: Trial, multiple: int) -> Figures:
    """With the loop's defaults."""
    config = default_config(trial.game, from_weights=True).selfplay
    config, evaluator = (
        replace(config, parallel_games=multiple * trial.games),
        trial.model.evaluator(),
    )
    stream = SelfPlay(Position.start(trial.game), config, seed=0, most_moves=1)
    stream.prepare(evaluator)
    yield {"games": stream.batch_size, "simulations": config.simulations}
    yield READY
    for _ in range(2):  # these draw the openings, and leave the device a call ahead
        stream.advance(evaluator)
    started, before = time.perf_counter(), stream.positions
    while (elapsed := time.perf_counter() - started) < 2 * trial.seconds:
        stream.advance(evaluator)
    rate = (stream.positions - before) / elapsed
    yield {"positions_per_s": round(rate), "simulations_per_s": round(rate * config.simulations)}


def training(trial: Trial) -> Figures:
    """With the loop's defaults, and the losses of the same examples on each device."""
    game, config = trial.game, default_config(trial.game, from_weights=True).training
    with on_device(host()):
        stream = SelfPlay(Position.start(game), SelfPlayConfig(simulations=2), 0, limit=2)
        examples = examples_of(list(stream.play_all(trial.model.evaluator())), config)
        sample = jax.tree.map(lambda array: array[np.arange(32) % len(array)], examples)
        yield {"losses on the CPU": Trainer(trial.model, config).losses([(game, sample)])}
    trainer, random = Trainer(trial.model, config), np.random.default_rng(0)
    yield {"losses on the device": trainer.losses([(game, sample)])}
    rows = np.arange(trainer.batch_size * trainer.steps_per_call) % len(sample.value)
    calls = [(game, jax.device_put(jax.tree.map(lambda array: array[rows], sample)))] * 8

    def work() -> float:
        trainer.train(calls, random, progress=0)
        return len(calls) * len(rows)

    yield from trial.timed({"positions_per_s": work})


def loop(trial: Trial, name: str) -> Figures:
    """Playing, writing and training together on one board, at 16 simulations so that games end."""
    game = trial.game if name == "hex" else make_game(name)
    settings = {
        "game": name,
        "boardsize": game.size_text,
        "stages": [],
        "selfplay": {"parallel_games": trial.games, "simulations": 16},
        "replay": {"fill": 0, "window": 100 * trial.games},
        "gate": {"enabled": False},
    }
    config = default_config(game, from_weights=True).merged(settings)
    model = trial.model if name == "hex" else load_model(None, game)
    with tempfile.TemporaryDirectory() as folder, closing(RemotePool([ThreadWorker])) as pool:
        learning = Run(RunFolder(Path(folder)), config, model)
        learning.progress.next_gate_round = sys.maxsize
        with closing(learning.rounds(pool, math.inf)) as rounds:
            first = next(row for row in rounds if "policy_loss" in row)
            yield {"board": game.size_text, "first_policy_loss": round(first["policy_loss"], 3)}
            yield READY
            rows = [next(rounds) for _ in range(QUEUED_ROUNDS + 2)][-2:]
            while rows[-1]["seconds"] - rows[0]["seconds"] < LOOP_TIMINGS * trial.seconds:
                rows.append(next(rounds))
    yield rates_of(rows)


def rates_of(rows: list[dict[str, Any]]) -> dict[str, float]:
    """From rounds of a run's metrics. A position is new once its game has ended."""
    positions, seconds = (rows[-1][name] - rows[0][name] for name in ("positions", "seconds"))
    moves, idle = (sum(row.get(name, 0) for row in rows[1:]) for name in ("moves", "idle_seconds"))
    return {
        "moves_per_s": round(moves / seconds),
        "new_positions_per_s": round(positions / seconds),
        "device_idle_share": round(idle / seconds, 3),
    }
