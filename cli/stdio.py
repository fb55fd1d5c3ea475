"""An engine's process: stdout carries its protocol and nothing else, and it exits at once."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from typing import NoReturn

from ..engine.support.limits import LONGEST_LINE
from .process import exit_at_once, status_of

Send = Callable[[str], None]


def serve_and_exit(serve: Callable[[Iterator[str], Send], None]) -> NoReturn:
    """`serve` gets the lines of stdin, and a function that writes text from any thread."""
    # Whatever a library prints goes to stderr.
    replies, writing = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)

    def send(text: str) -> None:
        with writing:
            replies.write(text.encode(errors="replace"))
            replies.flush()

    # A client may end the conversation by hanging up.
    exit_at_once(status_of(lambda: serve(_lines_of_stdin(), send), if_pipe_closes=0))


def _lines_of_stdin() -> Iterator[str]:
    """Of a line that is too long, only enough is kept to show that it is."""
    with (
        contextlib.suppress(OSError),  # a stdin that is closed or broken has ended
        open(0, encoding="utf-8", errors="surrogateescape", newline="\n", closefd=False) as stdin,
    ):
        while line := stdin.readline(LONGEST_LINE + 1):
            rest = line
            while rest and not rest.endswith("\n"):
                rest = stdin.readline(LONGEST_LINE)
            yield line.removesuffix("\n")
