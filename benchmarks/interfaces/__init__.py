"""The time of every interface on one core, on small and large inputs, beside a peer's.

PARTS are some of those in the usage line, and by default all. Each is run once beforehand, so that
nothing compiles, except for `first-start`. Where the input is a search, the comparison is with the
time that the bare network takes for as many positions. On a busy machine read only CPU times.
"""

from functools import partial

import click

from ..shared import peers
from ..shared.tables import Table, figure
from ..shared.timing import on_one_core
from . import commands, first_start, moves, page, queries
from .trial import Trial

PARTS = {
    **{name: partial(moves.rows, protocol) for name, protocol in moves.PROTOCOLS.items()},
    "json": queries.rows,
    "review": commands.review_rows,
    "page": page.rows,
    "convert": commands.convert_rows,
    "solver": moves.solver_rows,
}
FIRST_START = "first-start"


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice([*PARTS, FIRST_START]))
@peers.programs("mohex", "katago", "stockfish", "fairy-stockfish", "rapfi")
@peers.networks("b6c96")
@click.option("--small", "is_small", is_flag=True, help="Leave out the large inputs.")
@click.option("--turns", type=click.IntRange(1), default=5, help="Of each move; the median counts.")
@click.option("--game", "games", multiple=True, help="For `first-start`.  [default: all]")
def main(
    parts: tuple[str, ...], is_small: bool, turns: int, games: tuple[str, ...], **paths: object
) -> None:
    trial, parts = Trial(is_small, turns, paths), parts or (*PARTS, FIRST_START)
    table = Table("Interface", "Input", "ms", "Of CPU time", "Compared with", "Its CPU ms")
    with on_one_core():
        for part in filter(PARTS.__contains__, parts):
            for interface, given, timing, rivals in PARTS[part](trial):
                theirs = {name: 1000 * seconds for name, seconds in rivals.items()}
                ours = 1000 * timing.seconds, 1000 * timing.cpu_seconds
                names, times = "; ".join(theirs), "; ".join(map(figure, theirs.values()))
                table.row(interface, given, *ours, names or None, times or None)
        if FIRST_START in parts:
            first_start.report(games)
