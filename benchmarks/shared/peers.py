"""The programs and files that we compare with. Any of them may be missing."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from plyzero.models.downloads import PUBLIC_NETWORKS

PLYZERO = (sys.executable, "-P", "-m", "plyzero.cli")
PBRAIN = (sys.executable, "-P", "-c", "from plyzero.cli.pbrain import main; main()")
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
PROGRAMS = {  # by their options
    "fairy-stockfish": "fairy-stockfish",
    "gnugo": "gnugo",
    "hexhex": "hexhex-gtp",  # any GTP front end for its network
    "katago": "katago",
    "lc0": "lc0",
    "mohex": "mohex",
    "rapfi": "pbrain-rapfi",
    "stockfish": "stockfish",
}


def programs(*names: str) -> Callable[[Any], Any]:
    """An option for each. Its value is the program's path, or None."""

    def find(_: click.Context, option: click.Parameter, given: str | None) -> str | None:
        found = shutil.which(given or PROGRAMS[option.opts[0].removeprefix("--")])
        if given and not found:
            raise click.BadParameter(f"{given} is no program")
        return found and str(Path(found).absolute())

    def decorate(command: Any) -> Any:
        for name in reversed(names):
            usual = f"[default: {PROGRAMS[name]}, on the PATH]"
            command = click.option(f"--{name}", metavar="PATH", callback=find, help=usual)(command)
        return command

    return decorate


def networks(*names: str) -> Callable[[Any], Any]:
    """An option for each of these public networks. Its value is the file, or None."""

    def find(_: click.Context, option: click.Parameter, given: Path | None) -> Path | None:
        fetched = PUBLIC_NETWORKS[option.opts[0].removeprefix("--")].path
        return given or (fetched if fetched.is_file() else None)

    def decorate(command: Any) -> Any:
        for name in reversed(names):
            usual = f"[default: what `plyzero download {name}` has fetched]"
            command = click.option(f"--{name}", type=FILE, callback=find, help=usual)(command)
        return command

    return decorate


def at_hand(rows: str, **needs: object) -> bool:
    """Whether all that the rows need is there, each under its option's name. If not, it says so."""
    if missing := [f"--{name.replace('_', '-')}" for name, found in needs.items() if not found]:
        click.echo(f"Skipped for want of {' and '.join(missing)}: {rows}", err=True)
    return not missing
