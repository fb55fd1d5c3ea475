"""Reads and writes game records, in the format that a file's name or content gives."""

import logging
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ..errors import InputError, printable
from ..games import Game
from ..support.files import plain_text, write_atomically
from ..support.outputs import check_output
from . import charsets, move_list, packed, sgf
from .chess import pgn
from .file_format import Assumed, BinaryFormat, Format, Read, TextFormat, check_is_text
from .go import gib, ngf
from .gomoku import guerzhoy, psq
from .hex import hexworld, mohex
from .record import GameRecord
from .shogi import formats as shogi

log = logging.getLogger(__name__)

# A text whose name does not tell is tried in this order.
FORMATS: tuple[Format, ...] = (
    sgf.FORMAT,
    psq.FORMAT,
    pgn.FORMAT,
    *shogi.FORMATS,
    gib.FORMAT,
    ngf.FORMAT,
    mohex.FORMAT,
    hexworld.FORMAT,
    move_list.FORMAT,
    packed.FORMAT,
    guerzhoy.FORMAT,
)
TEXT_FORMATS = tuple(each for each in FORMATS if isinstance(each, TextFormat))
SUFFIXES = {suffix: each for each in FORMATS for suffix in each.suffixes}


def _warn(error: InputError) -> None:
    warnings.warn(f"skipped {error}", stacklevel=2)


def read_records(
    path: Path, board: Game | None = None, skip: Callable[[InputError], None] = _warn
) -> list[GameRecord]:
    """`board` is for files that do not state their game or its size. A game that cannot be read
    is handed to `skip`, unless none can: then the first one's error is raised."""
    return read_files([path], board and board.name, board and board.size_text, skip)


def read_files(
    paths: Iterable[Path],
    game: str | None = None,
    size: str | None = None,
    skip: Callable[[InputError], None] = _warn,
) -> list[GameRecord]:
    """As `read_records`, for all the files that `files_in` finds."""
    games = [read for file in files_in(paths) for read in read_and_warn(file, Assumed(game, size))]
    records = [read for read in games if isinstance(read, GameRecord)]
    for error in (read for read in games if isinstance(read, InputError)):
        if not records:
            raise error
        skip(error)
    return records


def read_and_warn(path: Path, assumed: Assumed) -> list[Read]:
    """As `games_in`, and each warning is logged once, with the first game that has it."""
    games, numbers = list(games_in(path, assumed)), {}
    for number, read in enumerate(games, 1):
        for warning in () if isinstance(read, InputError) else read.warnings:
            numbers.setdefault(warning, []).append(number)
    for warning, (first, *others) in numbers.items():
        more = f" and {len(others)} more" * bool(others)
        log.warning(printable(f"warning: {name_of(path)}, game {first}{more}: {warning}"))
    return games


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    """These files, and the .npy files in these folders. A batch of three .npy files comes once,
    however many of them are named."""
    batches = set()
    for path in paths:
        is_folder = not is_typed_game(path) and path.is_dir()
        if not (files := guerzhoy.files_under(path) if is_folder else [path]):
            raise InputError(f"{path} is a folder with no s.npy or 1v2.npy; name the files to read")
        for file in files:
            first, *others = files_of(file)
            if not others or first.resolve() not in batches:
                batches.update([first.resolve()] if others else ())
                yield file


def files_of(path: Path) -> list[Path]:
    """All that are read or written under this name."""
    named = SUFFIXES.get(path.suffix.lower())
    return named.files_of(path) if isinstance(named, BinaryFormat) else [path]


def is_typed_game(path: Path) -> bool:
    """A link or a list of moves may stand in place of a file's name."""
    is_game = hexworld.LINK.fullmatch(str(path)) or move_list.TYPED.fullmatch(str(path))
    return bool(is_game) and not os.path.lexists(path)


def name_of(path: Path) -> str:
    """As it was typed: a path drops one of a link's two slashes."""
    return re.sub(r"^https?:/", r"\g<0>/", str(path))


def games_in(path: Path, assumed: Assumed) -> Iterator[Read]:
    """At least one game or error, a few at a time. Raises InputError if there is no such file."""
    named, is_empty = SUFFIXES.get(path.suffix.lower()), True
    if isinstance(named, BinaryFormat):
        games = named.read(path, assumed)
    elif is_typed_game(path):
        games = games_in_text(str(path), assumed)
    elif named and named.charsets:
        games = _games_in_file(charsets.read_in(path, named.charsets), assumed, named)
    else:
        games = _games_in_file(charsets.read_record_text(path), assumed, named)
    for read in games:
        is_empty = False
        yield InputError(f"{name_of(path)}, {read}") if isinstance(read, InputError) else read
    if is_empty:
        yield InputError(f"{path} holds no games")


