"""A Go board for code that follows stones one by one: chains, moves, and taking them back.

This module, `ladders` and `pass_alive` are plain Python that numba can compile, so they only
index their arrays and allocate nothing. A point is an index into a board with a border.
"""

from typing import NamedTuple

Numbers = list[int]  # in compiled code, a pointer

PITCH = 20  # for boards up to 19x19; one column serves as both borders
POINTS = 21 * PITCH + 1
STEPS = (-PITCH, -1, 1, PITCH)
EMPTY, BORDER = 0, 2  # stones are +1 and -1
KO = POINTS  # where the board keeps the point of a barred recapture, or 0
DEEPEST_LADDER = 19 * 19 * 3 // 2

# The places of `Work.counts`.
STAMP, STONES, LOGGED = range(3)


class Work(NamedTuple):
    board: Numbers
    counts: Numbers
    seen: Numbers  # by point, the stamp of the last flood that reached it
    stones: Numbers  # of the last flood
    liberties: Numbers
    log: Numbers  # pairs of a point and what it held


WORK_SIZES = (POINTS + 1, 3, POINTS, POINTS, POINTS, 2 * (3 * DEEPEST_LADDER + 2 * POINTS))


def point_of(cell: int, columns: int) -> int:
    return (cell // columns + 1) * PITCH + cell % columns + 1


def set_up(work: Work, signs: Numbers, first: int, rows: int, columns: int) -> None:
    """From the cells of a board that begin at `signs[first]`."""
    for point in range(POINTS):
        work.board[point], work.seen[point] = BORDER, 0
    for row in range(rows):
        for column in range(columns):
            work.board[(row + 1) * PITCH + column + 1] = signs[first + row * columns + column]
    work.board[KO] = work.counts[STAMP] = work.counts[LOGGED] = 0


def flood(work: Work, start: int, enough: int) -> int:
    """Lists a chain's stones and liberties, and counts the latter. It stops at `enough`."""
    board, seen, stones = work.board, work.seen, work.stones
    stamp = work.counts[STAMP] = work.counts[STAMP] + 1
    seen[start], stones[0] = stamp, start
    colour, done, found, liberties = board[start], 0, 1, 0
    while done < found:
        for step in STEPS:
            near = stones[done] + step
            if board[near] == EMPTY and seen[near] != stamp:
                seen[near], work.liberties[liberties] = stamp, near
                liberties += 1
                if liberties == enough:
                    return liberties
            elif board[near] == colour and seen[near] != stamp:
                seen[near], stones[found] = stamp, near
                found += 1
        done += 1
    work.counts[STONES] = found
    return liberties


def neighbours(work: Work, point: int, content: int) -> int:
    count = 0
    for step in STEPS:
        count += work.board[point + step] == content
    return count


def put(work: Work, point: int, content: int) -> None:
    logged = work.counts[LOGGED]
    work.log[logged], work.log[logged + 1] = point, work.board[point]
    work.board[point], work.counts[LOGGED] = content, logged + 2


def take_back(work: Work, logged: int) -> None:
    """To when the log was that long."""
    for entry in range(work.counts[LOGGED] - 2, logged - 1, -2):
        work.board[work.log[entry]] = work.log[entry + 1]
    work.counts[LOGGED] = logged


def play(work: Work, point: int, colour: int) -> bool:
    """On an empty point. False, and nothing is changed, if it is suicide or retakes a ko."""
    if point == work.board[KO]:
        return False
    logged, captured, victim = work.counts[LOGGED], 0, 0
    is_surrounded = neighbours(work, point, EMPTY) + neighbours(work, point, colour) == 0
    put(work, point, colour)
    for step in STEPS:
        if work.board[point + step] == -colour and flood(work, point + step, 1) == 0:
            captured, victim = captured + work.counts[STONES], point + step
            for index in range(work.counts[STONES]):
                put(work, work.stones[index], EMPTY)
    if flood(work, point, 1) == 0:
        take_back(work, logged)
        return False
    put(work, KO, victim if is_surrounded and captured == 1 else 0)
    return True
