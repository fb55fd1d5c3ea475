"""Measures the engine's two decisions under Hex's swap rule, with its default settings.

TABLE has the columns size, move and black_win_rate, from a stronger player. Openings are also
played out by self-play, which shows whether they suit the engine's own play.
"""

import csv
from collections import Counter
from pathlib import Path

import click

from plyzero.engine.games import Hex
from plyzero.engine.play.session import Session
from plyzero.engine.position import Position
from plyzero.engine.runtime import configure_jax
from plyzero.engine.search.searcher import Control
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_evaluator, shipped_books
from plyzero.selfplay.match.ratings import wilson_interval
from plyzero.selfplay.play.stream import SelfPlay, SelfPlayConfig

CLEAR_MARGIN = 0.05


def share(results: list[bool]) -> str:
    low, high = wilson_interval(sum(results) / len(results), len(results))
    return f"{sum(results)} of {len(results)} ({low:.0%} to {high:.0%})"


def agreement(session: Session, start: Position, table: Path) -> list[bool]:
    rows = csv.DictReader(table.read_text().splitlines(), delimiter="\t")
    rates = {
        r["move"]: float(r["black_win_rate"]) for r in rows if int(r["size"]) == start.game.width
    }
    return [
        (session.decide(start.play_text(move), Control()) == "swap") == (rate > 0.5)
        for move, rate in rates.items()
        if abs(rate - 0.5) > CLEAR_MARGIN
    ]


@click.command(help=__doc__)
@click.option("--size", default=11)
@click.option("--model")
@click.option("--table", type=click.Path(exists=True, path_type=Path))
@click.option("--simulations", default=100, help="For a decision that no book makes.")
@click.option("--games", default=400, help="From its own openings.")
def main(size: int, model: str | None, table: Path | None, simulations: int, games: int) -> None:
    configure_jax()
    start = Position.start(Hex(size, size))
    settings = Settings(simulations, max_time=0, num_threads=1, allow_swap=True, use_solver=False)
    session = Session(start.game, load_evaluator(model, start.game), settings)
    session.repertoire.shipped = shipped_books(model)
    if table:
        print("The swap decision is right for", share(agreement(session, start, table)))
    decisions = (int(session.decide(start, Control())) for _ in range(games))
    # A cell and its half turn are one opening.
    openings = Counter(min(action, size**2 - 1 - action) for action in decisions)
    results = []
    for action, count in openings.items():
        config = SelfPlayConfig(random_moves=0, played_out_share=0)
        played = SelfPlay(start.play(action), config, seed=action, limit=count)
        results += (wins := [r.black_value == 1 for r in played.play_all(session.evaluator)])
        print(f"After {start.format(action)} Black wins", share(wins))
    if results:
        print("After its own openings Black wins", share(results))


if __name__ == "__main__":
    main()
