"""A game in progress: its moves, the settings, the evaluator and the kept tree."""

import logging
import threading
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np

from . import batches
from .compiling import compiled
from .games import Game, State
from .position import Position
from .search.evaluators import Evaluation, Evaluator
from .search.searcher import Searcher
from .settings import Settings

log = logging.getLogger(__name__)


class Opinion(NamedTuple):
    """The evaluator's view of a position, with no search. Values are for the side to move."""

    value: float
    priors: np.ndarray  # [num_actions]
    action_values: np.ndarray  # [num_actions]


class Session:
    """Every method either succeeds or raises InputError and changes nothing."""

    def __init__(self, game: Game, evaluator: Evaluator, settings: Settings) -> None:
        self.evaluator, self.settings = evaluator, settings
        self._history = [Position.start(game)]
        self._searcher = Searcher()
        self._searcher_in_use = threading.Lock()

    @property
    def position(self) -> Position:
        return self._history[-1]

    @property
    def game(self) -> Game:
        return self.position.game

    def position_for(self, colour: int | None) -> Position:
        position = self.position
        return position.with_turn(
            self.game.presumed_turn(position.state) if colour is None else colour
        )

    def new_game(self, game: Game) -> None:
        self._history = [Position.start(game, self.position.komi)]

    def set_komi(self, komi: float) -> None:
        self._history = Position.start(self.game, komi).replay(self.position.moves)

    def play(self, colour: int, action: int) -> None:
        self._history.append(self.position.with_turn(colour).play(action))

    def undo(self) -> None:
        """Does nothing on an empty board."""
        if len(self._history) > 1:
            self._history.pop()

    def choose_move(self, colour: int, interrupted: Callable[[], bool] = lambda: False) -> int:
        with self._searcher_in_use:
            position = self.position_for(colour)
            report = self._searcher.search(position, self.evaluator, self.settings, interrupted)
            log.info(report.summary())
            return self._searcher.choose(report, self.settings)

    def prepare_search(self) -> None:
        """Compile ahead of the first move. It may run in another thread, beside other calls."""
        with self._searcher_in_use:
            self._searcher.prepare(self.position, self.evaluator, self.settings)

    def opinion(self, position: Position) -> Opinion:
        logits, value, q = jax.device_get(_evaluate(position.game, self.evaluator, position.state))
        legal = position.legal_actions
        priors = np.zeros(len(logits))
        priors[legal] = np.exp(logits[legal] - np.max(logits[legal], initial=-np.inf))
        action_values = np.full(len(logits), value) if q is None else np.asarray(q)
        return Opinion(float(value), priors / (priors.sum() or 1), action_values)


@compiled(static_argnums=0)
def _evaluate(game: Game, evaluator: Evaluator, state: State) -> Evaluation:
    return batches.take(evaluator(game, batches.repeat(state, 1), jax.random.key(0)), 0)
