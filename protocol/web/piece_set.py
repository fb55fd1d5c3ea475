"""What the page needs to know of a game of pieces, beyond its rules."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from ...engine.games.interface import Cell
from ...engine.games.pieces import PieceGame
from ...engine.position import Position
from ...engine.records.file_format import Read


class Motion(NamedTuple):
    origin: Cell | None  # None for a drop
    target: Cell
    piece: str  # as it stands there afterwards, in upper case


class PieceSet(ABC):
    king: ClassVar[str] = "K"

    def __init__(self, game: PieceGame) -> None:
        self.game = game

    @property
    @abstractmethod
    def style(self) -> str:
        """The page has a drawing for each."""

    @property
    @abstractmethod
    def rules_text(self) -> str: ...

    @property
    @abstractmethod
    def suffix(self) -> str:
        """Of the files in which its players keep games with variations."""

    @abstractmethod
    def motion(self, position: Position, action: int) -> Motion | None:
        """None for a move that is only a word."""

    @abstractmethod
    def name_of(self, position: Position, action: int) -> str:
        """A legal move, as its players write it."""

    @abstractmethod
    def action_of(self, position: Position, text: str) -> int:
        """From such a name, or from an engine's. Raises InputError."""

    @abstractmethod
    def is_in_check(self, position: Position) -> bool: ...

    @abstractmethod
    def games_in(self, text: str) -> Iterator[Read]:
        """What its players paste, and no file would hold: a position, or bare moves."""

    def hands(self, position: Position) -> list[dict[str, int]] | None:
        """The first player's and the second's, if captured pieces come back."""
        return None

    def letters(self, position: Position) -> list[list[str]]:
        """By rows. The first player's are in upper case."""
        game, state = self.game, position.state
        rows, columns = range(game.height), range(game.width)
        return [[game.letter_at(state, row, column) for column in columns] for row in rows]

    def checked_king(self, position: Position) -> Cell | None:
        if not self.is_in_check(position):
            return None
        king, rows = self.king.lower() if position.to_play else self.king, self.letters(position)
        return next(((at, row.index(king)) for at, row in enumerate(rows) if king in row), None)
