"""A game as people step through it: turn by turn, with the swap as a turn of its own."""

from dataclasses import dataclass
from typing import NamedTuple

from ..errors import IllegalMoveError
from ..games import WHITE, Game
from ..position import Position
from ..records.record import GameRecord
from .history import SWAP_TURN, History

SWAP_WORD = "swap"


class Turn(NamedTuple):
    colour: int
    action: int | None  # None is the swap


@dataclass(frozen=True, eq=False)
class Line:
    """Immutable. `positions` has the one before each turn, then the last."""

    positions: tuple[Position, ...]
    turns: tuple[Turn, ...] = ()

    @classmethod
    def start(cls, game: Game, komi: float | None = None) -> "Line":
        return cls((Position.start(game, komi),))

    @classmethod
    def of_record(cls, record: GameRecord) -> "Line":
        positions = record.positions()[record.setup :]
        turns = [Turn(*move) for move in record.moves_as_played()]
        if record.swap:
            positions.insert(1, positions[0].play(record.moves_as_played()[0].action))
            turns.insert(1, Turn(WHITE, None))
        faced = [positions[index].with_turn(turn.colour) for index, turn in enumerate(turns)]
        last = positions[-1]
        if record.next_colour is not None and not record.swap:
            last = last.with_turn(record.next_colour)
        return cls((*faced, last), tuple(turns))

    @property
    def last(self) -> Position:
        return self.positions[-1]

    @property
    def game(self) -> Game:
        return self.last.game

    @property
    def has_swap(self) -> bool:
        return any(turn.action is None for turn in self.turns[:SWAP_TURN])

    @property
    def has_traded_sides(self) -> bool:
        """The swap left the stone as it was, so the players changed colours."""
        return self.has_swap and self.last.moves[0].colour != WHITE

    @property
    def can_swap(self) -> bool:
        return len(self.turns) == 1 and not self.last.is_over and self.history().can_swap

    def word(self, index: int) -> str:
        action = self.turns[index].action
        return SWAP_WORD if action is None else self.positions[index].format(action)

    def words(self) -> list[str]:
        return [self.word(index) for index in range(len(self.turns))]

    def cut(self, turns: int) -> "Line":
        return Line(self.positions[: turns + 1], self.turns[:turns])

    def play(self, action: int | None) -> "Line":
        """Raises IllegalMoveError."""
        if self.last.is_over:
            raise IllegalMoveError("illegal move: the game is over")
        if action is None:
            history = self.history()
            history.swap()
            after = history.position
        else:
            after = self.last.play(action)
        return Line((*self.positions, after), (*self.turns, Turn(self.last.to_play, action)))

    def play_word(self, word: str, may_swap: bool = False) -> "Line":
        if word.lower() != SWAP_WORD:
            return self.play(self.game.parse_move(self.last.state, word))
        if not may_swap:
            raise IllegalMoveError("illegal move: this game is played without the swap rule")
        return self.play(None)

    def history(self) -> History:
        return History(*self.positions, has_swap=self.has_swap)

    def record(self) -> GameRecord:
        return self.history().record()
