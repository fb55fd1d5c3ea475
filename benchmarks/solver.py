"""The solver's answers, time and work on solved Hex positions, beside MoHex's.

FILE is tab-separated, with the columns size and winning_moves. If it also has moves and to_play,
each position is solved, and so is the lost one after its first winning move. Otherwise all the
winning openings are looked for. Every position starts with an empty table. Times are CPU times.
"""

import csv
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
import psutil

from plyzero.engine.runtime import configure_jax
from plyzero.engine.support.files import read_text

configure_jax()

from plyzero.engine.games import COLOUR_NAMES, make_game  # noqa: E402
from plyzero.engine.position import Position  # noqa: E402
from plyzero.engine.solver.in_play import Adviser  # noqa: E402
from plyzero.engine.solver.solver import Solver  # noqa: E402
from plyzero.models.catalogue import load_evaluator  # noqa: E402
from plyzero.protocol.clients.gtp import GtpProcess  # noqa: E402

# MoHex's limit is on the wall clock, which a busy machine inflates.
WALL_SECONDS_PER_SECOND = 10


class Case(NamedTuple):
    position: Position
    winning: list[str]


class Result(NamedTuple):
    is_proven: bool
    seconds: float
    nodes: int  # positions whose connections were built


def cases_of(rows: list[dict[str, str]], lost: bool) -> Iterator[Case]:
    for row in rows:
        position, winning = (
            Position.start(make_game("hex", row["size"])),
            row["winning_moves"].split(),
        )
        for text in row["moves"].split():
            position = position.play_text(text)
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


def mohex(program: Path, cases: list[Case], seconds: float) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        log, limit = Path(folder) / "log", WALL_SECONDS_PER_SECOND * seconds
        process = GtpProcess([str(program), "--logfile-name", str(log)], timeout=60 + limit)
        process.send(f"param_dfpn timelimit {limit}")
        process.send(f"boardsize {cases[0].position.game.width}")
        child, times = psutil.Process().children()[-1], []
        for position, winning in cases:
            process.send("dfpn-clear-tt")
            process.send("clear_board")
            for colour, action in position.moves:
                process.send(f"play {'bw'[colour]} {position.format(action)}")
            started = sum(child.cpu_times()[:2])
            winner = process.send(f"dfpn-solve-state {position.mover_name}")
            if winner != "empty" and (winner == position.mover_name) != bool(winning):
                raise click.ClickException("MoHex disagrees with the file")
            times.append((winner != "empty", sum(child.cpu_times()[:2]) - started))
        process.close()
        builds = map(int, re.findall(r"VC builds +(\d+)", log.read_text()))
    return [
        Result(is_proven and used <= seconds, used, nodes)
        for (is_proven, used), nodes in zip(times, builds, strict=True)
    ]


def show(title: str, results: list[Result]) -> None:
    proven, seconds, nodes = zip(*results, strict=True)
    print(
        f"| {title} | {sum(proven)} of {len(proven)} | {sum(seconds):.2f} | {max(seconds):.2f}"
        f" | {sum(nodes):,} | {statistics.median(nodes):g} |",
        flush=True,
    )


def check_openings(solver: Solver, start: Position, expected: list[str]) -> None:
    started = time.process_time()
    found, _ = solver.winning_moves(start, lambda _: True)
    if {*map(start.format, found)} != {*expected}:
        raise click.ClickException(f"wrong openings on {start.game.size_text}")
    seconds = time.process_time() - started
    print(f"{start.game.size_text}: reproduced, {solver.analysed:,} nodes, {seconds:.2f} s")


@click.command(help=__doc__)
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--size", "sizes", multiple=True, required=True)
@click.option("--mohex", "program", type=click.Path(path_type=Path), help="Its name or path.")
@click.option("--model", default="hex")
@click.option("--seconds", default=10.0, help="For each position.")
@click.option("--first", default=10**9, help="Only this many positions of each size.")
@click.option("--unguided/--no-unguided", default=True, help="Also solve without the network.")
def main(
    file: Path,
    sizes: tuple[str, ...],
    program: Path | None,
    model: str,
    seconds: float,
    first: int,
    unguided: bool,
) -> None:
    table = list(csv.DictReader(read_text(file).splitlines(), delimiter="\t"))
    if "moves" in table[0]:
        print("| Positions | Solver | Proven | Seconds | Slowest | Nodes | Median |")
    for size in sizes:
        game, rows = make_game("hex", size), [row for row in table if row["size"] == size][:first]
        solver = Adviser().solver(game, load_evaluator(model, game))
        if "moves" not in rows[0]:
            check_openings(solver, Position.start(game), rows[0]["winning_moves"].split())
            continue
        for kind in ("won", "lost"):
            cases, title = list(cases_of(rows, kind == "lost")), f"{game.size_text} {kind}"
            for name in ("network", "no network")[: 1 + unguided]:
                solver.settings = solver.settings.updated({"use_nn": name == "network"})
                show(f"{title} | {name}", [ours(solver, case, seconds) for case in cases])
            if program:
                show(f"{title} | MoHex", mohex(program, cases, seconds))


if __name__ == "__main__":
    main()
