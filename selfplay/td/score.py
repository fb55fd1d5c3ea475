"""The test score of the game-learner library, and a value table's distance from the truth."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from ...engine.games import Game
from ...models.tabular.exact import TooLargeError
from ...models.tabular.table import ValueTable
from ..match.baselines import DEFAULT_DEPTH, ExpertPlayer, LookaheadPlayer, deepest_lookahead
from ..match.players import Player, RandomPlayer
from .learner import Learner
from .pool import Tally, play_game

TEST_GAMES = 50


@dataclass(frozen=True)
class Trial:
    against_random: Tally
    against_expert: Tally

    @property
    def score(self) -> float:
        """1 for always beating a random player and never losing to the expert."""
        random, expert = self.against_random, self.against_expert
        beats_random = (1 - random.lost / random.played) * (random.won / random.played)
        return beats_random * (1 - expert.lost / expert.played)


def examiner(game: Game, seed: int) -> Player:
    """The expert or, in a game too large for it, the look-ahead player."""
    try:
        return ExpertPlayer(game, seed)
    except TooLargeError:
        return LookaheadPlayer(game, seed, min(DEFAULT_DEPTH, deepest_lookahead(game)))


def trial_of(player: Player, game: Game, seed: int = 1, games: int = TEST_GAMES) -> Trial:
    """So many games against each of the two, taking turns to start.

    A learner neither learns nor explores in them, and its training goes on as if they never were.
    """
    if isinstance(player, Learner):
        player = Learner.frozen(player.table, seed)
    tallies = Tally(), Tally()
    for tally, opponent in zip(tallies, (RandomPlayer(seed), examiner(game, seed)), strict=True):
        for number in range(games):
            if number % 2:
                tally.add(-play_game(game, opponent, player))
            else:
                tally.add(play_game(game, player, opponent))
    return Trial(*tallies)


def rms_error(table: ValueTable, exact: Mapping[int, float]) -> float:
    """Over all of `exact`, so a state that was never seen counts with the initial value."""
    squares = sum((table[key] - value) ** 2 for key, value in exact.items())
    return math.sqrt(squares / max(len(exact), 1))
