"""Game clocks, and how much of one a move may use."""

import math
from dataclasses import dataclass, replace
from typing import Self

# A player's moves to come are guessed from the plies that may be left, and never at very few.
MOVES_PER_PLY = 0.13
FEWEST_MOVES_PLANNED = 5
HARD_MOVE_FACTOR = 2.5
# Kept back for each move that the game could still last: even an instant reply takes a moment.
SECONDS_PER_REPLY = 0.03
UNSEEN_SECONDS_PER_MOVE = 0.02
OVERTIME_SHARE = 0.9


@dataclass(frozen=True)
class Clock:
    """One player's time. Overtime is Canadian, or byo-yomi if it has one move a period."""

    main: float
    increment: float = 0.0
    most_main: float = math.inf  # increments stop there
    longest_move: float = math.inf
    period: float = 0.0
    period_moves: int = 0
    periods: int = 1
    # Within the present period, once the main time is gone:
    period_left: float = 0.0
    moves_left: int = 0
    moves_unconfirmed: int = 0  # made in main time since the client last said what is left

    @property
    def in_overtime(self) -> bool:
        return self.moves_left > 0

    @property
    def seconds_left(self) -> float:
        return self.period_left if self.in_overtime else self.main

    def after_move(self, seconds: float) -> Self:
        if not self.in_overtime:
            if seconds <= self.main or not self.period_moves:
                main = min(max(self.main - seconds, 0) + self.increment, self.most_main)
                return replace(self, main=main, moves_unconfirmed=self.moves_unconfirmed + 1)
            return self._new_period().after_move(seconds - self.main)
        if seconds > self.period_left and self.periods > 1:
            return replace(self._new_period(), periods=self.periods - 1)
        if self.moves_left == 1:
            return self._new_period()
        left = max(self.period_left - seconds, 0)
        return replace(self, period_left=left, moves_left=self.moves_left - 1)

    def corrected(self, seconds: float, count: int) -> Self:
        """After GTP's `time_left`. The count is 0 in main time, or else moves or periods."""
        if not count:
            return replace(self, main=seconds, moves_left=0, moves_unconfirmed=0)
        if self.period_moves == 1:
            return replace(self, main=0.0, period_left=seconds, moves_left=1, periods=count)
        return replace(self, main=0.0, period_left=seconds, moves_left=count)

    def allowance(self, plies: int, lag_margin: float) -> tuple[float, float]:
        """Seconds for an ordinary move, and for a hard one."""
        if self.in_overtime:
            return self._share_of_period(self.period_left, self.moves_left, lag_margin)
        planned = max(MOVES_PER_PLY * plies, FEWEST_MOVES_PLANNED)
        if self.period_moves:
            usual, hard = self._share_of_period(self.period, self.period_moves, lag_margin)
            return usual + self.main / planned, hard + self.main / planned * HARD_MOVE_FACTOR
        reserve = lag_margin + max(SECONDS_PER_REPLY - self.increment, 0) * plies / 2
        # The client's clock also counts the time that commands spend on their way.
        reserve += max(UNSEEN_SECONDS_PER_MOVE - self.increment, 0) * self.moves_unconfirmed
        spare = max(self.main - reserve, 0)
        usual = spare / planned + self.increment
        longest = min(spare / 2, max(self.longest_move - lag_margin, 0))
        return min(usual, longest), min(HARD_MOVE_FACTOR * usual, longest)

    def _new_period(self) -> Self:
        return replace(self, main=0.0, period_left=self.period, moves_left=self.period_moves)

    @staticmethod
    def _share_of_period(seconds: float, moves: int, lag_margin: float) -> tuple[float, float]:
        spare = OVERTIME_SHARE * max(seconds - lag_margin, 0)
        return spare / moves, min(HARD_MOVE_FACTOR * spare / moves, 2 * spare / (moves + 1))
