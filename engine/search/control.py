"""How a caller steers one search: its time, its reports, and the moves that it may make."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..position import Position
from .evaluators import Evaluator, hints_of
from .report import Report


@dataclass(frozen=True)
class Control:
    """`excluded` and `avoided` are orders, which outrank all that the engine knows."""

    interrupted: Callable[[], bool] = lambda: False
    watch: Callable[[Report], None] | None = None
    watch_seconds: float = 0.5
    # In place of `max_time`: the `time.perf_counter()` at which to stop, and the same if the
    # choice is still unstable then.
    deadlines: tuple[float, float] | None = None
    excluded: Collection[int] = ()  # moves not to be searched at the root
    # [2, num_actions] the depth before which each colour may not make each move
    avoided: np.ndarray | None = None
    must_move: bool = False  # the caller has listed the moves, and the swap is not among them
    discouraged: Collection[int] = ()  # left out at the root only if other moves remain
    measures_depth: bool = False  # each report then costs a pass over the tree
    measures_ownership: bool = False  # the same

    def avoiding(self, depths: np.ndarray, to_play: int, must_move: bool = False) -> "Control":
        """A ban that reaches only the root needs no other program."""
        excluded = np.flatnonzero(depths[to_play]).tolist()
        avoided = depths if depths.max() > 1 else None
        return replace(self, excluded=excluded, avoided=avoided, must_move=must_move)

    def discouraging(self, moves: Collection[int]) -> "Control":
        return replace(self, discouraged={*self.discouraged, *moves})

    @property
    def has_bans(self) -> bool:
        return len(self.excluded) > 0 or self.avoided is not None

    def permitted(self, position: Position) -> list[int]:
        """The legal moves that are left at the root. Raises InputError if there are none."""
        banned = {*self.excluded}
        if self.avoided is not None:
            banned.update(np.flatnonzero(self.avoided[position.to_play]).tolist())
        if not (left := [action for action in position.legal_actions if action not in banned]):
            raise InputError("none of the moves that are allowed is legal")
        return left


def without_lost_ladders(control: Control, position: Position, evaluator: Evaluator) -> Control:
    """Unless the caller has left nothing else but a pass."""
    territory = position.game.territory
    if not (territory and hints_of(evaluator, position.game).overlooks_ladders):
        return control
    if not (ladders := territory.lost_ladders(position.state)):
        return control
    others = {*control.permitted(position)} - {*ladders, position.game.pass_action}
    return control.discouraging(ladders) if others else control
