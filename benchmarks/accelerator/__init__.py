"""The figures of a GPU or TPU, and training on one. No command needs network access.

docs/training.md says what to bring along.
"""

import json
import multiprocessing
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

import click
import psutil

from plyzero.cli import options
from plyzero.cli.process import exit_at_once
from plyzero.engine.runtime import available_cores
from plyzero.engine.support.files import write_atomically
from plyzero.selfplay.loop.folder import RunFolder

from . import parts

HEX_CONFIG = Path(__file__).parents[2] / "configs" / "hex-hopper.toml"
PARTS = ("parity", "self_play", "training", "search", "network", "loop")  # the most wanted first
LARGEST_FILE = 15_000_000
LAST_MATCH_MINUTES = 1.5
STOPPING_SECONDS = 5

Job = Callable[[], parts.Figures]


def _serve(job: Job, pipe: Connection) -> None:
    try:
        for figures in job():
            pipe.send(figures)
            if figures is parts.READY:
                pipe.recv()
    except Exception:
        pipe.send({"error": traceback.format_exc()})
    exit_at_once(0)  # without waiting for what the device was playing ahead


class Report:
    """Jobs compile side by side. While one is timed, the others are suspended."""

    def __init__(self, file: Path, minutes: float) -> None:
        self.figures: dict[str, dict[str, Any]] = {}
        self._file, self._started = file, time.monotonic()
        self._deadline = self._started + 60 * minutes
        self._running: dict[Any, tuple[str, Any]] = {}  # by their pipes

    def measure(self, jobs: dict[str, Job]) -> None:
        waiting = list(jobs)
        try:
            while (waiting or self._running) and time.monotonic() < self._deadline:
                while waiting and len(self._running) < available_cores():
                    self._start(name := waiting.pop(0), jobs[name])
                if pipes := wait(list(self._running), self._deadline - time.monotonic()):
                    self._hear(min(pipes, key=list(self._running).index))
        finally:
            for name, process in self._running.values():
                process.kill()
                waiting.append(name)
            self._running.clear()
            for name in waiting:
                self._note(name, {"error": "the time ran out"})

    def _start(self, name: str, job: Job) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(job, theirs), daemon=True)
        with theirs:
            process.start()
        self._running[ours] = name, process

    def _hear(self, pipe: Any) -> None:
        name, process = self._running[pipe]
        try:
            figures = pipe.recv()
        except EOFError:
            process.join()
            del self._running[pipe]
            if process.exitcode:
                self._note(name, {"error": f"its process ended with status {process.exitcode}"})
            return
        if figures is not parts.READY:
            return self._note(name, figures)
        self._note(name, {"ready_after_s": round(time.monotonic() - self._started)})
        self._tell_others(pipe, psutil.Process.suspend)
        pipe.send(None)
        while pipe in self._running and pipe.poll(max(self._deadline - time.monotonic(), 0)):
            self._hear(pipe)
        self._tell_others(pipe, psutil.Process.resume)

    def _tell_others(self, pipe: Any, signal: Callable[[psutil.Process], None]) -> None:
        for other, (_, process) in self._running.items():
            if other is not pipe:
                with suppress(psutil.NoSuchProcess):
                    job = psutil.Process(process.pid)
                    signal(job)
                    for child in job.children():  # the fused kernel's trial, which uses the device
                        signal(child)

    def _note(self, name: str, figures: dict[str, Any]) -> None:
        self.figures.setdefault(name, {}).update(figures)
        click.echo(f"{name}: {figures.get('error') or json.dumps(figures)}")
        write_atomically(self._file, json.dumps(self.figures, indent=1) + "\n")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("file", type=options.FILE)
