"""Chess on the page."""

from collections.abc import Iterator

from ...engine.games import Game
from ...engine.games.chess import AnyChess, GardnerChess
from ...engine.position import Position
from ...engine.records.chess import fen, pgn, san
from ...engine.records.file_format import Read
from .piece_set import Motion, PieceSet

RULES = (
    "Attack the other king so that it cannot escape. A rook moves along ranks and files, a bishop"
    " along diagonals, the queen along both and the king by one step. A knight jumps in an L. A"
    " pawn steps forward, captures diagonally, and becomes another piece on the last rank."
    " Stalemate, a third repetition and fifty moves with no capture or pawn move are draws."
)
FULL_BOARD = " To castle, move the king two squares towards its rook."
SMALL_BOARD = " There is no castling, and no double step."


def chess_pieces(game: Game) -> PieceSet | None:
    return _ChessPieces(game) if isinstance(game, AnyChess) else None


class _ChessPieces(PieceSet):
    def __init__(self, game: AnyChess) -> None:
        super().__init__(game)
        self._chess, self._is_small = game, isinstance(game, GardnerChess)

    @property
    def style(self) -> str:
        return "chess"

    @property
    def rules_text(self) -> str:
        return RULES + (SMALL_BOARD if self._is_small else FULL_BOARD)

    @property
    def suffix(self) -> str:
        return self.game.record_suffix

    def motion(self, position: Position, action: int) -> Motion | None:
        if not (move := self._chess.motion(position.state, action)):
            return None
        piece = move.promotion or self.game.letter_at(position.state, *move.origin)
        return Motion(move.origin, move.target, piece.upper())

    def name_of(self, position: Position, action: int) -> str:
        return san.named(self._chess, position, position.format(action)).san

    def action_of(self, position: Position, text: str) -> int:
        return san.named(self._chess, position, text).move.action

    def is_in_check(self, position: Position) -> bool:
        return bool(san.in_check(self._chess, position.state))

    def games_in(self, text: str) -> Iterator[Read]:
        variant = f'[Variant "{pgn.GARDNER}"]\n' * self._is_small
        return pgn.games(variant + (f'[FEN "{text}"]\n*' if fen.FIELDS.fullmatch(text) else text))
