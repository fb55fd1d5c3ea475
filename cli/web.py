"""`plyzero web`."""

import asyncio
import contextlib
import threading
import webbrowser
from pathlib import Path

import click

from ..engine.errors import InputError
from ..engine.games import make_game
from ..engine.settings import LOWEST_LEVEL, TOP_LEVEL, Settings
from ..protocol.web.guard import is_loopback
from ..protocol.web.library import Library
from ..protocol.web.menu import DEFAULT_LEVEL, Menu
from ..protocol.web.networks import Networks
from ..protocol.web.server import Site
from . import options

USUAL_PORTS = range(8411, 8431)


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@options.game
@options.boardsize
@options.model
@click.option(
    "--level",
    type=click.IntRange(LOWEST_LEVEL, TOP_LEVEL),
    default=DEFAULT_LEVEL,
    help="Of the first game.",
)
@options.declared(Settings, "rank")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"0 lets the system choose.  [default: the first free one from {USUAL_PORTS[0]}]",
)
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--no-open", is_flag=True, help="Only print the address; start no browser.")
@options.device
def web(
    paths: tuple[Path, ...],
    game: str,
    boardsize: str | None,
    model: str | None,
    level: int,
    rank: str,
    port: int | None,
    host: str,
    no_open: bool,
) -> None:
    """Play, analyse and browse games in a browser.

    PATHS are the record files, weight files and folders, such as a run's, that the page may read.
    """
    if not host:  # it would mean every address
        raise InputError("--host needs an address")
    stated_game = game if options.was_given(click.get_current_context(), "game") else None
    board, library = make_game(game, boardsize), Library(paths, stated_game, boardsize)
    networks = Networks(library, board, model)
    if model:
        networks.load(networks.names(board)[0], board)
    site = Site(Menu(game, boardsize, level, networks, rank), library, host)

    def announce(address: str) -> None:
        click.echo(f"plyzero is at {address} (Ctrl-C stops it)")
        if not is_loopback(host):
            click.echo("There is no password: whoever can reach this port can use it.", err=True)
        if not no_open:  # a text browser would not return
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(site.serve(USUAL_PORTS if port is None else range(port, port + 1), announce))
