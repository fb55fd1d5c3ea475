"""`plyzero train`."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from ..engine.errors import InputError, describe
from ..engine.games import Game, make_game
from ..engine.records.formats import files_in, read_files
from ..engine.records.record import GameRecord
from ..engine.runtime import available_cores, limit_threads
from ..engine.search.evaluators import hints_of
from ..engine.support.devices import current_device
from ..engine.support.outputs import check_output
from ..models.catalogue import find_model, load_evaluator, load_model
from ..models.resnet.architecture import Architecture
from ..models.resnet.model import Model
from ..models.training import Trainer, TrainingConfig
from ..selfplay.examples import by_game, can_be_learned
from ..selfplay.replay import ReplayWindow
from ..selfplay.teaching import Course, random_starts, recorded_starts
from . import options
from .display import Display, print_figures

STEPS_PER_REPORT = 24
SAVE_SECONDS = 60
MOST_CORES_UNASKED = 8  # each gets 16 positions of a batch


@click.command()
@click.argument("files", nargs=-1, type=options.RECORDS)
@click.option("--out", required=True, type=options.FILE, help="The weight file to write.")
@click.option("--model", metavar="NAME|PATH", help="Start from these weights, not random ones.")
@click.option("--teacher", metavar="NAME|PATH", help="Learn from this network, not from results.")
@options.record_game
@click.option(
    "--boardsize",
    metavar="SIZE",
    help="For files that do not state theirs. With only a teacher, one or more, like 9,13.",
)
@click.option("--epochs", type=options.POSITIVE, default=3.0, help="Uses of each position.")
@click.option("--steps", type=options.COUNT, help="Updates to make, in place of --epochs.")
@click.option("--minutes", type=options.POSITIVE, help="With a teacher: stop after this long.")
@click.option("--cores", type=options.COUNT, help="CPU cores to use.  [default: all, up to 8]")
@options.declared(Architecture)
@options.declared(TrainingConfig)
@options.seed
@options.as_json
@click.pass_context
@options.device
def train(
    context: click.Context,
    files: tuple[Path, ...],
    out: Path,
    model: str | None,
    teacher: str | None,
    game: str | None,
    boardsize: str | None,
    epochs: float,
    steps: int | None,
    minutes: float | None,
    cores: int | None,
    seed: int,
    as_json: bool,
    **settings: Any,
) -> None:
    """Fit a network to the games in FILES, in any format of `plyzero convert`, or to a teacher.

    The teacher's lessons begin from the positions in FILES, if there are any. They last for
    --minutes or --steps, and the weights are saved as they go.
    """
    if not files and not teacher:
        raise InputError("give FILES of games to learn from, or --teacher")
    if teacher and not minutes and not steps:
        raise InputError("with --teacher, say how long to learn: --minutes or --steps")
    if minutes and not teacher:
        raise InputError("--minutes goes with --teacher; for files give --epochs or --steps")
    check_output(out, "weights", inputs=files_in(files))
    shape = {name: settings.pop(name) for name in Architecture.declarations()}
    config, random = TrainingConfig(**settings), np.random.default_rng(seed)
    limit_threads(min(cores or MOST_CORES_UNASKED, available_cores()))
    if files:
        groups = _games_to_learn(files, game, boardsize, None if teacher else config)
    else:
        groups = {
            make_game(game or "hex", size or None): [] for size in (boardsize or "").split(",")
        }

    board = next(iter(groups))
    check_output(
        out, "weights", inputs=[find_model(name, board) for name in (model, teacher) if name]
    )
    start = load_model(model, board) if model else Model.random(board, Architecture(**shape), seed)
    given = {name: size for name, size in shape.items() if options.was_given(context, name)}
    if (wanted := start.architecture.updated(given)) != start.architecture:
        start = start.grown(wanted, seed)
    trainer = Trainer(start, config)

    def save(origin: dict[str, Any], calibration: Any = None) -> None:
        curve = None if calibration is None else tuple(np.round(calibration.tolist(), 3).tolist())
        origin = origin | {"start": start.provenance}
        replace(trainer.model(), provenance=origin, calibration=curve).save(out)

    if teacher:
        teachers = {
            board: (
                load_evaluator(teacher, board, current_device().platform),
                recorded_starts(records, random) if records else random_starts(board, random),
            )
            for board, records in groups.items()
        }
        origin = {"method": "taught", "teacher": Path(teacher).name}
        course = Course(trainer, teachers, epochs, random)
        curve = hints_of(teachers[board][0], board).calibration
        figures = _follow(course, steps, minutes, lambda amounts: save(origin | amounts, curve))
    else:
        amounts, losses = _fit(trainer, groups, steps, epochs, random)
        save({"method": "fitted to game records", **amounts})
        figures = amounts | losses
    print_figures({name: round(value, 4) for name, value in figures.items()}, as_json)


def _games_to_learn(
    files: tuple[Path, ...], game: str | None, boardsize: str | None, config: TrainingConfig | None
) -> dict[Game, list[GameRecord]]:
    """Without a `config` only their positions are wanted, so they need no result."""
    records = read_files(files, game, boardsize, _name_skipped)
    if any(record.fen for record in records):
        click.echo("skipped the games that begin from a FEN", err=True)
        records = [record for record in records if not record.fen]
    named = [make_game(game)] if game else []
    families = sorted({board.family for board in (*named, *by_game(records))})
    if len(families) > 1:
        raise InputError(f"a network learns one game, not {' and '.join(families)}")
    if config:
        records = [r for r in records if can_be_learned(r, config) and r.learned_policies().any()]
    if not (groups := by_game(record for record in records if len(record.moves) > record.setup)):
        raise InputError("these files hold no move of a finished game to learn from")
    return groups


def _fit(
    trainer: Trainer,
    groups: dict[Game, list[GameRecord]],
    steps: int | None,
    epochs: float,
    random: np.random.Generator,
) -> tuple[dict[str, int], dict[str, float]]:
    window, losses = ReplayWindow(), {}
    for records in groups.values():
        window.add("", records, trainer.config)
    steps = steps or math.ceil(epochs * window.size / trainer.batch_size)
    with Display() as display:
        for done in range(0, steps, STEPS_PER_REPORT):
            count = min(STEPS_PER_REPORT, steps - done)
            sample = window.sample(count, trainer.batch_size, random, trainer.steps_per_call)
            losses = trainer.train(sample, random, done / steps)
            status = f"step {done + count} of {steps}, policy loss {losses['policy_loss']:.3f}"
            display.update(status, (done + count) / steps)
    games = sum(map(len, groups.values()))
    return {"games": games, "positions": window.size, "steps": steps}, losses


def _follow(
    course: Course, steps: int | None, minutes: float | None, save: Callable[[dict[str, int]], None]
) -> dict[str, float]:
    most_steps, seconds = steps or math.inf, 60 * (minutes or math.inf)
    share, next_save, figures, losses = 0.0, SAVE_SECONDS, {}, {}
    try:
        with Display(seconds) as display:

            def show(positions: int) -> None:
                status = f"{positions:,} positions, step {course.steps}"
                if losses:
                    status += f", {losses['policy_accuracy']:.0%} of moves are the teacher's"
                display.update(status, share)

            while share < 1:
                losses = course.next_round(share, most_steps - course.steps, show)
                figures = {"positions": course.positions, "steps": course.steps}
                share = max(course.steps / most_steps, display.elapsed / seconds)
                if display.elapsed >= next_save:
                    save(figures)
                    next_save = display.elapsed + SAVE_SECONDS
            return figures | losses
    finally:
        if figures:
            save(figures)


def _name_skipped(error: InputError) -> None:
    click.echo(f"skipped {describe(error)}", err=True)
