"""All the matches of one candidate: for the place of the best network, and for its rating."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...engine.games import Game
from ...engine.records.record import GameRecord
from ...models.resnet.model import Model
from ..learn.examples import by_game
from ..match.ratings import HeadToHead
from . import gate
from .config import GateConfig
from .ladder import Ladder, Tally


class Checkpoint(NamedTuple):
    model: Model
    round: int

    @property
    def name(self) -> str:
        return f"round {self.round}"


class Trial:
    def __init__(
        self, candidate: Checkpoint, rated: Game, config: GateConfig, random: np.random.Generator
    ) -> None:
        self._candidate, self._config, self._random = candidate, config, random
        self._rated = rated  # the board of the curve
        self.records: list[GameRecord] = []
        self.tallies: list[Tally] = []
        self._is_promoted = False

    @property
    def steps(self) -> float:
        """Simulations that were made one after another, each in a whole batch of games."""
        moves = sum(len(record.moves) for record in self.records)
        return moves * self._config.simulations / gate.games_at_once(self._config)

    def contend(
        self, board: Game, best: Checkpoint, floor: Checkpoint | None, mix: Mapping[Game, float]
    ) -> dict[str, Any]:
        """Its figures, with whether it is `promoted`. It must prove stronger than any `floor`."""
        config = self._config
        metrics: dict[str, Any] = {"promoted": True}
        # While the floor is still the best, the match against it is the only one.
        if config.enabled and not (floor and floor.round == best.round):
            score = self._play(board, best).score
            metrics = {"gate_score": score, "promoted": score >= config.threshold}
            self.tallies[-1] = self.tallies[-1]._replace(won_gate=metrics["promoted"])
        if floor and metrics["promoted"]:
            holds, games = gate.proves_stronger(mix, self._pair(floor), config, self._random)
            score = self._count(floor, games).score
            metrics |= {"start_score": score, "start_games": len(games), "promoted": holds}
            if "gate_score" not in metrics:
                metrics["gate_score"] = score
                metrics["promoted"] &= not config.enabled or score >= config.threshold
        self._is_promoted = metrics["promoted"]
        return metrics

    def be_rated(
        self,
        earlier: Sequence[Tally],
        best: Checkpoint,
        load: Callable[[int], Model | None],
    ) -> None:
        """Each match has a new opponent, as long as there is one.

        A new best network plays twice as many, since its gating match does not count.
        """
        for _ in range(self._config.rating_matches * (1 + self._is_promoted)):
            ladder = Ladder([*earlier, *self.tallies], self._rated.size_text)
            met = {t.opponent for t in self.tallies if t.board == ladder.board and not t.won_gate}
            ranked = ladder.opponents_for(self._candidate.round, self._config.games)
            for number in (number for number in (*ranked, best.round) if number not in met):
                if model := best.model if number == best.round else load(number):
                    self._play(self._rated, Checkpoint(model, number))
                    break

    def _pair(self, opponent: Checkpoint) -> dict[str, Model]:
        return {each.name: each.model for each in (self._candidate, opponent)}

    def _play(self, board: Game, opponent: Checkpoint) -> HeadToHead:
        games = gate.gating_match(board, self._pair(opponent), self._config, self._random)
        return self._count(opponent, games)

    def _count(self, opponent: Checkpoint, games: list[GameRecord]) -> HeadToHead:
        names, rounds = list(self._pair(opponent)), (self._candidate.round, opponent.round)
        self.records += games
        for board, records in by_game(games).items():
            points = sum(gate.results_of(records, names).points)
            variant = f"{board.name} " * (board.name != self._rated.name)
            self.tallies.append(Tally(variant + board.size_text, *rounds, points, len(records)))
        return gate.results_of(games, names)
