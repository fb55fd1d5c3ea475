"""Options that several commands share."""

import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..engine.errors import InputError
from ..engine.runtime import prefer_device
from ..engine.settings import Settings
from ..engine.support import own_games, own_networks
from ..engine.support.declarations import Declaration, Declared

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
COUNT = click.IntRange(1, 10**9)
SEED = click.IntRange(0, 2**32 - 1)
RECORDS = click.Path(path_type=Path)  # a file, or a folder of .npy files


def game_option(default: str | None, help: str) -> Callable[[Any], Any]:
    """`--game`. It is the one place that allows a user's own game to be imported."""

    def allowing(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
        if name and own_games.is_reference(name):
            own_games.allow(name)
        return name

    return click.option(
        "--game", default=default, metavar="NAME|MODULE:CLASS", callback=allowing, help=help
    )


game = game_option("hex", "The game.")
record_game = game_option(None, "For files that do not state theirs, or are of your own game.")
boardsize = click.option(
    "--boardsize", metavar="SIZE", help="Like 11 or 7x5.  [default: the game's own]"
)
record_boardsize = click.option(
    "--boardsize", metavar="SIZE", help="For files that do not state theirs."
)


def _allowing_networks(_context: click.Context, _option: click.Parameter, given: Any) -> Any:
    """The one place that allows a user's own network to be imported."""
    for reference in [given] if isinstance(given, str) else given or ():
        own_networks.allow(reference)
    return given


_network = partial(click.option, "--network", metavar="MODULE:CLASS", callback=_allowing_networks)
network = _network(
    multiple=True, expose_value=False, help="The class of your own network, for its weights."
)
trained_network = _network(help="Train a Flax module of your own, in place of plyzero's network.")


def model(function: Any) -> Any:
    return click.option(
        "--model",
        metavar="NAME|PATH",
        help="A network's name, a weight file or a run's folder.  [default: the shipped network]",
    )(network(function))


seed = click.option(
    "--seed",
    type=click.IntRange(-1, 2**32 - 1),
    default=-1,
    callback=lambda _context, _option, value: secrets.randbits(32) if value < 0 else value,
    help="Seed of all random choices; -1 draws one.",
)
device = click.option(
    "--device",
    type=click.Choice(Settings.declarations()["device"].choices),
    default="auto",
    expose_value=False,
    callback=lambda _context, _option, kind: prefer_device(kind),
    help="Where networks run. auto takes what is faster for the job.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")


class DeclaredType(click.ParamType):
    """Checks a flag as its setting would, so that `nan` and the like are refused."""

    def __init__(self, declaration: Declaration) -> None:
        self._declaration = declaration
        self.name = "|".join(declaration.choices) or type(declaration.default).__name__

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._declaration.convert("it", value)
        except InputError as error:
            self.fail(str(error), param, ctx)


POSITIVE = DeclaredType(Declaration(1.0, "", low=0.001, high=1e7))

# For commands that play matches.
simulations = click.option(
    "--simulations", type=COUNT, help="A move.  [default: 200, without a time]"
)
seconds = click.option("--time", "seconds", type=POSITIVE, help="Seconds a move.")
swap2 = click.option(
    "--swap2", is_flag=True, help="The first player places three stones, and the second chooses."
)
openings = click.option(
    "--openings", type=FILE, help="EPD, PGN, SGF, or moves a line.  [default: random]"
)
match_seed = click.option("--seed", type=SEED, default=0, help="Seed of openings and players.")


def declared(settings: type[Declared], *names: str) -> Callable[[Any], Any]:
    """A flag for each of these settings, or for all of them."""

    def decorate(function: Any) -> Any:
        for name in reversed(names or list(settings.declarations())):
            declaration = settings.declarations()[name]
            function = click.option(
                f"--{name.replace('_', '-')}",
                type=DeclaredType(declaration),
                default=declaration.default,
                help=declaration.help,
            )(function)
        return function

    return decorate


def was_given(context: click.Context, name: str) -> bool:
    return context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
