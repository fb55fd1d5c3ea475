"""One engine plays game after game, across sizes and networks. Its memory must stay flat."""

import json
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import click
import psutil

from plyzero.engine.games import make_game
from plyzero.engine.runtime import configure_jax
from plyzero.models.catalogue import load_model
from plyzero.models.resnet.model import Model
from plyzero.protocol.clients.gtp import GtpProcess

PATIENCE_SECONDS = 600
PARTS = 10
MOST_GROWTH = 1.05  # from the second tenth of the games, by which all has compiled, to the last
SOLVER_SIMULATIONS, LARGEST_SOLVED = 64, 7


def play_game(engine: GtpProcess, size: int, simulations: int, dice: random.Random) -> int:
    """Gives the number of moves. Any failed command raises."""
    engine.send(f"boardsize {size}")
    engine.send(
        f"param max_simulations {SOLVER_SIMULATIONS if size <= LARGEST_SOLVED else simulations}"
    )
    engine.send(f"play b {dice.choice(engine.send('all_legal_moves').split()[1:])}")
    moves = 1
    while engine.send(f"genmove {'bw'[moves % 2]}") != "resign":
        moves += 1
    if (score := engine.send("final_score")) != "WB"[moves % 2] + "+":
        raise click.ClickException(f"a game of {moves} moves was scored {score}")
    for command in ("undo", "showboard", "nn_evaluate", "printsgf"):
        engine.send(command)
    return moves


@click.command(context_settings={"show_default": True})
@click.option("--games", type=click.IntRange(PARTS), default=1000)
@click.option("--size", "sizes", type=int, multiple=True, default=(5, 7, 9, 11, 13))
@click.option("--simulations", default=8, help="A move. Small boards get more, for the solver.")
def main(games: int, sizes: tuple[int, ...], simulations: int) -> None:
    """Prints the memory in each tenth of the games, and fails if it has grown."""
    dice, started, moves, megabytes = random.Random(0), time.monotonic(), 0, []
    with tempfile.TemporaryDirectory() as folder:
        shipped, untrained = load_model(None, make_game("hex")), Path(folder, "new.safetensors")
        Model.random(shipped.game, shipped.architecture.updated({"blocks": 2})).save(untrained)
        engine = GtpProcess([sys.executable, "-P", "-m", "plyzero.cli"], PATIENCE_SECONDS)
        try:
            (process,) = psutil.Process().children()
            engine.send("param num_threads 1")
            for number in range(games):
                engine.send(f"nn_load {untrained if number % 3 == 2 else 'hex'}")
                moves += play_game(engine, sizes[number % len(sizes)], simulations, dice)
                megabytes.append(process.memory_info().rss / 1e6)
            threads = process.num_threads()
        finally:
            engine.close()
    step = games // PARTS
    parts = [round(statistics.median(megabytes[k * step :][:step])) for k in range(PARTS)]
    figures = {"games": games, "moves": moves, "megabytes": parts, "peak": round(max(megabytes))}
    print(json.dumps(figures | {"threads": threads, "seconds": round(time.monotonic() - started)}))
    if parts[-1] > MOST_GROWTH * parts[1]:
        raise click.ClickException("the memory has grown")


if __name__ == "__main__":
    configure_jax()
    main()
