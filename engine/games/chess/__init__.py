"""Chess and Gardner's 5x5 chess."""

from .board import KING, PAWN
from .rules import FILES, LETTERS, NO_EN_PASSANT, AnyChess, Chess, GardnerChess, Motion

__all__ = [
    "FILES",
    "KING",
    "LETTERS",
    "NO_EN_PASSANT",
    "PAWN",
    "AnyChess",
    "Chess",
    "GardnerChess",
    "Motion",
]
