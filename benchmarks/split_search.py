"""One search with its network on a second device, with no accelerator to hand.

The second device is a virtual CPU, and its network waits 1 ms and 2 µs a board, as a GPU would.
"""

import argparse
import os
import time
from dataclasses import dataclass
from functools import partial

from plyzero.engine.runtime import configure_jax

os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "2"}
configure_jax()

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402

from plyzero.engine.games import Game, Hex, State  # noqa: E402
from plyzero.engine.position import Position  # noqa: E402
from plyzero.engine.search.batching import batcher, side_by_side  # noqa: E402
from plyzero.engine.search.evaluators import Evaluation  # noqa: E402
from plyzero.engine.search.runners import Split  # noqa: E402
from plyzero.engine.search.searcher import Searcher  # noqa: E402
from plyzero.engine.settings import Settings  # noqa: E402

SECONDS_A_CALL, SECONDS_A_BOARD = 1e-3, 2e-6


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Waiting:
    """Its opinions are arbitrary, and about as sharp as a trained network's."""

    taste: jax.Array

    def __call__(self, game: Game, states: State, key: jax.Array) -> Evaluation:
        stones = jnp.sign(states.labels).astype(jnp.float32)

        def wait(sums: np.ndarray) -> np.ndarray:
            time.sleep(SECONDS_A_CALL + SECONDS_A_BOARD * len(sums))
            return sums

        sums = (stones * self.taste).sum(-1)
        sums = jax.pure_callback(wait, jax.ShapeDtypeStruct(sums.shape, sums.dtype), sums)
        logits = self.taste + 3 * jnp.sin(sums[:, None] * 50 * self.taste)
        return Evaluation(logits, 0.2 * jnp.tanh(sums))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0)
    seconds, game = parser.parse_args().seconds, Hex(11, 11)
    taste = np.random.default_rng(0).standard_normal(game.num_actions, np.float32)
    evaluator = Waiting(jax.device_put(taste, jax.devices()[1]))
    settings = Settings(max_time=seconds, early_stop=False, reuse_subtree=False)
    searcher, start = Searcher(), Position.start(game)
    searcher.prepare(start, evaluator, settings)
    for Split.in_flight in (1, 2):
        batcher.boards = batcher.places = 0
        reports = [searcher.search(start, evaluator, settings) for _ in range(5)]
        print(
            f"{Split.in_flight} in flight:"
            f" {np.median([r.rate for r in reports]):,.0f} simulations/s,"
            f" {np.median([r.evaluations / r.seconds for r in reports]):,.0f} evaluations/s,"
            f" batches {batcher.boards / batcher.places:.0%} full"
        )
    report_many(start, evaluator)


def report_many(start: Position, evaluator: Waiting) -> None:
    settings = Settings(400, max_time=0, early_stop=False, reuse_subtree=False, max_memory=10**7)
    searches = [partial(Searcher().search, start.play(k), evaluator, settings) for k in range(32)]
    for title, run in {
        "compiling": lambda: [search() for search in searches],
        "one after another": lambda: [search() for search in searches],
        "side by side": lambda: list(side_by_side(evaluator, searches)),
    }.items():
        started = time.perf_counter()
        run()
        print(f"32 searches of 400 simulations, {title}: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
