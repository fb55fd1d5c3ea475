"""An engine's process: stdout carries its protocol and nothing else, and it exits at once."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import NoReturn

from ..engine.errors import InputError, describe

INTERRUPTED_STATUS = 130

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

    status = 0
    try:
        serve((line.decode(errors="surrogateescape") for line in sys.stdin.buffer), send)
    except BrokenPipeError:
        pass
    except KeyboardInterrupt:
        status = INTERRUPTED_STATUS
    except (InputError, OSError) as error:
        print(f"plyzero: {describe(error)}", file=sys.stderr)
        status = 1
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # the client waits for this, and a background compilation cannot be stopped
