"""Chess and Gardner's 5x5 chess, on pgx's rules, with moves in UCI notation.

A cell is `file * ranks + rank`, counting ranks from the mover's side. The mover's pieces are
positive. An action is a piece's cell and one of its planes, as in AlphaZero.
"""

import re
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from .interface import Encoding, Observation
from .pieces import PieceGame, PieceState

LETTERS, FILES = " PNBRQK", "abcdefgh"
PAWN, KING = 1, 6
WORTH = np.array([0, 1, 3, 3, 5, 9, 0])
UNDERPROMOTIONS = "rrrbbbnnn"  # the first planes
FIFTY_MOVES = 100
NO_EN_PASSANT = -1


class Motion(NamedTuple):
    """Cells are (row from the top, column), as White sees the board."""

    origin: tuple[int, int]
    target: tuple[int, int]
    promotion: str


@dataclass(frozen=True)
class AnyChess(PieceGame):
    colour_names = ("white", "black")
    record_suffix = ".pgn"
    remembered = FIFTY_MOVES + 1
    repetitions_to_draw = 3
    start_fen: ClassVar[str]

    @abstractmethod
    def in_check(self, state: PieceState) -> Array: ...

    @cached_property
    @abstractmethod
    def _targets(self) -> np.ndarray:
        """[cells, planes]: where each action leads, or -1."""

    def _ending(self, state: PieceState, has_move: Array) -> tuple[Array, Array]:
        is_dead = self.pgx.has_insufficient_pieces(self._shown(state))
        is_drawn = ~has_move | is_dead | (state.quiet_moves >= FIFTY_MOVES)
        return ~has_move & self.in_check(state), is_drawn

    def may_be_won(self, state: PieceState) -> Array:
        return self.in_check(state)

    def guess(self, state: PieceState) -> Array:
        # Fading towards the fifty-move draw gives the side that leads a reason to make progress.
        return super().guess(state) * (1 - state.quiet_moves / FIFTY_MOVES)

    def _lead(self, state: PieceState) -> Array:
        return jnp.sum(jnp.sign(state.board) * jnp.asarray(WORTH)[jnp.abs(state.board)])

    def _turned_board(self, board: Array) -> Array:
        return -board.reshape(self.width, self.height)[:, ::-1].ravel()

    def _piece_masks(self, state: PieceState) -> list[Array]:
        return [state.board == sign * kind for sign in (1, -1) for kind in range(PAWN, KING + 1)]

    # Text

    def index_of(self, to_play: Any, row: int, column: int) -> int:
        return column * self.height + (row if to_play else self.height - 1 - row)

    def letter_at(self, state: PieceState, row: int, column: int) -> str:
        piece = int(state.board[self.index_of(state.to_play, row, column)])
        letter = LETTERS[abs(piece)].strip()
        return letter if (piece > 0) != bool(state.to_play) else letter.lower()

    def square_name(self, cell: tuple[int, int]) -> str:
        return f"{FILES[cell[1]]}{self.height - cell[0]}"

    def motion(self, state: PieceState, action: int) -> Motion | None:
        """None for an action that leaves the board."""
        origin, plane = divmod(action, self.encoding.policy_planes)
        if (target := int(self._targets[origin, plane])) < 0:
            return None
        queens = state.board[origin] == PAWN and target % self.height == self.height - 1
        cells = [divmod(index, self.height) for index in (origin, target)]
        start, end = (
            (rank if state.to_play else self.height - 1 - rank, file) for file, rank in cells
        )
        return Motion(start, end, UNDERPROMOTIONS[plane : plane + 1] or "q" * int(queens))

    def format_move(self, state: PieceState, action: int) -> str:
        if not (move := self.motion(state, action)):
            return "0000"
        return self.square_name(move.origin) + self.square_name(move.target) + move.promotion

    def _actions_for(self, state: PieceState, text: str) -> list[int]:
        if not (square := re.match(f"([a-{FILES[self.width - 1]}])([1-{self.height}])", text)):
            return []
        origin = self.index_of(state.to_play, self.height - int(square[2]), FILES.index(square[1]))
        planes = self.encoding.policy_planes
        return list(range(origin * planes, (origin + 1) * planes))

    def column_names(self) -> list[str]:
        return list(FILES[: self.width])

    def row_names(self) -> list[str]:
        return [str(self.height - row) for row in range(self.height)]


