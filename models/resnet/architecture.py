"""The network's size."""

from dataclasses import dataclass

from ...engine.support.declarations import Declared, setting


@dataclass(frozen=True)
class Architecture(Declared):
    blocks: int = setting(6, "Residual blocks, of two convolutions each.", 1, 64)
    channels: int = setting(32, "Channels in the trunk.", 4, 1024)

    def __str__(self) -> str:
        return f"{self.blocks} blocks of {self.channels} channels"

    def contains(self, other: "Architecture") -> bool:
        return self.blocks >= other.blocks and self.channels >= other.channels
