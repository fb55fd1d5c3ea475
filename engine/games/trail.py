"""The moves that led to a position.

A game's positions share one list, and each knows how much of it is its own. Copies would make a
long game cost the square of its length.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..support.limits import check_game_length


class Move(NamedTuple):
    colour: int
    action: int


@dataclass(eq=False, slots=True)
class _Shared:
    """It only ever grows, and only by the thread that wins `claims`."""

    moves: list[Move] = field(default_factory=list)
    claims: dict[int, object] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, slots=True)
class Trail:
    length: int = 0
    digest: int = 0  # a hash of the moves
    _shared: _Shared = field(default_factory=_Shared)
    setup: int = 0  # this many of the first moves are set-up stones
    # By a board's key, after which move. Shared like the moves, until a stone comes out of turn.
    _first_seen: dict[int, int] = field(default_factory=dict)

    @classmethod
    def of_set_up(cls, stones: tuple[Move, ...], key: int, terms: Hashable) -> "Trail":
        """Only the whole board has come. `terms` are what else tells one set-up from another."""
        seen = {key: len(stones) - 1} if key else {}
        return cls(len(stones), hash((stones, terms)), _Shared(list(stones)), len(stones), seen)

    @property
    def moves(self) -> tuple[Move, ...]:
        return tuple(self._shared.moves[: self.length])

    @property
    def last(self) -> Move | None:
        return self._shared.moves[self.length - 1] if self.length else None

    def have_come(self, keys: list[int]) -> list[bool]:
        """Whether each of these boards has been on the way."""
        seen, length = self._first_seen, self.length
        if seen.keys().isdisjoint(keys):
            return [False] * len(keys)
        return [seen.get(key, length) < length for key in keys]

    def extended(self, moves: list[Move], keys: list[int]) -> "Trail":
        """`keys` are of the boards after the moves; 0 for one that may come again."""
        check_game_length(self.length + len(moves))
        shared, claim, digest, seen = self._shared, object(), self.digest, self._first_seen
        if shared.claims.setdefault(self.length, claim) is not claim:
            seen = {key: at for key, at in seen.copy().items() if at < self.length}
            shared = _Shared(shared.moves[: self.length])
        shared.moves += moves
        for index, (move, key) in enumerate(zip(moves, keys, strict=True), self.length):
            digest = hash((digest, move))
            if key and index > self.setup and move.colour == shared.moves[index - 1].colour:
                seen = {}  # the earlier boards were only steps in setting this one up
            if key:
                seen.setdefault(key, index)
        return Trail(self.length + len(moves), digest, shared, self.setup, seen)
