"""What `plyzero uci` and `plyzero usi` share."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from ..engine.play import ranks
from ..engine.settings import Settings
from ..protocol.uci.server import UciServer
from ..protocol.usi.server import UsiServer
from . import options
from .stdio import Send, serve_and_exit

SERVERS = {server.greeting: server for server in (UciServer, UsiServer)}


def converse(
    protocol: str, model: str | None, settings: Settings, lines: Iterator[str], send: Send
) -> None:
    SERVERS[protocol](model, settings, lambda line: send(f"{line}\n")).serve(lines)


def command_for(protocol: str, game: str) -> click.Command:
    strength = ("level", "rank") if game in ranks.TABLE else ("level",)

    @click.command(protocol, help=f"Play {game} over {protocol.upper()}, on stdin and stdout.")
    @options.model
    @options.declared(Settings, *strength)
    @options.seed
    @options.device
    def command(model: str | None, **flags: Any) -> None:
        serve_and_exit(partial(converse, protocol, model, Settings(**flags)))

    return command
