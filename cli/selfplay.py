"""`plyzero selfplay`."""

from pathlib import Path
from typing import Any

import click

from ..engine.games import make_game
from ..engine.position import Position
from ..engine.records.saving import RecordAppender
from ..engine.support.devices import current_device
from ..models.catalogue import load_evaluator
from ..selfplay.stream import SelfPlay, SelfPlayConfig
from . import options
from .display import Display, print_figures


@click.command()
@click.argument("file", type=options.FILE)
@click.option("--games", type=options.COUNT, default=100, help="Games to play.")
@options.game
@options.boardsize
@options.model
@options.declared(SelfPlayConfig)
@options.seed
@options.as_json
@options.device
def selfplay(
    file: Path,
    games: int,
    game: str,
    boardsize: str | None,
    model: str | None,
    seed: int,
    as_json: bool,
    **settings: Any,
) -> None:
    """Play a network against itself, and add the games to FILE.

    A name ending in .games keeps all that the search found, .sgf and .pgn give those
    formats, .npy the Gomoku files of `plyzero convert`, and any other MoHex's
    self-play format.
    """
    board = make_game(game, boardsize)
    evaluator = load_evaluator(model, board, current_device().platform)
    stream = SelfPlay(Position.start(board), SelfPlayConfig(**settings), seed, limit=games)
    moves = black_wins = 0
    with RecordAppender(file, board) as appender, Display() as display:
        for done, record in enumerate(stream.play_all(evaluator), 1):
            appender.add(record)
            moves += len(record.moves)
            black_wins += record.black_value == 1
            display.update(f"{done} games, {done / display.elapsed:.1f} games/s", done / games)
    seconds = round(display.elapsed, 1)
    print_figures(
        {"games": games, "moves": moves, "black_wins": black_wins, "seconds": seconds}, as_json
    )
