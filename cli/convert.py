"""`plyzero convert`."""

from pathlib import Path

import click

from ..engine.errors import InputError, describe, printable
from ..engine.records import formats, sgf
from ..engine.records.losses import left_out
from ..engine.records.record import GameRecord
from . import options
from .display import print_figures

WRITTEN = {each.name: each for each in formats.FORMATS if getattr(each, "dumps", True)}


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.RECORDS)
@click.argument("out", type=options.FILE)
@options.record_game
@options.record_boardsize
@click.option("--to", type=click.Choice(list(WRITTEN)), help="The format, whatever OUT is called.")
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
@options.as_json
def convert(
    files: tuple[Path, ...],
    out: Path,
    game: str | None,
    boardsize: str | None,
    to: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Write the games of FILES to OUT, in the format that its name gives.

    A HexWorld link or a list of moves may stand for a file, and an OUT of - prints the games.

    \b
      NAME.sgf       SGF, with all variations, comments and properties
      NAME.pgn       PGN, for chess
      NAME.kif       one game of shogi, in Shift-JIS; NAME.kifu is in UTF-8
      NAME.csa       one game of shogi, with no variations
      NAME.hexworld  HexWorld links
      NAME.moves     lists of moves
      NAME.games     packed, with all that the search found
      s.npy          Gomoku positions, with pie.npy and z.npy beside it
      NAME.npy       Gomoku games as lists of moves
      NAME.psq       one Gomoku game, for Piskvork
      any other      MoHex's self-play format
    """
    is_printed, skipped = str(out) == "-", []
    chosen = sgf.FORMAT if is_printed else formats.format_for(out)
    if to and to != chosen.name:
        if out.suffix.lower() in formats.SUFFIXES or isinstance(WRITTEN[to], formats.BinaryFormat):
            raise InputError(f"{out} could not be read back as {to}; choose another name")
        chosen = WRITTEN[to]
    if is_printed and as_json:
        raise InputError("an OUT of - and --json both need stdout; give one of them")
    if not is_printed:
        formats.check_replaceable(out, formats.files_in(files))
        for path in formats.files_of(out):
            if path.exists() and not force:
                raise InputError(f"{path} exists; give --force to replace it")
    records = formats.read_files(files, game, boardsize, skipped.append)
    for error in skipped:
        click.echo(f"skipped {describe(error)}", err=True)
    losses = left_out(records, chosen)
    if is_printed:
        click.echo(formats.bytes_in(chosen, records), nl=False)
    else:
        formats.write_records(out, records, chosen)
    for part, count in losses.items():
        click.echo(printable(f"left out of {_games(count)}: {part}"), err=True)
    if not is_printed:
        print_figures(_figures(records, as_json), as_json)
    if skipped:
        raise InputError(f"{_games(len(skipped))} could not be read; the rest are converted")


def _games(count: int) -> str:
    return f"{count} game{'s' * (count != 1)}"


def _figures(records: list[GameRecord], as_json: bool) -> dict[str, int]:
    """For programs Black is whoever moves first. People get each game's own colours."""
    results = [
        record.black_value * (1 if as_json or record.game.colour_names[0] == "black" else -1)
        for record in records
        if record.black_value is not None
    ]
    return {
        "games": len(records),
        "moves": sum(len(record.moves) for record in records),
        "black_wins": sum(result > 0 for result in results),
        "white_wins": sum(result < 0 for result in results),
        "draws": results.count(0),
    }
