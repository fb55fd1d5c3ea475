"""Shogi and animal shogi (dobutsu shogi), with moves in USI notation.

Cells and pieces are numbered as in `geometry`. The extras are the mover's hand and then the
opponent's. An action is a plane and a cell.
"""

import re
from abc import abstractmethod
from dataclasses import dataclass
from string import ascii_lowercase
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ..interface import BLACK, Encoding, Observation, Outcome, colour_sign
from ..pieces import PieceGame, PieceState
from . import inputs
from .board import Board, is_in_check, picked
from .full_board import DECLARATION, GEOMETRY, MOVE_PLANES, PROMOTED, ShogiBoard
from .geometry import (
    AROUND,
    AS_GOLD,
    DIAGONAL,
    DIRECTIONS,
    EMPTY,
    FORWARD,
    OPPOSITE,
    STRAIGHT,
    Geometry,
    Kind,
)

DECLARED = -1  # in place of the count of quiet moves, once the game has been won so
GAP = re.compile(r"\d")


@dataclass(frozen=True)
class AnyShogi(PieceGame):
    """Kinds that can be held come first, then the king, and then the promoted ones in order."""

    geometry: ClassVar[Geometry]
    held_kinds: ClassVar[int]
    first_placement: ClassVar[str]  # as in SFEN
    remembered = 64

    @property
    def letters(self) -> list[str]:
        return [kind.letter for kind in self.geometry.kinds]

    @abstractmethod
    def _motion(self, state: PieceState, plane: int, cell: int) -> tuple[int, int, bool]:
        """For a move on the board: its origin and target, either -1 if none, and if it promotes."""

    @abstractmethod
    def _traced_motion(self, board: Array, plane: Array, cell: Array) -> tuple[Array, Array, Array]:
        """The same, for a legal move."""

    def board_of(self, placement: str) -> np.ndarray:
        """As the first player sees it. Raises ValueError if it is no board of this game."""
        codes = [*self.letters, *map(str.lower, self.letters)]
        ranks = GAP.sub(lambda gap: "." * int(gap[0]), placement).split("/")
        rows = [re.findall(r"\+?.", rank) for rank in ranks]
        if [len(row) for row in rows] != [self.width] * self.height:
            raise ValueError(f"it needs {self.height} ranks of {self.width} squares")
        if unknown := {letter for row in rows for letter in row} - {".", *codes}:
            raise ValueError(f"{min(unknown)} is no piece")
        board = [[EMPTY if x == "." else codes.index(x) for x in row] for row in rows]
        return np.array(board, np.int8).T[::-1].ravel()

    def start(self) -> PieceState:
        return self.state_of(self.board_of(self.first_placement), np.zeros(2 * self.held_kinds))

    def _moved(self, state: PieceState, action: Array) -> tuple[Array, Array, Array]:
        board, (plane, cell) = jnp.asarray(state.board), jnp.divmod(action, self.cells)
        dropped = plane - self.encoding.policy_planes + self.held_kinds
        origin, target, promotes = self._traced_motion(board, plane, cell)
        is_drop, unpromoted = dropped >= 0, self.held_kinds + 1
        origin, target = jnp.where(is_drop, cell, origin), jnp.where(is_drop, cell, target)
        piece = jnp.where(is_drop, dropped, board[origin] + promotes * unpromoted).astype(jnp.int8)
        taken = board[target] - len(self.letters)
        places = np.arange(2 * self.held_kinds, dtype=np.int8)
        gained = (taken >= 0) & (origin != target) & (places == taken % unpromoted)
        hands = state.extras + gained - (places == dropped).astype(jnp.int8)
        return board.at[origin].set(EMPTY).at[target].set(piece), hands, jnp.bool_(False)

    def _flipped(self, board: Array, extras: Array) -> tuple[Array, Array]:
        kinds = len(self.letters)
        turned = jnp.where(board < kinds, board + kinds, board - kinds)
        return jnp.where(board == EMPTY, EMPTY, turned)[::-1], jnp.roll(extras, self.held_kinds)

    def _lead(self, state: PieceState) -> Array:
        worth = np.array([kind.worth for kind in self.geometry.kinds])
        held = worth[: self.held_kinds]
        on_board = jnp.asarray(np.concatenate([[0], worth, -worth]))[state.board - EMPTY]
        return on_board.sum() + jnp.sum(state.extras * np.concatenate([held, -held]))

    def observe(self, state: PieceState) -> Observation:
        """Rows are files and columns are ranks, from the mover's far right corner.

        A plane for each kind of own piece, then of opposing piece; ones; and the rank, from 0 to 1.
        The scalars are the roots of the counts in the mover's hand and in the opponent's, and the
        position's earlier occurrences.
        """
        masks = [state.board == kind for kind in range(2 * len(self.letters))]
        return self._observation(state, masks, jnp.sqrt(state.extras))

    def per_action(self, state: PieceState, planes: Array, extras: Array) -> Array:
        return jnp.moveaxis(planes, -1, 0).ravel()

    # Text

    def _seen_by_first_player(self, state: PieceState, cell: int) -> int:
        return self.cells - 1 - cell if state.to_play else cell

    def _square_name(self, state: PieceState, cell: int) -> str:
        file, rank = divmod(self._seen_by_first_player(state, cell), self.height)
        return f"{file + 1}{ascii_lowercase[rank]}"

    def format_move(self, state: PieceState, action: int) -> str:
        plane, cell = divmod(action, self.cells)
        if (kind := plane - self.encoding.policy_planes + self.held_kinds) >= 0:
            return f"{self.letters[kind]}*{self._square_name(state, cell)}"
        *cells, promotes = self._motion(state, plane, cell)
        if min(cells) < 0:
            return "0000"
        return "".join(self._square_name(state, cell) for cell in cells) + "+" * promotes

    def _actions_for(self, state: PieceState, text: str) -> list[int]:
        squares = re.findall(f"([1-{self.width}])([a-{ascii_lowercase[self.height - 1]}])", text)
        cells = [(int(f) - 1) * self.height + ascii_lowercase.index(r) for f, r in squares[:2]]
        return [
            plane * self.cells + self._seen_by_first_player(state, cell)
            for cell in cells
            for plane in range(self.encoding.policy_planes)
        ]

    def letter_at(self, state: PieceState, row: int, column: int) -> str:
        cell = self._seen_by_first_player(state, (self.width - 1 - column) * self.height + row)
        if state.board[cell] == EMPTY:
            return ""
        is_opponents, kind = divmod(int(state.board[cell]), len(self.letters))
        return self.letters[kind] if is_opponents == state.to_play else self.letters[kind].lower()

    def draw(self, state: PieceState) -> str:
        hands = np.roll(np.reshape(state.extras, (2, -1)), int(state.to_play), 0).tolist()
        first, second = ("".join(map(str.__mul__, self.letters, hand)) or "-" for hand in hands)
        return f"in hand: {second.lower()}\n{super().draw(state)}\nin hand: {first}"

    def column_names(self) -> list[str]:
        return [str(self.width - column) for column in range(self.width)]

    def row_names(self) -> list[str]:
        return list(ascii_lowercase[: self.height])


