"""`plyzero tune`."""

import itertools
import json
import math
from dataclasses import replace
from pathlib import Path

import click

from ..engine.errors import InputError
from ..engine.games import make_game
from ..protocol.clients.program import DEFAULT_TIMEOUT
from ..selfplay.match.fixtures import openings_for, read_openings
from ..selfplay.match.players import Player
from ..selfplay.match.tuning import Range, Values, paired_games, spsa
from . import options
from .display import Display
from .player_specs import (
    parse_player_specs,
    shared_settings,
    with_settings,
)


@click.command()
@click.argument("player")
@click.argument("settings", nargs=-1, required=True)
@options.game
@options.boardsize
@click.option("--games", type=options.COUNT, default=1000, help="Games in all.")
@options.simulations
@options.seconds
@options.openings
@options.match_seed
@options.as_json
@options.device
def tune(
    player: str,
    settings: tuple[str, ...],
    game: str,
    boardsize: str | None,
    games: int,
    simulations: int | None,
    seconds: float | None,
    openings: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Find the strongest values of a PLAYER's SETTINGS, each given as NAME=LOW:HIGH.

    The player is written as for `plyzero match`, and so is the result. It is printed on an
    interrupt too, and tuning that player goes on from there.
    """
    ranges, board = [Range.parse(text) for text in settings], make_game(game, boardsize)
    if len({each.name for each in ranges}) < len(ranges):
        raise InputError("a setting is named twice")
    (spec,) = parse_player_specs([player], board, shared_settings(simulations, seconds, seed))
    if spec.evaluator is None:
        raise InputError(f"{player} does not use plyzero's search, so it has no such settings")
    lowest = spec.settings.updated({each.name: each.low for each in ranges})
    if replace(spec, settings=lowest).thinks_for_ever:
        raise InputError("the player has neither a time limit nor a limit on simulations")
    numbers = itertools.count()

    def make_player(values: Values) -> Player:
        changed = replace(spec, settings=spec.settings.updated(values))
        return changed.make((next(numbers),), DEFAULT_TIMEOUT, None)

    starts = openings_for(board, read_openings(openings, board) if openings else [], seed)
    pairs, played, values = math.ceil(games / 2), 0, {}
    estimates = spsa(ranges, spec.settings.values(), paired_games(make_player, starts), pairs, seed)
    try:
        with Display() as display:
            for values in estimates:
                played += 2
                shown = ", ".join(f"{name} {value}" for name, value in values.items())
                display.update(f"{played} games, {shown}", played / (2 * pairs))
    finally:
        if values:
            tuned = with_settings(player, values)
            figures = {"games": played, "settings": values, "player": tuned}
            click.echo(json.dumps(figures) if as_json else tuned)
