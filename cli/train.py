"""`plyzero train`."""

import math
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from ..engine.errors import InputError
from ..engine.games import Game, make_game
from ..engine.records.formats import files_in
from ..engine.records.record import GameRecord
from ..engine.support.files import exclusive_file
from ..engine.support.outputs import check_output
from ..models.catalogue import load_model
from ..models.own.model import architecture_named, check_same_class, random_model
from ..models.resnet.architecture import Architecture
from ..models.training import TAUGHT_WEIGHTS, TrainingConfig
from ..selfplay.learn.examples import can_be_learned
from ..selfplay.learn.label_files import paths_in
from ..selfplay.learn.label_set import LabelSet
from ..selfplay.learn.sources import DataSource, LabelSource, RecordSource, TeacherSource
from ..selfplay.learn.student import FITTED, TAUGHT, Student
from . import options
from .display import Display, print_figures
from .teaching import boards_for, games_in, network_files, teaching, teaching_options, use_cores

SAVE_SECONDS = 60


@click.command()
@click.argument("files", nargs=-1, type=options.RECORDS)
@click.option("--out", required=True, type=options.FILE, help="The weight file to write.")
@click.option("--model", metavar="NAME|PATH", help="Start from these weights, not random ones.")
@options.trained_network
@click.option("--teacher", metavar="NETWORK|PROGRAM", help="Learn from it, not from results.")
@click.option("--epochs", type=options.POSITIVE, default=3.0, help="Uses of each position.")
@click.option("--steps", type=options.COUNT, help="Updates in all, in place of --epochs.")
@click.option("--minutes", type=options.POSITIVE, help="With a teacher or labels: the time in all.")
@click.option("--force", is_flag=True, help="Begin again, and replace whatever weights --out has.")
@teaching_options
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
    network: str | None,
    teacher: str | None,
    epochs: float,
    steps: int | None,
    minutes: float | None,
    force: bool,
    game: str | None,
    boardsize: str | None,
    cores: int | None,
    seed: int,
    as_json: bool,
    **settings: Any,
) -> None:
    """Fit a network to FILES, or to a teacher. After a stop, the same command goes on.

    FILES are games in any format of `plyzero convert`, or folders of `plyzero label`. A teacher's
    games begin from the positions in those games, if there are any.
    """
    has_labels = any(map(paths_in, files))
    _check_sources(files, has_labels, teacher, steps, minutes)
    check_output(out, "weights", inputs=() if has_labels else files_in(files))
    shape = {name: settings.pop(name) for name in Architecture.declarations()}
    given = {name: size for name, size in shape.items() if options.was_given(context, name)}
    names = ("nodes", "lines", "timeout", "random_moves", "labels_per_game")
    asking = {name: settings.pop(name) for name in names}
    if has_labels or teacher:
        settings |= {k: v for k, v in TAUGHT_WEIGHTS.items() if not options.was_given(context, k)}
    config = TrainingConfig(**settings)
    architecture = architecture_named(network)
    use_cores(cores)

    with ExitStack() as held:
        held.enter_context(exclusive_file(out))

        def student_of(board: Game, origin: dict[str, Any]) -> Student:
            if game and any(make_game(name).family != board.family for name in game.split(",")):
                raise InputError(f"these files are of {board.name}, not of {game}")
            check_output(out, "weights", inputs=network_files(board, model, teacher))
            start = (
                load_model(model, board)
                if model
                else random_model(board, architecture.updated(given), seed)
            )
            check_same_class(start.architecture, architecture, str(model))
            return Student(out, start, given, origin, config, seed, begins_again=force)

        source: DataSource
        if has_labels:
            labels = LabelSet(files)
            student = student_of(labels.files[0].game, {"method": TAUGHT})
            student.credit(labels.curves, labels.calibration)
            is_paced = minutes and options.was_given(context, "epochs")
            source = LabelSource(student, labels, epochs if is_paced else None)
        elif teacher:
            boards = boards_for(files, game, boardsize)
            student = student_of(next(iter(boards)), {"method": TAUGHT})
            taught = held.enter_context(teaching(teacher, boards, student.random, **asking))
            student.credit([taught.name], taught.calibration)
            source = TeacherSource(student, taught.labellers, epochs)
        else:
            records = _finished_games(files, game, boardsize, config)
            student = student_of(records[0].game, {"method": FITTED, "games": len(records)})
            source = RecordSource(student, records)
        if not steps and not minutes:
            steps = source.steps_for(epochs * source.positions)
        losses = _follow(source, student, steps, minutes)
        student.finish()
        figures = student.amounts | losses | source.held_out_losses()
    print_figures({name: round(value, 4) for name, value in figures.items()}, as_json)


def _check_sources(
    files: tuple[Path, ...],
    has_labels: bool,
    teacher: str | None,
    steps: int | None,
    minutes: float | None,
) -> None:
    if not files and not teacher:
        raise InputError("give FILES of games or labels to learn from, or --teacher")
    if empty := next((p for p in files if p.is_dir() and not any(p.glob("[!.]*"))), None):
        raise InputError(f"{empty} holds no games or labels yet")
    if has_labels and teacher:
        raise InputError("give labels or --teacher, not both; `plyzero label` adds to labels")
    if has_labels and (other := next((path for path in files if not paths_in(path)), None)):
        raise InputError(f"{other} holds no labels, and games cannot be mixed with them")
    if teacher and not minutes and not steps:
        raise InputError("with --teacher, say how long to learn: --minutes or --steps")
    if minutes and not teacher and not has_labels:
        raise InputError(
            "--minutes goes with a teacher or labels; for games give --epochs or --steps"
        )


def _finished_games(
    files: tuple[Path, ...], game: str | None, boardsize: str | None, config: TrainingConfig
) -> list[GameRecord]:
    records = games_in(files, game, boardsize)
    records = [r for r in records if can_be_learned(r, config) and r.learned_policies().any()]
    if not records:
        raise InputError("these files hold no move of a finished game to learn from")
    return records


def _follow(
    source: DataSource, student: Student, steps: int | None, minutes: float | None
) -> dict[str, float]:
    most_steps, most_minutes, losses = steps or math.inf, minutes or math.inf, {}
    earlier, next_save = student.minutes, SAVE_SECONDS

    def share() -> float:
        return max(student.steps / most_steps, student.minutes / most_minutes)

    def show(positions: int) -> None:
        status = f"{positions:,} positions, step {student.steps}"
        if losses:
            status += f", policy loss {losses['policy_loss']:.3f}"
            status += f", {losses['policy_accuracy']:.0%} of moves agree"
        display.update(status, (share() - first_share) / (1 - first_share))

    if student.steps:
        so_far = f"{student.path} has had {student.steps:,} steps in {earlier:.1f} minutes"
        advice = (
            "going on" if share() < 1 else "ask for more to go on, or give --force to begin again"
        )
        click.echo(f"{so_far}; {advice}", err=True)
    first_share = share()
    try:
        with Display(60 * (most_minutes - earlier) if first_share < 1 else math.inf) as display:
            while share() < 1:
                losses = source.next_round(share(), most_steps - student.steps, show) or losses
                student.minutes = earlier + display.elapsed / 60
                show(source.positions)
                if display.elapsed >= next_save:
                    student.save()
                    next_save = display.elapsed + SAVE_SECONDS
    finally:
        student.save()
    return losses
