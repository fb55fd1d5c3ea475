"""`plyzero match`."""

import json
import math
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click

from ..engine.errors import InputError
from ..engine.runtime import limit_threads
from ..selfplay.match.fixtures import pairings_of, round_robin
from ..selfplay.match.tournament import play_match, sequential_test, summary
from . import options
from .match_format_1 import folder_of_format_1
from .match_report import report
from .match_setup import MatchSetup, folder_for, note_forfeit, opened, setup_options

MOST_PARALLEL = 256


@click.command()
@click.argument("players", nargs=-1, required=True)
@click.option("--games", type=options.COUNT, default=100, help="Games for every two players.")
@click.option("--gauntlet", is_flag=True, help="The first player meets each of the others.")
@setup_options
@click.option(
    "--parallel",
    type=click.IntRange(1, MOST_PARALLEL),
    default=1,
    help="Sets of players at work at once.",
)
@click.option("--sprt", type=(float, float), metavar="LOW HIGH", help="Stop on a verdict, in Elo.")
@click.option("--out", type=options.FOLDER, help="For results and games.  [default: match-<code>]")
@options.as_json
@options.device
def match(
    players: tuple[str, ...],
    games: int,
    gauntlet: bool,
    parallel: int,
    sprt: tuple[float, float] | None,
    out: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Play two PLAYERS against each other, or more in a round robin, on paired openings.

    \b
    A player is one of:
      engine                    the search as `plyzero` plays, with the game's shipped network
      random                    random moves
      playouts                  the search, with random playouts for a network
      NAME, FILE or FOLDER      a shipped network, a weight or .table file, a run's best network
      rule-based                Gomoku's pattern counter
      expert, lookahead         perfect tic-tac-toe; a few moves of look-ahead
      "PROGRAM ARGS; COMMAND"   a GTP program, and commands to send it at its start
      uci:PROGRAM               a UCI program; likewise usi:, gomocup: and gtp:

    Settings may follow a player, as in hex,max_simulations=50,name=quick or
    uci:stockfish,Hash=64,clock=10+0.1. The same command resumes an interrupted match.
    """
    if len(players) < 2:
        raise InputError("a match needs two players or more")
    if sprt and (len(players) != 2 or not -2000 <= sprt[0] < sprt[1] <= 2000):
        raise InputError("--sprt needs two players, and a LOW bound below the HIGH one")
    if parallel > 1:
        limit_threads(parallel)
    setup = MatchSetup(**flags)
    specs = setup.specs(players, threads=int(parallel > 1))
    if any(spec.thinks_for_ever for spec in specs):
        raise InputError("a player has neither a time limit nor a limit on simulations")
    names, pairs = [spec.name for spec in specs], math.ceil(games / 2)
    fixtures = round_robin(names, setup.starts(specs), pairs, setup.conditions(specs), gauntlet)
    terms = setup.terms(specs) | {"gauntlet": gauntlet}
    out = out or folder_of_format_1(setup, terms) or folder_for("match", terms)
    total = 2 * pairs * len(pairings_of(names, gauntlet))

    with ExitStack() as stack:
        lineups = [
            {spec.name: spec.started(place, setup.board, stack) for place, spec in enumerate(specs)}
            for _ in range(min(parallel, total))
        ]
        results, display = stack.enter_context(opened(out, terms, specs))

        def is_decided() -> bool:
            return bool(sprt and sequential_test(results.entries, names, sprt)["accepted"])

        if not results.is_closed and not is_decided():
            resumed = len(results.entries)
            entries = stack.enter_context(closing(play_match(lineups, fixtures, results)))
            for done, entry in enumerate(entries, 1):
                note_forfeit(display, entry)
                display.update(f"{resumed + done} of {total} games", done / max(total - resumed, 1))
                if is_decided():
                    break
    figures = summary(results.entries, names, gauntlet) | {"folder": str(out)}
    if sprt:
        figures["sprt"] = sequential_test(results.entries, names, sprt)
    click.echo(json.dumps(figures) if as_json else report(figures))
