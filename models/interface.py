"""What the catalogue asks of a network architecture.

An architecture is a folder beside `resnet` with one such class, listed in
`catalogue.ARCHITECTURES`. It makes its own inputs from a game's states, and reads its own files.
"""

from pathlib import Path
from typing import ClassVar, Protocol, Self

from ..engine.games import Game
from ..engine.search.evaluators import Evaluator

NAME_KEY = "network"  # in the header of a plyzero weight file


class Weights(Protocol):
    name: ClassVar[str]  # of the architecture, as a header gives it
    suffixes: ClassVar[tuple[str, ...]]  # of its files in another program's format

    @classmethod
    def load(cls, path: Path, game: Game) -> Self:
        """Raises InputError unless the file holds a sound network for this game."""
        ...

    def evaluator(self) -> Evaluator:
        """The fastest for this machine. It plays the game on every size."""
        ...

    def describe(self) -> str:
        """Its shape and origin, in one line."""
        ...
