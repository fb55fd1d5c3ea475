"""Which chains can be captured by a run of ataris, by the definition of KataGo's inputs.

The defender extends, or captures a neighbour. It has escaped once it has three liberties, or
two with the move, or if the attacker needs a ko.
"""

from typing import NamedTuple

from .chains import (
    DEEPEST_LADDER,
    EMPTY,
    KO,
    LOGGED,
    PITCH,
    POINTS,
    STEPS,
    STONES,
    Numbers,
    Work,
    flood,
    neighbours,
    play,
    put,
    take_back,
)

MOST_NODES = 25_000  # a ladder that takes longer to read is taken to fail
ESCAPES, CAPTURED, OPEN = range(3)
MOST_MOVES = 16 * DEEPEST_LADDER  # on the stack

LONG_LADDER = 10  # moves; a shorter run can be a sacrifice, and a search sees its end

# The bits of a point's mark.
LADDERED, STARTS_LADDER, READ = 1, 2, 4


class Stack(NamedTuple):
    moves: Numbers  # of all depths, end to end
    next: Numbers  # for each depth, a place in `moves`
    end: Numbers
    logged: Numbers
    chain: Numbers  # a copy of a flood's stones


STACK_SIZES = (MOST_MOVES + POINTS, *[DEEPEST_LADDER + 1] * 3, POINTS)


def mark_ladders(work: Work, stack: Stack, marks: Numbers, attacker: int, rows: int) -> None:
    """Marks the stones that are caught, and the moves with which `attacker` catches a chain."""
    deepest = 0
    for point in range(POINTS):
        marks[point] = 0
        deepest += 3 * (abs(work.board[point]) <= 1)
    for point in range(PITCH, (rows + 1) * PITCH):
        colour = work.board[point]
        if abs(colour) != 1 or marks[point]:
            continue
        liberties, is_caught = flood(work, point, 3), False
        if liberties == 1:
            is_caught = _is_caught(work, stack, point, deepest // 2)
        elif liberties == 2:
            for atari in (work.liberties[0], work.liberties[1]):
                if play(work, atari, -colour) and _is_caught(work, stack, point, deepest // 2):
                    is_caught = True
                    marks[atari] |= STARTS_LADDER * (colour != attacker)
                take_back(work, 0)
        flood(work, point, POINTS)
        for index in range(work.counts[STONES]):
            marks[work.stones[index]] = READ | LADDERED * is_caught


def is_long_and_lost(work: Work, stack: Stack, target: int) -> bool:
    """Whether a chain in atari can run, and is caught only far away."""
    stack.end[LONG_LADDER] = 0
    is_caught = _is_caught(work, stack, target, DEEPEST_LADDER)
    return is_caught and stack.end[LONG_LADDER] > 0  # moves were listed at that depth


def _is_caught(work: Work, stack: Stack, target: int, deepest: int) -> bool:
    """With the defender to move, as it is at every even depth."""
    defender, logged, depth, nodes = work.board[target], work.counts[LOGGED], 0, 0
    put(work, KO, 0)
    stack.next[0] = stack.end[0] = 0
    verdict = _list_defences(work, stack, target, 0)
    while nodes < MOST_NODES and (depth or verdict == OPEN):
        if verdict != OPEN:
            depth -= 1
            take_back(work, stack.logged[depth])
            if verdict == _loss_at(depth):
                verdict = OPEN
        elif stack.next[depth] == stack.end[depth]:
            verdict = _loss_at(depth)
        else:
            move, stack.logged[depth] = stack.moves[stack.next[depth]], work.counts[LOGGED]
            stack.next[depth] += 1
            if play(work, move, -defender if depth % 2 else defender):
                depth, nodes = depth + 1, nodes + 1
                stack.next[depth] = stack.end[depth] = stack.end[depth - 1]
                if depth >= deepest or stack.end[depth] >= MOST_MOVES:
                    verdict = CAPTURED
                elif depth % 2:
                    verdict = _list_ataris(work, stack, target, depth)
                else:
                    verdict = _list_defences(work, stack, target, depth)
    take_back(work, logged)
    return depth == 0 and verdict == CAPTURED


def _loss_at(depth: int) -> int:
    return ESCAPES if depth % 2 else CAPTURED


def _push(stack: Stack, depth: int, move: int) -> None:
    for index in range(stack.next[depth], stack.end[depth]):
        if stack.moves[index] == move:
            return
    stack.moves[stack.end[depth]] = move
    stack.end[depth] += 1


def _list_defences(work: Work, stack: Stack, target: int, depth: int) -> int:
    if work.board[KO] or flood(work, target, 2) == 2:
        return ESCAPES
    extension = work.liberties[0]
    if neighbours(work, extension, EMPTY) == 3:
        return ESCAPES
    _list_captures(work, stack, target, depth)
    _push(stack, depth, extension)
    return OPEN


def _list_captures(work: Work, stack: Stack, target: int, depth: int) -> None:
    """Of the chains beside the target, whose stones the last flood must have listed."""
    count = work.counts[STONES]
    for index in range(count):
        stack.chain[index] = work.stones[index]
    for index in range(count):
        for step in STEPS:
            near = stack.chain[index] + step
            if work.board[near] == -work.board[target] and flood(work, near, 2) == 1:
                _push(stack, depth, work.liberties[0])


def _list_ataris(work: Work, stack: Stack, target: int, depth: int) -> int:
    liberties = flood(work, target, 3)
    if liberties != 2:
        return ESCAPES if liberties == 3 else CAPTURED
    first, second = work.liberties[0], work.liberties[1]
    if neighbours(work, first, EMPTY) < neighbours(work, second, EMPTY):
        first, second = second, first
    room = neighbours(work, first, EMPTY)
    # A chain whose liberties are two kos dies: it can only ever hold one of them.
    if not room and _is_lost_ko(work, first, target) and _is_lost_ko(work, second, target):
        flood(work, target, POINTS)
        _list_captures(work, stack, target, depth)
        if stack.end[depth] == stack.next[depth]:
            return CAPTURED
        stack.end[depth] = stack.next[depth]
    _push(stack, depth, first)
    if room < 3 or abs(first - second) == 1 or abs(first - second) == PITCH:
        _push(stack, depth, second)
    return OPEN


def _is_lost_ko(work: Work, point: int, target: int) -> bool:
    """The attacker can take a ko here, and connecting it gains the defender no liberty."""
    logged, defender = work.counts[LOGGED], work.board[target]
    put(work, KO, 0)
    is_ko = play(work, point, -defender) and work.board[KO] != 0
    take_back(work, logged)
    put(work, KO, 0)
    gains = is_ko and play(work, point, defender) and flood(work, point, 3) == 3
    take_back(work, logged)
    return is_ko and not gains
