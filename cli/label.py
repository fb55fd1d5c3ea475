"""`plyzero label`."""

import math
from pathlib import Path
from typing import Any

import click
import numpy as np

from ..engine.errors import InputError
from ..engine.games import Game
from ..engine.search.evaluators import Evaluator
from ..engine.support.files import exclusive_folder
from ..models.catalogue import SUFFIX, find_model, load_weights, shipped_names
from ..selfplay.learn.label_files import LabelFile, LabelWriter, paths_in
from . import options
from .display import Display, print_figures
from .teaching import Teaching, boards_for, teaching, teaching_options, use_cores

SAVE_SECONDS = 60


@click.command()
@click.argument("files", nargs=-1, type=options.RECORDS)
@click.option("--out", required=True, type=options.FOLDER, help="The folder of labels to add to.")
@click.option("--teacher", required=True, metavar="NETWORK|PROGRAM", help="As in `plyzero match`.")
@click.option(
    "--model",
    metavar="NAME|PATH",
    help="The student, read again as it changes.  [default: the shipped network, or random moves]",
)
@click.option("--positions", type=options.COUNT, help="Stop once the folder has so many.")
@click.option("--minutes", type=options.POSITIVE, help="Stop after this long.")
@options.network
@teaching_options
@options.seed
@options.as_json
@options.device
def label(
    files: tuple[Path, ...],
    out: Path,
    teacher: str,
    model: str | None,
    positions: int | None,
    minutes: float | None,
    game: str | None,
    boardsize: str | None,
    cores: int | None,
    seed: int,
    as_json: bool,
    **asking: Any,
) -> None:
    """Keep a teacher's answers, for `plyzero train`. The same command adds more.

    The positions come from games of the student and the teacher. Those begin from the positions in
    FILES, if there are any.
    """
    use_cores(cores)
    boards = boards_for(files, game, boardsize)
    student = _Student(model, board := next(iter(boards)))
    known = [LabelFile.at(path) for path in paths_in(out)]
    if other := next((file for file in known if file.game.family != board.family), None):
        raise InputError(f"{out} holds labels for {other.game.name}, not for {board.name}")
    before = sum(file.positions + file.held_out for file in known)
    # With the same seed, a second start would label the same positions again.
    random = np.random.default_rng([seed, before])
    with teaching(teacher, boards, random, **asking) as taught, exclusive_folder(out):
        writer = LabelWriter(out, taught.name, taught.calibration)
        try:
            count, seconds = _label(taught, student, writer, before, positions, minutes)
        finally:
            writer.flush()
    rate = round((count - before) / seconds, 1)
    print_figures({"positions": count, "new": count - before, "positions_per_s": rate}, as_json)


class _Student:
    """`plyzero train` may be writing its file meanwhile, and may not have begun yet."""

    def __init__(self, name: str | None, board: Game) -> None:
        name = name or (board.family if board.family in shipped_names(board) else None)
        if name and name.endswith(SUFFIX) and not Path(name).exists():
            click.echo(f"until {name} exists, random moves stand in for it", err=True)
            self._path = Path(name)
        else:
            self._path = find_model(name, board) if name else None
        self._loaded: dict[Game, tuple[int, Evaluator]] = {}

    def on(self, board: Game) -> Evaluator | None:
        if self._path and self._path.exists():
            changed = self._path.stat().st_mtime_ns
            if self._loaded.get(board, [None])[0] != changed:
                # With no probes, so that new weights compile nothing.
                evaluator = load_weights(str(self._path), board).evaluator()
                self._loaded[board] = (changed, evaluator)
        return self._loaded[board][1] if board in self._loaded else None


def _label(
    taught: Teaching,
    student: _Student,
    writer: LabelWriter,
    count: int,
    positions: int | None,
    minutes: float | None,
) -> tuple[int, float]:
    wanted, seconds = positions or math.inf, 60 * (minutes or math.inf)
    before, next_save = count, SAVE_SECONDS
    with Display(seconds) as display:
        while count < wanted and (count == before or display.elapsed < seconds):
            for labeller in taught.labellers:
                labels = labeller.next_labels(student.on(labeller.game))
                writer.add(labeller.game, labels)
                count += len(labels.lines)
                status = f"{count:,} positions, {(count - before) / display.elapsed:,.0f} a second"
                display.update(status, (count - before) / (wanted - before))
            if display.elapsed >= next_save:
                writer.flush()
                next_save = display.elapsed + SAVE_SECONDS
        return count, display.elapsed
