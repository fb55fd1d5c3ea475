"""Two-move Hex openings that the shipped network finds even, for `match --openings`.

After most random openings one colour wins both games of a pair, which shows no difference between
the players.
"""

import click
import numpy as np

from plyzero.engine.games import Hex
from plyzero.engine.position import Position
from plyzero.engine.search.raw_evaluation import raw_evaluation_of
from plyzero.models.catalogue import load_evaluator

REPLIES_EACH = 2


@click.command(help=__doc__)
@click.option("--size", default=11)
@click.option("--count", default=100)
def main(size: int, count: int) -> None:
    start = Position.start(Hex(size, size))
    evaluator, found = load_evaluator(None, start.game), []
    for first in start.legal_actions[: (size * size + 1) // 2]:  # the rest are these, turned
        opened = start.play(first)
        replies = [opened.play(action) for action in opened.legal_actions]
        leads = [abs(raw_evaluation_of(reply, evaluator).value) for reply in replies]
        found += [(leads[index], replies[index]) for index in np.argsort(leads)[:REPLIES_EACH]]
    print("# Model-labelled as even, by `python -m benchmarks even-openings`.")
    for _, position in sorted(found, key=lambda pair: pair[0])[:count]:
        print(*(start.format(move.action) for move in position.moves))
