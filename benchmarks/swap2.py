"""Has Rapfi judge the engine's offers under swap2, and its choices of a colour.

    python benchmarks/swap2.py pbrain-rapfi [GAME [OFFERS [CHOICES]]]

The engine has half a second of CPU time for each, and Rapfi 100,000 nodes. The choices are among
random sets of three stones, close together.
"""

import sys
import time
from contextlib import closing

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

SECONDS, NODES = 0.5, 100_000
SCORE_PER_LOGIT = 200  # Rapfi's own scale


def main(brain: str, name: str = "gomoku", offers: str = "30", choices: str = "40") -> None:
    time.perf_counter = time.process_time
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

        def report(label: str, rates: np.ndarray) -> None:
            best = np.maximum(rates, 1 - rates)
            error = best.std() / len(best) ** 0.5
            print(f"{label}: the better colour has {best.mean():.1%} ± {error:.1%}")

        if int(offers):
            report("Its offers", np.array([whites_rate(offer()) for _ in range(int(offers))]))
        if positions := [random_offer() for _ in range(int(choices))]:
            report("Random offers", rates := np.array(list(map(whites_rate, positions))))
            step = SWAP2.steps_by_stones[3]
            swaps = [session.decide(each, Control(), step=step) == "swap" for each in positions]
            taken = np.where(swaps, 1 - rates, rates)
            print(f"Its choices have {taken.mean():.1%}, and {(taken >= 0.5).sum()} are Rapfi's")


if __name__ == "__main__":
    main(*sys.argv[1:])
