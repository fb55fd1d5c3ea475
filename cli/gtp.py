"""Connects the GTP server to this process's stdin and stdout, and its log to stderr or a file."""

import logging
from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from ..engine.settings import Settings
from ..protocol.gtp.commands.table import parse_number
from ..protocol.gtp.dialects import IN_KATAGOS_PLACE, Dialect, dialect_of
from ..protocol.gtp.server import Server
from . import options
from .katago_options import katago_options, launch_of
from .stdio import Send, serve_and_exit

if TYPE_CHECKING:
    from ..protocol.gtp.engine import Engine

log = logging.getLogger(__name__)

LOG_LEVELS = {
    "all": logging.DEBUG,
    "finer": logging.DEBUG,
    "fine": logging.DEBUG,
    "config": logging.INFO,
    "info": logging.INFO,
    "warning": logging.WARNING,
    "severe": logging.ERROR,
    "off": logging.CRITICAL,
}


def configure_log(
    quiet: bool,
    verbose: bool,
    use_logfile: bool | None,
    logfile_name: Path | None,
    logfile_level: str,
) -> None:
    logger = logging.getLogger("plyzero")
    logger.handlers[0].setLevel(
        logging.ERROR if quiet else logging.DEBUG if verbose else logging.INFO
    )
    logger.setLevel(logging.DEBUG)
    if use_logfile or (logfile_name and use_logfile is None):
        if (path := logfile_name or Path("default.log")).is_file():
            from ..engine.support.outputs import check_output  # it imports NumPy

            check_output(path, "text", appends=True)
        file = logging.FileHandler(path, encoding="utf-8", errors="replace")
        file.setLevel(LOG_LEVELS[logfile_level])
        logger.addHandler(file)


@click.command()
@katago_options
@click.option("-override-version", hidden=True)
@options.seed
def gtp(seed: int, override_version: str | None, **flags: Any) -> None:
    """Speak GTP on stdin and stdout, where a program expects to start KataGo or KataHex."""
    game, model, configuration, size, komi, human_model = launch_of(**flags)
    settings = Settings(seed=seed, device=configuration.changes.get("device", "auto"))

    def adjust(engine: "Engine") -> None:
        engine.load_human_network(human_model)
        engine.adopt(configuration)
        if komi:
            engine.session.live.tree.komi = parse_number("defaultKomi", komi, low=-1e9)

    if not game:
        game = "go" if flags["config"] else "hex"
        log.info(f"taking the game for {game}; --game says otherwise")
    usual = dialect_of(game)
    dialect = replace(usual, name=IN_KATAGOS_PLACE, version=override_version or usual.version)
    serve_gtp(game, size, model, settings, None, must_load=True, adjust=adjust, dialect=dialect)


def serve_gtp(
    game: str,
    boardsize: str | None,
    model: str | None,
    settings: Settings,
    config: Path | None,
    must_load: bool,
    adjust: "Callable[[Engine], None]" = lambda engine: None,
    dialect: Dialect | None = None,
    greetings: Container[str] = (),
) -> NoReturn:
    """With `must_load`, bad flags are reported even if no command ever needs the engine. A first
    line that is one of the `greetings` begins that protocol instead."""

    def make_engine() -> "Engine":
        from ..protocol.gtp.engine import Engine

        adjust(engine := Engine(game, boardsize, model, settings))
        return engine

    def serve(lines: Iterator[str], send: Send) -> None:
        server = Server(make_engine, send, dialect or dialect_of(game))
        if config:
            server.run_file(config)
        greeting = ""

        def gtp_lines() -> Iterator[str]:
            nonlocal greeting
            for first in islice(lines, 1):
                if (word := first.lstrip("\ufeff").strip()) in greetings:
                    greeting = word
                    return
                yield first
            yield from lines

        server.serve(gtp_lines())
        if greeting:
            from .universal import converse

            converse(greeting, model, settings, chain([greeting], lines), send)
        elif must_load:
            _ = server.engine

    serve_and_exit(serve)
