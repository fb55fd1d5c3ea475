"""What the catalogue asks of a network architecture.

An architecture is a folder beside `resnet` with one such class, listed in
`catalogue.ARCHITECTURES`. It makes its own inputs from a game's states, and reads its own files.
"""

from gzip import GzipFile
from io import BufferedReader
from pathlib import Path
from typing import ClassVar, Protocol, Self

from ..engine.games import Game
from ..engine.search.evaluators import Evaluator
from .backends.xla import Execution

NAME_KEY = "network"  # in the header of a plyzero weight file
GZIP_MARK = b"\x1f\x8b"


class Weights(Protocol):
    name: ClassVar[str]  # of the architecture, as a header gives it
    suffixes: ClassVar[tuple[str, ...]]  # a damaged file so named gets its reader's error

    @classmethod
    def recognises(cls, start: bytes) -> bool:
        """A file in another program's format, by its first bytes once any gzip is undone."""
        ...

    @classmethod
    def load(cls, path: Path, game: Game) -> Self:
        """Raises InputError unless the file holds a sound network for this game."""
        ...

    def evaluator(self, execution: Execution | None = None, probes: bool = False) -> Evaluator:
        """By default the fastest for this machine. It plays the game on every size.

        With `probes` its kernels suit these very weights, so the next may have to compile again.
        """
        ...

    def describe(self) -> str:
        """Its shape and origin, in one line."""
        ...


def unpacked(file: BufferedReader) -> BufferedReader | GzipFile:
    """The content of a file that may be gzipped."""
    return GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MARK) else file
