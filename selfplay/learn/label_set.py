"""Label files as a stream for training. They may be larger than memory, and still growing."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...engine.errors import InputError
from ...engine.games import Game
from .label_files import LabelFile, paths_in
from .opinions import Labelled
from .scores import ScoreCurve

FILES_FOR_A_CURVE = FILES_HELD_OUT = 64  # at most, evenly spread


class LabelSet:
    def __init__(self, places: Sequence[Path]) -> None:
        self._places = places
        self._known: dict[Path, LabelFile] = {}
        self._unread: list[LabelFile] = []
        self.curves: dict[str, ScoreCurve] = {}
        self.look_for_more()
        if not self.positions:
            raise InputError(f"there are no labels to learn from in {places[0]} yet")

    @property
    def files(self) -> list[LabelFile]:
        return list(self._known.values())

    @property
    def positions(self) -> int:
        return sum(file.positions for file in self._known.values())

    @property
    def calibration(self) -> np.ndarray | None:
        """That of the teacher with the most files."""
        teacher = max(self.curves, key=lambda name: len(self._files_of(name)))
        return (
            None if (curve := self._files_of(teacher)[0].calibration) is None else np.array(curve)
        )

    def look_for_more(self) -> None:
        paths = [path.resolve() for place in self._places for path in paths_in(place)]
        new = {path: LabelFile.at(path) for path in paths if path not in self._known}
        self._known |= new
        if len(families := sorted({file.game.family for file in self._known.values()})) > 1:
            raise InputError(f"a network learns one game, not {' and '.join(families)}")
        for teacher in dict.fromkeys(file.teacher for file in new.values()):
            some = _spread(self._files_of(teacher), FILES_FOR_A_CURVE)
            self.curves[teacher] = ScoreCurve.fitted(np.concatenate([f.results() for f in some]))

    def next_file(self, random: np.random.Generator) -> tuple[Game, Labelled]:
        """Each comes once, in a random order, before any comes again."""
        if not self._unread:
            self.look_for_more()
            files = [file for file in self._known.values() if file.positions]
            self._unread = [files[index] for index in random.permutation(len(files))]
        file = self._unread.pop()
        return file.game, file.read(self.curves[file.teacher])

    def held_out(self) -> Iterator[tuple[Game, Labelled]]:
        """From whole games that are never trained on. The same files give the same positions."""
        for file in _spread([file for file in self.files if file.held_out], FILES_HELD_OUT):
            yield file.game, file.read(self.curves[file.teacher], held_out=True)

    def _files_of(self, teacher: str) -> list[LabelFile]:
        return [file for file in self._known.values() if file.teacher == teacher]


def _spread(files: list[LabelFile], most: int) -> list[LabelFile]:
    return files[:: max(-(-len(files) // most), 1)]
