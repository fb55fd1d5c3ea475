"""The solver's answers, time and work on solved Hex positions, beside MoHex's.

FILE is tab-separated, with the columns size and winning_moves. If it also has moves and to_play,
each position is solved, and so is the lost one after its first winning move. Otherwise all the
winning openings are looked for. Every position starts with an empty table. Times are CPU times.
"""

import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from plyzero.engine.games import COLOUR_NAMES, Game, make_game
from plyzero.engine.position import Position
from plyzero.engine.solver.in_play import Adviser
from plyzero.engine.solver.solver import Solver
from plyzero.models.catalogue import load_evaluator

from .shared import peers
from .shared.engines import Engine, plays_of
from .shared.games import after
from .shared.tables import Table, read_rows

# MoHex's limit is on the wall clock, which a busy machine inflates.
WALL_SECONDS_PER_SECOND = 10
WARM_UP_NODES = 5


class Case(NamedTuple):
    position: Position
    winning: list[str]


class Result(NamedTuple):
    is_proven: bool
    seconds: float
    nodes: int  # positions whose connections were built


def cases_of(rows: list[dict[str, str]], lost: bool) -> Iterator[Case]:
    for row in rows:
        position = after(make_game("hex", row["size"]), row["moves"].split())
        winning = row["winning_moves"].split()
        position = position.with_turn(COLOUR_NAMES.index(row["to_play"]))
        case = Case(position.play_text(winning[0]), []) if lost else Case(position, winning)
        if not case.position.is_over:
            yield case


def ours(solver: Solver, case: Case, seconds: float) -> Result:
    solver.clear()
    started, before = time.process_time(), solver.analysed
    proof = solver.solve(case.position, lambda _: time.process_time() - started < seconds)
    is_right = case.position.format(proof.move) in case.winning if proof.move is not None else False
    if proof.value is not None and not (is_right if proof.value > 0 else not case.winning):
        raise click.ClickException(
            f"wrong answer for\n{case.position.game.draw(case.position.state)}"
        )
    return Result(proof.value is not None, time.process_time() - started, solver.analysed - before)


def mohexs(program: str, cases: list[Case], seconds: float) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        log, limit = Path(folder) / "log", WALL_SECONDS_PER_SECOND * seconds
        times = []
        with Engine([program, "--logfile-name", log]) as engine:
            engine.send(f"param_dfpn timelimit {limit}")
            engine.send(f"boardsize {cases[0].position.game.width}")
            for position, winning in cases:
                engine.send_all(["dfpn-clear-tt", *plays_of(position)])
                started = engine.since_launch().cpu_seconds
                winner = engine.send(f"dfpn-solve-state {position.mover_name}")
                if winner != "empty" and (winner == position.mover_name) != bool(winning):
                    raise click.ClickException("MoHex disagrees with the file")
                times.append((winner != "empty", engine.since_launch().cpu_seconds - started))
        builds = map(int, re.findall(r"VC builds +(\d+)", log.read_text()))
    return [
        Result(is_proven and used <= seconds, used, nodes)
        for (is_proven, used), nodes in zip(times, builds, strict=True)
    ]


def compiled_solver(game: Game, model: str, is_unguided: bool) -> Solver:
    solver = Adviser().solver(game, load_evaluator(model, game))
    solver.settings = solver.settings.updated({"use_nn": not is_unguided})
    solver.solve(Position.start(game), lambda _: solver.analysed < WARM_UP_NODES)
    solver.clear()
    return solver


def totals(results: list[Result]) -> list[float]:
    return [sum(column) for column in zip(*results, strict=True)]


def openings(solver: Solver, start: Position, expected: list[str]) -> Result:
    started, before = time.process_time(), solver.analysed
    found, _ = solver.winning_moves(start, lambda _: True)
    if {*map(start.format, found)} != {*expected}:
        raise click.ClickException(f"wrong openings on {start.game.size_text}")
    return Result(True, time.process_time() - started, solver.analysed - before)


@click.command(help=__doc__)
@click.argument("file", type=peers.FILE)
@click.option("--size", "sizes", multiple=True, required=True)
@peers.programs("mohex")
@click.option("--model", default="hex")
@click.option("--seconds", default=10.0, help="For each position.")
@click.option("--first", type=int, help="Only this many positions of each size.")
@click.option("--unguided", is_flag=True, help="Solve without the network.")
def main(
    file: Path,
    sizes: tuple[str, ...],
    mohex: str | None,
    model: str,
    seconds: float,
    first: int | None,
    unguided: bool,
) -> None:
    table = Table("Positions", "Proven", "Seconds", "Nodes", "MoHex's proven", "Seconds", "Nodes")
    peers.at_hand("MoHex's columns", mohex=mohex)
    for size in sizes:
        game = make_game("hex", size)
        if not (rows := [row for row in read_rows(file) if row["size"] == size][:first]):
            raise click.ClickException(f"{file} has no row of size {size}")
        solver = compiled_solver(game, model, unguided)
        if "moves" not in rows[0]:
            found = openings(solver, Position.start(game), rows[0]["winning_moves"].split())
            table.row(f"{game.size_text}, all openings", *totals([found]))
            continue
        for kind in ("won", "lost"):
            cases = list(cases_of(rows, kind == "lost"))
            own = totals([ours(solver, case, seconds) for case in cases])
            theirs = totals(mohexs(mohex, cases, seconds)) if mohex else []
            table.row(f"{len(cases)} of {game.size_text}, {kind}", *own, *theirs)
