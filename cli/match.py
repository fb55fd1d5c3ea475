"""`plyzero match`."""

import hashlib
import json
import math
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..engine.errors import InputError
from ..engine.games import make_game
from ..engine.runtime import limit_threads
from ..engine.support.files import exclusive_folder
from ..protocol.clients.program import DEFAULT_TIMEOUT
from ..selfplay.match.fixtures import openings_for, read_openings, round_robin, swap_openings
from ..selfplay.match.results import MatchResults
from ..selfplay.match.tournament import PlayerFactory, play_match, sequential_test, summary
from . import options
from .display import Display
from .player_specs import (
    check_swap_rule,
    parse_player_specs,
    shared_settings,
)

MOST_PARALLEL = 256


@click.command()
@click.argument("players", nargs=-1, required=True)
@options.game
@options.boardsize
@click.option("--games", type=options.COUNT, default=100, help="Games for every two players.")
@options.simulations
@options.seconds
@click.option("--clock", type=options.COUNT, help="Seconds a side for a game; more forfeits it.")
@options.openings
@click.option("--swap", is_flag=True, help="The second player may take over the first move.")
@click.option(
    "--parallel",
    type=click.IntRange(1, MOST_PARALLEL),
    default=1,
    help="Sets of players at work at once.",
)
@click.option("--sprt", type=(float, float), metavar="LOW HIGH", help="Stop on a verdict, in Elo.")
@click.option("--timeout", type=options.POSITIVE, help="Seconds before a silent program forfeits.")
@click.option("--out", type=options.FOLDER, help="For results and SGF.  [default: match-<code>]")
@options.match_seed
@options.as_json
@options.device
def match(
    players: tuple[str, ...],
    game: str,
    boardsize: str | None,
    games: int,
    simulations: int | None,
    seconds: float | None,
    clock: int | None,
    openings: Path | None,
    swap: bool,
    parallel: int,
    sprt: tuple[float, float] | None,
    timeout: float | None,
    out: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Play two PLAYERS against each other, or more in a round robin, on paired openings.

    \b
    A player is one of:
      random                    random moves
      playouts                  the search, with random playouts for a network
      NAME, FILE or FOLDER      a shipped network, a weight or .table file, a run's best network
      rule-based                Gomoku's pattern counter
      expert, lookahead         perfect tic-tac-toe; a few moves of look-ahead
      "PROGRAM ARGS; COMMAND"   a GTP program, and commands to send it at its start

    Settings may follow our own players, as in hex,max_simulations=50,name=quick.
    The same command resumes an interrupted match.
    """
    if len(players) < 2:
        raise InputError("a match needs two players or more")
    if sprt and (len(players) != 2 or not -2000 <= sprt[0] < sprt[1] <= 2000):
        raise InputError("--sprt needs two players, and a LOW bound below the HIGH one")
    if parallel > 1:
        limit_threads(parallel)
    board = make_game(game, boardsize)
    check_swap_rule(board, swap)
    shared = shared_settings(simulations, seconds, seed, has_clock=bool(clock))
    specs = parse_player_specs(players, board, replace(shared, num_threads=int(parallel > 1)))
    if not clock and any(spec.thinks_for_ever for spec in specs):
        raise InputError("a player has neither a time limit nor a limit on simulations")
    names = [spec.name for spec in specs]
    given = read_openings(openings, board) if openings else []
    terms = {
        "game": f"{board.name} {board.size_text}",
        "players": [{"name": spec.name, **spec.terms} for spec in specs],
        "openings": [[move.action for move in opening.moves] for opening in given],
        "clock": clock,
        "seed": seed,
        **({"swap": True} if swap else {}),
    }
    out = out or Path(f"match-{hashlib.sha256(json.dumps(terms).encode()).hexdigest()[:8]}")
    pairs = math.ceil(games / 2)
    total = pairs * len(names) * (len(names) - 1)
    patience = timeout or DEFAULT_TIMEOUT + 2 * (seconds or clock or 0)

    with exclusive_folder(out), Display() as display:
        results = MatchResults(out, terms)
        if resumed := len(results.entries):
            display.note(f"resuming {out} after {resumed} games")

        def factory(place: int) -> PlayerFactory:
            return lambda _: specs[place].make((place,), patience, clock)

        def is_decided() -> bool:
            return bool(sprt and sequential_test(results.entries, names, sprt)["accepted"])

        factories = {name: factory(place) for place, name in enumerate(names)}
        starts = (
            swap_openings(board, seed) if swap and not given else openings_for(board, given, seed)
        )
        fixtures = round_robin(names, starts, 0 if is_decided() else pairs, clock or math.inf, swap)
        with closing(play_match(factories, fixtures, results, parallel)) as entries:
            for done, entry in enumerate(entries, 1):
                if entry.ending == "forfeit":
                    display.note(f"game {entry.number + 1}: {entry.comment}")
                display.update(f"{resumed + done} of {total} games", done / max(total - resumed, 1))
                if is_decided():
                    break
    figures = summary(results.entries, names) | {"folder": str(out)}
    if sprt:
        figures["sprt"] = sequential_test(results.entries, names, sprt)
    click.echo(json.dumps(figures) if as_json else _report(figures))


def _report(figures: dict[str, Any]) -> str:
    lines = []
    for pairing in figures["pairings"]:
        low, high = pairing["score_interval"]
        bounds = " to ".join(
            f"{elo:+.0f}" if elo is not None else f"{sign}inf"
            for elo, sign in zip(pairing["elo_interval"], "-+", strict=True)
        )
        lines.append(
            f"{pairing['player']} against {pairing['opponent']}: {pairing['wins']} won,"
            f" {pairing['losses']} lost, {pairing['draws']} drawn, {pairing['score']:.1%}"
            f" ({low:.1%} to {high:.1%}), Elo {pairing['elo']:+.0f} ({bounds})"
        )
    width = max(len("player"), *(len(player["name"]) for player in figures["players"]))
    lines += ["", f"{'player':{width}}  rating  margin  points  games  forfeits  s/move"]
    for player in sorted(figures["players"], key=lambda player: -player["elo"]):
        lines.append(
            f"{player['name']:{width}}  {player['elo']:+6.0f}  {player['elo_margin']:6.0f}"
            f"  {player['points']:6g}  {player['games']:5}  {player['forfeits']:8}"
            f"  {player['seconds_per_move']:6.3f}"
        )
    if test := figures.get("sprt"):
        verdict = f"{test['accepted']} accepted" if test["accepted"] else "no verdict yet"
        lines += ["", f"SPRT: LLR {test['llr']:.2f} of ±{test['llr_bound']:.2f}, {verdict}"]
    return "\n".join([*lines, "", f"Intervals are 95%. The games are in {figures['folder']}."])
