"""Elo differences, round-robin ratings and the sequential test, from pairs of games."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

Z_95 = 1.96
ELO_PER_LOGIT = 400 / math.log(10)
SPRT_BOUND = math.log(0.95 / 0.05)  # both kinds of error at 5%


class Result(NamedTuple):
    number: int
    black: str
    white: str
    black_value: float

    def points(self, name: str) -> float:
        return (1 + (self.black_value if name == self.black else -self.black_value)) / 2


def elo_of(score: float, games: int) -> float:
    """A clean sweep counts as half a point short, to stay finite."""
    margin = 0.5 / (games + 1)
    score = min(max(score, margin), 1 - margin)
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def wilson_interval(score: float, games: float) -> tuple[float, float]:
    """The 95% interval of the share won in independent games."""
    weight = Z_95**2 / games
    middle = (score + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * score * (1 - score) + weight**2 / 4) / (1 + weight)
    return max(middle - reach, 0), min(middle + reach, 1)


@dataclass(frozen=True)
class HeadToHead:
    """One player's results against another. The two games of an opening are one sample."""

    points: tuple[float, ...]  # of each game
    pair_scores: tuple[float, ...]  # 0 to 1

    @classmethod
    def of(cls, results: Iterable[Result], name: str, opponent: str) -> "HeadToHead":
        pairs: dict[int, list[float]] = defaultdict(list)
        for result in results:
            if {result.black, result.white} == {name, opponent}:
                pairs[result.number // 2].append(result.points(name))
        complete = (sum(pair) / 2 for pair in pairs.values() if len(pair) == 2)
        return cls(tuple(itertools.chain(*pairs.values())), tuple(complete))

    @property
    def score(self) -> float:
        return sum(self.points) / len(self.points) if self.points else 0.5

    @property
    def elo(self) -> float:
        return elo_of(self.score, len(self.points))

    def score_interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, for as many independent games as the pairs are worth."""
        if not self.pair_scores:
            return 0.0, 1.0
        mean, variance = self._pair_moments()
        return wilson_interval(self.score, len(self.pair_scores) * mean * (1 - mean) / variance)

    def elo_interval(self) -> tuple[float | None, float | None]:
        """None stands for no bound."""
        low, high = (
            ELO_PER_LOGIT * math.log(score / (1 - score)) if 1e-9 < score < 1 - 1e-9 else None
            for score in self.score_interval()
        )
        return low, high

    def log_likelihood_ratio(self, null_elo: float, gain_elo: float) -> float:
        """Of the second Elo difference against the first, in the normal approximation."""
        null, gain = (1 / (1 + math.exp(-elo / ELO_PER_LOGIT)) for elo in (null_elo, gain_elo))
        excess = sum(self.pair_scores) - len(self.pair_scores) * (null + gain) / 2
        return (gain - null) * excess / self._pair_moments()[1]

    def _pair_moments(self) -> tuple[float, float]:
        """With half a won and half a lost pair added, so that the variance is never 0."""
        scores = np.array([*self.pair_scores, 0, 1])
        weights = np.array([*[1] * len(self.pair_scores), 0.5, 0.5])
        mean = np.average(scores, weights=weights)
        return float(mean), float(np.average((scores - mean) ** 2, weights=weights))


class Rating(NamedTuple):
    elo: float  # the players' mean is 0
    margin: float  # half the width of the 95% interval


def ratings(
    results: Iterable[Result], names: Sequence[str], gauntlet: bool = False
) -> dict[str, Rating]:
    """Bradley-Terry by maximum likelihood, with one draw added to every pairing."""
    index = {name: place for place, name in enumerate(names)}
    points = 0.5 * (1 - np.eye(len(names)))
    points[1:, 1:] *= not gauntlet
    for result in results:
        points[index[result.black], index[result.white]] += result.points(result.black)
        points[index[result.white], index[result.black]] += result.points(result.white)
    strength, covariance = strengths(points)
    elos = ELO_PER_LOGIT * (strength - strength.mean())
    margins = Z_95 * ELO_PER_LOGIT * np.sqrt(np.diag(covariance))
    return {
        name: Rating(float(elos[place]), float(margins[place])) for name, place in index.items()
    }


def strengths(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In logits, with their covariance, from what each row's player has won off each column's."""
    games = points + points.T
    strength, covariance = np.zeros(len(points)), np.zeros_like(points)
    for _ in range(100):  # Newton's method, with short steps where results are lopsided
        expected = 1 / (1 + np.exp(strength[None] - strength[:, None]))
        weight = games * expected * (1 - expected)
        covariance = np.linalg.pinv(np.diag(weight.sum(1)) - weight, rcond=1e-10, hermitian=True)
        step = covariance @ (points - games * expected).sum(1)
        # As a whole: cutting each player's step would tear a long chain of them apart.
        widest = np.abs((step[None] - step[:, None]) * (games > 0)).max(initial=0)
        strength += step / max(widest, 1)
        if widest < 1e-9:
            break
    return strength, covariance
