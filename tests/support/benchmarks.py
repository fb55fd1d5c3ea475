"""Runs a benchmark in this process."""

import io
from contextlib import redirect_stdout

from benchmarks.__main__ import benchmarks
from plyzero.cli.process import invoke


def rows_of(*arguments):
    """The cells of each row of the tables that it prints, without their headings."""
    with redirect_stdout(printed := io.StringIO()):
        invoke(benchmarks, "benchmarks", list(map(str, arguments)))
    tables = [block.strip().splitlines()[2:] for block in printed.getvalue().split("\n\n")]
    lines = [line for table in tables for line in table if line.startswith("|")]
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines]
