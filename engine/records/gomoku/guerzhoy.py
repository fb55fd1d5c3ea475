"""The NumPy files of alphazero-guerzhoy. A move is `width * row + column`, with row 0 on top.

A batch of self-play is three files with a row for each position: `s.npy` (the mover's stones and
the opponent's), `pie.npy` (visit shares) and `z.npy` (the mover's result). Any other `.npy` file
holds games as lists of moves, and is usually called `{black}v{white}.npy`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...games import Game, colour_sign
from ...support.files import PARTIAL_SUFFIX, write_atomically
from ..file_format import Assumed, BinaryFormat, Read, attempts, numbered, strictly
from ..record import GameRecord
from . import object_arrays
from .stone_lists import cells_of, gomoku_of, is_of_stones, replayed

SUFFIX = ".npy"
BATCH_NAMES = ("s.npy", "pie.npy", "z.npy")
USUAL_SIZE = "8"
PLAYERS = re.compile(r"([0-9]+)v([0-9]+)", re.IGNORECASE)


def files_of(path: Path) -> list[Path]:
    """The three files of a batch for any one of them, and otherwise just this one."""
    if path.name.lower() not in BATCH_NAMES:
        return [path]
    present = {file.name.lower(): file for file in path.parent.glob("*")}
    return [present.get(name, path.with_name(name)) for name in BATCH_NAMES]


def files_under(folder: Path) -> list[Path]:
    """Each batch and each list of games, at any depth."""
    files = (path for path in sorted(folder.rglob("*")) if path.suffix.lower() == SUFFIX)
    return [path for path in files if path.name.lower() in BATCH_NAMES or PLAYERS.match(path.stem)]


def read(path: Path, assumed: Assumed) -> Iterator[Read]:
    contents = [object_arrays.read(file) for file in files_of(path)]
    try:
        if len(contents) == 1:
            yield from _read_lists(contents[0], assumed, path.stem)
        else:
            yield from _read_batch(contents, assumed)
    except InputError as error:
        yield error


def write(path: Path, records: Sequence[GameRecord]) -> None:
    files = files_of(path)
    try:
        lines = cells_of(records)
        if len(files) == 1:
            contents = [object_arrays.rows_bytes(lines)]
        else:
            contents = [object_arrays.array_bytes(array) for array in _batch_of(records)]
    except InputError as error:
        raise InputError(f"cannot write {path}: {error}") from error
    # All are on the disk before any is replaced, so a full disk leaves the old batch whole.
    staged = [file.with_name(f".{file.name}{PARTIAL_SUFFIX}") for file in files]
    try:
        for file, content in zip(staged, contents, strict=True):
            write_atomically(file, content)
        for new, file in zip(staged, files, strict=True):
            new.replace(file)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for file in staged:
            file.unlink(missing_ok=True)


def _read_lists(content: np.ndarray | list, assumed: Assumed, stem: str) -> Iterator[Read]:
    if isinstance(content, np.ndarray) and (content.ndim != 2 or content.dtype.kind not in "iu"):
        raise InputError(
            f"an array of {content.dtype} {content.shape} is not lists of moves;"
            f" the files of a batch must be called {', '.join(BATCH_NAMES)}"
        )
    game = gomoku_of(assumed.game, assumed.size or USUAL_SIZE)
    black, white = names.groups() if (names := PLAYERS.fullmatch(stem)) else ("", "")

    def read_game(cells: list) -> GameRecord:
        if any(type(cell) is not int for cell in cells):
            raise InputError("its moves are not integers")
        try:
            return replace(replayed(game, cells).record, black=black, white=white)
        except InputError as error:
            raise InputError(f"{error} (the file states neither --boardsize nor --game)") from error

    games = attempts(
        read_game, numbered(content if isinstance(content, list) else content.tolist())
    )
    # A bad game casts doubt on a size that was only assumed, and so on all the others.
    return games if assumed.size else iter(list(strictly(games)))


def _read_batch(contents: list[np.ndarray | list], assumed: Assumed) -> Iterator[Read]:
    boards, shares, results = (c if isinstance(c, np.ndarray) else np.empty(0) for c in contents)
    if boards.shape[3:] != (2,):
        raise InputError(f"s.npy has the shape {boards.shape}, not (positions, rows, columns, 2)")
    count, height, width = map(int, boards.shape[:3])
    if shares.shape != (count, height * width) or results.shape not in ((count,), (count, 1)):
        raise InputError(
            f"pie.npy {shares.shape} and z.npy {results.shape} do not fit s.npy {boards.shape}"
        )
    if not np.isin(boards, (0, 1)).all():
        raise InputError("s.npy must hold only 0 and 1")
    if not (np.all((shares >= 0) & (shares <= 1)) and np.all(abs(results) <= 1)):
        raise InputError("pie.npy must hold shares from 0 to 1, and z.npy results from -1 to 1")
    game = gomoku_of(assumed.game, f"{width}x{height}")
    boards = boards.astype(bool).reshape(count, height * width, 2)
    starts = np.flatnonzero(~boards.any((1, 2))).tolist()
    if count and starts[:1] != [0]:
        raise InputError("s.npy does not begin with an empty board")
    spans = enumerate(map(slice, starts, [*starts[1:], count]), 1)
    games = attempts(
        lambda rows: _read_game(game, boards[rows], shares[rows], results.ravel()[rows]),
        ((f"game {number}, from row {rows.start}", rows) for number, rows in spans),
    )
    # A bad game means that the three files do not belong together.
    return iter(list(strictly(games)))


def _read_game(game: Game, boards: np.ndarray, shares: np.ndarray, z: np.ndarray) -> GameRecord:
    added = boards[1:, :, ::-1].astype(int) - boards[:-1]
    if np.any(added[..., 0].sum(1) != 1) or np.any(abs(added).sum((1, 2)) != 1):
        raise InputError("its positions do not follow one another by one move")
    signs = np.sign(z) * colour_sign(np.arange(len(z)) % 2)  # z may be discounted
    if np.any(signs != signs[0]):
        raise InputError("z.npy gives its positions different winners")
    if np.any(shares[boards.any(-1)]):
        raise InputError("pie.npy gives a share to an occupied cell")
    cells = added[..., 0].argmax(1).tolist()
    # The last position is not stored. The most visited move that fits the result leads to it.
    wins, empty = replayed(game, cells).winning_moves, ~boards[-1].any(-1)
    fitting = empty & (wins if z[-1] > 0 else ~wins)
    last = int(np.where(fitting if fitting.any() else empty, shares[-1], -1).argmax())
    record, result = replayed(game, [*cells, last]).record, float(signs[0]) + 0.0
    if record.black_value not in (None, result):
        raise InputError(f"z.npy disagrees with the result of its moves in {game.name}")
    ending = "rules" if record.black_value == result else "resignation" if result else "move limit"
    return replace(record, black_value=result, ending=ending, policies=shares.astype(np.float16))


def _batch_of(records: Sequence[GameRecord]) -> tuple[np.ndarray, ...]:
    parts = []
    for number, record in sorted(enumerate(records, 1), key=lambda pair: len(pair[1].moves)):
        game, colours = record.game, np.arange(len(record.moves)) % 2
        if record.black_value is None or not record.moves:
            raise InputError(f"game {number} has no result or no move, and a batch needs both")
        played = np.array([move.action for move in record.moves])[:, None] == np.arange(
            game.num_actions
        )
        signed = played * colour_sign(colours)[:, None]
        own_view = (signed.cumsum(0) - signed) * colour_sign(colours)[:, None]
        boards = np.stack([own_view > 0, own_view < 0], -1).reshape(-1, game.height, game.width, 2)
        shares = record.learned_policies().astype(np.float64)
        shares = np.where(shares.any(1, keepdims=True), shares, played)
        results = np.sign(record.black_value).astype(np.int64) * colour_sign(colours)
        parts.append((boards.astype(np.float32), shares / shares.sum(1, keepdims=True), results))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


FORMAT = BinaryFormat(
    name="npy",
    suffixes=(SUFFIX,),
    takes=is_of_stones,
    holds="Gomoku and its relatives",
    kind="NumPy",
    read=read,
    write=write,
    files_of=files_of,
)
BATCH = replace(FORMAT, keeps=("results", "the search's policies"))
