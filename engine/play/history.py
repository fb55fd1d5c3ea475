"""The moves of a game in progress, with the swap rule's two readings.

After a swap, HexGui transposes the stone and turns it white, and Black moves next. Benzene's
scripts leave the stone and trade sides, and White moves next. The colour of the next move
shows which of them is meant.
"""

from ..errors import IllegalMoveError
from ..games import BLACK, WHITE, Game
from ..position import Position
from ..records.record import GameRecord

SWAP_TURN = 2  # the place in the line of the position after a swap


class History:
    """Every method either succeeds or raises InputError and changes nothing."""

    def __init__(self, start: Position, *later: Position, has_swap: bool = False) -> None:
        self._line = [start, *later]
        self._has_swap = has_swap

    @property
    def position(self) -> Position:
        return self._line[-1]

    @property
    def game(self) -> Game:
        return self.position.game

    @property
    def turns(self) -> int:
        return len(self._line) - 1

    @property
    def can_swap(self) -> bool:
        return self.turns == self.position.ply == 1 and self.position.moves[0].colour == BLACK

    def position_for(self, colour: int | None) -> Position:
        """With that colour to move or, for None, whoever's turn it appears to be."""
        if colour is None:
            return self.position.with_turn(self.game.presumed_turn(self.position.state))
        if self._has_swap and self.turns == SWAP_TURN:
            return self._swapped(transposed=colour == BLACK).with_turn(colour)
        return self.position.with_turn(colour)

    def play(self, colour: int, action: int) -> None:
        before = self.position_for(colour)
        self._line[-1:] = [before, before.play(action)]

    def swap(self) -> None:
        if not self.can_swap:
            raise IllegalMoveError("illegal move: a swap must be the answer to Black's first move")
        self._line.append(self._swapped(transposed=True))
        self._has_swap = True

    def undo(self) -> None:
        """Does nothing at the start of the game."""
        if self.turns:
            self._line.pop()
        self._has_swap &= self.turns >= SWAP_TURN

    def set_komi(self, komi: float) -> None:
        self._line = [position.with_komi(komi) for position in self._line]

    def record(self) -> GameRecord:
        position, swap = self.position, None
        if self._has_swap:
            swap = "pieces" if position.moves[0].colour == WHITE else "sides"
        result = position.black_value if position.is_over else None
        return GameRecord(
            self.game,
            position.moves,
            result,
            setup=self._line[0].ply,
            swap=swap,
            komi=position.komi,
        )

    def _swapped(self, transposed: bool) -> Position:
        start, opened = self._line[:SWAP_TURN]
        image = self.game.colour_swapped(opened.moves[0].action)
        return start.with_turn(WHITE).play(image) if transposed and image is not None else opened
