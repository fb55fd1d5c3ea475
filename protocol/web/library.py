"""What the page may read: the files and folders named on the command line, and its uploads.

The page asks by name. Names are looked up in a list of what was found, and never become paths.
"""

import os
import re
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Literal, NamedTuple

from ...engine.errors import InputError, describe
from ...engine.records import sgf
from ...engine.records.file_format import Assumed, Read
from ...engine.records.formats import SUFFIXES, games_in
from ...engine.records.gomoku import guerzhoy
from ...engine.records.record import GameRecord
from ...models import catalogue
from ...models.tabular import table
from ...selfplay.loop.folder import RunFolder
from .collection import Collection

Kind = Literal["run", "games", "weights"]

WEIGHT_SUFFIXES = (catalogue.SUFFIX, table.SUFFIX)
MOST_FILES = 50_000  # looked at under one folder
MOST_JOINED_FILES = 1000
KEPT_UPLOADS, KEPT_FILES = 16, 8


class Entry(NamedTuple):
    kind: Kind
    paths: tuple[Path, ...]  # a run's folder, one file, or all of a folder's SGF files


class Library:
    def __init__(
        self, paths: Sequence[Path], game: str | None = None, size: str | None = None
    ) -> None:
        """`game` and `size` are tried on files that cannot be read without them."""
        self._assumed = Assumed(game, size)
        self._roots: dict[str, Path] = {}
        for path in paths:
            root = path.resolve()
            name, copy = Path(os.path.abspath(path)).name or "root", 1  # noqa: PTH100 (keeps links)
            while self._roots.setdefault(name + f" ({copy})" * (copy > 1), root) != root:
                copy += 1
        self._uploads: dict[str, Collection] = {}
        self._collections = lru_cache(KEPT_FILES)(
            lambda paths, _version: Collection(_games_in(paths, self._assumed, self._roots))
        )
        self.entries: dict[str, Entry] = {}
        self.refresh()

    def refresh(self) -> None:
        """A run that is still going adds files and drops others."""
        self.entries = {
            _shown(name): entry
            for label, root in self._roots.items()
            for name, entry in _entries(label, root)
        }

    def paths(self, name: str, kind: Kind) -> tuple[Path, ...]:
        entry = self.entries.get(name)
        if entry is None or entry.kind != kind:
            raise InputError(f"{name} is not among the files that this server may read")
        return entry.paths

    def collection(self, name: str) -> Collection:
        if games := self._uploads.get(name):
            return games
        if name.startswith("/"):
            raise InputError("that upload is no longer on the server; open the file again")
        paths = self.paths(name, "games")
        return self._collections(paths, version_of(Entry("games", paths)))

    def record(self, name: str, number: int) -> GameRecord:
        return self.collection(name).record(number)

    def upload(self, name: str, content: bytes) -> str:
        """Gives the name to ask for its games by."""
        key, games = f"/{secrets.token_hex(8)}/{name}", _uploaded(name, content, self._assumed)
        self._uploads = dict([*self._uploads.items(), (key, games)][-KEPT_UPLOADS:])
        return key

    @contextmanager
    def named_errors(self) -> Iterator[None]:
        """Errors call files what the page calls them."""
        try:
            yield
        except (InputError, OSError) as error:
            raise _renamed(error, self._roots) from error


def _renamed(error: InputError | OSError, roots: dict[str, Path]) -> InputError:
    text = describe(error)
    for name, root in sorted(roots.items(), key=lambda item: -len(str(item[1]))):
        text = text.replace(str(root) + ("" if name else os.sep), name)
    return InputError(text)


def version_of(entry: Entry) -> str:
    """It changes when a run finishes a round, or a file gains games."""
    paths = [RunFolder(entry.paths[0]).metrics] if entry.kind == "run" else entry.paths
    try:
        return str(hash(tuple((s.st_mtime_ns, s.st_size) for s in map(Path.stat, paths))))
    except OSError:  # a run has dropped it
        return ""


def _uploaded(name: str, content: bytes, assumed: Assumed) -> Collection:
    """The file is on the disk only until its first game has been read."""
    plain = re.sub(r"[^\w. -]", "_", name)[-60:].strip(". ") or "upload"
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, plain)).write_bytes(content)
        return Collection(_games_in([path], assumed, {"": Path(folder)}))


def _games_in(paths: Sequence[Path], assumed: Assumed, roots: dict[str, Path]) -> Iterator[Read]:
    for path in paths:
        try:
            games = games_in(path, Assumed())
            if isinstance(first := next(games), InputError) and any(assumed):
                first = next(games := games_in(path, assumed))
            for game in chain([first], games):
                yield _renamed(game, roots) if isinstance(game, InputError) else game
        except (InputError, OSError) as error:
            yield _renamed(error, roots)


def _entries(label: str, root: Path) -> Iterator[tuple[str, Entry]]:
    if not root.is_dir():
        yield (
            label,
            Entry("weights" if root.suffix.lower() in WEIGHT_SUFFIXES else "games", (root,)),
        )
        return
    for folder, group in groupby(islice(_files_under(root), MOST_FILES), lambda path: path.parent):
        prefix, files = Path(label, folder.relative_to(root)).as_posix(), list(group)
        if RunFolder(folder).metrics in files:
            yield prefix, Entry("run", (folder,))
        joined = tuple(path for path in files if path.suffix.lower() in sgf.SUFFIXES)
        if 1 < len(joined) <= MOST_JOINED_FILES:
            yield f"{prefix}/*.sgf", Entry("games", joined)
        for path in files:
            is_companion = path.name.lower() in guerzhoy.BATCH_NAMES[1:]
            if path.suffix.lower() in (*SUFFIXES, *WEIGHT_SUFFIXES) and not is_companion:
                kind = "weights" if path.suffix.lower() in WEIGHT_SUFFIXES else "games"
                yield f"{prefix}/{path.name}", Entry(kind, (path,))


def _files_under(root: Path) -> Iterator[Path]:
    """Folder by folder. Hidden files, and links that lead out of the root, are left out."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted((n for n in subfolders if n[0] != "."), key=_natural_order)
        for name in sorted((name for name in names if name[0] != "."), key=_natural_order):
            path = Path(folder, name)
            if path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(root)):
                yield path


def _natural_order(name: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name.lower())


def _shown(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
