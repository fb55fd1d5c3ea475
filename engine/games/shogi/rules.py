"""Shogi and animal shogi (dobutsu shogi), on pgx's rules, with moves in USI notation.

A cell is `file * ranks + rank`, counting from the mover's far right corner. The mover's pieces are
numbered from 0, the opponent's follow them, and -1 is empty. The extras are the mover's hand and
then the opponent's. An action is a plane and a cell.
"""

import importlib
import re
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ...errors import InputError
from ...version import PGX_ADVICE
from ..interface import BLACK, Encoding, Observation, Outcome, colour_sign
from ..pieces import PieceGame, PieceState

EMPTY = -1


@dataclass(frozen=True)
class AnyShogi(PieceGame):
    """pgx's own states run to 10 kB, so pgx is shown the pieces only when it is needed."""

    pgx_module: ClassVar[str]
    letters: ClassVar[tuple[str, ...]]  # of each kind of piece; those that can be held come first
    worth: ClassVar[tuple[int, ...]]
    held_kinds: ClassVar[int]

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            _ = self.pgx  # it makes arrays as it loads, which must not happen inside `jit`
        except ImportError as error:
            raise InputError(f"{self.name} {PGX_ADVICE}") from error

    @property
    def pgx(self) -> Any:
        return importlib.import_module(self.pgx_module)

    @abstractmethod
    def _shown(self, state: PieceState) -> Any:
        """pgx's state."""

    @abstractmethod
    def _motion(self, state: PieceState, plane: int, cell: int) -> tuple[int, int, bool]:
        """For a move on the board: its origin and target, either -1 if none, and if it promotes."""

    def legal(self, state: PieceState) -> Array:
        return self.pgx._legal_action_mask(self._shown(state))

    def _flipped(self, board: Array, extras: Array) -> tuple[Array, Array]:
        kinds = len(self.letters)
        turned = jnp.where(board == EMPTY, EMPTY, (board + kinds) % (2 * kinds))[::-1]
        return turned, jnp.roll(extras, self.held_kinds)

    def _lead(self, state: PieceState) -> Array:
        worth, held = np.array(self.worth), np.array(self.worth[: self.held_kinds])
        on_board = jnp.asarray(np.concatenate([[0], worth, -worth]))[state.board - EMPTY]
        return on_board.sum() + jnp.sum(state.extras * np.concatenate([held, -held]))

    def observe(self, state: PieceState) -> Observation:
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
    """A move's cell is its target, and its plane is a direction, as in dlshogi."""

    name = "shogi"
    pgx_module = "pgx._src.games.shogi"
    encoding = Encoding(input_planes=30, scalar_inputs=15, policy_planes=27)
    default_size = "9x9"
    size_range = (9, 9)
    letters = ("P", "L", "N", "S", "B", "R", "G", "K", "+P", "+L", "+N", "+S", "+B", "+R")
    worth = (1, 3, 4, 5, 8, 10, 6, 0, 6, 6, 6, 6, 10, 12)
    held_kinds = 7
    remembered = 64
    repetitions_to_draw = 4
    DIRECTIONS = 10  # the next as many planes promote
    move_limit = 512
    widest_choice = 593
    tries_replies = False  # with pgx's rules that takes a second a move

    def start(self) -> PieceState:
        return self.state_of(self.pgx.INIT_PIECE_BOARD, np.zeros(2 * self.held_kinds))

    def _shown(self, state: PieceState) -> Any:
        board, hands = (jnp.asarray(array, jnp.int32) for array in (state.board, state.extras))
        return self.pgx.GameState(board=board, hand=hands.reshape(2, -1))

    def _moved(self, state: PieceState, action: Array) -> tuple[Array, Array, Array]:
        shown = self._shown(state)
        move = self.pgx.Action._from_dlshogi_action(shown, action)
        after = jax.lax.cond(move.is_drop, self.pgx._step_drop, self.pgx._step_move, shown, move)
        return after.board, after.hand.ravel(), jnp.bool_(False)

    def _ending(self, state: PieceState, has_move: Array) -> tuple[Array, Array]:
        return ~has_move, jnp.bool_(False)

    def state_of(
        self, board: ArrayLike, extras: ArrayLike, to_play: ArrayLike = BLACK, quiet: ArrayLike = 0
    ) -> PieceState:
        """A key's lowest bit tells whether the side to move is in check."""
        state = super().state_of(board, extras, to_play, quiet)
        in_check = self.pgx._is_checked(self.pgx._set_cache(self._shown(state)))
        return state._replace(keys=state.keys.at[0].set(state.keys[0] >> 1 << 1 | in_check))

    def outcome(self, state: PieceState) -> Outcome:
        """A repetition is lost by the side that gave check with every move of it."""
        over, black_value = super().outcome(state)
        ago = jnp.arange(self.remembered)
        was_free = (ago < jnp.max(ago * (state.keys == state.keys[0]))) & (state.keys & 1 == 0)
        lead = was_free[1::2].any().astype(jnp.float32) - was_free[::2].any()
        is_repeated = self._repetitions(state) >= self.repetitions_to_draw
        return Outcome(over, jnp.where(is_repeated, lead * colour_sign(state.to_play), black_value))

    @cached_property
    def _origins(self) -> list[list[list[int]]]:
        """By direction and target: the cells that a piece could come from, nearest first."""
        return np.asarray(self.pgx.LEGAL_FROM_IDX).tolist()

    def _motion(self, state: PieceState, plane: int, cell: int) -> tuple[int, int, bool]:
        promotes, direction = divmod(plane, self.DIRECTIONS)
        behind = (place for place in self._origins[direction][cell] if place >= 0)
        own = (place for place in behind if 0 <= state.board[place] < len(self.letters))
        return next(own, -1), cell, bool(promotes)


