"""`plyzero uci`."""

import click

from ..engine.settings import Settings
from ..protocol.universal.server import UciServer
from . import options
from .stdio import serve_and_exit


@click.command()
@options.model
@options.declared(Settings, "level")
@options.seed
@options.device
def uci(model: str | None, level: int, seed: int) -> None:
    """Play chess over UCI, on stdin and stdout."""
    settings = Settings(level=level, seed=seed)
    serve_and_exit(
        lambda lines, send: UciServer(model, settings, lambda line: send(f"{line}\n")).serve(lines)
    )
