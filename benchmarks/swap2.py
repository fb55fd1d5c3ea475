"""The engine's offers under swap2, and its choices of a colour, as Rapfi judges them.

The engine has half a second of CPU time for each, and Rapfi 100,000 nodes. The choices are among
random sets of three stones, close together.
"""

from contextlib import closing

import click
import numpy as np

from plyzero.engine.games import make_game
from plyzero.engine.play.opening_rules import SWAP2
from plyzero.engine.play.session import Session
from plyzero.engine.position import Position
from plyzero.engine.search.control import Control
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_evaluator
from plyzero.protocol.clients.gomocup import GomocupPlayer
from plyzero.protocol.clients.program import Program

from .shared import peers
from .shared.tables import Table
from .shared.timing import on_cpu_time

SECONDS, NODES = 0.5, 100_000
SCORE_PER_LOGIT = 200  # Rapfi's own scale


def judge(brain: str, name: str, offers: int, choices: int) -> None:
    table = Table("Three stones", "Sets", "The better colour's win rate", "That of our choice")
    game, random = make_game(name), np.random.default_rng(0)
    settings = Settings(max_time=SECONDS, use_solver=False, num_threads=1)
    (session := Session(game, load_evaluator(None, game), settings)).prepare_search()

    def offer() -> Position:
        session.new_game(game)
        (live := session.live).opening_rule = SWAP2
        while (step := live.opening_step) and step.stones:
            live.play(session.decide(live.position, Control(), step=step))
        return live.position

    def random_offer() -> Position:
        position, corner = Position.start(game), random.integers(game.width - 4, size=2)
        for cell in random.choice(25, 3, replace=False):
            position = position.play(int((corner + divmod(cell, 5)) @ (game.width, 1)))
        return position

    with closing(GomocupPlayer(Program((brain,)))) as rapfi:
        rapfi.start(game)

        def whites_rate(position: Position) -> float:
            return 1 / (1 + np.exp(-rapfi.advise(position, 1, NODES)[0].score / SCORE_PER_LOGIT))

        def report(label: str, rates: np.ndarray, *more: str) -> None:
            best = np.maximum(rates, 1 - rates)
            error = best.std() / len(best) ** 0.5
            table.row(label, len(rates), f"{best.mean():.1%} ± {100 * error:.1f}", *more)

        report("Our offers", np.array([whites_rate(offer()) for _ in range(offers)]))
        positions, step = [random_offer() for _ in range(choices)], SWAP2.steps_by_stones[3]
        rates = np.array(list(map(whites_rate, positions)))
        swaps = [session.decide(each, Control(), step=step) == "swap" for each in positions]
        report("Random ones", rates, f"{np.where(swaps, 1 - rates, rates).mean():.1%}")


@click.command(help=__doc__)
@peers.programs("rapfi")
@click.option("--game", "name", default="gomoku")
@click.option("--offers", type=click.IntRange(1), default=24)
@click.option("--choices", type=click.IntRange(1), default=30)
def main(rapfi: str, name: str, offers: int, choices: int) -> None:
    if peers.at_hand("swap2", rapfi=rapfi):
        with on_cpu_time():
            judge(rapfi, name, offers, choices)