def _games_in_file(
    file: charsets.RecordText, assumed: Assumed, named: TextFormat | None
) -> Iterator[Read]:
    for read in games_in_text(file.text, assumed, named):
        if isinstance(read, GameRecord) and file.charsets:
            read = replace(read, charset=file.charset_of(read.sgf or read.black + read.white))
        yield read


def games_in_text(text: str, assumed: Assumed, named: TextFormat | None = None) -> Iterator[Read]:
    """In the `named` format, unless the text is plainly in another."""
    as_stored, text = text, plain_text(text)  # within SGF's values, line ends are kept as they are
    if not (named and named.start.search(text)):
        found = (each for each in TEXT_FORMATS if each.start.search(text))
        named = format_of_text(text) or named or next(found, None)
    try:
        check_is_text(text)
        if named:
            yield from named.games(as_stored if named is sgf.FORMAT else text, assumed)
        elif text.strip():
            raise InputError("it is not a game record in any format that plyzero reads")
    except InputError as error:
        yield error


def format_of_text(text: str) -> TextFormat | None:
    """The one that it begins in."""
    text = text.lstrip()
    return next((each for each in TEXT_FORMATS if each.start.match(text)), None)


def format_for(path: Path) -> Format:
    """In which to write a new file of this name."""
    if path.name.lower() in guerzhoy.BATCH_NAMES:
        return guerzhoy.BATCH
    return SUFFIXES.get(path.suffix.lower(), mohex.FORMAT)


def check_takes(chosen: Format, games: Iterable[Game]) -> None:
    if isinstance(chosen, TextFormat) and not chosen.dumps:
        raise InputError(f"{chosen.suffixes[0]} files are read, but not written; choose .sgf")
    for game in games:
        if not chosen.takes(game):
            raise InputError(f"{chosen.suffixes[0]} files hold {chosen.holds}, not {game.name}")


def _check_records(chosen: Format, records: Sequence[GameRecord]) -> None:
    check_takes(chosen, {record.game for record in records})
    if "FEN" not in chosen.properties and any(record.fen for record in records):
        raise InputError("only PGN, KIF, CSA and SGF can hold a game that begins from a FEN")


def text_in(chosen: Format, records: Sequence[GameRecord]) -> str:
    _check_records(chosen, records)
    if not (isinstance(chosen, TextFormat) and chosen.dumps):
        raise InputError(f"{chosen.suffixes[0]} files are not text; give a file's name")
    if chosen.is_one_game and len(records) != 1:
        raise InputError(f"a {chosen.suffixes[0]} file holds one game, not {len(records)}")
    return chosen.dumps(records)


def bytes_in(chosen: Format, records: Sequence[GameRecord]) -> bytes:
    """Each game in the character set that it was read in, unless the format has its own."""
    if isinstance(chosen, TextFormat) and chosen.charsets:
        return (text := text_in(chosen, records)).encode(charsets.fitting(text, chosen.charsets))
    if len(used := {record.charset for record in records} - {""}) > 1:  # then UTF-8 must say so
        records = [replace(r, charset="") if r.charset == charsets.UTF8 else r for r in records]
    if not used or chosen is psq.FORMAT:
        return charsets.encoded(text_in(chosen, records), min(used, default=""))
    if chosen is sgf.FORMAT:
        return b"".join(sgf.encoded(sgf.dumps(record), record.charset) for record in records)
    runs = groupby(records, lambda record: record.charset)
    return b"".join(charsets.encoded(text_in(chosen, list(run)), name) for name, run in runs)


def check_replaceable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Records may replace records or text, but no weights, no picture and none of the inputs."""
    kinds = [each.kind for each in FORMATS if isinstance(each, BinaryFormat)]
    kinds += ["binary"] * isinstance(format_for(path), BinaryFormat)  # a damaged one
    sources = [file for each in inputs if not is_typed_game(each) for file in files_of(each)]
    for file in files_of(path):
        check_output(file, "text", *kinds, inputs=sources)


def write_records(path: Path, records: Sequence[GameRecord], chosen: Format | None = None) -> None:
    """Replaces the file. A name that no format claims means MoHex's."""
    chosen = chosen or format_for(path)
    check_replaceable(path)
    if isinstance(chosen, BinaryFormat):
        _check_records(chosen, records)
        chosen.write(path, records)
    else:
        write_atomically(path, bytes_in(chosen, records))
