"""Self-play evaluations a second with one worker process and with several, on 11x11 Hex."""

import math
import time
from contextlib import closing

import click

from plyzero.engine.games import Hex
from plyzero.engine.runtime import configure_jax
from plyzero.models.catalogue import load_model
from plyzero.selfplay.loop.pools import RemotePool
from plyzero.selfplay.loop.workers import ProcessWorker, Task
from plyzero.selfplay.play.stream import SelfPlayConfig


def rate(workers: int, task: Task, seconds: float) -> float:
    with closing(RemotePool([ProcessWorker] * workers)) as pool:
        for _ in range(2):  # until every worker has compiled
            pool.collect(lambda: task, math.inf)
        started, evaluations = time.monotonic(), 0
        while time.monotonic() - started < seconds:
            results = pool.collect(lambda: task, math.inf)
            evaluations += sum(result.evaluations for result in results)
        return evaluations / (time.monotonic() - started)


@click.command(help=__doc__)
@click.option("--workers", default=2)
@click.option("--seconds", default=15.0)
def main(workers: int, seconds: float) -> None:
    configure_jax()
    game = Hex(11, 11)
    task = Task({game: 1}, load_model(None, game), SelfPlayConfig(), moves=4, seed=0)
    before, several, after = (rate(count, task, seconds) for count in (1, workers, 1))
    print(f"1 worker: {before:.0f} and {after:.0f}; {workers} workers: {several:.0f}")
    print(f"ratio: {2 * several / (before + after):.2f}")


if __name__ == "__main__":
    main()
