"""`plyzero uci`."""

import importlib.util

import click

from ..engine.errors import InputError
from ..engine.settings import Settings
from ..engine.version import PGX_ADVICE
from ..protocol.uci.server import UciServer
from . import options
from .stdio import serve_and_exit


@click.command()
@options.model
@options.declared(Settings, "level")
@options.seed
@options.device
def uci(model: str | None, level: int, seed: int) -> None:
    """Play chess over UCI, on stdin and stdout."""
    if not importlib.util.find_spec("pgx"):
        raise InputError(f"chess {PGX_ADVICE}")
    settings = Settings(level=level, seed=seed)
    serve_and_exit(
        lambda lines, send: UciServer(model, settings, lambda line: send(f"{line}\n")).serve(lines)
    )
