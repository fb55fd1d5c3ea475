"""Reviews games: searches all their positions in batches, and finds the moves that cost most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import jax
import numpy as np

from ..engine.games import Game, colour_sign
from ..engine.play.live_game import LiveGame
from ..engine.play.verdict import final_verdict
from ..engine.position import Position
from ..engine.records.record import GameRecord
from ..engine.search.evaluators import Evaluator
from ..engine.search.selection import Selection
from ..engine.settings import Settings
from ..engine.support import batches
from ..engine.support.devices import local_mesh, on_cpu
from ..engine.support.memory import sized_by
from .lockstep import Orders, Played, Tuning, plant, play_moves

LONGEST_VARIATION = 8
FEWEST_TELLING_VISITS = 16
MOST_NODES = 400_000  # in all the trees of a batch


class Finding(NamedTuple):
    """What the search made of one position."""

    black_win_rate: float
    best_line: tuple[int, ...] = ()  # empty once the game is over


class Mistake(NamedTuple):
    turn: int  # counted from 0
    before: float  # the mover's win rate with the best move
    after: float  # and with the move that was made

    @property
    def loss(self) -> float:
        return self.before - self.after


@dataclass(frozen=True, eq=False)
class Review:
    record: GameRecord
    line: LiveGame
    findings: Sequence[Finding]  # for each of the line's positions

    @property
    def black_win_rates(self) -> list[float]:
        return [finding.black_win_rate for finding in self.findings]

    def mistakes(self, least_loss: float) -> list[Mistake]:
        """The largest first."""
        found = []
        for turn, (colour, action) in enumerate(self.line.turns):
            if self._is_judged(turn) and action not in self.findings[turn].best_line[:1]:
                rates = (finding.black_win_rate for finding in self.findings[turn : turn + 2])
                found.append(Mistake(turn, *(abs(colour - rate) for rate in rates)))
        return sorted((m for m in found if m.loss >= least_loss), key=lambda m: -m.loss)

    def better_line(self, turn: int) -> list[Position]:
        """The position that this turn was made in, then those of the search's best line."""
        positions = [self.line.positions[turn]]
        for action in self.findings[turn].best_line:
            positions.append(positions[-1].play(action))
        return positions

    def better_words(self, turn: int) -> list[str]:
        positions, actions = self.better_line(turn), self.findings[turn].best_line
        return [position.format(a) for position, a in zip(positions, actions, strict=False)]

    def _is_judged(self, turn: int) -> bool:
        """The search knows no swap rule, under which an opening is weak on purpose."""
        action, position = self.line.turns[turn].action, self.line.positions[turn]
        if isinstance(action, str) or position.is_over:
            return False
        invites_swap = bool(self.line.swap) or position.game.colour_swapped(action) is not None
        return bool(position.ply) or not invites_swap


def steadied(best: float, values: np.ndarray, visits: np.ndarray) -> float:
    """The best move's value or, with too few visits to tell it from luck, the mean of all."""
    if not 0 < visits.max() < FEWEST_TELLING_VISITS:
        return best
    return float(np.average(np.nan_to_num(values), weights=visits))


class Reviewer:
    """Searches positions of one board, a batch at a time and each with a tree of its own."""

    @sized_by("simulations")
    def __init__(self, game: Game, evaluator: Evaluator, simulations: int, seed: int = 0) -> None:
        self._game, self._evaluator, self._seed = game, evaluator, seed
        self._size = max(1, min(8 if on_cpu() else 128, MOST_NODES // simulations))
        self._mesh = local_mesh(1)
        self._tuning = Tuning(simulations, Selection.of(Settings()))
        self._trees = plant(self._mesh, game, self._size, simulations, self._tuning.rule)
        # Compiles now, so that it does not distort the time left.
        self._step(batches.stack([Position.start(game).state] * self._size), is_first=False)

    def findings(self, positions: Sequence[Position]) -> Iterator[Finding]:
        """One for each position, in order."""
        searched = self._search_all(position for position in positions if not position.is_over)
        for position in positions:
            if position.is_over:
                verdict = final_verdict(position, lambda: self._evaluator)
                yield Finding((1 + verdict.black_value) / 2)
            else:
                yield next(searched)

    def _search_all(self, positions: Iterator[Position]) -> Iterator[Finding]:
        while batch := list(islice(positions, self._size)):
            # Reopened, or a second pass would look like a win with the dead stones counted.
            states = [position.reopened().state for position in batch]
            padded = batches.stack([states[row % len(batch)] for row in range(self._size)])
            # Each call moves the roots down the best line, so further calls read that line out.
            steps = [self._step(padded, is_first=step == 0) for step in range(LONGEST_VARIATION)]
            for row in range(len(batch)):
                yield _finding(
                    [batches.take(step, row) for step in steps], self._tuning.simulations
                )

    @sized_by("simulations")
    def _step(self, states: Any, is_first: bool) -> Played:
        arrays: Any = (
            np.full(self._size, is_first),
            states,
            np.zeros(self._size, bool),
            np.arange(self._seed, self._seed + self._size).astype(np.uint32),
        )
        tuning = self._tuning if is_first else self._tuning._replace(simulations=0)
        self._trees, played = play_moves(
            self._mesh, self._game, "puct", self._trees, Orders(*arrays), self._evaluator, tuning
        )
        return jax.device_get(played)


def _finding(steps: Sequence[Played], simulations: int) -> Finding:
    values = [float(step.action_values[step.action]) for step in steps]
    line = [int(steps[0].action)]
    for before, step, value_before, value in zip(
        steps, steps[1:], values, values[1:], strict=False
    ):
        if before.over or np.isnan(value_before) or (np.isnan(value) and not step.over):
            break
        line.append(int(step.action))
    root = steps[0]
    if np.isnan(values[0]):  # the rules alone prove some roots, and then no move is visited
        value = float(root.evaluator_value)
    else:
        visits = simulations * np.asarray(root.policy, float)
        value = steadied(values[0], np.asarray(root.action_values, float), visits)
    return Finding((1 + colour_sign(int(root.colour)) * value) / 2, tuple(line))
