"""`plyzero selfplay`."""

from pathlib import Path
from typing import Any

import click

from ..engine.errors import InputError
from ..engine.games import make_game
from ..engine.position import Position
from ..engine.records.formats import format_for
from ..engine.records.saving import RecordAppender
from ..engine.support.devices import current_device
from ..models.catalogue import load_evaluator
from ..selfplay.play.stream import SelfPlay, SelfPlayConfig
from . import options
from .display import Display, print_figures
from .go_options import komi_and_rules, komi_option, rules_option


@click.command()
@click.argument("file", type=options.FILE)
@click.option("--games", type=options.COUNT, default=100, help="Games to play.")
@options.game
@options.boardsize
@rules_option
@komi_option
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
    rules: str | None,
    komi: float | None,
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
    komi, rule_set = komi_and_rules(board, komi, rules)
    if rule_set and "rules" not in format_for(file).keeps:
        raise InputError(f"{file} could not say which rules its games had; choose .sgf or .games")
    start = Position.start(board, komi).with_rules(rule_set)
    evaluator = load_evaluator(model, board, current_device().platform)
    stream = SelfPlay(start, SelfPlayConfig(**settings), seed, limit=games)
    moves = black_wins = 0
    with RecordAppender(file, board) as appender, Display() as display:
        for done, record in enumerate(stream.play_all(evaluator), 1):
            appender.add(record)
            moves += len(record.moves)
            black_wins += record.black_value == 1
            display.update(f"{done} games, {done / display.elapsed:.1f} games/s", done / games)
    seconds = round(display.elapsed, 1)
    wins = "black_wins" if as_json else f"{board.colour_names[0]}_wins"
    print_figures({"games": games, "moves": moves, wins: black_wins, "seconds": seconds}, as_json)
