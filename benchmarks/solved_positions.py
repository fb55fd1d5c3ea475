"""How often a network picks a winning move in solved Hex positions.

FILE is tab-separated, with the columns size, moves, to_play and winning_moves.
"""

import csv
from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from plyzero.engine.files import read_text
from plyzero.engine.games import COLOUR_NAMES, make_game
from plyzero.engine.position import Position
from plyzero.engine.search.searcher import Control
from plyzero.engine.session import Session
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_model


@click.command(help=__doc__)
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--model")
@click.option("--size", "sizes", multiple=True, help="Only positions of these sizes.")
@click.option("--simulations", default=0, help="0 is the raw policy, with no tactics either.")
def main(file: Path, model: str | None, sizes: tuple[str, ...], simulations: int) -> None:
    game = make_game("hex")
    settings = Settings(max(simulations, 1), max_time=0)
    session = Session(game, load_model(model, game).evaluator(), settings)
    right: dict[str, list[bool]] = defaultdict(list)
    for row in csv.DictReader(read_text(file).splitlines(), delimiter="\t"):
        if sizes and row["size"] not in sizes:
            continue
        position = Position.start(make_game("hex", row["size"]))
        for text in row["moves"].split():
            position = position.play_text(text)
        position = position.with_turn(COLOUR_NAMES.index(row["to_play"]))
        if simulations:
            action = session.search(position, Control()).best.action
        else:
            action = int(np.argmax(session.opinion(position).priors))
        right[row["size"]].append(position.format(action) in row["winning_moves"].split())
    for size, answers in right.items():
        print(f"{size}x{size}: {sum(answers)} of {len(answers)}, {np.mean(answers):.1%}")


if __name__ == "__main__":
    main()
