"""Hex. Black joins the first row to the last, White the first column to the last.

Every stone carries the label of its group, so a move relabels cells without a flood fill:
0 is empty, Black is positive and White negative. A group that touches its colour's first
edge is 1, the second edge 2, and any other is 3 plus the index of one of its cells.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from string import ascii_letters, ascii_lowercase
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ...errors import MalformedMoveError
from ..interface import (
    BLACK,
    WHITE,
    Cell,
    Encoding,
    Game,
    Observation,
    Outcome,
    Tactics,
    colour_sign,
)
from .bridges import bridged_to_edges

FIRST_EDGE, SECOND_EDGE, FIRST_FREE_LABEL = 1, 2, 3
EDGE_LABELS = (FIRST_EDGE, SECOND_EDGE, -FIRST_EDGE, -SECOND_EDGE)  # north, south, west, east
NEIGHBOURS = ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0))  # (row, column) steps
LONGEST_SIDE = 32  # `bridges` keeps a row in one machine word
# After z come aa, ab and so on, as in KataHex and PlayHex.
COLUMN_NAMES = (*ascii_lowercase, *(f"a{letter}" for letter in ascii_lowercase))[:LONGEST_SIDE]


class HexState(NamedTuple):
    labels: Array  # [height * width] int16, row by row
    to_play: Array  # int8
    black_value: Array  # int8; the first completed chain decides it


@dataclass(frozen=True)
class Hex(Game):
    """Action `row * width + column` places a stone; `a1` is action 0."""

    name = "hex"
    encoding = Encoding(input_planes=13, grid="hexagonal")
    default_size = 11
    size_range = (1, LONGEST_SIDE)
    sgf_number = 11
    has_fast_tactics = True
    has_fixed_move_names = True
    has_plain_cell_names = True
    winners_resign = True
    may_skip_turn = True
    usual_opening = "swap"
    board_style = "hexagons"
    rules_text = (
        "Players take turns to put a stone on any empty cell. Black wins by joining the two black"
        " edges with a chain of stones, and White by joining the white ones. Stones never move,"
        " and there are no draws."
    )

    def smaller_boards(self) -> list[Game]:
        return [type(self)(side, side) for side in range(5, min(self.width, self.height), 2)]

    def start(self) -> HexState:
        return HexState(jnp.zeros(self.num_actions, jnp.int16), jnp.int8(BLACK), jnp.int8(0))

    def step(self, state: HexState, action: ArrayLike) -> HexState:
        sign = colour_sign(state.to_play)
        cells, edges = (jnp.asarray(table)[action] for table in self._neighbour_tables)
        near = sign * jnp.where(edges != 0, edges, state.labels[cells])
        own_label = jnp.asarray(action + FIRST_FREE_LABEL, jnp.int16)
        near = jnp.where(near > 0, near, own_label)
        merged = jnp.arange(self.num_actions) == action
        for label in near:
            merged |= sign * state.labels == label
        connects = jnp.any(near == FIRST_EDGE) & jnp.any(near == SECOND_EDGE)
        return HexState(
            labels=jnp.where(merged, sign * near.min(), state.labels),
            to_play=1 - state.to_play,
            black_value=jnp.where(connects & (state.black_value == 0), sign, state.black_value),
        )

    def legal(self, state: HexState) -> Array:
        return state.labels == 0

    def outcome(self, state: HexState) -> Outcome:
        return Outcome(state.black_value != 0, state.black_value.astype(jnp.float32))

    def presumed_turn(self, state: HexState) -> int:
        """By the stone count, because GUIs send a set-up position in any order."""
        return WHITE if np.sign(state.labels).sum() > 0 else BLACK

    def tactics(self, state: HexState) -> Tactics:
        # One bit for each of the four edges, gathered from a cell's neighbours by shifts.
        bits = sum(
            (state.labels == edge) * np.uint8(1 << bit) for bit, edge in enumerate(EDGE_LABELS)
        )
        beside_edge, on_board = self._touch_tables
        reach = self.width + 1
        padded, touched = jnp.pad(bits, reach), jnp.asarray(beside_edge)
        for (rows, columns), mask in zip(NEIGHBOURS, on_board, strict=True):
            touched |= padded[reach + rows * self.width + columns :][: self.num_actions] & mask
        empty = self.legal(state)
        joins = [empty & (touched & both == both) for both in (0b0011, 0b1100)]
        is_black = state.to_play == BLACK
        wins, threats = jnp.where(is_black, *joins), jnp.where(is_black, joins[1], joins[0])
        return Tactics(wins, empty & ~wins & (threats.sum() > threats))

    def observe(self, state: HexState) -> Observation:
        """The board is transposed for White, so the mover joins the first row to the last.

        0, 1: own and opposing stones. 2 to 5: stones joined to the top, bottom, left and right
        edge. 6: ones. 7: the first and last row. 8: the first and last column. 9 to 12: the cells
        that reach those four edges through stones and bridges.
        """
        # Rows of Black or columns of White joined to their edge square an oblong board
        # without changing the game, so that it can be transposed for White.
        side = max(self.width, self.height)
        board = state.labels.reshape(self.height, self.width)
        board = jnp.pad(board, ((0, side - self.height), (0, 0)), constant_values=SECOND_EDGE)
        board = jnp.pad(board, ((0, 0), (0, side - self.width)), constant_values=-SECOND_EDGE)
        board = jnp.where(state.to_play == WHITE, -board.T, board)
        on_edge = np.isin(np.arange(side), (0, side - 1))
        planes = [
            board > 0,
            board < 0,
            *(board == edge for edge in EDGE_LABELS),
            np.ones((side, side), bool),
            np.broadcast_to(on_edge[:, None], (side, side)),
            np.broadcast_to(on_edge[None, :], (side, side)),
            *bridged_to_edges(board),
        ]
        return Observation(jnp.stack(planes, -1).astype(jnp.float32), jnp.zeros(0))

    def per_action(self, state: HexState, planes: Array, extras: Array) -> Array:
        """For White it is transposed back."""
        board = jnp.where(state.to_play == WHITE, planes[..., 0].T, planes[..., 0])
        return board[: self.height, : self.width].reshape(-1)

    def symmetries(self) -> np.ndarray:
        """The half turn. The colour-exchanging transposition is already part of `observe`."""
        cells = np.arange(self.num_actions)
        return np.stack([cells, cells[::-1]])

    def transform(self, state: HexState, symmetry: ArrayLike) -> HexState:
        labels = state.labels[::-1]
        turned = jnp.where(
            jnp.abs(labels) < FIRST_FREE_LABEL,
            FIRST_EDGE + SECOND_EDGE - jnp.abs(labels),
            2 * FIRST_FREE_LABEL + self.num_actions - 1 - jnp.abs(labels),
        )
        return state._replace(
            labels=jnp.where(symmetry == 1, jnp.sign(labels) * turned, state.labels)
        )

    def colour_swapped(self, action: int) -> int | None:
        row, column = divmod(action, self.width)
        return column * self.width + row if self.width == self.height else None

    def parse_move(self, state: HexState, text: str) -> int:
        if match := re.fullmatch(r"([a-z]|a[a-f])([0-9]{1,2})", text.lower()):
            column, row = COLUMN_NAMES.index(match[1]), int(match[2]) - 1
            if column < self.width and 0 <= row < self.height:
                return row * self.width + column
        raise MalformedMoveError(f"{text} is not a cell of the {self.size_text} board")

    def parse_sgf_move(self, state: HexState, text: str) -> int:
        """A cell may also be two letters, the column and then the row. After z comes A, on a
        board that is so large."""
        if re.fullmatch(r"[a-zA-Z]{2}", text):
            is_large = max(self.width, self.height) > len(ascii_lowercase)
            column, row = map(ascii_letters.index, text if is_large else text.lower())
            if column < self.width and row < self.height:
                return row * self.width + column
        return self.parse_move(state, text)

    def format_move(self, state: HexState, action: int) -> str:
        row, column = divmod(action, self.width)
        return f"{COLUMN_NAMES[column]}{row + 1}"

    def draw(self, state: HexState) -> str:
        letters = "".join(f"{name:3}" for name in self.column_names())
        lines = [f"  {letters}"]
        for index, row in enumerate(self.stones(state)):
            stones = "  ".join(".BW"[sign] for sign in row)
            lines.append(f"{' ' * index}{index + 1:2}\\{stones}\\{index + 1}")
        return "\n".join([*lines, " " * (self.height + 3) + letters])

    def explain_illegal(self, state: HexState, action: int) -> str:
        return "occupied"

    def listing_order(self) -> list[int]:
        return np.arange(self.num_actions).reshape(self.height, self.width).T.ravel().tolist()

    def stones(self, state: HexState) -> np.ndarray:
        return np.sign(np.asarray(state.labels)).reshape(self.height, self.width)

    def cell_of(self, state: HexState, action: int) -> Cell:
        return divmod(action, self.width)

    def winning_line(self, state: HexState) -> list[Cell]:
        """A shortest chain between the winner's edges."""
        sign = int(state.black_value)
        own = {(row, column) for row, column in np.argwhere(self.stones(state) == sign).tolist()}
        axis, last = (0, self.height - 1) if sign > 0 else (1, self.width - 1)
        paths = [[cell] for cell in sorted(own) if sign and cell[axis] == 0]
        for path in paths:  # breadth first: the list grows as it is read
            row, column = path[-1]
            if path[-1][axis] == last:
                return path
            beyond = own & {(row + rows, column + columns) for rows, columns in NEIGHBOURS}
            own -= beyond
            paths += [[*path, cell] for cell in sorted(beyond)]
        return []

    def column_names(self) -> list[str]:
        return list(COLUMN_NAMES[: self.width])

    @cached_property
    def _touch_tables(self) -> tuple[np.ndarray, np.ndarray]:
        """[cells] bits of the edges beside each cell; [6, cells] masks of real neighbours."""
        edges = self._neighbour_tables[1]
        bits = sum(np.any(edges == edge, 1) << bit for bit, edge in enumerate(EDGE_LABELS))
        return np.asarray(bits, np.uint8), np.where(edges.T == 0, 0xF, 0).astype(np.uint8)

    @cached_property
    def _neighbour_tables(self) -> tuple[np.ndarray, np.ndarray]:
        """Two [cells, 6] tables: each neighbour's cell, and its edge label if off the board."""
        row, column = np.divmod(np.arange(self.num_actions)[:, None], self.width)
        row, column = row + np.array(NEIGHBOURS)[:, 0], column + np.array(NEIGHBOURS)[:, 1]
        edges = np.select(
            [row < 0, row >= self.height, column < 0, column >= self.width],
            EDGE_LABELS,
        )
        return np.where(edges == 0, row * self.width + column, 0), edges.astype(np.int16)
