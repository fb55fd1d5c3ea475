"""Progress on stderr: a live bar on a terminal, plain lines anywhere else."""

import json
import math
import sys
import time
from typing import Any, Self

import click
from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

PLAIN_LINE_SECONDS = 10


def clock_text(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def print_figures(figures: dict[str, Any], as_json: bool) -> None:
    width = max(map(len, figures))
    lines = (f"{name:{width}}  {value}" for name, value in figures.items())
    click.echo(json.dumps(figures) if as_json else "\n".join(lines))


class Display:
    """With a time limit the bar follows the clock; otherwise the share given to `update`."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._seconds, self._started = seconds, time.monotonic()
        self._status, self._share = "starting", 0.0
        self._last_line = -math.inf
        self._live = None
        if sys.stderr.isatty():
            console = Console(stderr=True)
            self._live = Live(console=console, get_renderable=self._render, refresh_per_second=2)

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def update(self, status: str, share: float = 0.0) -> None:
        self._status, self._share = status, share
        if not self._live and (self.elapsed - self._last_line >= PLAIN_LINE_SECONDS or share >= 1):
            self._last_line = self.elapsed
            self.note(f"{status}, {self._time_text()}")

    def note(self, line: str) -> None:
        """A line that stays."""
        if self._live:
            self._live.console.print(Text(line))
        else:
            click.echo(line, err=True)

    def _share_done(self) -> float:
        return min(max(self._share, self.elapsed / self._seconds), 1)

    def _time_text(self) -> str:
        if not (share := self._share_done()):
            return f"{clock_text(self.elapsed)} so far"
        return f"{clock_text(self.elapsed * (1 - share) / share)} left"

    def _render(self) -> Table:
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(1, self._share_done(), width=16)
        row.add_row(bar, Text(f"{self._time_text()}, {self._status}"))
        return row
