"""The games of a file, read only as far as they are asked for."""

import threading
import time
from collections.abc import Iterator

from ...engine.errors import InputError
from ...engine.records.file_format import Read
from ...engine.records.record import GameRecord

GAMES_IN_A_PART = 500
PART_SECONDS = 0.5


class Collection:
    """A game that cannot be read keeps its place, as its error. A file of such is refused."""

    def __init__(self, games: Iterator[Read]) -> None:
        self._unread, self._reading = games, threading.Lock()
        self._games: list[Read] = []
        first, is_complete = self.part(0)
        if is_complete and all(isinstance(game, InputError) for game in first):
            self.record(1)

    def part(self, start: int) -> tuple[list[Read], bool]:
        """Some games from this index on, and whether they are the last."""
        end, deadline = start + 1, time.monotonic() + PART_SECONDS
        while self._has(end + 1) and end < start + GAMES_IN_A_PART and time.monotonic() < deadline:
            end += 1
        return self._games[start:end], len(self._games) <= end

    @property
    def is_one_game(self) -> bool:
        return not self._has(2)

    def record(self, number: int) -> GameRecord:
        """Counted from 1."""
        if number < 1 or not self._has(number):
            raise InputError(f"there is no game {number}: the file holds {len(self._games)}")
        if isinstance(game := self._games[number - 1], InputError):
            raise InputError(game)
        return game

    def _has(self, count: int) -> bool:
        with self._reading:
            while len(self._games) < count and (game := next(self._unread, None)):
                self._games.append(game)
            return len(self._games) >= count
