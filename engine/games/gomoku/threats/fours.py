"""Wins by continuous fours (VCF), and the moves that could stop one that is threatened."""

from typing import NamedTuple

from . import table
from .board import (
    CLOSED_FIVE_WINS,
    EMPTY,
    FIVES,
    FORCING,
    HEIGHT,
    NOWHERE,
    ORIGIN,
    PITCH,
    POINTS,
    REACH,
    STEPS,
    STRENGTH,
    WIDTH,
    Board,
    Numbers,
    five_count,
    five_point,
    is_surely_foul,
    list_blocks,
    made_by,
    may_be_foul,
    pattern_of,
    put,
)

MOST_FOURS, MOST_CELLS = 30, 20 * 20
NO_THREAT = -1
# The places of `Fours.counts`. The last is the length of the threat that was found last.
NODES, MOST_NODES, STAMP, THREAT_PLIES = range(4)


class Fours(NamedTuple):
    counts: Numbers
    moves: Numbers  # those of each depth in turn
    untried: Numbers  # by depth, places in `moves`
    ends: Numbers
    line: Numbers  # fours and their blocks
    blocks: Numbers
    zone: Numbers  # by point, the stamp of the last threat that a stone there might stop


FOURS_SIZES = (16, MOST_CELLS + 32 * MOST_FOURS, MOST_FOURS, MOST_FOURS, 2 * MOST_FOURS, 16, POINTS)


def win_by_fours(board: Board, fours: Fours, attacker: int, is_threat: bool) -> int:
    """The plies to five or 0, for an attacker who is to move and cannot make it at once.

    A threat must hold after one more stone of the defender's. That could lift a foul anywhere,
    so there the defender may block on any point.
    """
    defender, depth, last_node = 1 - attacker, 0, fours.counts[NODES] + fours.counts[MOST_NODES]
    fours.untried[0], fours.ends[0] = 0, _list_fours(board, fours.moves, 0, attacker, NOWHERE)
    while True:
        if fours.untried[depth] == fours.ends[depth] or fours.counts[NODES] >= last_node:
            if depth == 0:
                return 0
            depth -= 1
            put(board, fours.line[2 * depth + 1], EMPTY)
            put(board, fours.line[2 * depth], EMPTY)
            continue
        move = fours.line[2 * depth] = fours.moves[fours.untried[depth]]
        fours.untried[depth] += 1
        fours.counts[NODES] += 1
        put(board, move, attacker + 1)
        blocks = list_blocks(board, defender, fours.blocks, 0)
        block = fours.line[2 * depth + 1] = fours.blocks[0]
        if blocks == 0 or (
            blocks == 1 and not is_threat and is_surely_foul(board, block, defender)
        ):
            return _taken_back(board, fours, attacker, depth, is_threat)
        if blocks > 1 or depth + 1 == MOST_FOURS:
            put(board, move, EMPTY)
            continue
        put(board, block, defender + 1)
        depth += 1
        fours.untried[depth] = fours.ends[depth - 1]
        fours.ends[depth] = _list_fours(board, fours.moves, fours.untried[depth], attacker, move)


def list_defences(board: Board, fours: Fours, attacker: int, moves: Numbers, end: int) -> int:
    """Appends the defender's moves, but for some that lose by fours. Gives the new end, or
    NO_THREAT if the attacker would not win so after a pass."""
    defender, first = 1 - attacker, end
    if five_count(board, defender):
        return NO_THREAT
    if five_count(board, attacker):
        fours.counts[THREAT_PLIES] = 1
        end = list_blocks(board, defender, moves, end)
        return first if end == first + 1 and is_surely_foul(board, moves[first], defender) else end
    fours.counts[STAMP] += 1
    plies = fours.counts[THREAT_PLIES] = win_by_fours(board, fours, attacker, True)
    if not plies:
        return NO_THREAT
    for row in range(board.rules[HEIGHT]):
        for point in range(ORIGIN + row * PITCH, ORIGIN + row * PITCH + board.rules[WIDTH]):
            is_four = made_by(board, point, defender) & FORCING != 0
            matters = is_four | (fours.zone[point] == fours.counts[STAMP])
            if (
                matters
                and board.stones[point] == EMPTY
                and not is_surely_foul(board, point, defender)
            ):
                moves[end] = point
                end += 1
    return end


def _list_fours(board: Board, moves: Numbers, first: int, attacker: int, last: int) -> int:
    """A four that owes nothing to the `last` could have come before it, and is left out."""
    end = first
    if five_count(board, 1 - attacker):
        if five_count(board, 1 - attacker) == 1:
            end = _if_four(board, moves, first, end, attacker, five_point(board, 1 - attacker))
    elif last == NOWHERE:
        for row in range(board.rules[HEIGHT]):
            for point in range(ORIGIN + row * PITCH, ORIGIN + row * PITCH + board.rules[WIDTH]):
                if made_by(board, point, attacker) & FORCING:
                    end = _if_four(board, moves, first, end, attacker, point)
    else:
        for step in STEPS:
            for point in range(last - (REACH - 1) * step, last + REACH * step, step):
                if made_by(board, point, attacker) & FORCING:
                    end = _if_four(board, moves, first, end, attacker, point)
    return end


def _if_four(board: Board, moves: Numbers, first: int, end: int, attacker: int, point: int) -> int:
    """Puts it among the moves, of which the strongest come first."""
    made = made_by(board, point, attacker)
    if board.stones[point] != EMPTY or not made & FORCING or may_be_foul(made):
        return end
    place = end
    while place > first and made_by(board, moves[place - 1], attacker) & STRENGTH < made & STRENGTH:
        moves[place] = moves[place - 1]
        place -= 1
    moves[place] = point
    return end + 1


def _taken_back(board: Board, fours: Fours, attacker: int, depth: int, is_threat: bool) -> int:
    """Stores a won line, and gives its plies. A threat's zone gets the points of the line and of
    its fives, and those on which the defender's blocks would help a stone to a four."""
    if is_threat:
        _mark(board, fours, fours.line[2 * depth], attacker, FIVES)
    plies = 1
    for ply in range(2 * depth, -1, -1):
        point = fours.line[ply]
        if is_threat:
            fours.zone[point] = fours.counts[STAMP]
            if ply % 2:
                _mark(board, fours, point, 1 - attacker, FORCING)
            elif not board.rules[CLOSED_FIVE_WINS]:
                _mark_ends(board, fours, point, attacker)
        put(board, point, EMPTY)
        if ply % 2 == 0:
            plies += 2
            table.store(board, attacker, attacker, 0, table.INFINITE, point, plies)
    return plies


def _mark(board: Board, fours: Fours, middle: int, colour: int, patterns: int) -> None:
    for step in STEPS:
        for point in range(middle - REACH * step, middle + (REACH + 1) * step, step):
            if made_by(board, point, colour) & patterns:
                fours.zone[point] = fours.counts[STAMP]


def _mark_ends(board: Board, fours: Fours, four: int, attacker: int) -> None:
    """Where closed ends spoil a five, the whole line of a four."""
    for direction in range(4):
        if pattern_of(board, four, direction, attacker) & FORCING:
            for far in range(-REACH, REACH + 1):
                fours.zone[four + far * STEPS[direction]] = fours.counts[STAMP]
