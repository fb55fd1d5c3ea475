"""A game of pgx's that we have too is written and drawn as ours is."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from ..interface import Cell, Game, State
from .stones import PgxStones


@dataclass(frozen=True)
class Twinned(PgxStones):
    twin: ClassVar[Game]

    @abstractmethod
    def _twin_state(self, state: State) -> State:
        """On the host. It has the stones, and no more."""

    def parse_move(self, state: State, text: str) -> int:
        return self.twin.parse_move(self._twin_state(state), text)

    def format_move(self, state: State, action: int) -> str:
        return self.twin.format_move(self._twin_state(state), action)

    def parse_sgf_move(self, state: State, text: str) -> int:
        return self.parse_move(state, text)

    def format_sgf_move(self, state: State, action: int) -> str:
        return self.format_move(state, action)

    def cell_of(self, state: State, action: int) -> Cell | None:
        return self.twin.cell_of(self._twin_state(state), action)

    def draw(self, state: State) -> str:
        return self.twin.draw(self._twin_state(state))

    def column_names(self) -> list[str]:
        return self.twin.column_names()

    def row_names(self) -> list[str]:
        return self.twin.row_names()