@click.option(
    "--part", "chosen", type=click.Choice(("machine", *PARTS)), multiple=True, help="Only these."
)
@click.option("--model", default="hex", help="A Hex network.")
@click.option("--boardsize", default="11")
@click.option("--games", type=options.COUNT, help="Games at once.  [default: 2048; 32 on a CPU]")
@click.option("--loop", "loops", multiple=True, default=("go", "gomoku", "chess"), help="A game.")
@click.option("--seconds", type=options.POSITIVE, default=1.0, help="For each figure.")
@click.option("--minutes", type=options.POSITIVE, default=3.8, help="For all of them.")
@options.device
def report(
    file: Path,
    chosen: list[str],
    model: str,
    boardsize: str,
    games: int | None,
    loops: list[str],
    seconds: float,
    minutes: float,
) -> None:
    """Measure everything, and write each figure to FILE, as JSON, when it comes.

    A part that fails leaves its traceback, and the others go on.
    """
    trial, found = parts.Trial(model, boardsize, games, seconds), Report(file, minutes)
    found.measure({"machine": partial(parts.machine, trial)})
    forms = found.figures["machine"].get("forms", ())
    variants = {
        "self_play": {"few games": 1, "many games": 8},
        "network": {form: form for form in forms},
        "loop": {name: name for name in loops},
    }
    jobs: dict[str, Job] = {}
    for name in (name for name in PARTS if name in (chosen or PARTS)):
        job = partial(getattr(parts, name), trial)
        if name in variants:
            jobs |= {f"{name}, {k}": partial(job, value) for k, value in variants[name].items()}
        else:
            jobs[name] = job
    found.measure(jobs)
    if failed := [name for name, figures in found.figures.items() if "error" in figures]:
        raise click.ClickException(f"these parts failed: {'; '.join(failed)}")


@main.command()
@click.argument("folder", type=options.FOLDER)
@click.argument("results", type=options.FOLDER)
@click.option("--minutes", type=options.POSITIVE, default=8.0, help="Of this piece.")
@click.option("--later-minutes", type=options.POSITIVE, help="Of all the pieces still to come.")
@click.option("--model", default="hex", help="For a new run.")
@click.option("--config", type=options.FILE, default=HEX_CONFIG, help="For a new run.")
@options.device
def train(
    folder: Path,
    results: Path,
    minutes: float,
    later_minutes: float | None,
    model: str,
    config: Path,
) -> None:
    """Continue the Hex run in FOLDER, or begin it, and copy what is worth keeping to RESULTS.

    It ends at most 90 seconds after --minutes. RESULTS can be the next piece's FOLDER.
    """
    source = RunFolder(folder)
    if any(results.glob("*.safetensors*")):
        raise click.ClickException(f"{results} already holds a run; name a new folder")
    _join_parts(folder)
    command = [sys.executable, "-m", "plyzero.cli", "loop", folder, "--minutes", str(minutes)]
    command += ["--later-minutes", str(later_minutes)] if later_minutes else []
    command += [] if source.state.exists() else ["--model", model, "--config", config]
    earlier = len(source.read_metrics())
    with subprocess.Popen(command) as process:
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(60 * (minutes + LAST_MATCH_MINUTES) - 2 * STOPPING_SECONDS)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOPPING_SECONDS)
            process.kill()  # a run that has ended may still be waiting for a compiler
            _copy_run(source, results)
    trained = [row for row in source.read_metrics()[earlier:] if "policy_loss" in row]
    if len(steady := [row for row in trained[len(trained) // 2 :] if "promoted" not in row]) > 1:
        click.echo(f"in the second half of the training: {json.dumps(parts.rates_of(steady))}")
    if process.returncode:
        raise click.ClickException(f"the run did not finish; what it had saved is in {results}")


def _copy_run(run: RunFolder, results: Path) -> None:
    """A file that is too large goes in numbered parts."""
    results.mkdir(parents=True, exist_ok=True)
    paths = {path.name: path for path in (run.config, run.best, run.state, run.metrics, run.plot)}
    if checkpoints := sorted(set(run.checkpoints.glob("round-*")) - {run.checkpoint(0)}):
        paths["candidate.safetensors"] = checkpoints[-1]
    for name, path in paths.items():
        content = path.read_bytes() if path.exists() else b""
        for number, first in enumerate(range(0, len(content), LARGEST_FILE)):
            suffix = f".part{number:03}" * (len(content) > LARGEST_FILE)
            write_atomically(results / f"{name}{suffix}", content[first : first + LARGEST_FILE])


def _join_parts(folder: Path) -> None:
    for first in folder.glob("*.part000"):
        if not (whole := first.with_suffix("")).exists():
            pieces = sorted(folder.glob(f"{whole.name}.part[0-9]*"))
            write_atomically(whole, b"".join(map(Path.read_bytes, pieces)))
