"""Ends a game early once both players have agreed on its result for long enough."""

from collections.abc import Sequence
from typing import NamedTuple


class Adjudication(NamedTuple):
    """Moves are each side's, and scores are in centipawns. A rule of 0 moves is off."""

    resign_moves: int = 0
    resign_score: float = 0
    draw_from: int = 0  # the first move number
    draw_moves: int = 0
    draw_score: float = 0

    def black_value(self, scores: Sequence[float], ply: int) -> float | None:
        """`scores` are Black's, by whoever made each move, and NaN where that one gave none."""
        if last := _last_moves(scores, self.resign_moves):
            for sign in (1.0, -1.0):
                if all(sign * score >= self.resign_score for score in last):
                    return sign
        last = _last_moves(scores, self.draw_moves)
        is_even = last and all(abs(score) <= self.draw_score for score in last)
        return 0.0 if is_even and ply >= 2 * self.draw_from else None


def _last_moves(scores: Sequence[float], moves: int) -> Sequence[float]:
    return scores[-2 * moves :] if 0 < 2 * moves <= len(scores) else ()
