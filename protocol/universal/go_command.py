"""`go`, as the server reads it and the engine obeys it. It does not import JAX."""

import threading
import time
from dataclasses import dataclass, field

from ...engine.support.declarations import Declaration

NUMBERS = (
    *("wtime", "btime", "winc", "binc", "movestogo", "byoyomi"),
    *("depth", "nodes", "mate", "movetime"),
)


@dataclass
class GoCommand:
    """A `go` command, and the news that ends its search."""

    numbers: dict[str, int] = field(default_factory=dict)
    flags: set[str] = field(default_factory=set)
    moves: list[str] = field(default_factory=list)  # the only ones to search
    started: float = field(default_factory=time.perf_counter)
    stopped: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)  # by stop or ponderhit

    @classmethod
    def parse(cls, words: list[str]) -> "GoCommand":
        go, remaining = cls(), iter(words)
        for word in remaining:
            if word in NUMBERS:  # a GUI may report a clock that has run below zero
                number = Declaration(0, "", -1e15, 1e15).convert(word, next(remaining, ""))
                go.numbers[word] = max(number, 0)
            elif word in ("infinite", "ponder", "searchmoves"):
                go.flags.add(word)
            elif "searchmoves" in go.flags:
                go.moves.append(word)
        return go

    def stop(self) -> None:
        self.stopped.set()
        self.released.set()
