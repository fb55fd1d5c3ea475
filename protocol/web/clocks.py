"""A game's clocks. The players are numbered by the colours that they began with."""

import math
import time
from typing import Any

from ...engine.errors import InputError
from ...engine.play.clock import Clock


class Clocks:
    """They follow from what each turn took, so a move that is taken back returns its time."""

    def __init__(self, control: Clock) -> None:
        self.control = control
        self.turns: list[tuple[int, float]] = []  # the player, and the seconds
        self._spent, self._since = 0.0, None  # on the present turn

    @property
    def spent(self) -> float:
        return self._spent + (0 if self._since is None else time.monotonic() - self._since)

    def run(self, is_on: bool) -> None:
        self._spent, self._since = self.spent, time.monotonic() if is_on else None

    def restart(self, spent: float = 0.0) -> None:
        self._spent, self._since = _seconds(spent), None

    def charge(self, turn: int, player: int, seconds: float) -> None:
        self.turns[turn:] = [(player, round(_seconds(seconds), 2))]

    def after(self, turns: int, player: int) -> Clock:
        clock = self.control
        for mover, seconds in self.turns[:turns]:
            clock = clock.after_move(seconds) if mover == player else clock
        return clock

    def view(self, turns: int, player: int, is_to_move: bool) -> dict[str, Any]:
        """The page counts down from here, through the spare periods."""
        clock = self.after(turns, player)
        return {
            "seconds": clock.seconds_left - self.spent * is_to_move,
            "period": clock.period,
            "sparePeriods": clock.periods - clock.in_overtime if clock.period else 0,
            "isOvertime": clock.in_overtime,
        }


def _seconds(given: float) -> float:
    if not 0 <= given < math.inf:
        raise InputError("a time must be some seconds")
    return given
