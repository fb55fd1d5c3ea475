"""Sekis and dead shapes, drawn at random. Games seldom reach one, so teaching begins from some."""

from typing import NamedTuple

import numpy as np

from ..grid import parts_of, with_neighbours

SMALLEST_SIDE = 9
# From the edge down. O is walled in by X, and a space is outside. `|` needs the corner.
ENCLOSED = {
    "bent four": ["|XX.O/XOOO/.O  /OO  ", "|XXX.O/.OOOO/OO   ", "|.XX.O/OOOOO"],
    "false eye": ["O.O.OX/OOOOXX", "|.O.OX/OOOXX", "XO.O.OX/XXOOOXX", "|..O.OOX/OOOOXXX"],
    "eye against eye": ["|.X.O.O/XXXOOO/OOOO  ", "O.O.X.XO/OOOOXXXO/   OOOOO"],
    "eye against none": ["|XX.O.O/XXXOOO/OOOO  ", "|.X.OO/XXXOO/OOOO "],
    "no eyes": ["|X.O/X.O/XXO/OOO", "|XX.O/XX.O/XOOO/OO  "],
}
# Here the inner X is cut off by a second group of O.
RACES = {
    "race, no eyes": ["O.X/O.X/OOX", "OO..XX/OOOXXX"],
    "race, an eye each": ["O.O.X.X/OOOOXXX", "|.O.X.X/OOOXXX", "|..O.X.X/OOOOXXX"],
    "race, one eye": ["O.O.XX/OOOOXX", "|.O..XX/OOOXXX", "|OO.X.X/OOOXXX"],
}
EYE_SPACE = "eye space"
KINDS = (*ENCLOSED, *RACES, *[EYE_SPACE] * 8)
OUTSIDE = 2
MARKS = {"X": 1, "O": -1, ".": 0, " ": OUTSIDE}


class Fight(NamedTuple):
    kind: str
    marks: np.ndarray  # [side, side] of signs and OUTSIDE, along the top edge
    middle: int = 0  # of a race: its wall is Black's before this column, and White's from it on

    @property
    def stones(self) -> np.ndarray:
        return np.where(self.marks == OUTSIDE, 0, self.marks)


def draw_fight(side: int, random: np.random.Generator) -> Fight:
    """With the walls around it, and every chain with a liberty."""
    while True:
        kind = KINDS[random.integers(len(KINDS))]
        if kind in RACES:
            fight = _race(kind, side, random)
        elif kind in ENCLOSED:
            marks = _placed(str(random.choice(ENCLOSED[kind])), side, random)
            fight = Fight(kind, _walled_in(marks, random))
        else:
            fight = Fight(kind, _walled_in(_eye_space(side, random), random))
        stones = fight.stones
        chains = [*parts_of(stones > 0), *parts_of(stones < 0)]
        if all((with_neighbours(chain) & (stones == 0)).any() for chain in chains):
            return fight


def turned(stones: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """To any side, in either colour."""
    mirrored = stones.T if random.integers(2) else stones
    return np.rot90(mirrored, int(random.integers(4))) * random.choice([1, -1])


def _eye_space(side: int, random: np.random.Generator) -> np.ndarray:
    """Any shape of three to seven points, with the opponent's stones on all but a few."""
    (rows, columns), size = np.indices((side, side)), int(random.integers(3, 8))
    start = (rows == 0) & (columns == random.choice([0, 0, 1, 3, side // 2]))
    space = _grown(rows < 2 + (random.random() < 0.3), start, size, random)
    inside = _grown(space, space, max(size - random.choice([1, 2, 2, 2, 2, 3]), 1), random)
    return np.where(space, inside, np.where(_around(space), -1, OUTSIDE))


def _placed(picture: str, side: int, random: np.random.Generator) -> np.ndarray:
    marks = np.array([[MARKS[mark] for mark in row] for row in picture.strip("|").split("/")])
    left = 0 if picture[0] == "|" else random.integers(1, side - marks.shape[1] + 1)
    board = np.full((side, side), OUTSIDE)
    board[: len(marks), left : left + marks.shape[1]] = marks
    return board


def _walled_in(marks: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With up to two outside liberties."""
    for _ in range(random.choice([0, 0, 1, 2])):
        marks[_pick(with_neighbours(marks == -1) & (marks == OUTSIDE), random)] = 0
    return np.where(_around(marks != OUTSIDE) & (marks == OUTSIDE), 1, marks)


def _race(kind: str, side: int, random: np.random.Generator) -> Fight:
    """Each inner group has a wall of the other colour."""
    picture = str(random.choice(RACES[kind]))
    while True:
        marks = _placed(picture, side, random)
        if 2 < (middle := int(np.argmax(marks[picture.count("/")] == 1))) < side - 2:
            walls = _around(marks != OUTSIDE) & (marks == OUTSIDE)
            colours = np.where(np.arange(side) < middle, 1, -1)
            return Fight(kind, np.where(walls, colours, marks), middle)


def _grown(
    within: np.ndarray, start: np.ndarray, size: int, random: np.random.Generator
) -> np.ndarray:
    cells = _pick(start, random)
    while cells.sum() < size:
        cells |= _pick(with_neighbours(cells) & within & ~cells, random)
    return cells


def _pick(cells: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return np.arange(cells.size).reshape(cells.shape) == random.choice(np.flatnonzero(cells))


def _around(cells: np.ndarray) -> np.ndarray:
    """With the diagonal neighbours."""
    framed, side = np.pad(cells, 1), len(cells)
    return np.any([framed[r : r + side, c : c + side] for r in range(3) for c in range(3)], 0)
