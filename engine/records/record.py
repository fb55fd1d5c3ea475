"""A game that was played, whatever file it came from."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..games import Game
from ..position import Move

Ending = Literal["rules", "resignation", "forfeit", "move limit"]


@dataclass(frozen=True, eq=False)
class GameRecord:
    """The arrays have a row for each move, and hold values for the player who made it."""

    game: Game
    moves: tuple[Move, ...]
    black_value: float | None = None  # the result; None if unknown
    ending: Ending = "rules"
    policies: np.ndarray | None = None  # [moves, num_actions]; all 0 for a move not to be learned
    action_values: np.ndarray | None = None  # [moves, num_actions]; NaN where not searched
    black: str = ""
    white: str = ""
    comment: str = ""

    def learned_policies(self) -> np.ndarray:
        """The search's distributions or, for a record without any, the moves themselves."""
        if self.policies is not None:
            return self.policies
        played = np.array([move.action for move in self.moves], int)
        return (played[:, None] == np.arange(self.game.num_actions)).astype(np.float16)

    def searched_values(self) -> np.ndarray:
        if self.action_values is not None:
            return self.action_values
        return np.full((len(self.moves), self.game.num_actions), np.nan, np.float16)
