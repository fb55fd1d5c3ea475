"""`plyzero bench`."""

import click

from ..engine.games import make_game
from ..engine.runtime import limit_threads
from ..models.catalogue import load_model
from ..selfplay.bench import speed
from . import options
from .display import print_figures


@click.command()
@options.game
@options.boardsize
@options.model
@click.option("--seconds", type=options.POSITIVE, default=2.0, help="Time for each figure.")
@click.option("--cores", type=options.COUNT, help="CPU threads to use.  [default: 1]")
@options.as_json
@options.device
def bench(
    game: str,
    boardsize: str | None,
    model: str | None,
    seconds: float,
    cores: int | None,
    as_json: bool,
) -> None:
    """Report the device, and the speed of the network, training, search and self-play.

    The signature is a digest of fixed searches. On one machine it changes only if they do.
    """
    if cores:
        limit_threads(cores)
    board = make_game(game, boardsize)
    print_figures(speed.bench(board, load_model(model, board), seconds), as_json)
