"""`pbrain-plyzero`: Gomoku over the Gomocup protocol, on stdin and stdout."""

import os
from collections.abc import Iterator

import click

from ..engine.play.ranks import check_family_rank
from ..engine.settings import Settings
from ..engine.version import VERSION
from ..protocol.gomocup.brain import Brain
from . import options
from .process import run
from .stdio import Send, serve_and_exit


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@options.model
@options.declared(Settings, "level", "rank")
@options.seed
@click.version_option(VERSION, message="pbrain-plyzero %(version)s")
@options.device
def pbrain(model: str | None, level: int, rank: str, seed: int) -> None:
    """A Gomoku brain for Piskvork, c-gomoku-cli and other Gomocup managers."""
    # The solver takes seconds to load, and a tournament's clock runs from the process's start.
    settings = Settings(level=level, rank=rank, seed=seed, use_solver=False, num_threads=1)
    check_family_rank("gomoku", settings.rank)

    def serve(lines: Iterator[str], send: Send) -> None:
        def answer(line: str) -> None:
            send(line.encode("ascii", "replace").decode() + os.linesep)

        Brain(model, settings, answer).serve(lines)

    serve_and_exit(serve)


def main() -> None:
    run(pbrain, "pbrain-plyzero")
