"""The game of Y: join all three sides of a triangle. Try `plyzero play --game examples/y.py:Y`."""

from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from plyzero.engine.errors import InputError
from plyzero.engine.games import BLACK, Encoding, Game, colour_sign
from plyzero.engine.games.grid import GridGame
from plyzero.engine.games.interface import Outcome


class YState(NamedTuple):
    board: Array  # [cells] +1 for Red, -1 for Blue, 0 if empty or off the board
    to_play: Array


@dataclass(frozen=True)
class Y(GridGame):
    name = "y"
    encoding = Encoding(input_planes=3, grid="hexagonal")
    default_size = 9
    size_range = (2, 19)
    board_style = "hexagons"
    colour_names = ("red", "blue")
    usual_opening = "swap"
    has_fixed_move_names = True
    rules_text = "Put a stone on any empty cell. A chain that touches all three sides wins."

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width != self.height:
            raise InputError(f"unacceptable size {self.size_text}: y takes one number")

    def distances(self) -> np.ndarray:
        """[3, height, width]: from the bottom, right and left sides. Their sum is constant."""
        rows, columns = np.indices((self.height, self.width))
        last = self.width - 1
        return np.stack([last - rows, last - columns, rows + columns - last])

    def existing_cells(self) -> np.ndarray:
        return (self.distances() >= 0).all(0)

    def cell_symmetries(self) -> np.ndarray:
        """One for each order of the three sides. Cells off the board stay where they are."""
        last, cells = self.width - 1, np.arange(self.cells).reshape(self.height, self.width)
        turned = [(last - a) * self.width + last - b for a, b, _ in permutations(self.distances())]
        return np.where(self.existing_cells(), turned, cells).reshape(6, -1)

    def start(self) -> YState:
        return YState(jnp.zeros(self.cells, jnp.int8), jnp.int8(BLACK))

    def step(self, state: YState, action: ArrayLike) -> YState:
        return YState(state.board.at[action].set(colour_sign(state.to_play)), 1 - state.to_play)

    def legal(self, state: YState) -> Array:
        return (state.board == 0) & self.existing_cells().ravel()

    def outcome(self, state: YState) -> Outcome:
        """Replacing each small triangle by its majority keeps the winner, on a smaller board."""
        board = state.board.reshape(self.height, self.width)
        while board.size > 1:
            top, left, right = board[:-1, 1:], board[1:, :-1], board[1:, 1:]
            board = jnp.where(left == right, left, top * ((top == left) | (top == right)))
        return Outcome(board[0, 0] != 0, board[0, 0].astype(jnp.float32))

    def colour_swapped(self, action: int) -> int:
        return action  # both players have the same goal

    def smaller_boards(self) -> list[Game]:
        return [Y(side, side) for side in range(5, self.width, 2)]
