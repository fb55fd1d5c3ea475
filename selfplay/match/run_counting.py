"""The rule-based Gomoku opponent of alphazero-guerzhoy: it scores runs of stones, one move ahead.

It needs no JAX, so a Gomocup brain can move with it while the engine is still loading.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

OWN, OPPOSING, EMPTY = "x", "o", "."
WINNING_LENGTH, WIN_SCORE = 5, 100_000
# By owner and length: the score with no free end, with one, and with two.
RUN_SCORES = {
    (OWN, 4): (0, 50, 500),
    (OWN, 3): (0, 10, 50),
    (OWN, 2): (0, 1, 1),
    (OPPOSING, 4): (0, -10_000, -10_000),
    (OPPOSING, 3): (0, -30, -100),
    (OPPOSING, 2): (0, -1, -1),
}
RUN = re.compile(f"{OWN}+|{OPPOSING}+")

Cell = tuple[int, int]  # row, column


def best_cells(rows: Sequence[str], overlines_win: bool) -> list[Cell]:
    """The empty cells that leave the best score, in row order."""
    gains: Counter[Cell] = Counter()
    for cell, before, after in _scores(rows, overlines_win):
        gains[cell] += after - before
    most = max(gains.values())
    return winning_cells(rows, overlines_win) or sorted(c for c in gains if gains[c] == most)


def winning_cells(rows: Sequence[str], overlines_win: bool) -> list[Cell]:
    return sorted({cell for cell, _, after in _scores(rows, overlines_win) if after == WIN_SCORE})


def _scores(rows: Sequence[str], overlines_win: bool) -> Iterator[tuple[Cell, int, int]]:
    """Of each line through each empty cell, before and after a stone goes there."""
    for cells in _lines(len(rows[0]), len(rows)):
        line = "".join(rows[row][column] for row, column in cells)
        for index, cell in enumerate(cells):
            if line[index] == EMPTY:
                played = f"{line[:index]}{OWN}{line[index + 1 :]}"
                yield cell, _score(line, overlines_win), _score(played, overlines_win)


def _lines(width: int, height: int) -> Iterator[list[Cell]]:
    for across, down in ((0, 1), (1, 0), (1, 1), (1, -1)):
        lines: dict[int, list[Cell]] = {}
        for row in range(height):
            for column in range(width):
                lines.setdefault(across * column + down * row, []).append((row, column))
        yield from lines.values()


@lru_cache(100_000)
def _score(line: str, overlines_win: bool) -> int:
    total = 0
    for run in RUN.finditer(line):
        owner, length = run[0][0], len(run[0])
        if length == WINNING_LENGTH or (length > WINNING_LENGTH and overlines_win):
            return WIN_SCORE if owner == OWN else -WIN_SCORE
        free_ends = line[: run.start()].endswith(EMPTY) + line[run.end() :].startswith(EMPTY)
        total += RUN_SCORES.get((owner, length), (0, 0, 0))[free_ends]
    return total
