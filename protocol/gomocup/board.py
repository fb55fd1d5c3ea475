"""The board as a Gomocup brain knows it: its own stones and the opponent's, with no colours."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from ...engine.errors import InputError
from ...selfplay.match import run_counting
from ...selfplay.match.gomoku_fouls import is_foul
from .rules import Rule

SMALLEST_SIDE, LARGEST_SIDE = 5, 20  # Gomoku's, repeated because its rules need JAX
OWN_FIELD, OPPONENT_FIELD = 1, 2
MARKS = run_counting.OWN + run_counting.OPPOSING
SIDES_EXCHANGED = str.maketrans(MARKS, MARKS[::-1])


class Point(NamedTuple):
    x: int  # the column, from 0 on the left
    y: int  # the row, from 0 at the top

    def __str__(self) -> str:
        return f"{self.x},{self.y}"


def numbers_in(text: str, form: str) -> list[int]:
    """As many as there are in `form`, such as "X,Y"."""
    words = re.split(r"\s*,\s*|\s+", text.strip())
    if len(words) != len(form.split(",")) or not all(
        re.fullmatch("-?[0-9]{1,9}", w) for w in words
    ):
        raise InputError(f"expected {form}, not {text[:40]!r}")
    return list(map(int, words))


@dataclass(frozen=True)
class Board:
    """Immutable, so that a refused command changes nothing."""

    width: int
    height: int
    stones: dict[Point, bool] = field(default_factory=dict)  # in order; True for the brain's own

    def __post_init__(self) -> None:
        if not all(SMALLEST_SIDE <= side <= LARGEST_SIDE for side in (self.width, self.height)):
            raise InputError(f"unsupported size: a side is from {SMALLEST_SIDE} to {LARGEST_SIDE}")

    @property
    def empty_cells(self) -> int:
        return self.width * self.height - len(self.stones)

    @property
    def is_black(self) -> bool:
        """On its own turn. No command names colours, so the stones' counts tell."""
        return 2 * sum(self.stones.values()) >= len(self.stones)

    def empty_points(self) -> list[Point]:
        points = (Point(x, y) for y in range(self.height) for x in range(self.width))
        return [point for point in points if point not in self.stones]

    def fouls(self, of_own: bool) -> list[Point]:
        """Renju's forbidden points, if that side is Black."""
        black = {point for point, is_own in self.stones.items() if is_own == of_own}
        empty = set(points := self.empty_points())
        return [point for point in points if is_foul(black, empty, point)]

    def emptied(self) -> Self:
        return type(self)(self.width, self.height)

    def with_stone(self, point: Point, is_own: bool) -> Self:
        if not (0 <= point.x < self.width and 0 <= point.y < self.height):
            raise InputError(f"{point} is not on the board")
        if point in self.stones:
            raise InputError(f"{point} is occupied")
        return type(self)(self.width, self.height, self.stones | {point: is_own})

    def with_field(self, line: str) -> Self:
        """After a line of the BOARD command."""
        x, y, owner = numbers_in(line, "X,Y,FIELD")
        if owner not in (OWN_FIELD, OPPONENT_FIELD):
            raise InputError(f"the field in {line} must be 1 or 2: continuous games are not played")
        return self.with_stone(Point(x, y), owner == OWN_FIELD)

    def without_stone(self, point: Point) -> Self:
        if point not in self.stones:
            raise InputError(f"there is no stone on {point}")
        kept = {other: is_own for other, is_own in self.stones.items() if other != point}
        return type(self)(self.width, self.height, kept)

    def quick_move(self, rule: Rule, blocked: Collection[Point] = ()) -> Point:
        """Needs no engine. If the best point is barred, it is the free one nearest to that."""
        if not (free := [point for point in self.empty_points() if point not in blocked]):
            raise InputError("every empty point is blocked")
        fouls = self.fouls(of_own=True) if rule.has_fouls and self.is_black else []
        best = self._rule_based_move(rule)
        return min(free, key=lambda point: (point in fouls, math.dist(point, best)))

    def _rule_based_move(self, rule: Rule) -> Point:
        """A five, a block of one, or the rule-based player's best nearest to the stones."""
        if not self.stones:
            return Point(self.width // 2, self.height // 2)
        marks = {True: run_counting.OWN, False: run_counting.OPPOSING, None: run_counting.EMPTY}
        rows = [
            "".join(marks[self.stones.get(Point(x, y))] for x in range(self.width))
            for y in range(self.height)
        ]
        # That player counts unbroken runs, so it would overlook a four with a gap.
        turned = [row.translate(SIDES_EXCHANGED) for row in rows]
        views = zip((rows, turned), rule.overlines_win[:: 1 if self.is_black else -1], strict=True)
        own, other = (run_counting.best_of(*view, rule.closed_five_wins) for view in views)
        best = (Point(x, y) for y, x in (other if other.wins and not own.wins else own).cells)
        return min(best, key=lambda point: sum(math.dist(point, stone) for stone in self.stones))
