"""pgx's games of pieces: what their actions mean, in UCI's and USI's words, and their pictures.

pgx keeps a board as the side to move sees it, one file after another.
"""

from abc import abstractmethod
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from jax import Array

from ...errors import MalformedMoveError
from ..interface import Encoding, Observation, State
from .adapter import PgxGame

UNDERPROMOTIONS = "rrrbbbnnn"  # the first planes of a square's actions


@dataclass(frozen=True)
class PgxPieces(PgxGame):
    widest_choice: ClassVar[int]

    @property
    def most_legal_moves(self) -> int:
        return self.widest_choice

    def observe(self, state: State) -> Observation:
        return Observation(self.planes(state), jnp.zeros(0))

    def parse_move(self, state: State, text: str) -> int:
        for action in np.flatnonzero(state.legal_action_mask).tolist():
            if self.format_move(state, action).lower() == text.lower():
                return action
        raise MalformedMoveError(f"{text} is not one of the moves of this position")

    def draw(self, state: State) -> str:
        files = f"  {''.join(f'{name:>3}' for name in self.column_names())}"
        ranks = (
            f"{name:>2}{''.join(f'{piece:>3}' for piece in row)}"
            for name, row in zip(self.row_names(), self._letters(state), strict=True)
        )
        return "\n".join([*ranks, files])

    @abstractmethod
    def _letters(self, state: State) -> np.ndarray:
        """[height, width]; the first player's pieces are capitals, and begin at the bottom."""


@dataclass(frozen=True)
class PgxChess(PgxPieces):
    """An action is a square and then one of its planes."""

    name = "pgx:chess"
    colour_names = ("white", "black")
    encoding = Encoding(119, policy_planes=73)
    default_size, size_range, move_limit, widest_choice = "8x8", (8, 8), 512, 256

    def per_action(self, state: State, planes: Array, extras: Array) -> Array:
        return jnp.rot90(planes, -1).reshape(-1)

    def format_move(self, state: State, action: int) -> str:
        source, plane = divmod(action, self.encoding.policy_planes)
        target = int(np.asarray(self._targets())[source, plane])
        if target < 0:
            return str(action)
        squares = [divmod(square, self.height) for square in (source, target)]
        is_promotion = self._board(state)[source] == 1 and squares[1][1] == self.height - 1
        ranks = self.row_names() if state.current_player else self.row_names()[::-1]
        piece = UNDERPROMOTIONS[plane : plane + 1] or "q" * bool(is_promotion)
        return "".join(ascii_lowercase[file] + ranks[rank] for file, rank in squares) + piece

    def column_names(self) -> list[str]:
        return list(ascii_lowercase[: self.width])

    def row_names(self) -> list[str]:
        return super().row_names()[::-1]

    def _letters(self, state: State) -> np.ndarray:
        board = np.rot90(self._board(state).reshape(self.width, self.height))
        return np.array([*".PNBRQKkqrbnp"])[-board[::-1] if state.current_player else board]

    def _board(self, state: State) -> np.ndarray:
        return np.asarray(state._x.board)

    def _targets(self) -> Any:
        from pgx._src.games.chess import FROM_PLANE

        return FROM_PLANE


@dataclass(frozen=True)
class PgxGardnerChess(PgxChess):
    name = "pgx:gardner_chess"
    encoding = Encoding(115, policy_planes=49)
    default_size, size_range, move_limit, widest_choice = "5x5", (5, 5), 256, 128

    def _board(self, state: State) -> np.ndarray:
        return np.asarray(state._board)

    def _targets(self) -> Any:
        from pgx._src.gardner_chess_utils import TO_MAP

        return TO_MAP


@dataclass(frozen=True)
class PgxShogi(PgxPieces):
    """An action is a plane and then a square: the one that the piece comes to."""

    name = "pgx:shogi"
    encoding = Encoding(119, policy_planes=27)
    default_size, size_range, move_limit, widest_choice = "9x9", (9, 9), 512, 600
    kinds: ClassVar[list[str]] = [*"PLNSBRGK", *(f"+{kind}" for kind in "PLNSBR")]
    first_drop: ClassVar[int] = 20  # of the planes

    def per_action(self, state: State, planes: Array, extras: Array) -> Array:
        return jnp.rot90(planes).transpose(2, 0, 1).reshape(-1)

    def format_move(self, state: State, action: int) -> str:
        plane, square = divmod(action, self.width * self.height)
        if plane >= self.first_drop:
            return f"{self.kinds[plane - self.first_drop]}*{self._square(state, square)}"
        *squares, promotes = self._move(state, plane, square)
        if min(squares) < 0:
            return str(action)
        return "".join(self._square(state, each) for each in squares) + "+" * promotes

    def draw(self, state: State) -> str:
        hands = self._pieces(state)[1][:: -1 if state.current_player else 1]
        held = [" ".join(np.repeat(self.kinds[: len(hand)], hand)) or "-" for hand in hands]
        return f"in hand: {held[1].lower()}\n{super().draw(state)}\nin hand: {held[0]}"

    def column_names(self) -> list[str]:
        return super().column_names()[::-1]

    def row_names(self) -> list[str]:
        return list(ascii_lowercase[: self.height])

    def _square(self, state: State, square: int) -> str:
        last = self.width * self.height - 1
        file, rank = divmod(last - square if state.current_player else square, self.height)
        return f"{file + 1}{ascii_lowercase[rank]}"

    def _letters(self, state: State) -> np.ndarray:
        board = np.rot90(self._pieces(state)[0].reshape(self.width, self.height), -1)
        letters = np.array([*self.kinds, *map(str.lower, self.kinds), "."])[board]
        return np.char.swapcase(letters[::-1, ::-1]) if state.current_player else letters

    def _pieces(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        """On the board, and in the mover's hand and the other's."""
        return np.asarray(state._x.board), np.asarray(state._x.hand)

    def _move(self, state: State, plane: int, square: int) -> tuple[int, int, bool]:
        """From where and to where, or -1, and whether the piece promotes."""
        from pgx._src.games.shogi import LEGAL_FROM_IDX

        promotes, direction = divmod(plane, len(LEGAL_FROM_IDX))
        line, board = np.asarray(LEGAL_FROM_IDX)[direction, square], self._pieces(state)[0]
        sources = (each for each in line.tolist() if each >= 0 and board[each] >= 0)
        return next(sources, -1), square, bool(promotes)


@dataclass(frozen=True)
class PgxAnimalShogi(PgxShogi):
    """Here the square of a move is the one that the piece leaves."""

    name = "pgx:animal_shogi"
    encoding = Encoding(194, policy_planes=11)
    default_size, size_range, move_limit, widest_choice = "3x4", (3, 4), 256, 64
    kinds: ClassVar[list[str]] = [*"CEGLH"]  # chick, elephant, giraffe, lion, hen
    first_drop = 8

    def _pieces(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        return np.asarray(state._board), np.asarray(state._hand)

    def _move(self, state: State, plane: int, square: int) -> tuple[int, int, bool]:
        step = divmod(plane + (plane >= 4), 3)  # the neighbours, in the order of their squares
        file, rank = (np.add(divmod(square, self.height), step) - 1).tolist()
        is_there = 0 <= file < self.width and 0 <= rank < self.height
        promotes = self._pieces(state)[0][square] == 0 and rank == 0
        return square, file * self.height + rank if is_there else -1, bool(promotes)
