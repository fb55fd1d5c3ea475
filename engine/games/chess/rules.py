"""Chess and Gardner's 5x5 chess, with moves in UCI notation.

A cell is `file * ranks + rank`, counting ranks from the mover's side. The mover's pieces are
positive. An action is a piece's cell and one of its planes, as in AlphaZero.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ..interface import Encoding, Observation
from ..pieces import PieceGame, PieceState
from ..tactics import Progress
from . import inputs, past
from .bitboards import UNDERPROMOTIONS, geometry_of
from .board import (
    BISHOP,
    CASTLED_KING,
    CASTLED_ROOK,
    KINDS,
    KING,
    KNIGHT,
    ORTHODOX,
    PAWN,
    QUEEN,
    ROOK,
    Board,
    rook_files,
    turned,
    worth_of,
)
from .progress import progress_in

LETTERS, FILES = " PNBRQK", "abcdefgh"
FIFTY_MOVES = 100
NO_EN_PASSANT = -1


class Motion(NamedTuple):
    """Cells are (row from the top, column), as White sees the board."""

    origin: tuple[int, int]
    target: tuple[int, int]
    promotion: str
    castles: bool


@cache
def _way(size: int, action: int, to_play: int) -> tuple[int, int, Motion] | None:
    """Its origin and target on the mover's board, and its motion unless the piece changes that."""
    targets = geometry_of(size).targets
    origin, plane = divmod(int(action), targets.shape[1])
    if (target := int(targets[origin, plane])) < 0:
        return None
    cells = (divmod(index, size) for index in (origin, target))
    start, end = ((rank if to_play else size - 1 - rank, file) for file, rank in cells)
    return origin, target, Motion(start, end, UNDERPROMOTIONS[plane : plane + 1], False)


@cache
def _actions_onto(size: int, target: int) -> tuple[int, ...]:
    return tuple(np.flatnonzero(geometry_of(size).targets == target).tolist())


