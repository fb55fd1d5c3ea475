"""The core of a game: its rules, and how a network sees it. `interface.py` adds the parts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ..errors import InputError

BLACK, WHITE = 0, 1
COLOUR_NAMES = ("black", "white")
MOVES_PER_CELL = 10

# A NamedTuple of small arrays. Leading axes, where present, make it a batch.
State = Any
Cell = tuple[int, int]  # row from the top, column from the left


def colour_sign(colour: Any) -> Any:
    """+1 for Black and -1 for White: turns Black's value into that colour's, and back."""
    return 1 - 2 * colour


@dataclass(frozen=True)
class Encoding:
    """What a network needs to know of a game. It is the same for every board size."""

    input_planes: int
    scalar_inputs: int = 0
    policy_planes: int = 1  # actions per cell
    extra_actions: int = 0  # actions that belong to no cell, such as a pass
    grid: Literal["square", "hexagonal"] = "square"
    ownership: bool = False  # the network also learns `Territory.ownership` of the final position
    shared_planes: int = 0  # further outputs a cell, which `per_action` may add to many actions
    # The input planes, scalars and shared planes that stored networks may have. Each only grows.
    earlier_sizes: tuple[tuple[int, int, int], ...] = ()

    @property
    def output_planes(self) -> int:
        return self.policy_planes + self.shared_planes


class Observation(NamedTuple):
    planes: Array  # [rows, columns, input_planes]
    scalars: Array  # [scalar_inputs]


class Outcome(NamedTuple):
    over: Array
    black_value: Array  # 1 if Black won, -1 if White won, otherwise 0


@dataclass(frozen=True)
class Core(ABC):
    """Rules and board size. Hashable, so that it can be a static argument of `jit`.

    The rule methods are pure and handle one position; callers add `jit` and `vmap`.
    Black is whoever moves first. An action is an integer below `num_actions`.
    """

    width: int
    height: int

    name: ClassVar[str]
    encoding: ClassVar[Encoding]
    default_size: ClassVar[int | str]  # a side, or columns by rows like "7x6"
    size_range: ClassVar[tuple[int, int]]
    variant_of: ClassVar[str | None] = None  # the game whose networks play this one too

    def __post_init__(self) -> None:
        low, high = self.size_range
        if not (low <= self.width <= high and low <= self.height <= high):
            raise InputError(
                f"unacceptable size {self.size_text}: {self.name} takes {low} to {high} a side"
            )

    @property
    def family(self) -> str:
        """The name under which this game's networks are stored."""
        return self.variant_of or self.name

    @property
    def size_text(self) -> str:
        return f"{self.width}x{self.height}"

    @property
    def num_actions(self) -> int:
        return self.width * self.height * self.encoding.policy_planes + self.encoding.extra_actions

    @property
    def most_legal_moves(self) -> int:
        """In any one position. If far fewer than `num_actions`, saying so makes a tree smaller."""
        return self.num_actions

    @property
    def max_moves(self) -> int:
        """Self-play, playouts and matches cut a game off after this many moves.

        With more actions than cells, pieces move or players pass, so the board need not fill.
        """
        cells = self.width * self.height
        return cells if self.num_actions <= cells else MOVES_PER_CELL * cells

    @property
    def pass_action(self) -> int | None:
        return None

    @property
    def fills_up(self) -> bool:
        """Each move takes a cell for good."""
        return self.pass_action is None and self.max_moves <= self.width * self.height

    # Rules

    @abstractmethod
    def start(self) -> State: ...

    @abstractmethod
    def step(self, state: State, action: ArrayLike) -> State:
        """The position after a legal move by the side to move."""

    @abstractmethod
    def legal(self, state: State) -> Array:
        """[num_actions] mask. It need not be empty once the game is over."""

    @abstractmethod
    def outcome(self, state: State) -> Outcome: ...

    def sensible(self, state: State) -> Array:
        """The legal moves that the search and playouts try: at least one, if there is any."""
        return self.legal(state)

    def playable(self, state: State) -> Array:
        """The moves that a record may hold, though these rules forbid some. `step` takes them."""
        return self.legal(state)

    def as_set_up(self, state: State) -> State:
        """After `step` has put down stones that were never moves, so their order tells nothing."""
        return state

    def to_play(self, state: State) -> Array:
        return state.to_play

    def with_turn(self, state: State, colour: ArrayLike) -> State:
        """The same board with `colour` to move: GTP lets either colour play at any time."""
        return state._replace(to_play=jnp.asarray(colour, state.to_play.dtype))

    def presumed_turn(self, state: State) -> int:
        """Whose move it is taken to be when a command names no colour."""
        return int(self.to_play(state))

    # The network's view

    @abstractmethod
    def observe(self, state: State) -> Observation:
        """The float32 network input, from the side of the player to move."""

    def per_action(self, state: State, planes: Array, extras: Array) -> Array:
        """Turn outputs laid out like the observation into one number per action.

        `planes` is [rows, columns, output_planes] and `extras` is [extra_actions].
        """
        return jnp.concatenate([planes.reshape(-1), extras])

    def symmetries(self) -> np.ndarray:
        """[S, num_actions]. Action `i` of `transform(state, s)` is action `[s, i]` of `state`."""
        return np.arange(self.num_actions)[None]

    def transform(self, state: State, symmetry: ArrayLike) -> State:
        """An equivalent position with the same side to move. Symmetry 0 changes nothing."""
        return state
