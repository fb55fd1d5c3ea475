"""The host's work in the training loop that a device has to wait for, in µs a position.

The loop runs as on an accelerator, on 11x11 Hex. A stand-in for the device makes up games of 30 to
70 moves at a fixed rate, and training takes no time. All else is real.
"""

import math
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import numpy as np

from plyzero.engine.runtime import configure_jax
from plyzero.models.training import Trainer
from plyzero.selfplay.learn import examples, replay
from plyzero.selfplay.loop.config import LoopConfig
from plyzero.selfplay.loop.folder import RunFolder
from plyzero.selfplay.loop.pools import RemotePool
from plyzero.selfplay.loop.run import Run
from plyzero.selfplay.loop.workers import ThreadWorker
from plyzero.selfplay.play import occupancy, stream
from plyzero.selfplay.play.lanes import NOT_ENDED, Lanes, Starts, Steps
from plyzero.selfplay.play.moves import Played

CELLS = 121
WARM_UP_ROUNDS = 3


def stand_in(rate: float) -> Any:
    random = np.random.default_rng(0)

    def play_moves(*given: Any) -> tuple[Any, Lanes, Steps]:
        tree, lanes, starts, seeds = given[4:8]
        ready_at = time.monotonic() + seeds.size / rate
        lanes, steps = steps_of(lanes, starts, len(seeds), random)
        time.sleep(max(ready_at - time.monotonic(), 0))
        return tree, lanes, steps

    return play_moves


def steps_of(
    lanes: Lanes, starts: Starts, moves: int, random: np.random.Generator
) -> tuple[Lanes, Steps]:
    is_running, ply, rows = np.array(lanes.is_running), np.array(lanes.ply), []
    for _ in range(moves):
        begins = starts.is_offered & ~is_running
        ply, is_played = np.where(begins, starts.ply, ply) + 1, is_running | begins
        is_running = is_played & (ply < 30 + random.integers(40, size=len(ply)))
        rows.append((begins, is_played, np.where(is_played & ~is_running, 0, NOT_ENDED), ply))
    begins, is_played, ending, plies = np.stack(rows, 1)
    ones, shares = np.ones_like(plies), np.full((*plies.shape, CELLS), 1 / CELLS, np.float16)
    played: Any = (plies % 2, plies % CELLS, shares, shares, ones / 2, ones, ones, ones)
    steps = Steps(begins > 0, is_played > 0, Played(*played), ending, ones, ones)
    return lanes._replace(is_running=is_running, ply=ply), steps


@click.command(help=__doc__)
@click.option("--games", default=2048, help="Games at once.")
@click.option("--rate", default=20_000.0, help="Positions that the stand-in plays in a second.")
@click.option("--rounds", default=6)
def main(games: int, rate: float, rounds: int) -> None:
    configure_jax()
    settings = {"selfplay": {"parallel_games": games}, "gate": {"enabled": False}, "stages": []}
    for module in (stream, examples, replay):
        patch.object(module, "on_cpu", lambda: False).start()
    patch.object(stream, "play_moves", stand_in(rate)).start()
    patch.object(Trainer, "train", lambda *_: {}).start()
    with tempfile.TemporaryDirectory() as folder, closing(RemotePool([ThreadWorker])) as pool:
        run = Run(RunFolder(Path(folder)), LoopConfig().merged(settings))
        run.trainer.model().evaluator()
        clocks = [
            (
                row["positions"],
                occupancy.device.idle_seconds(),
                time.monotonic(),
                time.process_time(),
            )
            for row in run.rounds(pool, math.inf, WARM_UP_ROUNDS + rounds)
        ]
    positions, idle, wall, cpu = np.subtract(clocks[-1], clocks[WARM_UP_ROUNDS - 1])
    print(f"{positions / wall:,.0f} positions a second")
    print(f"device idle {1e6 * idle / positions:.2f} µs a position, {idle / wall:.1%} of the time")
    print(f"host's CPU time, overlapped or not: {1e6 * cpu / positions:.1f} µs a position")


if __name__ == "__main__":
    main()
