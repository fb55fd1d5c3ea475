"""`plyzero convert`."""

from pathlib import Path

import click

from ..engine.errors import InputError
from ..engine.files import check_writable
from ..engine.games import make_game
from ..engine.records.formats import read_records, write_records
from . import options
from .display import print_figures


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@click.argument("out", type=options.FILE)
@options.record_boardsize
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
@options.as_json
def convert(
    files: tuple[Path, ...], out: Path, boardsize: str | None, force: bool, as_json: bool
) -> None:
    """Write the games of FILES to OUT: SGF for .sgf, packed for .games, else MoHex's format."""
    check_writable(out)
    if out.exists() and not force:
        raise InputError(f"{out} exists; give --force to replace it")
    board = make_game("hex", boardsize) if boardsize else None
    records = [record for file in files for record in read_records(file, board)]
    write_records(out, records)
    print_figures({"games": len(records), "moves": sum(len(r.moves) for r in records)}, as_json)
