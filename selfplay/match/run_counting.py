"""The rule-based Gomoku opponent of alphazero-guerzhoy: it scores runs of stones, one move ahead.

It needs no JAX, so a Gomocup brain can move with it while the engine is still loading.
"""

import re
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
    gains = {
        (row, column): 0
        for row, line in enumerate(rows)
        for column, mark in enumerate(line)
        if mark == EMPTY
    }
    wins = []
    for cells in _lines(len(rows[0]), len(rows)):
        line = "".join(rows[row][column] for row, column in cells)
        for index, cell in enumerate(cells):
            if cell in gains:
                after = _score(f"{line[:index]}{OWN}{line[index + 1 :]}", overlines_win)
                gains[cell] += after - _score(line, overlines_win)
                wins += [cell] * (after == WIN_SCORE)
    most = max(gains.values())
    return sorted(wins) or [cell for cell, gain in gains.items() if gain == most]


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
