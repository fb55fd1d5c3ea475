"""What to run when a GPU or TPU is to hand. No command needs network access.

docs/training.md says what to bring along.
"""

import json
import math
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click
import jax
import numpy as np

from plyzero.cli import options
from plyzero.cli.process import run
from plyzero.engine.games import Game, make_game
from plyzero.engine.position import Position
from plyzero.engine.records import packed
from plyzero.engine.search.batching import evaluate
from plyzero.engine.support.devices import current_device, host, local_mesh, on_cpu, on_device
from plyzero.engine.support.files import write_atomically
from plyzero.models.backends.tuning import candidates, processor_name
from plyzero.models.catalogue import load_evaluator, load_model
from plyzero.models.resnet.evaluator import NetworkEvaluator
from plyzero.models.resnet.model import Model
from plyzero.models.training import Trainer, TrainingConfig
from plyzero.selfplay.bench import speed
from plyzero.selfplay.learn.examples import examples_of
from plyzero.selfplay.loop.config import LoopConfig
from plyzero.selfplay.loop.folder import RunFolder
from plyzero.selfplay.loop.pools import RemotePool
from plyzero.selfplay.loop.run import Run
from plyzero.selfplay.loop.workers import ThreadWorker
from plyzero.selfplay.play.openings import draw_openings
from plyzero.selfplay.play.stream import SelfPlay, SelfPlayConfig

HEX_CONFIG = Path(__file__).parents[1] / "configs" / "hex.toml"
LOOP_TIMINGS = 15  # the loop is timed for this many times as long as any other figure
LARGEST_GAMES_FILE = 15e6

Figures = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    name: str
    game: Game
    model: Model
    games: int
    seconds: float

    def timed(self, work: speed.Workload) -> Figures:
        """The first call is mostly compilation."""
        started = time.perf_counter()
        work()
        first = round(time.perf_counter() - started, 1)
        rate = speed.rates({"": work}, self.seconds, turns=3)[""]
        return {"per_s": round(rate), "first_call_s": first}

    def forms(self) -> dict[str, NetworkEvaluator]:
        return {
            f"{execution.form} {execution.precision}": self.model.evaluator(execution)
            for execution in candidates()
        }


def machine(trial: Trial) -> Figures:
    execution = trial.model.evaluator().execution
    return {
        "device": f"{local_mesh().size} x {processor_name()}",
        "back_end": current_device().platform,
        "python": platform.python_version(),
        **{name: version(name) for name in ("jax", "flax", "optax")},
        "XLA_FLAGS": os.environ.get("XLA_FLAGS", ""),
        "network": f"{trial.model.architecture} on {trial.game.size_text}",
        "chosen_form": f"{execution.form} {execution.precision}",
    }


