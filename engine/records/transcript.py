"""A game as a reader takes it down from text, and the rules' check of it."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..compiler.compiling import compiled, in_one_kernel
from ..errors import IllegalMoveError
from ..games import Game, State
from ..position import Move, Position
from ..support.limits import check_game_length
from .record import Swap

GAMES_IN_ONE_CALL, MOVES_IN_ONE_CALL = 128, 2**16


class Transcript:
    """Where moves have fixed names, it lets them wait, and the rules check many in one call."""

    def __init__(self, start: Position) -> None:
        self.checked = start
        self.waiting: list[Move] = []
        self.numbers: list[int] = []  # of each of those, for messages
        self._others: dict[int, Sequence[int]] = {}  # actions that must be legal in a move's place
        self.next_colour: int | None = None  # where it does not follow from the last move
        self.setup = 0
        self.swap: Swap | None = None

    @property
    def moves(self) -> tuple[Move, ...]:
        return self.checked.moves + tuple(self.waiting)

    def restart(self, position: Position) -> None:
        self.checked, self.waiting, self.numbers, self._others = position, [], [], {}

    def state_for(self, colour: int) -> State:
        """In which to read the name of that colour's next move."""
        if self.checked.game.has_fixed_move_names:
            return self.checked.state
        return self.position().with_turn(colour).state

    def add(self, move: Move, number: int = 0, others: Sequence[int] = ()) -> None:
        if others:
            self._others[len(self.waiting)] = others
        self.waiting.append(move)
        self.numbers.append(number)
        self.next_colour = None

    def position(self) -> Position:
        """After all the moves so far. Raises IllegalMoveError."""
        moves, numbers = self.waiting, self.numbers
        others = [self._others.get(index, ()) for index in range(len(moves))]
        check_game_length(self.checked.ply + len(moves))
        is_quick = len(moves) > 1 and self.checked.game.has_fixed_move_names
        end = self.checked.after_all(moves, others) if is_quick else None
        self.restart(end or self.checked)
        for (colour, action), number, actions in (
            () if end else zip(moves, numbers, others, strict=True)
        ):
            try:
                before = self.checked.with_turn(colour)
                for other in actions:
                    before.check_legal(other)
                self.checked = before.replay((Move(colour, action),))[-1]
            except IllegalMoveError as error:
                raise IllegalMoveError(f"move {number}: {error}" if number else error) from error
        colour = self.next_colour
        return self.checked if colour is None else self.checked.with_turn(colour)

    def black_value(self) -> float | None:
        """None unless the rules have ended the game. Raises IllegalMoveError."""
        return position.black_value if (position := self.position()).is_over else None


def outcomes(transcripts: Sequence[Transcript]) -> dict[Transcript, float | None]:
    """`black_value` of up to GAMES_IN_ONE_CALL at a time, which is many times faster. Those with a
    doubtful move are left out, as are a few, for which compiling would not pay."""
    found: dict[Transcript, float | None] = {}
    groups: dict[Position, list[Transcript]] = {}
    for each in transcripts if len(transcripts) > GAMES_IN_ONE_CALL // 2 else ():
        is_short = len(each.waiting) <= MOVES_IN_ONE_CALL // GAMES_IN_ONE_CALL
        if is_short and each.checked.game.has_fixed_move_names:
            groups.setdefault(each.checked, []).append(each)
    for start, group in groups.items():
        ends = np.zeros(GAMES_IN_ONE_CALL + 1, np.int32)
        ends[1 : len(group) + 1] = np.cumsum([len(each.waiting) for each in group])
        moves = np.zeros(2 * MOVES_IN_ONE_CALL, np.int32)
        played = chain.from_iterable(chain.from_iterable(each.waiting for each in group))
        moves[: 2 * ends.max()] = np.fromiter(played, np.int32)
        columns = _checked(start.game, start.state, moves.reshape(-1, 2), ends)
        for each, is_sound, is_over, value in zip(group, *np.array(columns).tolist(), strict=False):
            if is_sound:
                found[each] = value if is_over else None
    return found


@compiled(static_argnums=0)
def _checked(game: Game, start: State, moves: Any, ends: Any) -> tuple[Array, ...]:
    def play(index: Array, carry: tuple[State, Array]) -> tuple[State, Array]:
        state, action = game.with_turn(carry[0], moves[index, 0]), moves[index, 1]
        return game.step(state, action), carry[1] & game.legal(state)[action]

    def check(span: tuple[Array, Array]) -> tuple[Array, ...]:
        end, is_sound = jax.lax.fori_loop(*span, play, (start, jnp.bool_(True)))
        return is_sound, *game.outcome(end)

    def replay(_: object) -> tuple[Array, ...]:
        return jax.lax.map(check, (ends[:-1], ends[1:]))

    return in_one_kernel(replay, ())
