"""Shogi on the page."""

import re
from collections.abc import Iterator

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.games.interface import Cell
from ...engine.games.shogi.rules import AnyShogi, Shogi
from ...engine.position import Position
from ...engine.records import move_list
from ...engine.records.file_format import Assumed, Read
from ...engine.records.record import GameRecord
from ...engine.records.shogi import sfen
from .piece_set import Motion, PieceSet

DROPS = (
    " A captured piece goes to your hand, and you may drop it on an empty square in place of a"
    " move."
)
RULES = (
    f"Attack the other king so that it cannot escape.{DROPS} A piece may be promoted when it moves"
    " into, within or out of the far three ranks. A pawn may not be dropped on a file that has one"
    " of yours, nor to give mate. A fourth repetition is a draw, or a loss for a side that kept"
    " checking. Pick a piece up to see where it can go."
)
ANIMAL_RULES = (
    "Catch the other lion, or bring yours safely to the far rank. Each animal steps towards one of"
    f" its dots.{DROPS} A chick that steps onto the far rank becomes a hen. A third repetition is a"
    " draw."
)
SQUARE = re.compile(r"[1-9][a-i]")
WRITTEN = re.compile(r"\+?[A-Za-z]?([1-9][a-i])[-x]?([1-9][a-i]\+?)=?")  # such as B8hx2b+


def shogi_pieces(game: Game) -> PieceSet | None:
    return _ShogiPieces(game) if isinstance(game, AnyShogi) else None


class _ShogiPieces(PieceSet):
    def __init__(self, game: AnyShogi) -> None:
        super().__init__(game)
        self._held, self._is_full = game.letters[: game.held_kinds], isinstance(game, Shogi)

    @property
    def style(self) -> str:
        return "shogi" if self._is_full else "animals"

    @property
    def rules_text(self) -> str:
        return RULES if self._is_full else ANIMAL_RULES

    @property
    def suffix(self) -> str:
        return ".kif" if self._is_full else self.game.record_suffix

    def motion(self, position: Position, action: int) -> Motion | None:
        match list(map(self._cell, SQUARE.findall(word := position.format(action)))):
            case [target]:
                return Motion(None, target, word[0])
            case [origin, target]:
                piece = self.game.letter_at(position.state, *origin).upper()
                return Motion(origin, target, "+" * word.endswith("+") + piece)
            case _:
                return None

    def name_of(self, position: Position, action: int) -> str:
        word, motion = position.format(action), self.motion(position, action)
        if not motion or not motion.origin:
            return word
        piece, taken = (self.game.letter_at(position.state, *cell) for cell in motion[:2] if cell)
        return f"{piece.upper()}{word[:2]}{'x' if taken else '-'}{word[2:]}"

    def action_of(self, position: Position, text: str) -> int:
        parts = WRITTEN.fullmatch(text)
        return self.game.parse_move(position.state, "".join(parts.groups()) if parts else text)

    def is_in_check(self, position: Position) -> bool:
        return isinstance(self.game, Shogi) and bool(self.game.in_check(position.state))

    def games_in(self, text: str) -> Iterator[Read]:
        if not sfen.FIELDS.fullmatch(stated := text.removeprefix("sfen ")):
            yield from move_list.games(text, Assumed(self.game.name, self.game.size_text))
            return
        try:
            (record := GameRecord(self.game, (), fen=stated)).start()
            yield record
        except InputError as error:
            yield error

    def hands(self, position: Position) -> list[dict[str, int]]:
        counts = position.state.extras.reshape(2, -1).tolist()[:: -1 if position.to_play else 1]
        return [dict(zip(self._held, hand, strict=True)) for hand in counts]

    def _cell(self, square: str) -> Cell:
        return self.game.row_names().index(square[1]), self.game.column_names().index(square[0])
