"""What `plyzero train` and `plyzero label` share: the teacher, and the games that it is shown."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

from ..engine.errors import InputError, describe
from ..engine.games import Game, make_game
from ..engine.records.formats import read_files
from ..engine.records.record import GameRecord
from ..engine.runtime import available_cores, limit_threads, thread_count
from ..engine.support.devices import current_device
from ..models.catalogue import find_model, load_evaluator
from ..selfplay.learn.examples import by_game
from ..selfplay.learn.labelling import Labeller
from ..selfplay.learn.opinions import LISTED_MOVES
from ..selfplay.learn.starts import random_starts, recorded_starts
from ..selfplay.learn.teachers import NetworkTeacher, ProgramTeacher, Teacher
from ..selfplay.play.stream import SelfPlayConfig
from . import options
from .program_specs import names_program, parse_program

MOST_CORES_UNASKED = 8  # each gets 16 positions of a batch

Boards = dict[Game, list[GameRecord]]  # with the games to begin from, if there are any


def teaching_options(function: Any) -> Any:
    decorators: list[Callable[[Any], Any]] = [
        options.game_option(
            None,
            "For files that do not state theirs, or are of your own game. With only a teacher,"
            " one or more variants, like gomoku,renju.",
        ),
        click.option(
            "--boardsize",
            metavar="SIZE",
            help="For files that do not state theirs. With only a teacher, one or more, like 9,13.",
        ),
        click.option("--nodes", type=options.COUNT, default=5000, help="A program's, a position."),
        click.option(
            "--lines",
            type=click.IntRange(1, LISTED_MOVES),
            default=6,
            help="Best moves that a program is asked for.",
        ),
        click.option(
            "--timeout", type=options.POSITIVE, help="Seconds before a silent program has failed."
        ),
        options.declared(SelfPlayConfig, "random_moves"),
        click.option(
            "--labels-per-game",
            type=options.COUNT,
            help="End a game after so many, to stay near the positions in FILES.",
        ),
        click.option("--cores", type=options.COUNT, help="CPU cores.  [default: all, up to 8]"),
    ]
    for decorate in reversed(decorators):
        function = decorate(function)
    return function


def use_cores(cores: int | None) -> None:
    limit_threads(min(cores or MOST_CORES_UNASKED, available_cores()))


@dataclass(frozen=True)
class Teaching:
    name: str
    labellers: list[Labeller]
    calibration: np.ndarray | None


@contextmanager
def teaching(
    word: str,
    boards: Boards,
    random: np.random.Generator,
    nodes: int,
    lines: int,
    timeout: float | None,
    random_moves: int,
    labels_per_game: int | None,
) -> Iterator[Teaching]:
    """The teacher's programs, if it has any, run until the end."""
    with ExitStack() as running:
        labellers, name, calibration = [], Path(word).name, None
        for board, records in boards.items():
            teacher: Teacher
            if names_program(word, board):
                spec = parse_program(word)
                made = (spec.make(timeout=timeout) for _ in range(thread_count()))
                copies = [running.enter_context(closing(program)) for program in made]
                for program in copies:
                    program.start(board)
                budget = spec.program.nodes or nodes
                teacher = ProgramTeacher(copies, spec.name, lines, budget)
                name = f"{spec.name}, {lines} lines at {budget} nodes"
            else:
                teacher = NetworkTeacher(load_evaluator(word, board, current_device().platform))
            starts = (
                recorded_starts(records, random)
                if records
                else random_starts(board, random, random_moves)
            )
            labellers.append(Labeller(board, teacher, starts, random, labels_per_game))
            calibration = teacher.calibration(board)
        yield Teaching(name, labellers, calibration)


def network_files(board: Game, *words: str | None) -> list[Path]:
    return [find_model(word, board) for word in words if word and not names_program(word, board)]


def boards_for(files: tuple[Path, ...], game: str | None, boardsize: str | None) -> Boards:
    if not files:
        names, sizes = (game or "hex").split(","), (boardsize or "").split(",")
        wanted = [make_game(name, size or None) for name in names for size in sizes]
        _check_one_family(wanted)
        return {board: [] for board in wanted}
    records = games_in(files, game, boardsize)
    if any(record.fen for record in records):
        click.echo("skipped the games that begin from a FEN", err=True)
    if not (boards := by_game(record for record in records if not record.fen)):
        raise InputError("these files hold no move to begin from")
    return boards


def games_in(files: tuple[Path, ...], game: str | None, boardsize: str | None) -> list[GameRecord]:
    """Those that have a move, all of one game."""
    records = read_files(files, game, boardsize, _name_skipped)
    named = [make_game(game)] if game else []
    _check_one_family([*named, *by_game(records)])
    return [record for record in records if len(record.moves) > record.setup]


def _check_one_family(boards: list[Game]) -> None:
    if len(families := sorted({board.family for board in boards})) > 1:
        raise InputError(f"a network learns one game, not {' and '.join(families)}")


def _name_skipped(error: InputError) -> None:
    click.echo(f"skipped {describe(error)}", err=True)
