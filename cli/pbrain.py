"""`pbrain-plyzero`: Gomoku over the Gomocup protocol, on stdin and stdout."""

import contextlib
import logging
import os
import sys

import click

from ..engine.runtime import configure_jax
from ..engine.settings import Settings
from ..engine.version import VERSION
from ..protocol.gomocup import Brain
from . import options
from .main import INTERRUPTED_STATUS


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@options.model
@options.declared(Settings, "level")
@options.seed
@click.version_option(VERSION, message="pbrain-plyzero %(version)s")
def main(model: str | None, level: int, seed: int) -> None:
    """A Gomoku brain for Piskvork, c-gomoku-cli and other Gomocup managers."""
    configure_jax()
    logging.basicConfig(format="%(message)s")
    # Answers get stdout to themselves: whatever a library prints goes to stderr.
    answers = os.fdopen(os.dup(1), "w", buffering=1, encoding="ascii", errors="replace")
    os.dup2(2, 1)
    # The solver takes seconds to load, and a tournament's clock runs from the process's start.
    settings = Settings(level=level, seed=seed, use_solver=False)
    brain, status = Brain(model, settings, lambda line: print(line, file=answers)), 0
    try:
        brain.serve(line.decode(errors="replace") for line in sys.stdin.buffer)
    except BrokenPipeError:
        pass
    except KeyboardInterrupt:
        status = INTERRUPTED_STATUS
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # a manager waits one second, and a background compilation cannot be stopped