@dataclass(frozen=True)
class AnyChess(PieceGame):
    colour_names = ("white", "black")
    record_suffix = ".pgn"
    remembered = FIFTY_MOVES + 1
    repetitions_to_draw = 3
    start_fen: ClassVar[str]

    def _board(self, state: PieceState) -> Board:
        return Board(geometry_of(self.width), state.board)

    def _first_board(self) -> np.ndarray:
        board = np.zeros((self.width, self.height), np.int8)
        board[:, 0] = [LETTERS.index(letter) for letter in self.start_fen[: self.width].upper()]
        board[:, 1] = PAWN
        return (board - board[:, ::-1]).ravel()

    def in_check(self, state: PieceState) -> Array:
        return self._board(state).in_check

    def _targets(self, state: PieceState, board: Board) -> Array:
        """For each cell, the set of those to which its piece may move."""
        return board.targets()

    def legal(self, state: PieceState) -> Array:
        board = self._board(state)
        return board.actions(self._targets(state, board))

    def ends_of(self, action: Array) -> tuple[Array, Array]:
        """Its origin and its target."""
        targets = jnp.asarray(geometry_of(self.width).targets).ravel()
        return action // self.encoding.policy_planes, targets[action].astype(jnp.int32)

    def promotion(self, state: PieceState, action: Array) -> Array:
        """The kind of piece that the move makes of a pawn, or 0."""
        (origin, target), plane = self.ends_of(action), action % self.encoding.policy_planes
        chosen = jnp.array([*map(LETTERS.index, UNDERPROMOTIONS.upper()), QUEEN], jnp.int8)
        is_pawn = jnp.asarray(state.board)[origin] == PAWN
        promotes = is_pawn & (target % self.height == self.height - 1)
        return jnp.where(promotes, chosen[jnp.minimum(plane, len(UNDERPROMOTIONS))], 0)

    def castles(self, state: PieceState, action: Array) -> Array:
        board, (origin, target) = jnp.asarray(state.board), self.ends_of(action)
        is_far = abs(target - origin) == 2 * self.height
        return (board[origin] == KING) & (is_far | (board[target] == ROOK))

    def _moved(self, state: PieceState, action: Array) -> tuple[Array, Array, Array]:
        board, cells = jnp.asarray(state.board), jnp.arange(self.cells)
        origin, target = self.ends_of(action)
        piece = jnp.maximum(self.promotion(state, action), board[origin])
        after = jnp.where(cells == target, piece, jnp.where(cells == origin, 0, board))
        return after, state.extras, (board[origin] == PAWN) | (board[target] < 0)

    def _ending(self, state: PieceState, has_move: Array) -> tuple[Array, Array]:
        is_drawn = ~has_move | self._lacks_material(state) | (state.quiet_moves >= FIFTY_MOVES)
        return ~has_move & self.in_check(state), is_drawn

    def may_be_won(self, state: PieceState) -> Array:
        return self.in_check(state)

    def can_still_win(self, state: PieceState, colour: int) -> bool:
        """By the material: a lone knight, or bishops of one shade, need the enemy's help."""
        board = np.asarray(state.board) * (1 if state.to_play == colour else -1)
        own, others = (
            [k for k in side[side > 0].tolist() if k != KING] for side in (board, -board)
        )
        if own == [KNIGHT]:
            return bool(set(others) - {QUEEN})
        if set(own) == {BISHOP}:
            geometry = geometry_of(self.width)
            shades = set((geometry.files + geometry.ranks)[np.abs(board) == BISHOP] % 2)
            return len(shades) > 1 or bool({PAWN, KNIGHT} & set(others))
        return bool(own)

    def _lacks_material(self, state: PieceState) -> Array:
        """Beside the kings there is one knight, or only bishops of one colour of cell."""
        geometry, kinds = geometry_of(self.width), jnp.abs(state.board)
        is_dark = (geometry.files + geometry.ranks) % 2 == 0
        others = jnp.sum((kinds != 0) & (kinds != KING))
        dark, light = (jnp.sum((kinds == BISHOP) & shade) for shade in (is_dark, ~is_dark))
        return (others == jnp.maximum(dark, light)) | (others == 1) & jnp.any(kinds == KNIGHT)

    def guess(self, state: PieceState) -> Array:
        # Fading towards the fifty-move draw gives the side that leads a reason to make progress.
        return super().guess(state) * (1 - state.quiet_moves / FIFTY_MOVES)

    def progress(self, state: PieceState) -> Progress:
        fading = (1 - state.quiet_moves / FIFTY_MOVES / 2) / self._repetitions(state)
        return progress_in(geometry_of(self.width), state.board, fading)

    def _lead(self, state: PieceState) -> Array:
        return jnp.sum(jnp.sign(state.board) * worth_of(jnp.abs(state.board)))

    def _piece_masks(self, state: PieceState) -> list[Array]:
        return [state.board == sign * kind for sign in (1, -1) for kind in KINDS]

    # Text

    def index_of(self, to_play: Any, row: int, column: int) -> int:
        return column * self.height + (row if to_play else self.height - 1 - row)

    def letter_at(self, state: PieceState, row: int, column: int) -> str:
        piece = int(state.board[self.index_of(int(state.to_play), row, column)])
        letter = LETTERS[abs(piece)].strip()
        return letter if (piece > 0) != bool(state.to_play) else letter.lower()

    def square_name(self, cell: tuple[int, int]) -> str:
        return f"{FILES[cell[1]]}{self.height - cell[0]}"

    def motion(self, state: PieceState, action: int) -> Motion | None:
        """None for an action that leaves the board."""
        if not (way := _way(self.width, action, int(state.to_play))):
            return None
        origin, target, motion = way
        if (piece := int(state.board[origin])) == PAWN and target % self.height == self.height - 1:
            return motion._replace(promotion=motion.promotion or "q")
        if piece == KING and (
            abs(target - origin) == 2 * self.height or state.board[target] == ROOK
        ):
            return motion._replace(castles=True)
        return motion

    def format_move(self, state: PieceState, action: int) -> str:
        if not (move := self.motion(state, action)):
            return "0000"
        return self.square_name(move.origin) + self.square_name(move.target) + move.promotion

    def actions_onto(self, cell: int) -> Sequence[int]:
        """Legal or not."""
        return _actions_onto(self.width, cell)

    def _actions_for(self, state: PieceState, text: str) -> list[int]:
        square = f"([a-{FILES[self.width - 1]}])([1-{self.height}])"
        if not (found := re.match(2 * square, text)):
            return []
        origin, target = (
            self.index_of(int(state.to_play), self.height - int(rank), FILES.index(file))
            for file, rank in (found.group(1, 2), found.group(3, 4))
        )
        planes = self.encoding.policy_planes
        return [action for action in self.actions_onto(target) if action // planes == origin]

    def column_names(self) -> list[str]:
        return list(FILES[: self.width])

    def row_names(self) -> list[str]:
        return [str(self.height - row) for row in range(self.height)]


@dataclass(frozen=True)
class Chess(AnyChess):
    """The extras are the castling rights (the mover's long and short, then the opponent's) and the
    cell that a pawn has just passed, if another may take it. Chess960 has other rights."""

    name = "chess"
    encoding = Encoding(
        input_planes=15 + inputs.PLANES,
        scalar_inputs=6 + inputs.SCALARS,
        policy_planes=73,
        shared_planes=len(KINDS),
        earlier_sizes=((15, 6, 0),),
    )
    default_size = "8x8"
    size_range = (8, 8)
    start_fen = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
    move_limit = 512
    widest_choice = 218
    unknown_past = past.presumed()

    def start(self) -> PieceState:
        state = self.state_of(self._first_board(), np.array([1, 1, 1, 1, NO_EN_PASSANT]))
        return state._replace(past=jnp.asarray(past.BEFORE_THE_START))

    def step(self, state: PieceState, action: ArrayLike) -> PieceState:
        after = super().step(state, action)
        return after._replace(past=past.extended(state, after))

    def has_960_rights(self, state: PieceState) -> bool:
        return max(state.extras.tolist()[:4]) > ORTHODOX

    def _targets(self, state: PieceState, board: Board) -> Array:
        extras = jnp.asarray(state.extras)
        return board.targets(board.castlings(extras[:2]), board.en_passant(extras[4]))

    def _moved(self, state: PieceState, action: Array) -> tuple[Array, Array, Array]:
        board, _, is_final = super()._moved(state, action)
        (origin, target), cells = self.ends_of(action), jnp.arange(self.cells)
        before, rights = jnp.asarray(state.board), jnp.asarray(state.extras)[:4]
        piece, rooks = before[origin], self.height * rook_files(rights)
        takes_in_passing = (piece == PAWN) & (target == state.extras[4])
        board = jnp.where(takes_in_passing & (cells == target - 1), 0, board)
        rook, king_to, rook_to = (
            jnp.where(target > origin, pair[1], pair[0])
            for pair in (rooks, self.height * CASTLED_KING, self.height * CASTLED_ROOK)
        )
        castled = jnp.where((cells == origin) | (cells == rook), 0, before)
        castled = jnp.where(cells == king_to, KING, jnp.where(cells == rook_to, ROOK, castled))
        board = jnp.where(self.castles(state, action), castled, board)
        keeps = jnp.append((piece != KING) & (origin != rooks[:2]), target != rooks[2:] + 7)
        passed = jnp.where((piece == PAWN) & (target - origin == 2), origin + 1, NO_EN_PASSANT)
        return board, jnp.append(rights * keeps, passed), is_final

    def _flipped(self, board: Array, extras: Array) -> tuple[Array, Array]:
        passed = jnp.where(extras[4] == NO_EN_PASSANT, NO_EN_PASSANT, extras[4] ^ 7)
        board = turned(board)
        return board, jnp.append(jnp.roll(extras[:4], 2), self.if_open(board, passed))

    def if_open(self, pieces: Any, passed: Any) -> Array:
        """The cell that a pawn has passed, if the mover may take there. A capture that nobody
        could make must not make a position differ from its repetition."""
        may_take = Board(geometry_of(self.width), pieces).en_passant(passed).any()
        return jnp.where(may_take, passed, NO_EN_PASSANT)

    def observe(self, state: PieceState) -> Observation:
        """Rows are files, and columns are ranks from the mover's side.

        0 to 11: own, then opposing pawns, knights, bishops, rooks, queens and king. 12: en passant.
        13: ones. 14: the rank, from 0 to 1. 15 to 47: attacks, exchanges, pins and checks, as
        `chess.inputs.tactical_inputs` lists them. The scalars are four castling rights, the share
        of the fifty moves, earlier occurrences, check, the lead in material and all material.
        """
        masks = [*self._piece_masks(state), jnp.arange(self.cells) == state.extras[4]]
        scalars = jnp.append(jnp.minimum(state.extras[:4], 1), state.quiet_moves / FIFTY_MOVES)
        plain, board = self._observation(state, masks, scalars), self._board(state)
        groups, scalars = inputs.tactical_inputs(board, self._targets(state, board))
        planes = jnp.concatenate(groups).T.reshape(self.width, self.height, -1)
        return Observation(
            jnp.concatenate([plain.planes, planes], -1), jnp.append(plain.scalars, scalars)
        )

    def per_action(self, state: PieceState, planes: Array, extras: Array) -> Array:
        """A move also gets its target's output for that kind of piece. Or all that is known of a
        target would have to travel through the trunk, to every piece that can reach it."""
        own, shared = jnp.split(planes.reshape(self.cells, -1), [self.encoding.policy_planes], 1)
        targets = np.maximum(geometry_of(self.width).targets, 0).astype(np.int32)
        kinds = jnp.maximum(jnp.asarray(state.board, jnp.int32) - PAWN, 0)
        places = len(KINDS) * targets + kinds[:, None]
        return (own + shared.ravel().at[places].get(mode="promise_in_bounds")).ravel()


@dataclass(frozen=True)
class GardnerChess(AnyChess):
    """No castling and no double step, so the one extra is always 0."""

    name = "gardner-chess"
    encoding = Encoding(input_planes=14, scalar_inputs=2, policy_planes=49)
    default_size = "5x5"
    size_range = (5, 5)
    start_fen = "rnbqk/ppppp/5/PPPPP/RNBQK w - - 0 1"
    move_limit = 256
    widest_choice = 80  # far above what play reaches; the search would ignore any more

    def start(self) -> PieceState:
        return self.state_of(self._first_board(), np.zeros(1))

    def _flipped(self, board: Array, extras: Array) -> tuple[Array, Array]:
        return turned(board), extras

    def observe(self, state: PieceState) -> Observation:
        """Rows are files, and columns are ranks from the mover's side.

        0 to 11: own, then opposing pawns, knights, bishops, rooks, queens and king. 12: ones.
        13: the rank, from 0 to 1. The scalars are the share of the fifty moves, and earlier
        occurrences.
        """
        clock = jnp.reshape(state.quiet_moves / FIFTY_MOVES, 1)
        return self._observation(state, self._piece_masks(state), clock)
