"""Connects the GTP server to this process's stdin and stdout, and its log to stderr or a file."""

import contextlib
import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from ..engine.errors import InputError, describe
from ..engine.settings import Settings
from ..protocol.dialects import dialect_of
from ..protocol.server import Server

if TYPE_CHECKING:
    from ..protocol.engine import Engine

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
        file = logging.FileHandler(
            logfile_name or "default.log", encoding="utf-8", errors="replace"
        )
        file.setLevel(LOG_LEVELS[logfile_level])
        logger.addHandler(file)


def serve_gtp(
    game: str,
    boardsize: str | None,
    model: str | None,
    settings: Settings,
    config: Path | None,
    must_load: bool,
) -> NoReturn:
    """With `must_load`, bad flags are reported even if no command ever needs the engine."""

    def make_engine() -> "Engine":
        from ..protocol.engine import Engine

        return Engine(game, boardsize, model, settings)

    # Replies get stdout to themselves: whatever a library prints goes to stderr.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(reply: str) -> None:
        replies.write(reply.encode(errors="replace"))
        replies.flush()

    server, status = Server(make_engine, send, dialect_of(game)), 0
    try:
        if config:
            server.run_file(config)
        server.serve(line.decode(errors="surrogateescape") for line in sys.stdin.buffer)
        if must_load:
            _ = server.engine
    except BrokenPipeError:
        pass
    except KeyboardInterrupt:
        status = 130
    except (InputError, OSError) as error:
        print(f"plyzero: {describe(error)}", file=sys.stderr)
        status = 1
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # a GUI waits for this, and a background compilation cannot be stopped
