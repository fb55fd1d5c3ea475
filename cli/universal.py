"""What `plyzero uci` and `plyzero usi` share."""

import click

from ..engine.settings import Settings
from ..protocol.universal.server import UniversalServer
from . import options
from .stdio import serve_and_exit


def command_for(server: type[UniversalServer], game: str) -> click.Command:
    name = server.greeting

    @click.command(name, help=f"Play {game} over {name.upper()}, on stdin and stdout.")
    @options.model
    @options.declared(Settings, "level")
    @options.seed
    @options.device
    def command(model: str | None, level: int, seed: int) -> None:
        settings = Settings(level=level, seed=seed)
        serve_and_exit(
            lambda lines, send: server(model, settings, lambda line: send(f"{line}\n")).serve(lines)
        )

    return command
