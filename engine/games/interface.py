"""The Game interface: everything that search, training and the protocols know of a game.

Code asks for a part, and never for a game. Every game has the core, notation and tactics, whose
defaults it overrides. It has the other parts if it returns them.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

from .core import BLACK, WHITE, Cell, Encoding, Observation, Outcome, State, colour_sign
from .notation import Notation
from .repetition import Repetition
from .tactics import ForcedWin, Tactical, Tactics
from .territory import Territory

__all__ = [
    "BLACK",
    "WHITE",
    "Cell",
    "Encoding",
    "ForcedWin",
    "Game",
    "Observation",
    "Outcome",
    "State",
    "Tactics",
    "colour_sign",
]


@dataclass(frozen=True)
class Game(Notation, Tactical):
    # True if a player may pass although no action says so: a stone more would never hurt.
    may_skip_turn: ClassVar[bool] = False
    # True if `step` skips work with `lax.cond`. A CPU then takes its positions one by one.
    has_branches: ClassVar[bool] = False
    usual_opening: ClassVar[str | None] = None  # the opening rule that people play it with

    @property
    def territory(self) -> Territory | None:
        return None

    @property
    def repetition(self) -> Repetition | None:
        return None

    def imported(self, state: State) -> State:
        """A state that a caller of `search` gave, as `step` would have made it."""
        return state

    def exported(self, state: State) -> State:
        """A state as a caller's function gets to see it."""
        return state

    def knowledge(self) -> Any:
        """For a game of your own: a solver's `Knowledge`, with theorems that spare it work."""
        return None

    def colour_swapped(self, action: int) -> int | None:
        """For the swap rule: the first move that is for White what this one is for Black."""
        return None

    def plies_to_plan_for(self, legal_moves: int) -> int:
        """For the clock: how much longer the game could well last."""
        return legal_moves

    def smaller_boards(self) -> "list[Game]":
        """Boards worth learning before this one, smallest first."""
        return []

    def can_still_win(self, state: State, colour: int) -> bool:
        """On the host. If not, the opponent's fallen flag only draws the game."""
        return True
