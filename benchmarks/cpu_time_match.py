"""`plyzero match` with CPU time for a clock, for our own players on one thread.

Other load on the machine then does not change the result. The arguments are that command's.
"""

import click

from plyzero.cli.match import match
from plyzero.cli.process import invoke

from .shared.timing import on_cpu_time


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="PLAYERS...")
def main(words: tuple[str, ...]) -> None:
    with on_cpu_time():
        invoke(match, "match", list(words))
