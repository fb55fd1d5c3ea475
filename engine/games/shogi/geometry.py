"""The tables of a board and its pieces.

A cell is `file * ranks + rank`, counting from the mover's far right corner. The mover's pieces are
numbered from 0, the opponent's follow them, and -1 is empty. Where there is an axis of sides, the
mover comes first.
"""

from typing import NamedTuple

import numpy as np

EMPTY, NOTHING = -1, np.uint8(255)  # the same byte
CODE_BITS = 5
REGISTER = 32  # bytes

# As (files, ranks). The first ten are in the order of a move's planes, which stored games fix.
DIRECTIONS = (
    *((0, -1), (1, -1), (-1, -1), (1, 0), (-1, 0), (0, 1), (1, 1), (-1, 1)),
    *((1, -2), (-1, -2), (-1, 2), (1, 2)),
)
OPPOSITE = np.array([DIRECTIONS.index((-file, -rank)) for file, rank in DIRECTIONS], np.uint8)
LINES = 1 + np.minimum(OPPOSITE, OPPOSITE[OPPOSITE])[:, None]  # 0 is left for no line

FORWARD, AROUND, JUMPS = (0,), tuple(range(8)), (8, 9)
DIAGONAL, STRAIGHT = (1, 2, 6, 7), (0, 3, 4, 5)
AS_SILVER, AS_GOLD = (*FORWARD, *DIAGONAL), (*STRAIGHT, 1, 2)


class Kind(NamedTuple):
    letter: str
    worth: int  # in pawns
    steps: tuple[int, ...] = ()  # directions
    slides: tuple[int, ...] = ()


class Geometry:
    """Arrays of cells run on to `lanes`, so that a loop over them is whole registers."""

    def __init__(self, width: int, height: int, kinds: tuple[Kind, ...], king: int) -> None:
        self.width, self.height, self.cells, self.kinds = width, height, width * height, kinds
        self.lanes = self.cells + -self.cells % REGISTER
        self.numbers = np.arange(self.lanes, dtype=np.uint8)
        self.files, self.ranks = files, ranks = np.divmod(np.arange(self.lanes), height)
        self.exists = files < width
        self.kings = np.array([king, king + len(kinds)], np.uint8)

        across, ahead = np.array(DIRECTIONS).T[..., None]
        distances = np.arange(1, max(width, height))[:, None, None]
        files, ranks = files - distances * across, ranks - distances * ahead
        is_inside = (files >= 0) & (files < width) & (ranks >= 0) & (ranks < height) & self.exists
        is_inside[1:, len(AROUND) :] = False
        # [distances, directions, lanes]: the cells that a piece could come from, nearest first.
        self.behind = np.where(is_inside, files * height + ranks, self.cells).astype(np.uint8)
        self.distance_bits = np.where(is_inside, distances - 1 << CODE_BITS, NOTHING).astype(
            np.uint8
        )
        self.offsets = across * height + ahead
        shifts = np.where(is_inside.any(-1), (distances * self.offsets)[..., 0], 0)
        self.margin = int(shifts.max())
        self.window_starts = (self.margin - shifts).astype(np.uint32)

        # [directions, 1]: a bit for the code of each piece that goes so, by one cell or by more.
        self.slides = self._codes_by_direction([kind.slides for kind in kinds])
        self.steps = self._codes_by_direction([kind.steps + kind.slides for kind in kinds])

    @staticmethod
    def _codes_by_direction(directions: list[tuple[int, ...]]) -> np.ndarray:
        own = np.zeros((len(DIRECTIONS), 1), np.uint32)
        for code, some in enumerate(directions):
            own[list(some)] |= 1 << code
        return own | own[OPPOSITE] << len(directions)
