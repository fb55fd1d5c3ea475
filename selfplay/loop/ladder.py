"""A run's checkpoints, rated together from their games on one board.

Gating matches alone overstate: each best network is one that was lucky in its match, and the luck
adds up. So a candidate also plays older checkpoints, in matches that decide nothing. Those replace
the match that promoted it, with which the best one's interval would miss up to one time in four.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..match.ratings import ELO_PER_LOGIT, Z_95, strengths

Row = dict[str, Any]  # of the metrics
LARGEST_COUNT = 10**9
# Random openings decide some games, so a far weaker opponent scores more than Elo's curve expects.
HIGHEST_TELLING_SCORE = 0.8


class Tally(NamedTuple):
    """A candidate's match. Checkpoints are known by their rounds."""

    board: str
    round: int
    opponent: int
    points: float
    games: int
    won_gate: bool = False


class Standing(NamedTuple):
    round: int
    elo: float  # over the oldest checkpoint that is rated
    margin: float  # half the 95% interval of its gap to the best network


class Ladder:
    """It has the checkpoints that games on the `board` link to the newest one."""

    def __init__(self, tallies: Iterable[Tally], board: str) -> None:
        self.board = board
        tallies = [tally for tally in tallies if tally.board == board]
        tested = {tally.round for tally in tallies if not tally.won_gate}
        tallies = [tally for tally in tallies if not (tally.won_gate and tally.round in tested)]
        self.rounds = _linked(tallies)
        self._places = {number: place for place, number in enumerate(self.rounds)}
        points = np.zeros((len(self.rounds),) * 2)
        for tally in tallies:
            if tally.round in self._places:
                pair = self._places[tally.round], self._places[tally.opponent]
                points[pair] += tally.points
                points[pair[::-1]] += tally.games - tally.points
        # One draw for each pairing keeps a clean sweep finite.
        self._strength, self._covariance = strengths(points + 0.5 * (points + points.T > 0))

    def elo(self, number: int) -> float:
        """0 for one that is not rated."""
        if number not in self._places:
            return 0.0
        return float(ELO_PER_LOGIT * (self._strength[self._places[number]] - self._strength[0]))

    def standings(self, best: int) -> list[Standing]:
        if not self.rounds:
            return []
        margins = Z_95 * ELO_PER_LOGIT * np.sqrt(self._variances(self._places.get(best, -1)))
        return [Standing(n, self.elo(n), float(margins[self._places[n]])) for n in self.rounds]

    def opponents_for(self, number: int, games: int) -> list[int]:
        """The older checkpoints: the one before it, and then those whose match would tell most
        about its rating, being near it in strength and well linked to the oldest."""
        older = [each for each in reversed(self.rounds) if each != number]
        if number not in self._places:
            return older
        own, covariance = self._places[number], self._covariance
        chance = 1 / (1 + np.exp(self._strength - self._strength[own]))
        noise = 1 / np.maximum(games * chance * (1 - chance), 1e-9)
        with_rating = covariance[own] - covariance[0]
        gains = np.square(with_rating[own] - with_rating) / (self._variances(own) + noise)
        gains *= chance < HIGHEST_TELLING_SCORE
        return older[:1] + sorted(older[1:], key=lambda each: -gains[self._places[each]])

    def _variances(self, place: int) -> np.ndarray:
        """Of each one's gap to this one."""
        own = np.diag(self._covariance)
        return np.maximum(own + own[place] - 2 * self._covariance[place], 0)


def _linked(tallies: Sequence[Tally]) -> list[int]:
    found, size = {tally.round for tally in tallies[-1:]}, 0
    while len(found) > size:
        size = len(found)
        for tally in reversed(tallies):
            if found & (pair := {tally.round, tally.opponent}):
                found |= pair
    return sorted(found)


def tallies_in(rows: Iterable[Row], usual_games: int) -> Iterator[Tally]:
    best = 0
    for row in rows:
        matches = row["matches"] if "matches" in row else _old_gate(row, best, usual_games)
        for each in matches if isinstance(matches, list) else ():
            fields: Any = {"won_gate": False} | row | each if isinstance(each, dict) else {}
            if _is_sound(tally := Tally._make(map(fields.get, Tally._fields))):
                yield tally
        best = row.get("best_round", best)


def _old_gate(row: Row, earlier_best: int, usual_games: int) -> list[Row]:
    """A row of 0.15 has only the score. Unless it says more, its games were the run's usual."""
    score = row.get("gate_score")
    games = row.get("start_games") if score == row.get("start_score") else usual_games
    if not (isinstance(score, int | float) and isinstance(games, int) and games < LARGEST_COUNT):
        return []
    opponent = earlier_best if row.get("promoted") else row.get("best_round")
    return [{"opponent": opponent, "points": score * games, "games": games}]


def _is_sound(tally: Tally) -> bool:
    """People edit and join such files."""
    return (
        all(map(isinstance, tally, (str, int, int, int | float, int, bool)))
        and 0 <= tally.opponent < tally.round < LARGEST_COUNT
        and 0 < tally.games < LARGEST_COUNT
        and 0 <= tally.points <= tally.games
    )
