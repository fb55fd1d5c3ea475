"""Tables as the manual has them, and those that the benchmarks read."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path

import click

from plyzero.engine.support.files import read_text
from plyzero.selfplay.match.ratings import wilson_interval


class Table:
    """Markdown. Each row is printed as it comes, so an interrupt loses none."""

    def __init__(self, *columns: str) -> None:
        self._columns, self._has_begun = columns, False

    def row(self, *cells: object) -> None:
        """Numbers get three significant digits. Cells that are None or left out stay empty."""
        if not self._has_begun:
            click.echo(f"\n{_line(self._columns)}\n{'|---' * len(self._columns)}|")
            self._has_begun = True
        click.echo(_line([*cells, *[None] * (len(self._columns) - len(cells))]))


def _line(cells: Sequence[object]) -> str:
    texts = (figure(cell) if isinstance(cell, int | float) else cell for cell in cells)
    return "|" + "".join(" |" if text is None else f" {text} |" for text in texts)


def figure(number: float) -> str:
    """A count in full, and a measurement to three significant digits."""
    if isinstance(number, int) or not number or not math.isfinite(number):
        return f"{number:,.0f}"
    places = 2 - math.floor(math.log10(abs(number)))
    return f"{round(number, places):,.{max(places, 0)}f}"


def share(answers: Sequence[bool]) -> str:
    """How many are true, with the 95% interval."""
    low, high = wilson_interval(sum(answers) / len(answers), len(answers))
    return f"{sum(answers):,} of {len(answers):,} ({low:.0%} to {high:.0%})"


def read_rows(file: Path) -> list[dict[str, str]]:
    """Of a tab-separated table whose first line names the columns."""
    return list(csv.DictReader(read_text(file).splitlines(), delimiter="\t", restval=""))
