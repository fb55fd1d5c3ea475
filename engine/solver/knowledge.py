"""What the solver asks about a game. Theorems of the game can make the answers much sharper.

A set of moves is an integer with a bit for each action. A proof's carrier is the set of moves that
can matter to it: the winner still wins after the loser has made all the others. Games without
such a theorem give ANY_MOVE.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

if TYPE_CHECKING:
    from ..games import State
    from ..position import Position

ANY_MOVE = -1

# A position in the form that its Knowledge prefers.
Spot = Any


def members(moves: int) -> Iterator[int]:
    while moves:
        yield (moves & -moves).bit_length() - 1
        moves &= moves - 1


class Arrival(NamedTuple):
    """A position after any simplification that keeps its result."""

    spot: Spot
    key: Hashable  # equal only for positions with the same future
    mover: int
    granted: tuple[int, int] = (0, 0)  # for each colour, what to add to the carrier of its win


class Decided(NamedTuple):
    value: Literal[-1, 0, 1]  # for the side to move
    carriers: tuple[int, ...] = (ANY_MOVE,)  # each is enough alone
    move: int | None = None  # one that wins, unless the game is as good as over


class Choice(NamedTuple):
    """An undecided position. One of `moves` is as good as any move."""

    moves: Sequence[int]  # likeliest first
    state: "State"  # for the network
    threats: tuple[int, ...] = ()  # carriers of the opponent's wins, were it to move
    killers: Mapping[int, int] = {}  # for moves left out because this reply makes them useless
    betters: Mapping[int, int] = {}  # for moves left out in favour of another


class Knowledge(ABC):
    """An instance may keep scratch memory, so only one thread may use it at a time."""

    has_draws: ClassVar[bool] = True

    @abstractmethod
    def enter(self, position: "Position", carrier: int = ANY_MOVE) -> Arrival:
        """The side to move may be denied the moves outside `carrier`."""

    @abstractmethod
    def after(self, spot: Spot, action: int) -> Arrival: ...

    @abstractmethod
    def analyse(self, spot: Spot) -> Decided | Choice: ...

    @abstractmethod
    def is_worth_trying(self, position: "Position", threats: Sequence[int] | None = None) -> bool:
        """Whether to spend playing time here: on an analysis or, given its threats, on a proof."""

    def carrier_of_loss(self, spot: Spot, choice: Choice, threats: Sequence[int]) -> int:
        """`threats` holds the choice's own, and those that refute its moves."""
        return ANY_MOVE

    @abstractmethod
    def quick_win(self, position: "Position") -> Decided | None:
        """A short win on the board as it stands, if one shows without a search."""
