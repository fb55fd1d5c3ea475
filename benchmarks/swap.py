"""The engine's two decisions under Hex's swap rule, with its default settings.

Its decision to swap is compared with a stronger player's, on the first moves that are not even for
that one. Its own openings are played out, which shows whether they suit its own play.
"""

from collections import Counter
from pathlib import Path

import click

from plyzero.engine.games import Hex
from plyzero.engine.play.session import Session
from plyzero.engine.position import Position
from plyzero.engine.search.searcher import Control
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_evaluator, shipped_books
from plyzero.selfplay.play.stream import SelfPlay, SelfPlayConfig

from .shared import peers
from .shared.tables import Table, read_rows, share

CLEAR_MARGIN = 0.05


def agreement(session: Session, start: Position, table: Path) -> list[bool]:
    rows = read_rows(table)
    rates = {
        r["move"]: float(r["black_win_rate"]) for r in rows if int(r["size"]) == start.game.width
    }
    return [
        (session.decide(start.play_text(move), Control()) == "swap") == (rate > 0.5)
        for move, rate in rates.items()
        if abs(rate - 0.5) > CLEAR_MARGIN
    ]


def black_wins(session: Session, start: Position, games: int) -> list[bool]:
    decisions = (int(session.decide(start, Control())) for _ in range(games))
    last = start.game.width**2 - 1  # a cell and its half turn are one opening
    config, wins = SelfPlayConfig(random_moves=0, played_out_share=0), []
    for action, count in Counter(min(action, last - action) for action in decisions).items():
        played = SelfPlay(start.play(action), config, seed=action, limit=count)
        wins += [record.black_value == 1 for record in played.play_all(session.evaluator)]
    return wins


@click.command(help=__doc__)
@click.option("--size", "sizes", multiple=True, default=(11, 13, 14))
@click.option("--model")
@click.option("--rates", type=peers.FILE, help="Tab-separated: size, move and black_win_rate.")
@click.option("--simulations", default=100, help="For a decision that no book makes.")
@click.option("--games", default=200, help="From its own openings.")
def main(
    sizes: tuple[int, ...], model: str | None, rates: Path | None, simulations: int, games: int
) -> None:
    settings = Settings(simulations, max_time=0, num_threads=1, allow_swap=True, use_solver=False)
    table = Table("Board", "The same decision", "Black wins after its own openings")
    peers.at_hand("the decisions to swap", rates=rates)
    for size in sizes:
        start = Position.start(Hex(size, size))
        session = Session(start.game, load_evaluator(model, start.game), settings)
        session.repertoire.shipped = shipped_books(model)
        found = (rates and agreement(session, start, rates), black_wins(session, start, games))
        table.row(start.game.size_text, *(share(each) if each else None for each in found))