@dataclass(frozen=True)
class AnimalShogi(AnyShogi):
    """Chick, elephant, giraffe, lion and hen. A move's cell is its origin."""

    name = "animal-shogi"
    pgx_module = "pgx.animal_shogi"
    encoding = Encoding(input_planes=12, scalar_inputs=7, policy_planes=11)
    default_size = "3x4"
    size_range = (3, 4)
    letters = ("C", "E", "G", "L", "+C")
    worth = (1, 3, 4, 0, 5)
    held_kinds = 3
    remembered = 64
    repetitions_to_draw = 3
    STEPS = tuple((f, r) for f in (-1, 0, 1) for r in (-1, 0, 1) if f or r)  # files, ranks
    move_limit = 256
    widest_choice = 48

    def start(self) -> PieceState:
        return self.state_of(self.pgx.INIT_BOARD, np.zeros(2 * self.held_kinds))

    def _shown(self, state: PieceState) -> Any:
        board, hands = (jnp.asarray(array, jnp.int32) for array in (state.board, state.extras))
        return self.pgx.State(_board=board, _hand=hands.reshape(2, -1))

    def _moved(self, state: PieceState, action: Array) -> tuple[Array, Array, Array]:
        move, shown = self.pgx.Action._from_label(action), self._shown(state)
        after = jax.lax.cond(move.is_drop, self.pgx._step_drop, self.pgx._step_move, shown, move)
        return after._board, after._hand.ravel(), jnp.bool_(False)

    def _ending(self, state: PieceState, has_move: Array) -> tuple[Array, Array]:
        home_rank = state.board[self.height - 1 :: self.height]
        lion_arrived = jnp.any(home_rank == len(self.letters) + self.letters.index("L"))
        return ~has_move | lion_arrived, jnp.bool_(False)

    def _motion(self, state: PieceState, plane: int, cell: int) -> tuple[int, int, bool]:
        file, rank = (
            sum(pair) for pair in zip(divmod(cell, self.height), self.STEPS[plane], strict=True)
        )
        is_on_board = 0 <= file < self.width and 0 <= rank < self.height
        promotes = rank == 0 and state.board[cell] == self.letters.index("C")
        return cell, file * self.height + rank if is_on_board else -1, bool(promotes)
