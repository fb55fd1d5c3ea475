"""Connects the GTP server to this process's stdin and stdout."""

import contextlib
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from ..engine.errors import InputError, describe
from ..engine.files import read_text
from ..engine.settings import Settings
from ..protocol.framing import parse_request
from ..protocol.server import Server

if TYPE_CHECKING:
    from ..protocol.engine import Engine


def serve_gtp(
    game: str,
    boardsize: str | None,
    model: str | None,
    seed: int,
    config: Path | None,
    must_load: bool,
) -> NoReturn:
    """With `must_load`, bad flags are reported even if no command ever needs the engine."""

    def make_engine() -> "Engine":
        from ..protocol.engine import Engine

        return Engine(game, boardsize, model, Settings(seed=seed))

    # Replies get stdout to themselves: whatever a library prints goes to stderr.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(reply: str) -> None:
        replies.write(reply.encode(errors="replace"))
        replies.flush()

    server, status = Server(make_engine), 0
    try:
        if config:
            _run_config(server, config)
        server.serve((line.decode(errors="surrogateescape") for line in sys.stdin.buffer), send)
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


def _run_config(server: Server, path: Path) -> None:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if request := parse_request(line):
            succeeded, text = server.execute(request)
            if not succeeded:
                raise InputError(f"{path}, line {number}: {text}")
