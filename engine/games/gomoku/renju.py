"""Renju: Gomoku in which Black may not make an overline, two fours or two threes."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ...compiler.compiling import compiled, in_one_kernel
from ..interface import BLACK, WHITE, ForcedWin, Outcome, State
from ..row_words import words_of
from .continuous_fours import continuous_fours
from .fouls import Shapes, fouls, shapes_of
from .rules import Gomoku


class RenjuState(NamedTuple):
    """A `RowState` with one more field."""

    board: Array
    completing: Array
    to_play: Array
    black_value: Array
    fouls: Array  # [height] row words: Black's forbidden points, whoever is to move


@dataclass(frozen=True)
class Renju(Gomoku):
    """A forbidden point is no legal move. A record may hold one, and Black has then lost."""

    name = "renju"
    variant_of = "gomoku"
    overlines_win = False  # for Black
    has_fouls = True
    rules_text = (
        "Players take turns to fill an empty place. Five in a row win: across, upright or diagonal."
        " Black needs exactly five, and may not otherwise make six or more in a row, two fours or"
        " two open threes with one stone, even to block. White has no such limits."
    )

    def overlines_win_for(self, colour: int) -> bool:
        return colour == WHITE

    def start(self) -> State:
        return RenjuState(*super().start(), jnp.zeros(self.height, jnp.uint32))

    def step(self, state: State, action: ArrayLike) -> State:
        is_foul = (state.to_play == BLACK) & self.is_marked(state.fouls, action)
        value = jnp.where(is_foul & (state.black_value == 0), -1, state.black_value)
        return super().step(state._replace(black_value=value), action)

    def with_board(self, state: State, board: Array) -> State:
        # Outside the search too: XLA would make dozens of small programs of it.
        found = in_one_kernel(lambda _, *words: fouls(*words), (), *_words(self, board))
        return super().with_board(state._replace(fouls=found), board)

    def legal(self, state: State) -> Array:
        barred = jnp.where(state.to_play == BLACK, state.fouls, 0)
        return self.playable(state) & ~self.marks_of(barred).reshape(-1)

    def outcome(self, state: State) -> Outcome:
        """Nobody passes, so Black has lost if only forbidden points are left."""
        over, black_value = super().outcome(state)
        is_lost = over & (black_value == 0) & jnp.any(state.board == 0)
        return Outcome(over, jnp.where(is_lost, -1, black_value))

    def forced_win(self, state: State, nodes: ArrayLike) -> ForcedWin | None:
        return continuous_fours(self.own_view(state), False, nodes, state.to_play == BLACK)

    def draw(self, state: State) -> str:
        """With a star on each of Black's forbidden points, while Black is to move."""
        lines = [list(line) for line in super().draw(state).split("\n")]
        if int(state.to_play) == BLACK and not int(state.black_value):
            for row, column in np.argwhere(self.marks_of(np.asarray(state.fouls))):
                lines[1 + row][3 + 2 * column] = "*"
        return "\n".join(map("".join, lines))

    def explain_illegal(self, state: State, action: int) -> str:
        if np.asarray(state.board)[action]:
            return super().explain_illegal(state, action)
        shapes = jax.device_get(_shapes(self, state.board))
        row, column = divmod(action, self.width)
        if shapes.overline[row] >> column & 1:
            return "an overline"
        return "a double four" if shapes.double_four[row] >> column & 1 else "a double three"


def _words(game: Renju, board: Array) -> tuple[Array, Array]:
    """Black's stones, and the empty cells."""
    cells = board.reshape(game.height, game.width)
    return words_of(cells > 0), words_of(cells == 0)


@compiled(static_argnums=0, on_host=True)
def _shapes(game: Renju, board: Array) -> Shapes:
    return shapes_of(*_words(game, board))
