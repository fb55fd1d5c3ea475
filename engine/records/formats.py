"""Chooses a record format by the file's name."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..files import append_whole, read_text
from . import mohex, packed, sgf
from .record import GameRecord


def read_records(path: Path) -> list[GameRecord]:
    suffix = path.suffix.lower()
    if suffix == packed.SUFFIX:
        return packed.read(path)
    if suffix == sgf.SUFFIX:
        raise InputError(f"{path}: SGF is written but not read; use .games or MoHex's format")
    text = read_text(path)
    try:
        records = mohex.loads(text)
    except InputError as error:
        raise InputError(f"{path}, {error}") from error
    if not records:
        raise InputError(f"{path} holds no games")
    return records


def append_records(path: Path, records: Sequence[GameRecord]) -> None:
    """Add to the file, or create it. Any name but *.games and *.sgf means MoHex's format."""
    suffix = path.suffix.lower()
    if suffix == packed.SUFFIX:
        packed.write(path, [*(packed.read(path) if path.exists() else ()), *records])
    elif suffix == sgf.SUFFIX:
        append_whole(path, "".join(map(sgf.dumps, records)))
    else:
        append_whole(path, mohex.dumps(records))
