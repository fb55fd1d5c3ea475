"""The network's size."""

from dataclasses import dataclass
from typing import ClassVar

from ...engine.games import Game
from ...engine.support.declarations import Declared, setting


@dataclass(frozen=True)
class Architecture(Declared):
    GROWTH: ClassVar[str] = "a network can grow but not shrink"

    blocks: int = setting(6, "Residual blocks, of two convolutions each.", 1, 64)
    channels: int = setting(32, "Channels in the trunk.", 4, 1024)

    def __str__(self) -> str:
        return f"{self.blocks} blocks of {self.channels} channels"

    def contains(self, other: "Architecture") -> bool:
        return self.blocks >= other.blocks and self.channels >= other.channels

    def shares_weights(self, board: Game, other: Game) -> bool:
        """Whether one set of weights plays both."""
        return True
