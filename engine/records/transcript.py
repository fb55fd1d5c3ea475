"""A game as a reader takes it down from text."""

from collections.abc import Sequence

from ..errors import IllegalMoveError
from ..games import State
from ..position import Move, Position
from ..support.limits import check_game_length
from .record import Swap


class Transcript:
    """Where moves have fixed names, it lets them wait, and the rules check many in one call."""

    def __init__(self, start: Position) -> None:
        self._position = start
        self._waiting: list[tuple[Move, Sequence[int], str]] = []
        self.next_colour: int | None = None  # where it does not follow from the last move
        self.setup = 0
        self.swap: Swap | None = None

    def restart(self, position: Position) -> None:
        self._position, self._waiting = position, []

    def state_for(self, colour: int) -> State:
        """In which to read the name of that colour's next move."""
        if self._position.game.has_fixed_move_names:
            return self._position.state
        return self.position().with_turn(colour).state

    def add(self, move: Move, place: str = "", others: Sequence[int] = ()) -> None:
        """The `others` must be legal too. `place` begins the message if any is not."""
        self._waiting.append((move, others, place))
        self.next_colour = None
        check_game_length(self._position.ply + len(self._waiting))

    def position(self) -> Position:
        """After all the moves so far. Raises IllegalMoveError."""
        waiting, self._waiting = self._waiting, []
        if len(waiting) > 1 and self._position.game.has_fixed_move_names:
            moves, others, _ = zip(*waiting, strict=True)
            if end := self._position.after_all(moves, others):
                self._position, waiting = end, []
        for (colour, action), others, place in waiting:
            try:
                before = self._position.with_turn(colour)
                for other in others:
                    before.check_legal(other)
                self._position = before.play(action)
            except IllegalMoveError as error:
                raise IllegalMoveError(f"{place}: {error}" if place else error) from error
        colour = self.next_colour
        return self._position if colour is None else self._position.with_turn(colour)
