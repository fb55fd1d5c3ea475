"""Positions a second of training on one core, in several environments, which take turns.

Give the Python of each, with some release of plyzero installed. Ratios are to the first. The clock
is CPU time.
"""

import argparse
import statistics
import subprocess
from contextlib import ExitStack

from releases import rates_of

# It must run on earlier releases of plyzero too.
WORKER = """
import sys, time
from plyzero.engine.runtime import configure_jax
configure_jax()
import numpy as np
from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.models.catalogue import load_model
from plyzero.models.resnet.architecture import Architecture
from plyzero.models.resnet.losses import Examples
from plyzero.models.resnet.model import Model
from plyzero.models.training import Trainer, TrainingConfig
from plyzero.selfplay.openings import draw_openings

def workload(name, size, network):
    game, random = make_game(name, size), np.random.default_rng(0)
    blocks, _, channels = network.partition("x")
    is_shape = blocks.isdigit()
    shape = is_shape and Architecture(int(blocks), int(channels))
    model = Model.random(game, shape) if is_shape else load_model(network, game)
    # With no rate the network keeps its share of zeros.
    trainer = Trainer(model, TrainingConfig(learning_rate=0))
    count, moves = trainer.batch_size, game.width * game.height // 3
    states = draw_openings(Position.start(game), moves, moves, count, random).states
    even = np.full((count, game.num_actions), 1 / game.num_actions, np.float16)
    batch = (game, Examples(states, even, np.zeros(count, np.float32), even))

    def rate():
        started = time.process_time()
        trainer.train([batch], random, 0)
        return count / (time.process_time() - started)

    return rate

workloads = [workload(*case.split(",")) for case in sys.argv[1:]]
for _ in sys.stdin:
    print(*(rate() for rate in workloads), flush=True)
"""
CASES = ["chess,8,8x64", "go,19,12x32", "go,19,go", "hex,11,hex", "gomoku,15,gomoku"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+")
    parser.add_argument("--turns", type=int, default=15)
    parser.add_argument(
        "--case", action="append", help="GAME,SIZE,NETWORK. A network like 8x64 is untrained."
    )
    arguments, pipe = parser.parse_args(), subprocess.PIPE
    cases = arguments.case or CASES
    with ExitStack() as stack:
        commands = ([python, "-P", "-c", WORKER, *cases] for python in arguments.pythons)
        workers = [
            stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
            for command in commands
        ]
        turns = [[rates_of(worker) for worker in workers] for _ in range(1 + arguments.turns)][1:]
    for column, case in enumerate(cases):
        figures = []
        for index in range(len(workers)):
            rate = statistics.median(turn[index][column] for turn in turns)
            ratio = statistics.median(turn[index][column] / turn[0][column] for turn in turns)
            figures.append(f"{rate:,.0f}/s ({ratio:.2f})")
        print(f"{case}: {', '.join(figures)}")


if __name__ == "__main__":
    main()
