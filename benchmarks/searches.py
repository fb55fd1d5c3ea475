"""Visits a second of one core's time, against the bare network and KataGo or lc0 with the same one.

Each search begins with an empty tree and cache, and the programs take turns. KataGo gets the better
of one search thread and four.
"""

from collections import defaultdict
from contextlib import ExitStack

import click

from plyzero.selfplay.bench.speed import rates

from .shared import bare, peers, subjects
from .shared.engines import Engine, Timing, UciEngine, katago_config, ours
from .shared.games import sampled_game
from .shared.tables import Table
from .shared.timing import on_cpu_time, on_one_core

KATAGO_THREADS = (1, 4)
LC0_FLAGS = ("--backend=eigen", "--threads=1", "--smart-pruning-factor=0")
SEARCHED = (0.07, 0.27, 0.47)  # moves so far, for each cell of the board


def started(
    subject: subjects.Subject, katago: str | None, lc0: str | None, stack: ExitStack
) -> list[tuple[str, Engine]]:
    title, game, path, is_shipped = subject
    if game.name == "chess":
        engines = [("plyzero", UciEngine([*peers.PLYZERO, "uci", "--model", path]))]
        if not is_shipped and peers.at_hand(f"lc0 with {title}", lc0=lc0):
            engines.append(("lc0", UciEngine([lc0, f"--weights={path}", *LC0_FLAGS])))
    else:
        engines = [("plyzero", own := Engine(ours(game, "--model", path)))]
        own.send("param use_solver 0")
        if not is_shipped and peers.at_hand(f"KataGo with {title}", katago=katago):
            for threads in KATAGO_THREADS:
                config = stack.enter_context(katago_config(numSearchThreads=threads))
                command = [katago, "gtp", "-config", config, "-model", path]
                engines.append(("KataGo", Engine(command)))
    return [(name, stack.enter_context(engine)) for name, engine in engines]


def rate_of(timings: list[Timing]) -> float:
    return sum(each.nodes for each in timings) / sum(each.cpu_seconds for each in timings)


@click.command(help=f"{__doc__}\n{subjects.HELP}")
@subjects.argument
@peers.programs("katago", "lc0")
@click.option("--visits", type=int, help="Of a search.  [default: 100 with KataGo's, or 1000]")
@click.option("--turns", default=3)
def main(
    names: tuple[str, ...],
    boardsize: str | None,
    katago: str | None,
    lc0: str | None,
    visits: int | None,
    turns: int,
) -> None:
    table = Table(
        "Network", "Visits", "A second", "Of the bare network's rate", "Peer", "Its rate", "Ratio"
    )
    for subject in (subjects.subject_of(name, boardsize) for name in names):
        game, area = subject.game, subject.game.width * subject.game.height
        count = visits or (100 if game.territory and not subject.is_shipped else 1000)
        line = sampled_game(game, round(area * SEARCHED[-1]))
        positions = [line[min(round(area * share), len(line) - 1)] for share in SEARCHED]
        timings: dict[tuple[str, Engine], list[Timing]] = defaultdict(list)
        with on_one_core(), ExitStack() as stack:
            engines, network = started(subject, katago, lc0, stack), []
            work = bare.evaluations(subject.evaluator(), positions)
            for _, engine in engines:
                engine.move(positions[0], count)  # compiles
            for position in positions * turns:
                for name, engine in engines:
                    timings[name, engine].append(engine.move(position, count))
                with on_cpu_time():
                    network += rates({"bare": work}, seconds=0.05, turns=1).values()
        own, *others = ((rate_of(each), name) for (name, _), each in timings.items())
        share = own[0] * len(network) / sum(network)
        peer = (max(others)[1], max(others)[0], f"{own[0] / max(others)[0]:.1f}") if others else ()
        table.row(subject.title, count, own[0], f"{share:.0%}", *peer)
