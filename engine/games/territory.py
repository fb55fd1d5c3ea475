"""The part of a game that is won on points: komi, rule sets, handicap and counting."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ..errors import InputError
from .core import State

if TYPE_CHECKING:
    from .interface import Game

DEFAULT_RULES = "default"  # the name of a game's own


class Seki(NamedTuple):
    stones: np.ndarray  # [height, width] that live without two eyes
    uncounted: np.ndarray  # [height, width] points that the rules deny them, and false eyes
    group_tax: int = 0  # what they take off Black's lead for all the other groups


class Tally(NamedTuple):
    """What earlier play adds to the count, beyond the stones on the board."""

    black_captured: int = 0
    white_captured: int = 0
    handicap: int = 0


class RuleSet(Protocol):
    """A tuple of small numbers, which a state carries."""

    @property
    def name(self) -> str:
        """One that `Territory.rules_named` reads."""
        ...

    @property
    def friendly_pass(self) -> bool:
        """Dead stones need not be captured before the count."""
        ...

    @property
    def counts_prisoners(self) -> bool:
        """So a stone inside one's own territory costs a point."""
        ...

    @property
    def terms(self) -> "Terms": ...


class Terms(Protocol):
    """Rules as a client states them, perhaps with a komi."""

    @property
    def rules(self) -> RuleSet: ...

    @property
    def stated_komi(self) -> float | None: ...

    @property
    def komi(self) -> float:
        """The stated one, or else the usual one under these rules."""
        ...

    @property
    def words(self) -> dict[str, Any]:
        """As `kata-get-rules` gives them."""
        ...

    def changed(self, words: Mapping[str, Any]) -> "Terms":
        """With some of the `words` replaced. Raises InputError."""
        ...


class Territory(ABC):
    default_komi: ClassVar[float]
    largest_komi: ClassVar[float]  # that a client may state
    rule_sets: ClassVar[Mapping[str, RuleSet]]  # those in common use, DEFAULT_RULES among them
    taught_rules: ClassVar[Sequence[RuleSet]]  # beside the default; those used most come again

    # Komi and rule sets

    @property
    def default_rules(self) -> RuleSet:
        return self.rule_sets[DEFAULT_RULES]

    @abstractmethod
    def terms_of(self, given: str | Mapping[str, Any]) -> Terms:
        """From a name, or from `Terms.words`. Raises InputError."""

    @abstractmethod
    def rules_named(self, text: str) -> RuleSet:
        """`terms_of` where the komi is given apart."""

    @abstractmethod
    def with_komi(self, state: State, komi: ArrayLike) -> State: ...

    @abstractmethod
    def with_rules(self, state: State, rules: ArrayLike) -> State:
        """For a start. `rules` is a `RuleSet` as an array."""

    # Handicap and other set-ups

    @property
    @abstractmethod
    def most_fixed_stones(self) -> int:
        """0 if the board has no standard points."""

    @abstractmethod
    def fixed_handicap(self, count: int) -> list[int]:
        """The actions that put so many stones on the standard points. Raises InputError."""

    def handicaps(self) -> list[list[int]]:
        return [self.fixed_handicap(count) for count in range(2, self.most_fixed_stones + 1)]

    @abstractmethod
    def random_fight(self, random: np.random.Generator) -> np.ndarray | None:
        """[height, width] of signs: a seki or a dead shape. None if the board has no room."""

    @abstractmethod
    def as_set_up(self, state: State, tally: ArrayLike) -> tuple[State, Array]:
        """A start with these stones, however they came, and a `Tally` from earlier play. With it
        comes its key, as in `Repetition.keys_after`."""

    @abstractmethod
    def tally(self, state: State) -> Tally:
        """On the host."""

    # Counting

    @abstractmethod
    def ownership(self, state: State, dead: ArrayLike = False) -> Array:
        """[cells] of +1 for Black's points, -1 for White's, else 0, once `dead` stones are off."""

    @abstractmethod
    def area_komi(self, state: State) -> Array:
        """What the rules add to White's area: komi, and perhaps prisoners, a button and so on."""

    @abstractmethod
    def final_komi(self, state: State) -> Array:
        """`area_komi` were the game to end now: a button that is left goes to the side to move."""

    @abstractmethod
    def margin(self, state: State) -> Array:
        """Black's lead in points, were the game to end now with every stone alive."""

    @abstractmethod
    def reopened(self, state: State) -> State:
        """As if nobody had passed."""

    @abstractmethod
    def sure_owners(self, state: State) -> np.ndarray:
        """On the host, [height, width]: the sign of whoever is proven to own a stone, or 0."""

    @abstractmethod
    def lost_ladders(self, state: State) -> list[int]:
        """On the host: the moves that run on in a long ladder that ends in capture."""

    @abstractmethod
    def dead_by_reading(self, state: State, dead: np.ndarray) -> np.ndarray:
        """On the host, [height, width]: that opinion, put right where a bounded search can tell."""

    @abstractmethod
    def prepare_reading(self) -> None:
        """Compiles that search."""

    @abstractmethod
    def seki(self, state: State, dead: np.ndarray, area: np.ndarray) -> Seki:
        """On the host. `area` is the `ownership` without the `dead` stones, as [height, width]."""


def territory_of(game: "Game") -> Territory:
    """For work that makes no sense without the part."""
    if (territory := game.territory) is None:
        raise InputError(f"{game.name} is not a game of territory")
    return territory


def komi_or_default(game: "Game", komi: float | None = None) -> float:
    if komi is not None:
        return komi
    return game.territory.default_komi if game.territory else 0.0


def with_komi(game: "Game", state: State, komi: ArrayLike) -> State:
    """Games without komi ignore it."""
    return game.territory.with_komi(state, komi) if game.territory else state
