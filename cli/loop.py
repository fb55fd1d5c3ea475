"""`plyzero loop`."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from ..engine.errors import InputError
from ..engine.runtime import available_cores, limit_threads
from ..engine.support.devices import on_cpu
from ..engine.support.files import exclusive_folder
from ..engine.support.memory import check_fits, host_bytes
from ..models.catalogue import load_model
from ..models.own.model import architecture_named
from ..selfplay.loop.cluster import cluster_pool
from ..selfplay.loop.config import LoopConfig, default_config
from ..selfplay.loop.events import event_log
from ..selfplay.loop.folder import RunFolder
from ..selfplay.loop.plots import draw_progress
from ..selfplay.loop.pools import InlinePool, RemotePool, WorkerPool
from ..selfplay.loop.run import Run
from ..selfplay.loop.workers import ProcessWorker, ThreadWorker
from . import options
from .display import Display, clock_text, print_figures

PLOT_SECONDS = 120
WORKER_BYTES = 400e6  # at the least
CUT_OFF_SHARE_OF_NOTE = 0.05
COMPILING = "compiling what the cache lacks, which can take minutes the first time"


@click.command()
@click.argument("folder", type=options.FOLDER)
@options.game_option(None, "The game.  [default: hex]")
@options.boardsize
@click.option("--minutes", type=options.POSITIVE, help="Stop after this long.")
@click.option(
    "--later-minutes",
    type=options.POSITIVE,
    help="Time that later starts will add. The rate falls over all of it; the last match waits.",
)
@click.option("--rounds", type=options.COUNT, help="Stop after this many more rounds.")
@click.option("--config", type=options.FILE, help="A TOML file of settings.")
@click.option("--model", metavar="NAME|PATH", help="Begin a new run from these weights.")
@options.trained_network
@click.option("--workers", type=options.COUNT, help="Self-play workers.  [default: one a core]")
@click.option("--ray", metavar="HOST:PORT", help="Run the workers on this Ray cluster.")
@click.option("--seed", type=options.SEED, help="Seed of a new run.  [default: 0]")
@options.as_json
@options.device
def loop(
    folder: Path,
    minutes: float | None,
    later_minutes: float | None,
    rounds: int | None,
    config: Path | None,
    model: str | None,
    network: str | None,
    workers: int | None,
    ray: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Learn a game from its rules, in FOLDER: play, train, test, promote.

    The same command continues the run. With no limit it goes on until it is interrupted.
    """
    if later_minutes and not minutes:
        raise InputError("--later-minutes needs --minutes")
    deadline = time.monotonic() + (minutes or math.inf) * 60
    run_folder = RunFolder(folder)
    run_folder.check_usable()
    is_new = not run_folder.state.exists()
    settings = _settings(LoopConfig(), run_folder, config, flags)
    board = settings.board()
    if not ray:
        # Training is a little under half of the work, and shares the cores with self-play.
        limit_threads(max(1, (workers or available_cores()) // 2))
    if is_new:  # not before the threads are limited, since this starts JAX
        defaults = default_config(board, bool(model), bool(network))
        settings = _settings(defaults, run_folder, config, flags)
    architecture = architecture_named(network)
    start = load_model(model, board) if model and is_new else None
    with (
        exclusive_folder(folder),
        Display(deadline - time.monotonic()) as display,
        closing(_pool(workers, ray)) as pool,
    ):
        display.update(COMPILING)
        run = Run(run_folder, settings, start, architecture)
        first = run.progress.round
        display.note(
            f"{'starting' if is_new else f'continuing after round {first} of'} {folder}:"
            f" {board.name} {board.size_text}, {run.trainer.architecture}, workers: {pool.size}"
        )
        if run.shortfall:
            display.note(f"training begins after {run.shortfall:,} more positions (replay.fill)")
        count, later = rounds or math.inf, 60 * (later_minutes or 0)
        each_round = run.rounds(pool, deadline, count, later)
        with closing(each_round), event_log(run_folder) as log_round:
            _follow(run, each_round, count, display, log_round)
        if run.shortfall:
            display.note("the window is not full yet, so nothing was trained; run it again")
        if not run.progress.best_round:
            held = (
                "the network that the run began with" if run.progress.from_weights else "untrained"
            )
            display.note(f"no round has been promoted, so {run_folder.best} is still {held}")
    progress = run.progress
    figures = {
        "rounds": progress.round,
        "games": progress.games,
        "positions": progress.positions,
        "core_hours": round(progress.core_seconds / 3600, 3),
        "best_round": progress.best_round,
        "best_elo": round(progress.best_elo),
        "best_is_trained": bool(progress.best_round or progress.from_weights),
        "best": str(run_folder.best),
    }
    print_figures(figures, as_json)


def _settings(
    settings: LoopConfig, folder: RunFolder, file: Path | None, flags: dict[str, Any]
) -> LoopConfig:
    """The run's own settings, changed by the file, changed by the flags."""
    if folder.config.exists():
        settings = settings.merged_with_file(folder.config)
    if file:
        settings = settings.merged_with_file(file)
    return settings.updated({name: value for name, value in flags.items() if value is not None})


def default_workers() -> int:
    """One a core, if there is memory for them and for the trainer."""
    return max(min(available_cores(), int(host_bytes() // WORKER_BYTES) - 1), 1)


def _pool(workers: int | None, ray: str | None) -> WorkerPool:
    if ray:
        return cluster_pool(ray, workers)
    if not on_cpu():
        if (workers or 1) > 1:
            raise InputError("one worker drives all this host's accelerators; leave out --workers")
        return RemotePool([ThreadWorker])
    size = workers or default_workers()
    check_fits(size * WORKER_BYTES, "--workers")
    return InlinePool() if size == 1 else RemotePool([ProcessWorker] * size)


def _follow(
    run: Run,
    each_round: Iterable[dict[str, Any]],
    rounds: float,
    display: Display,
    log_round: Callable[[dict[str, Any]], None],
) -> None:
    def plot() -> None:
        title = f"Learning {run.config.game} from self-play: {run.progress.games:,} games"
        rows = run.folder.read_metrics()
        draw_progress(rows, run.folder.ladder(rows), run.folder.plot, title)

    recent = deque([(time.monotonic(), run.progress.games)], maxlen=20)
    next_plot, has_warned = 0.0, False
    for done, metrics in enumerate(each_round, 1):
        log_round(metrics)
        recent.append((time.monotonic(), metrics["games"]))
        rate = (recent[-1][1] - recent[0][1]) / (recent[-1][0] - recent[0][0])
        if done == 1:
            display.note(f"compiling and the first round took {clock_text(display.elapsed)}")
        if verdict := _verdict(metrics):
            display.note(verdict)
        cut_off = metrics["cut_off_share"] or 0
        if cut_off > CUT_OFF_SHARE_OF_NOTE and not has_warned:
            has_warned = True
            display.note(f"{cut_off:.0%} of a round's games were cut off by the game's max_moves")
        status = (
            f"round {metrics['round']}, {metrics['board']}, {metrics['games']} games,"
            f" {rate:.1f} games/s, best at {metrics['best_elo']:+.0f} Elo"
        )
        status += f", {cut_off:.0%} cut off" * (cut_off > 0)
        status += f", {run.shortfall:,} positions before training" * (run.shortfall > 0)
        display.update(status, done / rounds)
        if display.elapsed >= next_plot:
            plot()
            next_plot = display.elapsed + min(PLOT_SECONDS, max(display.elapsed, 15))
    plot()


def _verdict(metrics: dict[str, Any]) -> str:
    if "candidate_elo" in metrics and "promoted" not in metrics:
        return f"round {metrics['round']} is rated at {metrics['candidate_elo']:+.0f} Elo"
    if "start_score" in metrics:
        games = metrics["start_games"]
        result = f"{metrics['start_score']:.0%} in {games} games against the network it began with"
    elif "gate_score" in metrics:
        result = f"{metrics['gate_score']:.0%} against the best"
    else:
        return ""
    return f"round {metrics['round']} scored {result}: {'not ' * (not metrics['promoted'])}promoted"
