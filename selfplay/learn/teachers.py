"""Whoever answers for the positions to be labelled: a network, or outside programs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Protocol

import jax
import numpy as np

from ...engine.errors import ForfeitError, InputError
from ...engine.games import Game, State
from ...engine.position import Position
from ...engine.runtime import thread_count
from ...engine.search.batching import evaluate
from ...engine.search.evaluators import Evaluation, Evaluator, hints_of, on_threads
from ...engine.support.devices import on_cpu
from . import scores
from .lines import Line
from .opinions import UNLISTED, Opinions, opinions_of
from .scores import Scores

Answers = Opinions | Scores
Advice = tuple[int, float, int]  # a row of `Scores`
MOST_FAILURES = 3  # positions in a row, before a program is given up


class Advisor(Protocol):
    def advise(self, position: Position, lines: int, nodes: int) -> Sequence[Advice]:
        """Best first; none if it resigns. May raise ForfeitError."""
        ...


class Teacher(Protocol):
    @property
    def lanes(self) -> int:
        """The games that it is asked about at a time."""
        ...

    def calibration(self, game: Game) -> np.ndarray | None:
        """Of the values that it teaches, as in `Hints`."""
        ...

    def answers(self, game: Game, states: State, lines: Sequence[Line]) -> Answers:
        """A position that gets no answer has no move listed."""
        ...


@dataclass(frozen=True)
class NetworkTeacher:
    evaluator: Evaluator

    @property
    def lanes(self) -> int:
        return 128 if on_cpu() else 1024

    def calibration(self, game: Game) -> np.ndarray | None:
        return hints_of(self.evaluator, game).calibration

    def answers(self, game: Game, states: State, lines: Sequence[Line]) -> Answers:
        return jax.device_get(opinions_of(game, states, evaluated(game, self.evaluator, states)))


class ProgramTeacher:
    """Copies of one program, which share the positions."""

    def __init__(self, copies: Sequence[Advisor], name: str, moves: int, nodes: int) -> None:
        self._copies, self._name, self._moves, self._nodes = copies, name, moves, nodes
        self.lanes = 32 * len(copies)

    def calibration(self, game: Game) -> np.ndarray | None:
        return scores.calibration()

    def answers(self, game: Game, states: State, lines: Sequence[Line]) -> Answers:
        shape = (len(lines), self._moves)
        found = Scores(np.full(shape, UNLISTED), np.zeros(shape, np.float32), np.zeros(shape, int))
        starts, rows = Position.starts(game, states), iter(range(len(lines)))

        def ask(program: Advisor) -> None:
            """A failure costs only its position: hours of work may depend on the program."""
            failures = 0
            for row in rows:
                position = _with_history(starts[row], lines[row])
                try:
                    advice, failures = program.advise(position, self._moves, self._nodes), 0
                except ForfeitError as error:
                    if (failures := failures + 1) == MOST_FAILURES:
                        raise InputError(f"{self._name} cannot teach: {error}") from error
                    continue
                for rank, one in enumerate(advice[: self._moves]):
                    for array, number in zip(found, one, strict=True):
                        array[row, rank] = number

        threads = ThreadPoolExecutor(len(self._copies))
        try:
            list(threads.map(ask, self._copies))
        finally:
            list(rows)  # after an interrupt, nobody takes another
            threads.shutdown(wait=False)
        if not is_label(found).any():
            raise InputError(
                f"{self._name} gives its moves no scores, so it cannot teach."
                " Save its games with `plyzero match`, and train on those"
            )
        return found


def is_label(answers: Answers) -> np.ndarray:
    """A program may resign, or make a forced move without scoring it."""
    has_move = answers.actions[:, 0] != UNLISTED
    return has_move & ~np.isnan(answers.scores).any(1) if isinstance(answers, Scores) else has_move


def evaluated(game: Game, evaluator: Evaluator, states: State) -> Evaluation:
    with on_threads(evaluator, thread_count()):
        return evaluate(game, evaluator, states)


def _with_history(start: Position, line: Line) -> Position:
    """The state is already that at the line's end."""
    root = line.root.position(start.game)
    trail = root.trail.extended(list(line.moves), [0] * len(line.moves))
    return replace(start, komi=line.komi, trail=trail, rules=root.rules, tally=root.tally)
