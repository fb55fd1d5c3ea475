"""A player that learns a table of afterstate values by temporal differences."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.position import Position
from ...engine.support.declarations import Declared, setting
from ...models.tabular.afterstates import Snapshot, options_at, reward_of
from ...models.tabular.table import ValueTable
from ...models.tabular.updates import Episode, NStepEpisode, TraceEpisode
from ..match.players import Player


@dataclass(frozen=True)
class LearnerConfig(Declared):
    learning_rate: float = setting(0.1, "Share of the error that an update removes.", high=1)
    discount: float = setting(1.0, "What a value loses with each own move.", high=1)
    exploration_rate: float = setting(0.1, "Share of the moves made at random.", high=1)
    initial_value: float = setting(0.5, "Of a new state. A win is 1 and a loss 0.", -100, 100)
    steps: int = setting(1, "The n of n-step TD.", 1)
    trace_decay: float = setting(0.0, "The lambda of TD(lambda).", high=1)
    on_policy: bool = setting(False, "Learn from exploring moves too.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.steps > 1 and self.trace_decay:
            raise InputError("choose n-step TD (steps) or TD(lambda) (trace_decay), not both")

    def episode(self, table: ValueTable, learning_rate: Any) -> Episode:
        if self.trace_decay:
            return TraceEpisode(table, learning_rate, self.trace_decay)
        return NStepEpisode(table, learning_rate, self.steps)


class Learner(Player):
    """Epsilon-greedy, with random tie-breaks. It can take both sides of a game.

    Switch `learning` and `exploring` off to see what it knows.
    """

    def __init__(self, game: Game, config: LearnerConfig | None = None, seed: int = 0) -> None:
        self.config = config = config or LearnerConfig()
        self.table = ValueTable(game, config.initial_value, config.discount)
        self.learning = self.exploring = True
        self._random = random.Random(seed)
        self._episodes: dict[int, Episode] = {}  # by colour
        self._last_turn = -1

    @classmethod
    def frozen(cls, table: ValueTable, seed: int = 0) -> Self:
        """Plays the table's best moves, and leaves it as it is."""
        learner = cls(table.game, seed=seed)
        learner.table, learner.learning, learner.exploring = table, False, False
        return learner

    @classmethod
    def load(
        cls, path: Path, game: Game, config: LearnerConfig | None = None, seed: int = 0
    ) -> Self:
        """It goes on learning. The discount and the initial value are the file's."""
        learner = cls(game, config, seed)
        learner.table = ValueTable.load(path, game)
        return learner

    def save(self, path: Path) -> None:
        self.table.save(path)

    def prepare(self, game: Game) -> None:
        self._episodes = {}

    def choose(self, position: Position) -> int:
        options = options_at(Snapshot(position.game, position.state))
        explores = self.exploring and self._random.random() < self.config.exploration_rate
        if not explores:
            worths = [self.table.worth(option) for option in options]
            best = max(worths)
            options = [o for o, worth in zip(options, worths, strict=True) if worth == best]
        chosen = self._random.choice(options)
        if self.learning:
            if position.ply <= self._last_turn:  # a new game, or moves were taken back
                self._episodes = {}
            self._last_turn = position.ply
            episode = self._episode_of(position.to_play)
            if explores and not self.config.on_policy:
                episode.cut()
            if chosen.reward is None:
                episode.visit(chosen.key)
        return chosen.action

    def finish(self, black_value: float) -> None:
        """Learn from the result of the game that it has just played."""
        episodes, self._episodes = self._episodes, {}
        if self.learning and episodes:
            self.table.games += 1
            for colour, episode in episodes.items():
                episode.finish(reward_of(colour, black_value))

    def _episode_of(self, colour: int) -> Episode:
        if colour not in self._episodes:
            self._episodes[colour] = self.config.episode(self.table, self.config.learning_rate)
        return self._episodes[colour]
