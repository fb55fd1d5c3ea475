"""What the games of pieces share: the position, repetition and the end of a game.

A tree stores a state in every node, so a state has only the pieces and the keys of earlier
positions. Boards and actions are seen from the side to move.
"""

import re
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ..errors import InputError, MalformedMoveError
from .interface import BLACK, Game, Observation, Outcome, State, colour_sign
from .repetition import Repetition

GAP = re.compile(r"\.+")
PLIES_PLANNED = 200
LEAD_SCALE = 8  # pawns


class PieceState(NamedTuple):
    board: Array  # [cells] int8, in the game's own codes and order
    extras: Array  # int8: castling and en passant, or the pieces in hand
    quiet_moves: Array  # int16, since the last move that can never be undone
    keys: Array  # uint32, of this position and then of those before it; 0 where there is none
    to_play: Array  # int8
    past: Array | None = None  # of chess, for networks alone


def without_past(state: State) -> State:
    """Of any game: all that tells one position from another."""
    return state._replace(past=None) if isinstance(state, PieceState) else state


def key_factors(count: int) -> np.ndarray:
    """A key is the sum of the board's numbers, and then of the others, each times its factor."""
    return np.random.default_rng(0).integers(2**32, size=count, dtype=np.uint32)


@dataclass(frozen=True)
class CountedRepetition(Repetition):
    """No move is barred: the state counts a position's returns, and `outcome` judges them."""

    game: "PieceGame"

    def reopened(self, state: PieceState) -> PieceState:
        return self.game.state_of(state.board, state.extras, state.to_play)._replace(
            past=state.past
        )


@dataclass(frozen=True)
class PieceGame(Game):
    remembered: ClassVar[int]  # positions, for the repetition rule
    repetitions_to_draw: ClassVar[int]
    move_limit: ClassVar[int]
    widest_choice: ClassVar[int]
    unknown_past: ClassVar[Any] = None

    def __post_init__(self) -> None:
        if self.size_text != self.default_size:
            raise InputError(
                f"unacceptable size {self.size_text}: {self.name} is {self.default_size}"
            )

    @property
    def cells(self) -> int:
        return self.width * self.height

    @property
    def max_moves(self) -> int:
        return self.move_limit

    @property
    def most_legal_moves(self) -> int:
        return self.widest_choice

    @property
    def repetition(self) -> Repetition:
        return CountedRepetition(self)

    def plies_to_plan_for(self, legal_moves: int) -> int:
        return PLIES_PLANNED

    # What each game supplies

    @abstractmethod
    def _moved(self, state: PieceState, action: Array) -> tuple[Array, Array, Array]:
        """The board and extras, still from the mover's side, and whether it can never be undone."""

    @abstractmethod
    def _flipped(self, board: Array, extras: Array) -> tuple[Array, Array]:
        """As the other player sees them."""

    @abstractmethod
    def _ending(self, state: PieceState, has_move: Array) -> tuple[Array, Array]:
        """Whether the side to move has lost and, if not, whether the game is drawn."""

    @abstractmethod
    def _lead(self, state: PieceState) -> Array:
        """The mover's, in material, counted in pawns."""

    @abstractmethod
    def _actions_for(self, state: PieceState, text: str) -> list[int]:
        """Some actions, among them any that `text` names."""

    @abstractmethod
    def letter_at(self, state: PieceState, row: int, column: int) -> str:
        """As in a diagram: upper case for the first player, and empty for no piece."""

    # Rules

    def state_of(
        self, board: ArrayLike, extras: ArrayLike, to_play: ArrayLike = BLACK, quiet: ArrayLike = 0
    ) -> PieceState:
        """With no earlier positions."""
        board, extras, to_play = (jnp.asarray(a).astype(jnp.int8) for a in (board, extras, to_play))
        words = jnp.concatenate([board, extras, to_play[None]]).astype(jnp.int32).astype(jnp.uint32)
        factors = key_factors(len(words))
        keys = jnp.pad(jnp.maximum(jnp.sum(words * factors), 2)[None], (0, self.remembered - 1))
        past = jax.tree.map(jnp.asarray, self.unknown_past)
        return PieceState(board, extras, jnp.asarray(quiet, jnp.int16), keys, to_play, past)

    def step(self, state: PieceState, action: ArrayLike) -> PieceState:
        board, extras, is_final = self._moved(state, jnp.asarray(action, jnp.int32))
        quiet = jnp.where(is_final, 0, state.quiet_moves + 1)
        after = self.state_of(*self._flipped(board, extras), 1 - state.to_play, quiet)
        earlier = jnp.where(is_final, 0, state.keys[:-1])
        return after._replace(keys=jnp.concatenate([after.keys[:1], earlier]))

    def outcome(self, state: PieceState) -> Outcome:
        has_lost, is_drawn = self._ending(state, self.legal(state).any())
        is_drawn |= self._repetitions(state) >= self.repetitions_to_draw
        return Outcome(
            has_lost | is_drawn, jnp.where(has_lost, -1.0 * colour_sign(state.to_play), 0)
        )

    def with_turn(self, state: PieceState, colour: ArrayLike) -> PieceState:
        passed = self.state_of(*self._flipped(state.board, state.extras), colour)
        stays = state.to_play == colour
        return jax.tree.map(lambda *pair: jnp.where(stays, *pair), state, passed)

    def guess(self, state: PieceState) -> Array:
        # A lead halves with each repetition, or the side that has it would drift into the draw.
        return jnp.tanh(self._lead(state) / LEAD_SCALE) * 0.5 ** (self._repetitions(state) - 1)

    def _repetitions(self, state: PieceState) -> Array:
        return jnp.sum(state.keys == state.keys[0])

    def _observation(self, state: PieceState, masks: list[Array], scalars: Array) -> Observation:
        """Adds two planes that tell where a cell is, and how often the position has occurred."""
        forward = np.tile(np.linspace(0, 1, self.height), self.width)
        planes = jnp.stack([*masks, np.ones(self.cells), forward], -1).astype(jnp.float32)
        scalars = jnp.append(scalars, self._repetitions(state) - 1).astype(jnp.float32)
        return Observation(planes.reshape(self.width, self.height, -1), scalars)

    # Text

    def parse_move(self, state: PieceState, text: str) -> int:
        for action in self._actions_for(state, text.lower()):
            if self.format_move(state, action).lower() == text.lower():
                return action
        raise MalformedMoveError(f"{text} is not a move of {self.name} in this position")

    def placement(self, state: PieceState) -> str:
        """The first field of FEN and SFEN."""
        # Plain lists are several times quicker to index than arrays.
        plain: Any = state._replace(board=state.board.tolist(), to_play=state.to_play.item())
        rows = (
            "".join(self.letter_at(plain, row, column) or "." for column in range(self.width))
            for row in range(self.height)
        )
        return GAP.sub(lambda gap: str(len(gap[0])), "/".join(rows))

    def draw(self, state: PieceState) -> str:
        heading = "  " + "".join(f"{name:>3}" for name in self.column_names())
        lines = [
            f"{name:>2}"
            + "".join(f"{self.letter_at(state, row, c) or '.':>3}" for c in range(self.width))
            for row, name in enumerate(self.row_names())
        ]
        return "\n".join([heading, *lines, heading])
