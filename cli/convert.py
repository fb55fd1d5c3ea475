"""`plyzero convert`."""

from pathlib import Path

import click

from ..engine.errors import InputError
from ..engine.records.formats import files_written, read_files, write_records
from ..engine.support.files import check_writable
from . import options
from .display import print_figures


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.RECORDS)
@click.argument("out", type=options.FILE)
@options.record_game
@options.record_boardsize
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
@options.as_json
def convert(
    files: tuple[Path, ...],
    out: Path,
    game: str | None,
    boardsize: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Write the games of FILES to OUT, in the format that its name gives.

    \b
      NAME.sgf     SGF
      NAME.pgn     PGN, for chess
      NAME.games   packed, with all that the search found
      s.npy        Gomoku positions, with pie.npy and z.npy beside it
      NAME.npy     Gomoku games as lists of moves
      NAME.psq     one Gomoku game, for Piskvork
      any other    MoHex's self-play format
    """
    for path in files_written(out):
        check_writable(path)
        if path.exists() and not force:
            raise InputError(f"{path} exists; give --force to replace it")
    records = read_files(files, game, boardsize)
    write_records(out, records)
    results = [record.black_value for record in records if record.black_value is not None]
    figures = {
        "games": len(records),
        "moves": sum(len(record.moves) for record in records),
        "black_wins": sum(result > 0 for result in results),
        "white_wins": sum(result < 0 for result in results),
        "draws": results.count(0),
    }
    print_figures(figures, as_json)
