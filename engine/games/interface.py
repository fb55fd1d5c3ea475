"""The Game interface: everything that search, training and the protocols know of a game."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ..errors import InputError
from . import two_plies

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
    ownership: bool = False  # the network also learns `Game.ownership` of the final position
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


class Seki(NamedTuple):
    stones: np.ndarray  # [height, width] that live without two eyes
    uncounted: np.ndarray  # [height, width] points that the rules deny them
    group_tax: int = 0  # what they take off Black's lead for all the other groups


class Tally(NamedTuple):
    """What earlier play adds to the count, beyond the stones on the board."""

    black_captured: int = 0
    white_captured: int = 0
    handicap: int = 0


class Tactics(NamedTuple):
    wins: Array  # [num_actions] legal moves that win at once
    loses: Array  # [num_actions] legal moves that lose at once, or let the opponent win at once


class ForcedWin(NamedTuple):
    action: Array
    plies: Array  # until the win; 0 if none was found
    line: Array  # both sides' moves from `action` on; only the first `plies` count


@dataclass(frozen=True)
class Game(ABC):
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
    sgf_number: ClassVar[int | None] = None  # SGF's GM property
    # True if `tactics` is cheap enough for every node of a search, not only for the root.
    has_fast_tactics: ClassVar[bool] = False
    # False if, with `most_legal_moves`, `tactics` cannot afford every reply to every move.
    tries_replies: ClassVar[bool] = True
    # True if a move is written the same in every position, which makes records quicker to read.
    has_fixed_move_names: ClassVar[bool] = False
    # True if a player may pass although no action says so: a stone more would never hurt.
    may_skip_turn: ClassVar[bool] = False
    default_komi: ClassVar[float | None] = None  # None if the game has no komi
    has_rule_sets: ClassVar[bool] = False  # `with_rules` chooses among them
    variant_of: ClassVar[str | None] = None  # the game whose networks play this one too
    colour_names: ClassVar[tuple[str, str]] = COLOUR_NAMES  # what people call BLACK and WHITE
    rules_text: ClassVar[str] = ""  # a few sentences for someone who has never played
    record_suffix: ClassVar[str] = ".sgf"  # of the files in which its games are saved
    board_style: ClassVar[Literal["squares", "intersections", "hexagons", "rack"]] = "squares"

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

    def komi_or_default(self, komi: float | None) -> float:
        return self.default_komi or 0.0 if komi is None else komi

    def plies_to_plan_for(self, legal_moves: int) -> int:
        """For the clock: how much longer the game could well last."""
        return legal_moves

    def smaller_boards(self) -> "list[Game]":
        """Boards worth learning before this one, smallest first."""
        return []

    def handicaps(self) -> list[list[int]]:
        """The usual sets of moves that Black may be given before White's first."""
        return []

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
        """The moves that a record may hold, since other rules allow them. `step` takes them."""
        return self.legal(state)

    def to_play(self, state: State) -> Array:
        return state.to_play

    def with_turn(self, state: State, colour: ArrayLike) -> State:
        """The same board with `colour` to move: GTP lets either colour play at any time."""
        return state._replace(to_play=jnp.asarray(colour, state.to_play.dtype))

    def presumed_turn(self, state: State) -> int:
        """Whose move it is taken to be when a command names no colour."""
        return int(self.to_play(state))

    def with_komi(self, state: State, komi: ArrayLike) -> State:
        """Games without komi ignore it."""
        return state

    def with_rules(self, state: State, rules: ArrayLike) -> State:
        """For a start. Games that have only one set of rules ignore it."""
        return state

    def as_set_up(self, state: State, tally: ArrayLike) -> tuple[State, Array]:
        """A start with these stones, however they came, and a `Tally` from earlier play. With it
        comes its key, as in `keys_after`."""
        return state, jnp.zeros((2, 1), jnp.uint32)

    def tally(self, state: State) -> Tally:
        """On the host."""
        return Tally()

    def tactics(self, state: State) -> Tactics:
        """Looks two moves ahead by brute force. Override it where the rules give a shortcut."""
        is_sparse = self.most_legal_moves < self.num_actions
        look = two_plies.of_listed_moves if is_sparse else two_plies.of_all_actions
        return Tactics(*look(self, state, colour_sign(self.to_play(state))))

    def may_be_won(self, state: State) -> Array:
        """False only if the last move cannot have won the game. It saves `tactics` time."""
        return jnp.bool_(True)

    def can_still_win(self, state: State, colour: int) -> bool:
        """On the host. If not, the opponent's fallen flag only draws the game."""
        return True

    def forced_win(self, state: State, nodes: ArrayLike) -> ForcedWin | None:
        """A win by threats that leave no choice, if a search of so many positions finds one.

        It is asked at each leaf of a search, and counts only where `tactics` decides nothing.
        """
        return None

    def guess(self, state: State) -> Array | None:
        """A rough value for the side to move. Without a network it is used in place of playouts."""
        return None

    def knowledge(self) -> Any:
        """For a game of your own: a solver's `Knowledge`, with theorems that spare it work."""
        return None

    # Repetition. A state is too small to hold a whole game, so `Position` keeps the keys.

    def keys_after(self, state: State) -> Array | None:
        """Where no board may come twice: [2, num_actions] uint32 keys of the boards after each
        move, with 0 for a move that is exempt."""
        return None

    def barring(self, state: State, actions: ArrayLike) -> State:
        """With the moves of this mask, and no others, barred for one turn as repetitions."""
        return state

    # Territory, for games whose encoding has `ownership`

    def ownership(self, state: State, dead: ArrayLike = False) -> Array:
        """[cells] of +1 for Black's points, -1 for White's, else 0, once `dead` stones are off."""
        raise NotImplementedError(f"{self.name} declares ownership, so it must define it")

    def margin(self, state: State) -> Array:
        """Black's lead in points, were the game to end now."""
        return self.ownership(state).sum()

    def area_komi(self, state: State) -> Array:
        """What the rules add to White's area: komi, and perhaps prisoners or compensation."""
        return self.ownership(state).sum() - self.margin(state)

    def sure_owners(self, state: State) -> np.ndarray:
        """On the host, [height, width]: the sign of whoever is proven to own a stone, or 0."""
        return np.zeros((self.height, self.width), int)

    def lost_ladders(self, state: State) -> list[int]:
        """On the host: the moves that run on in a long ladder that ends in capture."""
        return []

    def seki(self, state: State, dead: np.ndarray, area: np.ndarray) -> Seki:
        """On the host. `area` is the `ownership` without the `dead` stones, as [height, width]."""
        return Seki(np.zeros_like(dead), np.zeros_like(dead))

    def reopened(self, state: State) -> State:
        """As if nobody had passed, and no position had come before."""
        return state

    # The network's view

    def without_last_moves(self, state: State) -> State:
        """The same position, with nothing to tell a network how it came about."""
        return state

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

    def colour_swapped(self, action: int) -> int | None:
        """For the swap rule: the first move that is for White what this one is for Black."""
        return None

    # Text

    @abstractmethod
    def parse_move(self, state: State, text: str) -> int:
        """The action that `text` names, legal or not. Raises MalformedMoveError."""

    def parse_sgf_move(self, state: State, text: str) -> int:
        return self.parse_move(state, text)

    @abstractmethod
    def format_move(self, state: State, action: int) -> str: ...

    def format_sgf_move(self, state: State, action: int) -> str:
        return self.format_move(state, action)

    @abstractmethod
    def draw(self, state: State) -> str:
        """The board as text, with no empty line."""

    def explain_illegal(self, state: State, action: int) -> str:
        """A word or two on why `legal` excludes this action."""
        return "against the rules"

    def listing_order(self) -> list[int]:
        """The order in which actions are shown to people."""
        return list(range(self.num_actions))

    # Pictures. A game without them is shown as text.

    def stones(self, state: State) -> np.ndarray | None:
        """[height, width]: +1 for Black's stones, -1 for White's and 0 for empty cells."""
        return None

    def cell_of(self, state: State, action: int) -> Cell | None:
        """Where the move puts a stone, if it does."""
        return None

    def winning_line(self, state: State) -> list[Cell]:
        """The stones that won a finished game, in order along their line."""
        return []

    def column_names(self) -> list[str]:
        return [str(column + 1) for column in range(self.width)]

    def row_names(self) -> list[str]:
        """From the top."""
        return [str(row + 1) for row in range(self.height)]
