"""How fast the network, training, the search and self-play run on this machine."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

from ...engine.compiler.compiling import compiled
from ...engine.games import Game, State
from ...engine.position import Position
from ...engine.runtime import thread_count
from ...engine.search.evaluators import Evaluation, Evaluator
from ...engine.search.searcher import Searcher
from ...engine.settings import Settings
from ...engine.support.devices import on_cpu
from ...models.backends.tuning import processor_name
from ...models.resnet.losses import Examples
from ...models.resnet.model import Model
from ...models.training import Trainer, TrainingConfig
from ..play.openings import draw_openings
from ..play.stream import SelfPlay, SelfPlayConfig
from .paths import search_path
from .signature import signature

BENCH_SIMULATIONS = 2048

# Does a little work and says how much: operations, evaluations or positions.
Workload = Callable[[], float]


def rates(workloads: dict[str, Workload], seconds: float, turns: int = 5) -> dict[str, float]:
    """Each one's median rate. They take turns, so that a noisy machine slows them all alike."""
    for work in workloads.values():
        work()  # compiles
    samples: dict[str, list[float]] = {name: [] for name in workloads}
    for _ in range(turns):
        for name, work in workloads.items():
            started, done = time.perf_counter(), 0.0
            while (elapsed := time.perf_counter() - started) < seconds / turns:
                done += work()
            samples[name].append(done / elapsed)
    return {name: float(np.median(values)) for name, values in samples.items()}


@compiled(static_argnums=0)
def _evaluate(game: Game, evaluator: Evaluator, states: State) -> Evaluation:
    return evaluator(game, states, jax.random.key(0))


def _middle_game_states(game: Game, count: int) -> State:
    moves = game.max_moves // 4
    return draw_openings(Position.start(game), moves, moves, count, np.random.default_rng(0)).states


def matmul_workload() -> Workload:
    side = 1024 if on_cpu() else 8192
    matrix = jax.device_put(np.random.default_rng(0).random((side, side), np.float32))
    product = jax.jit(lambda matrix: jax.numpy.matmul(matrix, matrix, precision="highest"))

    def work() -> float:
        product(matrix).block_until_ready()
        return 2 * side**3

    return work


def network_workload(game: Game, evaluator: Evaluator, batch_size: int) -> Workload:
    states = jax.device_put(_middle_game_states(game, batch_size))

    def work() -> float:
        jax.block_until_ready(_evaluate(game, evaluator, states))
        return batch_size

    return work


def training_workload(game: Game, model: Model) -> Workload:
    trainer, random = Trainer(model, TrainingConfig()), np.random.default_rng(0)
    count = trainer.batch_size * trainer.steps_per_call
    targets, states = (
        np.zeros((count, game.num_actions), np.float16),
        _middle_game_states(game, count),
    )
    columns: Any = jax.device_put((states, targets, np.zeros(count, np.float32), targets))

    def work() -> float:
        trainer.train([(game, Examples(*columns))] * 2, random, progress=0)
        return 2 * count

    return work


def search_workload(
    game: Game, evaluator: Evaluator, simulations: int, counted: str = "simulations", **changes: Any
) -> Workload:
    """`counted` may also be "evaluations", which leaves out the simulations that needed none."""
    searcher, start = Searcher(), Position.start(game)
    settings = Settings(simulations, max_time=0, early_stop=False, reuse_subtree=False, **changes)
    return lambda: getattr(searcher.search(start, evaluator, settings), counted)


def selfplay_workload(game: Game, evaluator: Evaluator) -> Workload:
    stream = SelfPlay(Position.start(game), SelfPlayConfig(), seed=0)

    def work() -> float:
        before = stream.evaluations
        stream.advance(evaluator)
        return stream.evaluations - before

    return work


def bench(game: Game, model: Model, seconds: float) -> dict[str, Any]:
    """Each figure is measured for about `seconds`. The search gets as many threads as XLA."""
    evaluator, threads = model.evaluator(), thread_count()
    search = partial(search_workload, game, evaluator, BENCH_SIMULATIONS, num_threads=threads)
    batch_sizes = (32, 128) if on_cpu() else (1024, 4096)
    measured = rates(
        {
            "matmul": matmul_workload(),
            **{f"network {size}": network_workload(game, evaluator, size) for size in batch_sizes},
            "train": training_workload(game, model),
            "search": search(),
            "search evaluations": search("evaluations"),
            "selfplay": selfplay_workload(game, evaluator),
        },
        seconds,
    )
    network = max(measured[f"network {size}"] for size in batch_sizes)
    operations = model.operations(game)
    return {
        "device": jax.default_backend(),
        "processor": processor_name(),
        "devices": jax.local_device_count(),
        "cores": threads,
        "game": f"{game.name} {game.size_text}",
        "network": str(model.architecture),
        "path": search_path(game, evaluator),
        "form": evaluator.execution.form,
        "precision": evaluator.execution.precision,
        "matmul_gflops": round(measured["matmul"] / 1e9, 1),
        "network_gflops": round(network * operations / 1e9, 1),
        "network_evals_per_s": round(network),
        "train_positions_per_s": round(measured["train"]),
        "search_evals_per_s": round(measured["search evaluations"]),
        "search_sims_per_s": round(measured["search"]),
        "selfplay_evals_per_s": round(measured["selfplay"]),
        "signature": signature(game, evaluator),
    }
