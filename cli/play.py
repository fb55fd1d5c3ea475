"""`plyzero play`."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import click

from ..engine.errors import InputError
from ..engine.games import make_game
from ..engine.play.book import Books
from ..engine.play.live_game import LiveGame
from ..engine.play.ranks import check_rank, strength_name
from ..engine.records.saving import RecordAppender
from ..engine.search.evaluators import Evaluator
from ..engine.settings import NO_RANK, TOP_LEVEL, Settings
from ..models.catalogue import load_evaluator, shipped_books
from ..selfplay.match.players import EnginePlayer
from . import options
from .go_options import komi_and_rules, komi_option, rules_option
from .player_specs import PlayerSpec, opening_rule_of, parse_player_specs
from .program_specs import ENGINE
from .terminal_game import Seat, TerminalGame

PERSON = "human"


@click.command()
@click.argument("black", default=PERSON)
@click.argument("white", default=ENGINE)
@options.game
@options.boardsize
@rules_option
@komi_option
@options.model
@options.declared(Settings, "level", "rank")
@click.option("--time", "seconds", type=options.POSITIVE, default=2.0, help="Seconds a move.")
@click.option("--swap", is_flag=True, help="The second player may take over the first move.")
@options.swap2
@click.option("--out", type=options.FILE, help="Add the game to this file, finished or not.")
@options.seed
@options.device
def play(
    black: str,
    white: str,
    game: str,
    boardsize: str | None,
    rules: str | None,
    komi: float | None,
    model: str | None,
    level: int,
    rank: str,
    seconds: float,
    swap: bool,
    swap2: bool,
    out: Path | None,
    seed: int,
) -> None:
    """Play one game in the terminal. BLACK moves first; the default is `human engine`.

    \b
    A player is one of:
      human        whoever is at the keyboard
      engine       the search, with --model
      any player of `plyzero match`, such as random, hex,level=3 or uci:stockfish
    """
    board = make_game(game, boardsize)
    live = LiveGame.start(board, *komi_and_rules(board, komi, rules))
    live.opening_rule = opening_rule_of(board, swap, swap2)
    has_person = PERSON in (black, white)
    settings = Settings(
        max_time=seconds, level=level, rank=rank, seed=seed, leave_dead_stones=has_person
    )
    check_rank(board, settings.rank)
    evaluator = cache(lambda: load_evaluator(model, board))
    if model:
        evaluator()
    books = shipped_books(model)
    words = [word for word in (black, white) if word not in (PERSON, ENGINE)]
    specs = iter(parse_player_specs(words, board, settings))

    def seat(colour: int, word: str) -> Seat:
        if word == PERSON:
            return Seat(PERSON, None)
        spec = _engine(evaluator(), settings, books) if word == ENGINE else next(specs)
        if spec.thinks_for_ever:
            raise InputError(f"{word} has neither a time limit nor a limit on simulations")
        if spec.clock:
            raise InputError("a game in the terminal has no clocks; give --time, or play a match")
        return Seat(spec.name, spec.started(colour, board, stack))

    with ExitStack() as stack:
        appender = stack.enter_context(RecordAppender(out, board)) if out else None
        seats = [seat(colour, word) for colour, word in enumerate((black, white))]
        adviser = cache(
            lambda: EnginePlayer(
                evaluator(), replace(settings, level=TOP_LEVEL, rank=NO_RANK), books=books
            )
        )
        table = TerminalGame(live, seats, adviser, evaluator)
        try:
            table.run()
        finally:
            if appender and table.live.turns:
                appender.add(table.record())


def _engine(evaluator: Evaluator, settings: Settings, books: Books) -> PlayerSpec:
    return PlayerSpec(f"plyzero {strength_name(settings)}", {}, settings, evaluator, books=books)
