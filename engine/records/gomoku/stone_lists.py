"""What the Gomoku formats share: they store cells in playing order, and leave the rest unsaid."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from ...compiler.compiling import compiled
from ...errors import InputError
from ...games import BLACK, Game, Gomoku, State, make_game
from ...games.in_a_row import InARow
from ...position import Move
from ..record import GameRecord


class Replayed(NamedTuple):
    record: GameRecord  # with no result, if the rules have not ended the game
    winning_moves: np.ndarray  # [num_actions] in the last position


def gomoku_of(name: str | None, size: str) -> Game:
    """The game of a Gomoku format: freestyle, unless the user has named a relative."""
    game = make_game(name or Gomoku.name, size)
    if not is_of_stones(game):
        raise InputError(f"this format holds Gomoku and its relatives, not {game.name}")
    return game


def is_of_stones(game: Game) -> bool:
    return isinstance(game, InARow) and game.num_actions == game.cells


def replayed(game: Game, cells: Sequence[int]) -> Replayed:
    """Black begins, and turns alternate. Raises InputError for a move that the rules forbid."""
    taken: set[int] = set()
    for number, cell in enumerate(cells, 1):
        if not 0 <= cell < game.num_actions:
            raise InputError(f"move {number} is not on a board of {game.size_text}")
        if cell in taken:
            raise InputError(f"move {number} is on an occupied cell")
        taken.add(cell)
    padded = np.zeros(game.num_actions, np.int32)
    padded[: len(cells)] = cells
    count, over, black_value, wins = jax.device_get(_played(game, padded, len(cells)))
    if count < len(cells):
        raise InputError(f"move {count + 1} comes after the end of a game of {game.name}")
    moves = tuple(Move(index % 2, cell) for index, cell in enumerate(cells))
    return Replayed(GameRecord(game, moves, float(black_value) if over else None), wins)


def cells_of(records: Sequence[GameRecord]) -> list[list[int]]:
    """Raises InputError for games that `replayed` could not give back."""
    for number, record in enumerate(records, 1):
        game = record.game
        if game != records[0].game:
            raise InputError("this format holds games of one board size and rule")
        if any(colour != (BLACK + index) % 2 for index, (colour, _) in enumerate(record.moves)):
            raise InputError(f"in game {number} the colours do not alternate, starting with Black")
    return [[move.action for move in record.moves] for record in records]


@compiled(static_argnums=0, on_host=True)
def _played(game: Game, cells: Any, length: int) -> tuple[Array, ...]:
    """One call a game, where `Position` would make one a move."""

    def goes_on(carry: tuple[State, Array]) -> Array:
        return (carry[1] < length) & ~game.outcome(carry[0]).over

    def play(carry: tuple[State, Array]) -> tuple[State, Array]:
        return game.step(carry[0], cells[carry[1]]), carry[1] + 1

    state, count = jax.lax.while_loop(goes_on, play, (game.start(), jax.numpy.int32(0)))
    return count, *game.outcome(state), game.tactics(state).wins
