"""Openings of any game that an outside program finds even, for `match --openings`.

Each move is one of the program's best few, at random. PROGRAM is as in `plyzero match`.
"""

import random
from contextlib import closing

import click

from plyzero.cli.program_specs import parse_program
from plyzero.engine.games import make_game
from plyzero.engine.position import Position

CHOICES = 4
CHECKING_FACTOR = 20  # the last position gets this many times the nodes


@click.command(help=__doc__)
@click.argument("program")
@click.option("--game", default="chess")
@click.option("--count", default=50)
@click.option("--plies", default=8)
@click.option("--nodes", default=2000, help="For each move.")
@click.option("--margin", default=40, help="The largest score that is even.")
def main(program: str, game: str, count: int, plies: int, nodes: int, margin: int) -> None:
    start, chance, found = Position.start(make_game(game)), random.Random(0), set()
    with closing((spec := parse_program(program)).make()) as judge:
        judge.start(start.game)
        print(f"# Model-labelled as even by {spec.name}: `python -m benchmarks program-openings`.")
        while len(found) < count:
            position, words = start, []
            for _ in range(plies):
                action = chance.choice(judge.advise(position, CHOICES, nodes))[0]
                words.append(position.format(action))
                position = position.play(action)
            _, score, mate = judge.advise(position, 1, CHECKING_FACTOR * nodes)[0]
            if not mate and abs(score) <= margin and (moves := frozenset(words)) not in found:
                found.add(moves)
                print(*words, flush=True)
