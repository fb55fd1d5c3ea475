"""The rule-based Gomoku opponent of alphazero-guerzhoy: it scores runs of stones, one move ahead.

It needs no JAX, so a Gomocup brain can move with it while the engine is still loading.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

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


class Best(NamedTuple):
    cells: list[Cell]  # in row order
    wins: bool


def best_of(
    rows: Sequence[str],
    overlines_win: bool,
    closed_five_wins: bool = True,
    barred: Collection[Cell] = (),
) -> Best:
    """The empty cells that win or, if none does, those that leave the best score."""
    gains: Counter[Cell] = Counter()
    wins, rules = set(), (overlines_win, closed_five_wins)
    for cells in _lines(len(rows[0]), len(rows)):
        line = "".join(rows[row][column] for row, column in cells)
        for index, cell in enumerate(cells):
            if line[index] == EMPTY and cell not in barred:
                after = _score(f"{line[:index]}{OWN}{line[index + 1 :]}", *rules)
                gains[cell] += after - _score(line, *rules)
                if after == WIN_SCORE:
                    wins.add(cell)
    most = max(gains.values())
    return Best(sorted(wins or (cell for cell in gains if gains[cell] == most)), bool(wins))


def _lines(width: int, height: int) -> Iterator[list[Cell]]:
    for across, down in ((0, 1), (1, 0), (1, 1), (1, -1)):
        lines: dict[int, list[Cell]] = {}
        for row in range(height):
            for column in range(width):
                lines.setdefault(across * column + down * row, []).append((row, column))
        yield from lines.values()


@lru_cache(100_000)
def _score(line: str, overlines_win: bool, closed_five_wins: bool) -> int:
    total = 0
    for run in RUN.finditer(line):
        owner, length = run[0][0], len(run[0])
        ends = line[: run.start()][-1:] + line[run.end() :][:1]  # none at the board's edge
        is_open = closed_five_wins or len(ends.replace(EMPTY, "")) < 2
        if (length == WINNING_LENGTH and is_open) or (length > WINNING_LENGTH and overlines_win):
            return WIN_SCORE if owner == OWN else -WIN_SCORE
        total += RUN_SCORES.get((owner, length), (0, 0, 0))[ends.count(EMPTY)]
    return total
