"""Game clocks, and how much of one a move may use."""

import math
import re
from dataclasses import dataclass, replace
from typing import Self

from ..errors import InputError

# A player's moves to come are guessed from the plies that may be left, and never at very few.
MOVES_PER_PLY = 0.13
FEWEST_MOVES_PLANNED = 5
HARD_MOVE_FACTOR = 2.5
# Kept back for each move that the game could still last: even an instant reply takes a moment.
SECONDS_PER_REPLY = 0.03
UNSEEN_SECONDS_PER_MOVE = 0.02
OVERTIME_SHARE = 0.9
SECONDS, COUNT = r"[0-9]{1,9}(?:\.[0-9]{1,6})?|\.[0-9]{1,6}", "[1-9][0-9]{0,5}"
WRITTEN = re.compile(
    rf"(?:({COUNT})/)?(?:([0-9]{{1,6}}):)?({SECONDS})(?:\+(?:({COUNT})([x/]))?({SECONDS}))?"
)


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
    # As in chess's 40/60: so many seconds are added after every so many moves.
    refill: float = 0.0
    refill_moves: int = 0
    moves_to_go: int = 0
    # Within the present period, once the main time is gone:
    period_left: float = 0.0
    moves_left: int = 0
    moves_unconfirmed: int = 0  # made in main time since the client last said what is left

    @classmethod
    def parse(cls, text: str) -> Self:
        """`60`, `1:00+1`, `40/60`, byo-yomi `600+5x30` or Canadian `600+25/300`."""
        if parts := WRITTEN.fullmatch(text.strip().lower()):
            moves, minutes, seconds, count, sign, extra = parts.groups("0")
            main, moves, count = 60 * int(minutes) + float(seconds), int(moves), int(count)
            if main and not count:
                refill = main * bool(moves)
                return cls(main, float(extra), refill=refill, refill_moves=moves, moves_to_go=moves)
            if count and float(extra) and not moves:
                per_period, periods = (1, count) if sign == "x" else (count, 1)
                clock = cls(main, period=float(extra), period_moves=per_period, periods=periods)
                return clock if main else clock._new_period()
        raise InputError(
            f"{text[:40]!r} is no time control; write seconds like 60, 60+1, 40/60,"
            " 600+5x30 for byo-yomi or 600+25/300 for Canadian overtime"
        )

    def __str__(self) -> str:
        """As `parse` reads it."""
        text = f"{self.refill_moves}/" * bool(self.refill_moves) + f"{self.main:.10g}"
        if self.period_moves:
            count = f"{self.periods}x" if self.period_moves == 1 else f"{self.period_moves}/"
            return f"{text}+{count}{self.period:.10g}"
        return text + f"+{self.increment:.10g}" * bool(self.increment)

    @property
    def in_overtime(self) -> bool:
        return self.moves_left > 0

    @property
    def seconds_left(self) -> float:
        return self.period_left if self.in_overtime else self.main

    @property
    def overtime_count(self) -> int:
        """As GTP and SGF count: 0 in main time, or else the periods or the moves that are left."""
        return self.periods if self.in_overtime and self.period_moves == 1 else self.moves_left

    @property
    def time_for_move(self) -> float:
        """A longer move loses."""
        return self.seconds_left + self.period * (self.periods - self.in_overtime)

    def without_overtime(self) -> Self:
        """A clock that is safe to play this move by, for a protocol that knows no overtime."""
        if self.in_overtime:
            return type(self)(self.period_left, moves_to_go=self.moves_left)
        if self.period_moves:
            share = self.period / self.period_moves
            return type(self)(self.main + share, share)
        return self

    def after_move(self, seconds: float) -> Self:
        if not self.in_overtime:
            if seconds <= self.main or not self.period_moves:
                main = min(max(self.main - seconds, 0) + self.increment, self.most_main)
                clock = replace(self, main=main, moves_unconfirmed=self.moves_unconfirmed + 1)
                return clock._counted_down()
            return self._new_period().after_move(seconds - self.main)
        if seconds > self.period_left and self.periods > 1:
            lost = 1 + int((seconds - self.period_left) / self.period) if self.period else 1
            return replace(self._new_period(), periods=max(self.periods - lost, 1))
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
        planned = min(planned, self.moves_to_go or math.inf)
        plies = min(plies, 2 * self.moves_to_go or plies)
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

    def _counted_down(self) -> Self:
        if self.moves_to_go == 1:
            return replace(self, main=self.main + self.refill, moves_to_go=self.refill_moves)
        return replace(self, moves_to_go=max(self.moves_to_go - 1, 0))

    def _new_period(self) -> Self:
        return replace(self, main=0.0, period_left=self.period, moves_left=self.period_moves)

    @staticmethod
    def _share_of_period(seconds: float, moves: int, lag_margin: float) -> tuple[float, float]:
        spare = OVERTIME_SHARE * max(seconds - lag_margin, 0)
        return spare / moves, min(HARD_MOVE_FACTOR * spare / moves, 2 * spare / (moves + 1))
