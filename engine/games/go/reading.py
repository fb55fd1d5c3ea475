"""An opinion of which stones are dead, put right wherever a bounded search can tell."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ...compiler.from_python import on_host
from ..grid import with_neighbours
from . import chains, life
from .arenas import Arena, arenas_of
from .chains import WORK_SIZES
from .counting import points_of

# Moves tried. They bound the time, and unlike a clock they give every machine the same answer.
STEPS_FOR_A_CHAIN, STEPS_FOR_A_BOARD = 400_000, 3_000_000
FIRST_STEPS = 20_000  # all chains get these before any gets more


class Reader:
    """Of one board, for which it has `STEPS_FOR_A_BOARD`."""

    def __init__(self, stones: np.ndarray, sure: np.ndarray) -> None:
        self._stones, self._sure, self._steps = stones, sure, STEPS_FOR_A_BOARD

    def corrected(self, dead: np.ndarray, ko_threats: int = 0) -> np.ndarray:
        """A chain lives if it cannot be won with the first move, and is dead if it can be won
        without. Where the first move decides, or the search cannot tell, `dead` stands.

        With `ko_threats` for their owners, only the dead are read.
        """
        found = dead.copy()
        waiting = [
            (arena, chain)
            for arena in arenas_of(self._stones, dead, self._sure)
            for chain in arena.chains
            if not ko_threats or dead[chain].any()
        ]
        for steps in (FIRST_STEPS, STEPS_FOR_A_CHAIN):
            questions, waiting = sorted(waiting, key=lambda pair: -pair[1].sum()), []
            for arena, chain in questions:
                owner = int(self._stones[chain][0])
                first = -owner if dead[chain].any() else owner
                if winner := self._winner(arena, chain, first, ko_threats, steps):
                    found[chain] = winner != owner
                else:
                    waiting.append((arena, chain))
        return found

    def _winner(self, arena: Arena, chain: np.ndarray, first: int, threats: int, steps: int) -> int:
        if (steps := min(steps, self._steps)) <= 0:
            return 0
        # With all else empty, each stone around the arena has a liberty that cannot be filled.
        points, signs = points_of(self._stones), self._stones * with_neighbours(arena.points)
        anchors, terms = points[(signs != 0) & ~arena.points], np.zeros(life.TERMS, np.int32)
        terms[[life.ROWS, life.COLUMNS]] = signs.shape
        terms[[life.TARGET, life.FIRST, life.KO_THREATS]] = points[chain][0], first, threats
        terms[[life.POINT_COUNT, life.ANCHOR_COUNT]] = arena.points.sum(), len(anchors)
        terms[life.STEPS_LEFT] = steps
        given = (np.array(a, np.int32).ravel() for a in (signs, points[arena.points], anchors))
        sizes = (*WORK_SIZES, *life.GRAPH_SIZES, *life.PATH_SIZES)
        search()(terms, *given, *(np.zeros(size, np.int32) for size in sizes))
        self._steps -= steps - int(terms[life.STEPS_LEFT])
        return int(terms[life.WINNER])


@cache
def search() -> Callable[..., None]:
    return on_host(life.read, [chains])
