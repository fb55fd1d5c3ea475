"""A folder of a teacher's answers. Each file holds a few thousand, and never changes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...engine.errors import InputError
from ...engine.games import Game, make_game
from ...engine.support import batches
from ...engine.support.tensors import TensorFormat
from .labelling import Labels
from .lines import LineTree, Root
from .opinions import LISTED_MOVES, UNLISTED, Labelled, Opinions, with_ownership
from .scores import ScoreCurve, Scores
from .teachers import is_label

FORMAT = TensorFormat("labels", version=1)
SUFFIX = ".labels"
LABELS_A_FILE = 8192
TREE_ARRAYS = LineTree._fields[1:]


class LabelFile(NamedTuple):
    path: Path
    game: Game
    teacher: str  # with its settings; files of one teacher share a curve
    positions: int  # that are not held out
    held_out: int
    calibration: list[float] | None

    @classmethod
    def at(cls, path: Path) -> "LabelFile":
        header, _ = FORMAT.read(path, only=())
        try:
            game = make_game(header["game"], header["size"])
            counts = (int(header["positions"]), int(header["held_out"]))
            curve = header["calibration"] and [float(number) for number in header["calibration"]]
            return cls(path, game, str(header["teacher"]), *counts, curve)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise FORMAT.damaged(path, error) from error

    def results(self) -> np.ndarray:
        return FORMAT.read(self.path, only=["results"])[1]["results"].reshape(-1, 2)

    def read(self, curve: ScoreCurve, held_out: bool = False) -> Labelled:
        header, arrays = FORMAT.read(self.path)
        try:
            roots = [Root.from_json(self.game, words) for words in header["roots"]]
            (tree := LineTree(roots, *(arrays[name] for name in TREE_ARRAYS))).check(self.game)
            kind = Scores if "scores" in arrays else Opinions
            answers = kind(**{name: arrays[name] for name in kind._fields if name in arrays})
            if not is_label(answers).all():
                raise ValueError("its moves or scores are out of range")
            opinions = curve.opinions(answers) if isinstance(answers, Scores) else answers
            opinions = opinions._replace(actions=opinions.actions.astype(np.int32))
            _check(self.game, opinions := with_ownership(self.game, opinions), len(tree.ends))
            rows = np.flatnonzero(arrays["is_held_out"].reshape(len(tree.ends)) == held_out)
        except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
            raise FORMAT.damaged(self.path, error) from error
        return batches.take(Labelled(tree.states(self.game), opinions), rows)


def _check(game: Game, opinions: Opinions, count: int) -> None:
    shapes = [(count, LISTED_MOVES)] * 3 + [(count,), (count, game.width * game.height)]
    if any(a is not None and a.shape != shape for a, shape in zip(opinions, shapes, strict=True)):
        raise ValueError("its answers have the wrong shape")
    if not np.all((opinions.actions >= UNLISTED) & (opinions.actions < game.num_actions)):
        raise ValueError("its moves are out of range")
    if not all(np.all(np.abs(array) <= 1.001) for array in opinions[1:4]):
        raise ValueError("its values are out of range")


def paths_in(place: Path) -> list[Path]:
    """The label files in a folder, or the one that is named."""
    if place.is_dir():
        return sorted(place.glob(f"[!.]*{SUFFIX}"))
    return [place] if place.suffix == SUFFIX else []


class LabelWriter:
    """Adds files to a folder, which the caller has locked."""

    def __init__(self, folder: Path, teacher: str, calibration: np.ndarray | None) -> None:
        curve = None if calibration is None else np.round(calibration.tolist(), 3).tolist()
        self._folder, self._header = folder, {"teacher": teacher, "calibration": curve}
        self._waiting: dict[Game, list[Labels]] = {}

    def add(self, game: Game, labels: Labels) -> None:
        (waiting := self._waiting.setdefault(game, [])).append(labels._replace(states=None))
        if sum(len(each.lines) for each in waiting) >= LABELS_A_FILE:
            self._write(game)

    def flush(self) -> None:
        for game in list(self._waiting):
            self._write(game)

    def _write(self, game: Game) -> None:
        waiting = self._waiting[game]
        tree = LineTree.of([line for each in waiting for line in each.lines])
        answers, is_held_out, results = batches.concatenate([each[2:] for each in waiting])
        arrays: dict[str, Any] = {name: getattr(tree, name) for name in TREE_ARRAYS}
        arrays |= {name: array for name, array in answers._asdict().items() if array is not None}
        arrays = {name: _narrowed(array) for name, array in arrays.items()}
        header = self._header | {
            "game": game.name,
            "size": game.size_text,
            "roots": [root.as_json() for root in tree.roots],
            "positions": int(np.sum(~is_held_out)),
            "held_out": int(np.sum(is_held_out)),
        }
        arrays |= {"is_held_out": is_held_out, "results": results}
        FORMAT.write(next(_free_names(self._folder, paths_in(self._folder))), header, arrays)
        del self._waiting[game]


def _free_names(folder: Path, taken: Sequence[Path]) -> Iterator[Path]:
    names = (folder / f"{len(taken) + more:06}{SUFFIX}" for more in range(len(taken) + 1))
    return (name for name in names if not name.exists())


def _narrowed(array: np.ndarray) -> np.ndarray:
    fits = array.dtype.kind == "i" and array.itemsize > 2 and np.abs(array).max(initial=0) < 2**15
    return array.astype(np.int16) if fits else array
