"""A game on the page: its turns, who played them, how it ended, and the turn being looked at."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ...engine.play.line import Line
from ...engine.position import Position
from ...engine.records.record import GameRecord
from ...selfplay.verdicts import Verdict


class Origin(NamedTuple):
    file: str
    number: int  # counted from 1
    record: GameRecord


@dataclass(frozen=True, eq=False)
class Sheet:
    line: Line
    cursor: int = 0
    verdict: Verdict | None = None
    origin: Origin | None = None  # of a game from a file
    fork: int | None = None  # of a variation: how many turns it shares with its game

    @property
    def position(self) -> Position:
        return self.line.positions[self.cursor]

    @property
    def is_at_end(self) -> bool:
        return self.cursor == len(self.line.turns)

    def at(self, turn: int) -> "Sheet":
        return replace(self, cursor=min(max(turn, 0), len(self.line.turns)))
