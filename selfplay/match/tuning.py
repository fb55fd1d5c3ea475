"""Tunes a player's numeric settings by SPSA (Spall, 1992), on pairs of games against itself."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from ...engine.errors import InputError
from ...engine.settings import Settings
from ...engine.support.declarations import Declaration

# In widths of a setting's range: how far each of the two players is from the present value, and
# how far that value would wander in a whole run if the setting made no difference.
PERTURBATION, WANDER = 0.2, 0.5

Values = dict[str, float]
# Plays two sets of values against each other, and gives the first one's result, from -1 to 1.
Duel = Callable[[Values, Values], float]


class Range(NamedTuple):
    name: str
    low: float
    high: float

    @classmethod
    def parse(cls, text: str, is_ours: bool = True) -> Self:
        name, _, bounds = text.partition("=")
        if bounds.count(":") != 1:
            raise InputError(f"write a setting to tune as NAME=LOW:HIGH, not as {text!r}")
        ends = bounds.split(":")
        if is_ours:
            low, high = (getattr(Settings().updated({name: end}), name) for end in ends)
        else:
            kind = Declaration(0.0 if "." in bounds else 0, "", low=-1e15)
            low, high = (kind.convert(name, end) for end in ends)
        if isinstance(low, bool | str):
            raise InputError(f"{name} is not a number; compare its values in a match")
        if low >= high:
            raise InputError(f"the range of {name} must rise, and {bounds} does not")
        return cls(name, low, high)

    def share_of(self, value: float) -> float:
        return min(max((value - self.low) / (self.high - self.low), 0), 1)

    def value_at(self, share: float) -> float:
        value = self.low + min(max(share, 0), 1) * (self.high - self.low)
        return round(value) if isinstance(self.low, int) else float(f"{value:.4g}")


def spsa(
    ranges: Sequence[Range], start: Mapping[str, float], duel: Duel, duels: int, seed: int
) -> Iterator[Values]:
    """The estimate after each duel: the mean over the later half, which evens out the luck."""

    def values_at(shares: np.ndarray) -> Values:
        return {each.name: each.value_at(x) for each, x in zip(ranges, shares, strict=True)}

    random, path = np.random.default_rng(seed), np.zeros((duels, len(ranges)))
    shares = np.array([each.share_of(start[each.name]) for each in ranges])
    for done in range(duels):
        signs = random.choice([-1, 1], len(ranges))
        result = duel(*(values_at(shares + side * PERTURBATION * signs) for side in (1, -1)))
        shares = path[done] = np.clip(shares + WANDER / duels**0.5 * result * signs, 0, 1)
        yield values_at(path[done // 2 : done + 1].mean(0))
