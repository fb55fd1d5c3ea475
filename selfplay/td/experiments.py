"""What `plyzero td` measures: a learner's standing, its learning curve, and the walk's sweep."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...models.tabular.exact import TooLargeError, exact_values
from .learner import Learner, LearnerConfig
from .pool import Pool
from .random_walk import RandomWalk, errors_by_rate
from .score import rms_error, trial_of

CURVE_POINTS = 20
CURVE_TEST_GAMES = 100
SWEPT_RATES = np.linspace(0, 1, 51) ** 2  # closer together where the curves are steep
SWEPT_STEPS = (1, 2, 4, 8, 16, 32, 64, 128)
SWEPT_DECAYS = (0, 0.4, 0.8, 0.9, 0.95, 0.99, 1)
STEPS_SYMBOL, DECAY_SYMBOL = "n", "\N{GREEK SMALL LETTER LAMDA}"


def standing(learner: Learner, seed: int) -> dict[str, Any]:
    table, game = learner.table, learner.table.game
    figures: dict[str, Any] = {"states": len(table)}
    if isinstance(game, RandomWalk):  # it has no opponent to be tested against
        exact = exact_values(game, "random", table.discount)
        return figures | {"rms_error": round(rms_error(table, exact), 4)}
    trial = trial_of(learner, game, seed)
    figures = {"score": round(trial.score, 4), **figures, **asdict(trial)}
    with suppress(TooLargeError):
        exact = exact_values(game, "perfect", table.discount)
        figures["rms_error"] = round(rms_error(table, exact), 4)
    return figures


def checkpoints(games: int) -> list[int]:
    """Closer together at first, when most is learned."""
    return sorted({round(games * (point / CURVE_POINTS) ** 2) for point in range(CURVE_POINTS + 1)})


def learning_curve(
    learner: Learner, pool: Pool, marks: Sequence[int], seed: int
) -> Iterator[float]:
    """The learner's score once the pool has played each of these numbers of games."""
    for done, mark in zip([0, *marks], marks, strict=False):
        pool.play(mark - done)
        yield trial_of(learner, pool.game, seed + mark, CURVE_TEST_GAMES).score


def sweep(
    walk: RandomWalk, config: LearnerConfig, runs: int, seed: int
) -> Iterator[tuple[str, float, np.ndarray]]:
    """A parameter's symbol and value, and the error at each of SWEPT_RATES."""
    plain = replace(config, steps=1, trace_decay=0)
    methods = [(STEPS_SYMBOL, n, replace(plain, steps=n)) for n in SWEPT_STEPS]
    methods += [(DECAY_SYMBOL, decay, replace(plain, trace_decay=decay)) for decay in SWEPT_DECAYS]
    for symbol, value, method in methods:
        yield symbol, value, errors_by_rate(walk, method, SWEPT_RATES, runs=runs, seed=seed)