@dataclass(frozen=True)
class Shogi(AnyShogi):
    """A move's cell is its target, and its plane is a direction, as in dlshogi. To declare an
    entering king is a move too, named `win`."""

    name = "shogi"
    encoding = Encoding(
        input_planes=30 + inputs.PLANES,
        scalar_inputs=15 + inputs.SCALARS,
        policy_planes=27,
        shared_planes=inputs.GAIT_COUNT + 1,
        earlier_sizes=((30, 15, 0),),
    )
    default_size = "9x9"
    size_range = (9, 9)
    geometry = GEOMETRY
    held_kinds = PROMOTED - 1
    first_placement = "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL"
    repetitions_to_draw = 4
    move_limit = 512
    widest_choice = 593

    def _board(self, state: PieceState) -> ShogiBoard:
        return ShogiBoard(state.board, state.extras, state.to_play)

    def state_of(
        self, board: ArrayLike, extras: ArrayLike, to_play: ArrayLike = BLACK, quiet: ArrayLike = 0
    ) -> PieceState:
        """A key's lowest bit tells whether the side to move is in check."""
        state = super().state_of(board, extras, to_play, quiet)
        in_check = is_in_check(GEOMETRY, state.board)
        return state._replace(keys=state.keys.at[0].set(state.keys[0] >> 1 << 1 | in_check))

    def in_check(self, state: PieceState) -> Array:
        return state.keys[0] & 1 != 0

    def legal(self, state: PieceState) -> Array:
        board = self._board(state)
        return board.actions(board.legal)

    def sensible(self, state: PieceState) -> Array:
        legal = self.legal(state)
        return legal & (~legal[DECLARATION] | (jnp.arange(self.num_actions) == DECLARATION))

    def _traced_motion(self, board: Array, plane: Array, cell: Array) -> tuple[Array, Array, Array]:
        rays = GEOMETRY.behind.transpose(1, 2, 0).reshape(-1, len(GEOMETRY.behind))
        ray = picked(rays, plane % MOVE_PLANES * GEOMETRY.lanes + cell).astype(jnp.int32)
        origin = ray[jnp.argmax(board.at[ray].get(mode="clip") != EMPTY)]
        # A declaration has no origin, and leaves its cell as it is.
        return jnp.where(origin < self.cells, origin, cell), cell, plane >= MOVE_PLANES

    def step(self, state: PieceState, action: ArrayLike) -> PieceState:
        after = super().step(state, action)
        declares = jnp.asarray(action) == DECLARATION
        return after._replace(quiet_moves=jnp.where(declares, DECLARED, after.quiet_moves))

    def _ending(self, state: PieceState, has_move: Array) -> tuple[Array, Array]:
        return ~has_move | (state.quiet_moves == DECLARED), jnp.bool_(False)

    def _is_repeated(self, state: PieceState) -> Array:
        is_declared = state.quiet_moves == DECLARED
        return (self._repetitions(state) >= self.repetitions_to_draw) & ~is_declared

    def outcome(self, state: PieceState) -> Outcome:
        """A repetition is lost by the side that gave check with every move of it."""
        over, black_value = super().outcome(state)
        ago = jnp.arange(self.remembered)
        was_free = (ago < jnp.max(ago * (state.keys == state.keys[0]))) & (state.keys & 1 == 0)
        lead = was_free[1::2].any().astype(jnp.float32) - was_free[::2].any()
        repeated_value = lead * colour_sign(state.to_play)
        return Outcome(over, jnp.where(self._is_repeated(state), repeated_value, black_value))

    def may_be_won(self, state: PieceState) -> Array:
        is_special = self._is_repeated(state) | (state.quiet_moves == DECLARED)
        return self.in_check(state) | is_special | self._board(state).may_be_stalemated

    def observe(self, state: PieceState) -> Observation:
        """Rows are files and columns are ranks, from the mover's far right corner.

        0 to 27: own, then opposing pieces, in the order of KINDS. 28: ones. 29: the rank. The
        scalars are the roots of the counts in each hand, and earlier occurrences. Both go on with
        those of `shogi.inputs.tactical_inputs`.
        """
        plain = super().observe(state)
        planes, scalars = inputs.tactical_inputs(self._board(state), self._lead(state))
        planes = planes.T.reshape(self.width, self.height, -1)
        return Observation(
            jnp.concatenate([plain.planes, planes], -1), jnp.append(plain.scalars, scalars)
        )

    def per_action(self, state: PieceState, planes: Array, extras: Array) -> Array:
        """A move also gets outputs for its kind of piece and for its origin. Or all that is known
        of a piece would have to travel through the trunk, to every cell that it can reach."""
        own, shared = jnp.split(planes.reshape(self.cells, -1), [self.encoding.policy_planes], 1)
        moves = inputs.shared_outputs(self._board(state), shared)
        drops = jnp.zeros((self.held_kinds, self.cells), planes.dtype)
        return (own.T + jnp.concatenate([moves, moves, drops])).ravel()

    def _motion(self, state: PieceState, plane: int, cell: int) -> tuple[int, int, bool]:
        promotes, direction = divmod(plane, MOVE_PLANES)
        behind = (x for x in GEOMETRY.behind[:, direction, cell].tolist() if x < self.cells)
        own = (place for place in behind if 0 <= state.board[place] < len(GEOMETRY.kinds))
        return next(own, -1), cell, bool(promotes)

    def format_move(self, state: PieceState, action: int) -> str:
        return "win" if action == DECLARATION else super().format_move(state, action)

    def _actions_for(self, state: PieceState, text: str) -> list[int]:
        """A GUI sends the whole game before each move, so few actions should be tried."""
        if text == "win":
            return [DECLARATION]
        first = MOVE_PLANES * (2 if "*" in text else "+" in text)
        at_target = super()._actions_for(state, text)[-self.encoding.policy_planes :]
        return at_target[first : first + MOVE_PLANES]

    def explain_illegal(self, state: PieceState, action: int) -> str:
        if action == DECLARATION:
            return "the 27-point rule is not met"
        return super().explain_illegal(state, action)


