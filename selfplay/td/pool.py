"""Games among a pool of players, in which those who can learn do."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from ...engine.games import Game, colour_sign
from ...engine.position import Move, Position
from ...models.tabular.afterstates import REMEMBERED_POSITIONS, Snapshot
from ..match.players import Player
from ..match.referee import Fixture, play_fixture
from .learner import Learner


@dataclass
class Tally:
    won: int = 0
    lost: int = 0
    drawn: int = 0

    @property
    def played(self) -> int:
        return self.won + self.lost + self.drawn

    def add(self, value: float) -> None:
        """A result for this player: 1, 0 or -1."""
        self.won += value > 0
        self.lost += value < 0
        self.drawn += value == 0


def play_game(game: Game, black: Player, white: Player) -> float:
    """Black's result, of which any learner is told."""
    fixture = Fixture(0, ("black", "white"), _start(game))
    played = play_fixture(fixture, {"black": black, "white": white})
    assert played
    for player in (black, white):
        if isinstance(player, Learner):
            player.finish(played.result.black_value)
    return played.result.black_value


class Pool:
    """Draws two players and their colours for each game. One alone plays both sides."""

    def __init__(self, game: Game, players: Mapping[str, Player], seed: int = 0) -> None:
        self.game, self.players = game, dict(players)
        self.tallies = {name: Tally() for name in players}  # alone, a player counts as Black
        self._random = random.Random(seed)

    def play(self, games: int) -> dict[str, Tally]:
        """The tallies of all games so far."""
        for _ in range(games):
            names = self._random.sample(list(self.players), min(2, len(self.players)))
            black_value = play_game(self.game, self.players[names[0]], self.players[names[-1]])
            for colour, name in enumerate(names):
                self.tallies[name].add(colour_sign(colour) * black_value)
        return self.tallies


class _RememberingPosition(Position):
    """Small games meet the same positions again and again, so the rules are asked only once."""

    def play(self, action: int, as_recorded: bool = False) -> Position:
        if self._facts.keys_after is not None:  # the rules look at more than the state
            return super().play(action, as_recorded)
        known = _successors(Snapshot(self.game, self.state))
        if action not in known:
            known[action] = super().play(action)._facts
        trail = self.trail.extended([Move(self.to_play, action)], [0])
        return type(self)(self.game, self.komi, trail, known[action])


@lru_cache(REMEMBERED_POSITIONS)
def _successors(_: Snapshot) -> dict[int, Any]:
    return {}


@cache
def _start(game: Game) -> Position:
    return _RememberingPosition.start(game)
