"""`plyzero tune`."""

import itertools
import json
import math
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..engine.errors import InputError
from ..engine.support.declarations import Declaration
from ..selfplay.match.fixtures import round_robin
from ..selfplay.match.tournament import play_match
from ..selfplay.match.tuning import Range, Values, spsa
from . import options
from .match_setup import MatchSetup, folder_for, note_forfeit, opened, setup_options
from .player_specs import PlayerSpec, with_settings

SIDES = ("plus", "minus")


@click.command()
@click.argument("player")
@click.argument("settings", nargs=-1, required=True)
@click.option("--games", type=options.COUNT, default=1000, help="Games in all.")
@setup_options
@click.option("--out", type=options.FOLDER, help="For results and games.  [default: tune-<code>]")
@options.as_json
@options.device
def tune(
    player: str,
    settings: tuple[str, ...],
    games: int,
    out: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Find the strongest values of a PLAYER's SETTINGS, each given as NAME=LOW:HIGH.

    The player is written as for `plyzero match`, and so is the result. An outside program's
    settings are its options. The result so far is printed on an interrupt too, and the same
    command goes on from there.
    """
    setup = MatchSetup(**flags)
    (spec,) = setup.specs([player])
    if spec.evaluator is None and spec.outside is None:
        raise InputError(f"{player} does not use plyzero's search, so it has no such settings")
    ranges = [Range.parse(text, is_ours=not spec.outside) for text in settings]
    if len({each.name for each in ranges}) < len(ranges):
        raise InputError("a setting is named twice")

    def changed(values: Values) -> PlayerSpec:
        if spec.outside:
            return setup.specs([with_settings(player, values)])[0]
        return replace(spec, settings=spec.settings.updated(values))

    for ends in ({r.name: r.low for r in ranges}, {r.name: r.high for r in ranges}):
        if (extreme := changed(ends)).thinks_for_ever:
            raise InputError("the player has neither a time limit nor a limit on simulations")
        with ExitStack() as stack:
            extreme.started(0, setup.board, stack)
    sides, pairs = [replace(spec, name=name) for name in SIDES], math.ceil(games / 2)
    fixtures = round_robin(SIDES, setup.starts(sides), pairs, setup.conditions(sides))
    terms = setup.terms(sides) | {"ranges": ranges, "games": 2 * pairs}
    played, values = 0, {}
    try:
        with opened(out or folder_for("tune", terms), terms, sides) as (results, display):

            def duel(*sides: Values) -> float:
                """Its stored games are not played again, so a run retraces its steps."""
                pair = [next(fixtures), next(fixtures)]
                if len(results.entries) < played + 2:
                    lineup = {
                        name: changed(side).make((played + place,))
                        for place, (name, side) in enumerate(zip(SIDES, sides, strict=True))
                    }
                    with closing(play_match([lineup], iter(pair), results)) as entries:
                        for entry in entries:
                            note_forfeit(display, entry)
                return (
                    sum(e.result.points(SIDES[0]) for e in results.entries[played : played + 2]) - 1
                )

            stored = len(results.entries) // 2
            estimates = spsa(ranges, _first_values(spec, ranges), duel, pairs, setup.seed)
            for values in itertools.islice(estimates, stored if results.is_closed else pairs):
                played += 2
                shown = ", ".join(f"{name} {value}" for name, value in values.items())
                if played > 2 * stored:
                    share = (played / 2 - stored) / (pairs - stored)
                    display.update(f"{played} games, {shown}", share)
    finally:
        if values:
            tuned = with_settings(player, values)
            figures = {"games": played, "settings": values, "player": tuned}
            click.echo(json.dumps(figures) if as_json else tuned)


def _first_values(spec: PlayerSpec, ranges: list[Range]) -> Values:
    """A program's option begins in the middle of its range, unless the player sets it."""
    if not spec.outside:
        return spec.settings.values()
    given, number = spec.outside.program.options, Declaration(0.0, "", low=-math.inf)
    return {r.name: number.convert(r.name, given.get(r.name, r.value_at(0.5))) for r in ranges}