def parity(trial: Trial) -> Figures:
    """Each form's largest difference from the CPU. float32 may mean TF32 on a GPU."""
    game, cells = trial.game, trial.game.width * trial.game.height
    start, random = Position.start(game), np.random.default_rng(0)
    states = draw_openings(start, 1, cells // 3, 64, random).states
    legal = states.labels == 0

    def outputs(evaluator: Any) -> dict[str, np.ndarray]:
        found = jax.device_get(evaluate(game, evaluator, states))
        odds = np.exp(found.logits - found.logits.max(1, keepdims=True)) * legal
        return {"value": found.value, "prior": odds / odds.sum(1, keepdims=True)}

    expected = outputs(load_evaluator(trial.name, game, "cpu"))
    return {
        form: {name: float(abs(found - expected[name]).max()) for name, found in both.items()}
        for form, evaluator in trial.forms().items()
        for both in [outputs(evaluator)]
    }


def network(trial: Trial) -> Figures:
    """Evaluations, by form and batch."""
    return {
        f"{form}, batch {size}": trial.timed(speed.network_workload(trial.game, evaluator, size))
        for form, evaluator in trial.forms().items()
        for size in sorted({max(trial.games // 32, 1), max(trial.games // 8, 1), trial.games})
    }


def search(trial: Trial) -> Figures:
    """Simulations from the empty board, with the network on each device."""
    return {
        f"{kind}, {simulations} simulations": trial.timed(
            speed.search_workload(trial.game, evaluator, simulations)
        )
        for kind in dict.fromkeys(("cpu", current_device().platform))
        for evaluator in [load_evaluator(trial.name, trial.game, kind)]
        for simulations in (trial.games, 16 * trial.games)[: 1 if kind == "cpu" else 2]
    }


def self_play(trial: Trial) -> Figures:
    """Positions, at 16 simulations each."""
    config, evaluator = SelfPlayConfig(parallel_games=trial.games), trial.model.evaluator()
    stream, finished = SelfPlay(Position.start(trial.game), config, seed=0), []

    def work() -> float:
        before = stream.positions
        finished.extend(stream.advance(evaluator))
        return stream.positions - before

    figures = trial.timed(work)
    ended = [game.record for game in finished if game.record.ending == "rules"][:100]
    agreeing = sum(record.last_position().black_value == record.black_value for record in ended)
    return figures | {"results_confirmed_on_the_cpu": f"{agreeing} of {len(ended)}"}


def training(trial: Trial) -> Figures:
    """Positions, and the losses of one batch on each device."""
    figures = trial.timed(speed.training_workload(trial.game, trial.model))
    with on_device(host()):
        stream = SelfPlay(Position.start(trial.game), SelfPlayConfig(simulations=2), 0, limit=2)
        config = TrainingConfig()
        examples = examples_of(list(stream.play_all(trial.model.evaluator())), config)
    for device in dict.fromkeys((host(), current_device())):
        with on_device(device):
            trainer = Trainer(trial.model, replace(config, batch_size=32))
            rows = np.arange(trainer.batch_size) % len(examples.value)
            sample = [(trial.game, jax.tree.map(lambda array, rows=rows: array[rows], examples))]
            figures[device.platform] = trainer.train(sample, np.random.default_rng(0), 0)
    return figures


def loop(trial: Trial) -> Figures:
    """Self-play, writing and training together, after the first round that trains."""
    settings = {
        "boardsize": trial.game.size_text,
        "stages": [],
        "selfplay": {"parallel_games": trial.games},
        "replay": {"fill": 0, "window": 1_000_000},
    }
    rows: list[Figures] = []
    with tempfile.TemporaryDirectory() as folder, closing(RemotePool([ThreadWorker])) as pool:
        learning = Run(RunFolder(Path(folder)), LoopConfig().merged(settings), trial.model)
        learning.progress.next_gate_at = sys.maxsize
        with closing(learning.rounds(pool, math.inf)) as rounds:
            for row in rounds:
                rows += [row] if rows or "policy_loss" in row else []
                if rows and row["seconds"] - rows[0]["seconds"] > LOOP_TIMINGS * trial.seconds:
                    break
    positions, seconds = (rows[-1][name] - rows[0][name] for name in ("positions", "seconds"))
    return {
        "positions_per_s": round(positions / seconds),
        "device_idle_share": round(sum(row["idle_seconds"] for row in rows[1:]) / seconds, 3),
        "first_training_after_s": rows[0]["seconds"],
    }


# The most wanted come first, in case the time runs out.
PARTS: dict[str, Callable[[Trial], Figures]] = {
    part.__name__: part for part in (machine, parity, search, self_play, training, loop, network)
}


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("file", type=options.FILE)
@click.option("--part", "parts", type=click.Choice(list(PARTS)), multiple=True, help="Only these.")
@click.option("--model", default="hex", help="A Hex network.")
@click.option("--boardsize", default="11")
@click.option("--games", type=options.COUNT, help="Games at once.  [default: 2048; 32 on a CPU]")
@click.option("--seconds", type=options.POSITIVE, default=2.0, help="For each figure.")
@options.device
def report(
    file: Path, parts: list[str], model: str, boardsize: str, games: int | None, seconds: float
) -> None:
    """Measure everything, and write it to FILE as JSON after each part.

    A part that fails leaves its traceback, and the others go on. First calls show compile times
    only while the cache is empty.
    """
    game, figures = make_game("hex", boardsize), {}
    games = games or (32 if on_cpu() else 2048)
    trial = Trial(model, game, load_model(model, game), games, seconds)
    for name in parts or PARTS:
        try:
            figures[name] = PARTS[name](trial)
        except Exception:
            figures[name] = {"error": traceback.format_exc()}
        click.echo(f"{name}: {json.dumps(figures[name], indent=1)}")
        write_atomically(file, json.dumps(figures, indent=1) + "\n")
    if failed := [name for name, part in figures.items() if "error" in part]:
        raise click.ClickException(f"these parts failed: {', '.join(failed)}")


@main.command()
@click.argument("folder", type=options.FOLDER)
@click.argument("results", type=options.FOLDER)
@click.option("--minutes", type=options.POSITIVE, required=True, help="The last match is extra.")
@click.option("--model", default="hex", help="For a new run.")
@click.option("--config", type=options.FILE, default=HEX_CONFIG, help="For a new run.")
@options.device
def train(folder: Path, results: Path, minutes: float, model: str, config: Path) -> None:
    """Continue the Hex run in FOLDER, or begin it, and copy what is worth keeping to RESULTS.

    RESULTS is itself a run that can be continued, with a file of the newest games.
    """
    source, copy = RunFolder(folder), RunFolder(results)
    if copy.state.exists():
        raise click.ClickException(f"{results} already holds a run; name a new folder")
    command = [sys.executable, "-m", "plyzero.cli", "loop", folder, "--minutes", str(minutes)]
    command += [] if source.state.exists() else ["--model", model, "--config", config]
    try:
        status = subprocess.run(command, check=False).returncode
    finally:
        results.mkdir(parents=True, exist_ok=True)
        for path in (source.config, source.best, source.state, source.metrics, source.plot):
            if path.exists():
                shutil.copy(path, results)
        _copy_newest_games(source, results / "newest.games")
    if status:
        raise click.ClickException(f"the run failed; what it had saved is in {results}")


def _copy_newest_games(source: RunFolder, target: Path) -> None:
    """Of the board that was played last."""
    kept, size = [], 0
    for path in sorted(source.replay.glob(f"*{packed.SUFFIX}"), reverse=True):
        for record in packed.read(path):
            if kept and record.game != kept[0].game:
                break
            size += 2 * record.learned_policies().nbytes + 8 * len(record.moves) + 20
            if size > LARGEST_GAMES_FILE:
                return packed.write(target, kept)
            kept.append(record)
    if kept:
        packed.write(target, kept)


if __name__ == "__main__":
    run(main, "accelerator.py")