ANIMALS = (
    Kind("C", 1, FORWARD),
    Kind("E", 3, DIAGONAL),
    Kind("G", 4, STRAIGHT),
    Kind("L", 0, AROUND),
    Kind("+C", 5, AS_GOLD),
)
CHICK, LION = 0, 3


@dataclass(frozen=True)
class AnimalShogi(AnyShogi):
    """Chick, elephant, giraffe, lion and hen. A move's cell is its origin."""

    name = "animal-shogi"
    encoding = Encoding(input_planes=12, scalar_inputs=7, policy_planes=11)
    default_size = "3x4"
    size_range = (3, 4)
    geometry = Geometry(3, 4, ANIMALS, LION)
    held_kinds = LION
    first_placement = "gle/1c1/1C1/ELG"
    repetitions_to_draw = 3
    move_limit = 256
    widest_choice = 48

    PLANES = np.array([DIRECTIONS.index(step) for step in sorted(DIRECTIONS[: len(AROUND)])])
    TARGETS = geometry.behind[0, OPPOSITE[PLANES], : geometry.cells]  # `cells` if there is none

    def legal(self, state: PieceState) -> Array:
        board = Board(self.geometry, state.board)
        places = self.PLANES[:, None] * self.geometry.lanes + self.TARGETS
        moves = picked(board.moves.ravel(), places) & (state.board != EMPTY)
        drops = board.drops[: self.cells] & (state.extras[: self.held_kinds, None] > 0)
        return jnp.concatenate([moves, drops]).ravel()

    def _traced_motion(self, board: Array, plane: Array, cell: Array) -> tuple[Array, Array, Array]:
        target = jnp.asarray(self.TARGETS, jnp.int32).at[plane, cell].get(mode="clip")
        return cell, target, (target % self.height == 0) & (board[cell] == CHICK)

    def _ending(self, state: PieceState, has_move: Array) -> tuple[Array, Array]:
        home_rank = state.board[self.height - 1 :: self.height]
        return ~has_move | jnp.any(home_rank == len(ANIMALS) + LION), jnp.bool_(False)

    def _motion(self, state: PieceState, plane: int, cell: int) -> tuple[int, int, bool]:
        target = int(self.TARGETS[plane, cell])
        promotes = target % self.height == 0 and state.board[cell] == CHICK
        return cell, target if target < self.cells else -1, bool(promotes)