@dataclass(frozen=True)
class Chess(AnyChess):
    """The extras are the castling rights (the mover's long and short, then the opponent's) and the
    cell that a pawn has just passed, if another stands ready to take it."""

    name = "chess"
    pgx_module = "pgx._src.games.chess"
    encoding = Encoding(input_planes=15, scalar_inputs=6, policy_planes=73)
    default_size = "8x8"
    size_range = (8, 8)
    start_fen = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
    move_limit = 512
    widest_choice = 218

    @cached_property
    def _targets(self) -> np.ndarray:
        return np.asarray(self.pgx.FROM_PLANE)

    def start(self) -> PieceState:
        return self.state_of(self.pgx.INIT_BOARD, np.array([1, 1, 1, 1, NO_EN_PASSANT]))

    def _shown(self, state: PieceState) -> Any:
        return self.pgx.GameState(
            board=jnp.asarray(state.board, jnp.int32),
            castling_rights=jnp.reshape(state.extras[:4], (2, 2)) > 0,
            en_passant=jnp.asarray(state.extras[4], jnp.int32),
        )

    def in_check(self, state: PieceState) -> Array:
        return self.pgx._is_checked(self._shown(state))

    def _moved(self, state: PieceState, action: Array) -> tuple[Array, Array, Array]:
        after = self.pgx._apply_move(self._shown(state), self.pgx.Action._from_label(action))
        # A capture that nobody could make must not make a position differ from its repetition.
        beside = jnp.abs(jnp.arange(self.cells) - after.en_passant - 1) == self.height
        is_open = (after.en_passant >= 0) & jnp.any(beside & (after.board == -PAWN))
        passed = jnp.where(is_open, after.en_passant, NO_EN_PASSANT)
        return after.board, jnp.append(after.castling_rights, passed), after.halfmove_count == 0

    def _flipped(self, board: Array, extras: Array) -> tuple[Array, Array]:
        passed = self.pgx._flip_pos(jnp.asarray(extras[4], jnp.int32))
        return self._turned_board(board), jnp.append(jnp.roll(extras[:4], 2), passed)

    def observe(self, state: PieceState) -> Observation:
        masks = [*self._piece_masks(state), jnp.arange(self.cells) == state.extras[4]]
        scalars = jnp.append(state.extras[:4], state.quiet_moves / FIFTY_MOVES)
        return self._observation(state, masks, scalars)


@dataclass(frozen=True)
class GardnerChess(AnyChess):
    """No castling and no double step, so the one extra is always 0."""

    name = "gardner-chess"
    pgx_module = "pgx.gardner_chess"
    encoding = Encoding(input_planes=14, scalar_inputs=2, policy_planes=49)
    default_size = "5x5"
    size_range = (5, 5)
    start_fen = "rnbqk/ppppp/5/PPPPP/RNBQK w - - 0 1"
    move_limit = 256
    widest_choice = 80  # far above what play reaches; the search would ignore any more

    @cached_property
    def _targets(self) -> np.ndarray:
        return np.asarray(self.pgx.TO_MAP)

    def start(self) -> PieceState:
        return self.state_of(self.pgx.INIT_BOARD, np.zeros(1))

    def _shown(self, state: PieceState) -> Any:
        shown = self.pgx.State(_board=jnp.asarray(state.board, jnp.int32))
        return shown.replace(_possible_piece_positions=self.pgx._possible_piece_positions(shown))

    def in_check(self, state: PieceState) -> Array:
        return self.pgx._is_checking(self.pgx._flip(self._shown(state)))

    def _moved(self, state: PieceState, action: Array) -> tuple[Array, Array, Array]:
        after = self.pgx._apply_move(self._shown(state), self.pgx.Action._from_label(action))
        return after._board, state.extras, after._halfmove_count == 0

    def _flipped(self, board: Array, extras: Array) -> tuple[Array, Array]:
        return self._turned_board(board), extras

    def observe(self, state: PieceState) -> Observation:
        clock = jnp.reshape(state.quiet_moves / FIFTY_MOVES, 1)
        return self._observation(state, self._piece_masks(state), clock)
