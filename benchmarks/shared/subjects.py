"""The networks that a command is asked to measure."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click

from plyzero.engine.games import GAMES, Game, make_game
from plyzero.engine.search.evaluators import Evaluator
from plyzero.models.backends.xla import Execution
from plyzero.models.catalogue import architecture_of, find_model, load_weights
from plyzero.models.downloads import PUBLIC_NETWORKS
from plyzero.models.lc0.model import Lc0Model

from .peers import FILE


class Subject(NamedTuple):
    title: str
    game: Game
    path: Path
    is_shipped: bool = False

    def weights(self) -> Any:
        return load_weights(str(self.path), self.game)

    def evaluator(self, execution: Execution | None = None) -> Evaluator:
        return self.weights().evaluator(execution, probes=True)


def subject_of(name: str, boardsize: str | None = None) -> Subject:
    if name in GAMES:
        game = make_game(name, boardsize)
        return Subject(f"`{name}`", game, find_model(game.family, game), is_shipped=True)
    if public := PUBLIC_NETWORKS.get(name):
        game = make_game(public.game, boardsize)
        return Subject(f"`{name}`", game, find_model(name, game))
    path = FILE(name)
    game = make_game("chess" if architecture_of(path) is Lc0Model else "go", boardsize)
    return Subject(f"`{path.name}`", game, path)


def argument(command: Any) -> Callable[..., Any]:
    """`names` and `boardsize`, for `subject_of`."""
    command = click.option("--boardsize", help="[default: the game's]")(command)
    return click.argument("names", metavar="NETWORKS...", nargs=-1, required=True)(command)


HELP = """Each of NETWORKS is a game, for its shipped network; a name that `plyzero download` has
fetched; or a file of KataGo's or lc0's."""
