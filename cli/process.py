"""How the program starts and ends: its signals, its one-line errors and its exit status."""

import atexit
import contextlib
import io
import logging
import os
import select
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NoReturn

import click

from ..engine.errors import InputError, describe
from ..engine.runtime import configure_jax

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141
# A repeated signal is ignored for this long, or it would cut short the saving of games.
GRACE_SECONDS = 5.0
CLEAN_UP_SECONDS = 2.0
RETRY_SECONDS = 0.05


class _Stopper:
    """Turns each way of being told to stop into one KeyboardInterrupt in the main thread."""

    def __init__(self) -> None:
        self.has_no_reader = False
        self._deaf_until = 0.0

    def listen(self) -> None:
        signal.signal(signal.SIGTERM, self._stop)
        for number in (signal.SIGINT, getattr(signal, "SIGHUP", None)):
            if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._stop)
        sys.unraisablehook = self._stop_again
        with contextlib.suppress(OSError):
            kind = os.fstat(1).st_mode
            if sys.platform != "win32" and (stat.S_ISFIFO(kind) or stat.S_ISSOCK(kind)):
                threading.Thread(target=self._watch_reader, args=(os.dup(1),), daemon=True).start()

    def ignore(self) -> None:
        self._deaf_until = float("inf")

    def _stop(self, *_: object) -> None:
        if time.monotonic() >= self._deaf_until:
            self._deaf_until = time.monotonic() + GRACE_SECONDS
            raise KeyboardInterrupt

    def _stop_again(self, lost: Any) -> None:
        """Python drops an exception inside a finaliser, and JAX runs one at every collection."""
        if not issubclass(lost.exc_type, KeyboardInterrupt):
            return sys.__unraisablehook__(lost)
        self._deaf_until = 0.0
        threading.Timer(RETRY_SECONDS, _signal_main_thread).start()

    def _watch_reader(self, pipe: int) -> None:
        """A GUI that has crashed sends nothing, and an endless search would never notice."""
        if sys.platform != "win32":
            poller = select.poll()
            poller.register(pipe, select.POLLHUP)
            if not poller.poll()[0][1] & select.POLLNVAL:
                self.has_no_reader = True
                _signal_main_thread()


def _signal_main_thread() -> None:
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGTERM)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


_stopper = _Stopper()


def run(command: click.Command, name: str) -> None:
    configure_jax()
    logger = logging.getLogger("plyzero")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")

    def work() -> None:
        _stopper.listen()
        invoke(command, name, sys.argv[1:])

    # After a failure libraries still get to stop their helpers, but no computation is waited for.
    status = 0
    atexit.register(lambda: status and exit_at_once(status))  # the first registered runs last
    if status := status_of(work, PIPE_CLOSED):
        timer = threading.Timer(CLEAN_UP_SECONDS, exit_at_once, [status])
        timer.daemon = True
        timer.start()
        sys.exit(status)


def invoke(command: click.Command, name: str, words: list[str]) -> None:
    """Not `command.main`, which has its own ideas about interrupts and closed pipes."""
    with contextlib.suppress(click.exceptions.Exit), command.make_context(name, words) as context:
        command.invoke(context)


def status_of(work: Callable[[], None], if_pipe_closes: int) -> int:
    """Does the work, and says on stderr why it ended early if it did."""
    try:
        try:
            work()
        finally:
            _stopper.ignore()
    except BrokenPipeError:
        return if_pipe_closes
    except (click.Abort, KeyboardInterrupt):
        return if_pipe_closes if _stopper.has_no_reader else _failure("interrupted", INTERRUPTED)
    except click.NoSuchOption as error:
        usage = " ".join(error.ctx.get_usage().split()) if error.ctx else ""
        return _failure(f"{error.format_message()} {usage} (see --help)")
    except click.ClickException as error:
        return _failure(" ".join(error.format_message().split()))
    except (InputError, OSError) as error:
        return _failure(describe(error))
    return 0


def exit_at_once(status: int) -> NoReturn:
    """Python would wait for any compilation or device call that is still running."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()
    os._exit(status)


def _failure(message: str, status: int = FAILED) -> int:
    with contextlib.suppress(OSError):
        click.echo(f"plyzero: {describe(InputError(message))}", err=True)
    return status
