"""A player's strength as people write it: 12k, 3d or 1400."""

import re
from typing import NamedTuple, Self

from ..errors import InputError

WRITTEN = re.compile(r"([0-9]{1,4}(?:\.[0-9]{1,6})?) ?(k|kyu|d|dan|)")
MOST_KYU, MOST_DAN = 30, 9
LOWEST_RATING, HIGHEST_RATING = 100, 3000


class Grade(NamedTuple):
    value: float  # a rating, or a count of ranks in which 1 kyu is 0 and 1 dan is 1
    is_rating: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        if found := WRITTEN.fullmatch(text.strip().lower()):
            number, unit = float(found[1]), found[2][:1]
            grade = cls(1 - number if unit == "k" else number, not unit)
            if number > 0 and grade == grade.plus(0):
                return grade
        raise InputError(
            f"rank must be from {MOST_KYU}k to {MOST_DAN}d, a rating from {LOWEST_RATING} to"
            f" {HIGHEST_RATING}, or none, not {text[:40]!r}"
        )

    def plus(self, change: float) -> Self:
        """It stops at the ends of its scale."""
        low, high = (LOWEST_RATING, HIGHEST_RATING) if self.is_rating else (1 - MOST_KYU, MOST_DAN)
        return self._replace(value=min(max(self.value + change, low), high))

    def __str__(self) -> str:
        if self.is_rating:
            return f"{self.value:.0f}"
        value = round(self.value, 1)
        return f"{value:g}d" if value > 0 else f"{1 - value:g}k"
