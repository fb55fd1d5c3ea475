"""Benson's algorithm: the chains that live even if their owner always passes, and their area.

A region is a connected set of points without the owner's stones. It is vital to a chain that
touches all its empty points. A chain needs two vital regions whose other neighbours live too.
"""

from typing import NamedTuple

from .chains import BORDER, EMPTY, POINTS, STEPS, Numbers, Work, flood, neighbours

# The bits of what is known of a region.
UNSAFE, HOLDS_OPPONENT, ONE_INNER_POINT, INNER_POINTS = 1, 2, 4, 8


class Parts(NamedTuple):
    """A chain or a region is named by one of its points."""

    name: Numbers  # by point
    facts: Numbers  # by name: a region's bits, or how many safe regions are vital to a chain
    vital: Numbers  # by a region's name, four places for the chains that it is vital to, or 0


PARTS_SIZES = (POINTS, POINTS, 4 * POINTS)


def mark_area(work: Work, parts: Parts, area: Numbers, suicide: bool) -> None:
    """Gives each point its owner's sign: pass-alive territory, dead stones and all; then empty
    regions that touch one colour only. The stones that are not decided get 0."""
    for point in range(POINTS):
        area[point] = 0
    for colour in (1, -1):
        if _find_parts(work, parts, colour, suicide):
            while _drop_weak_chains(work, parts, colour):
                pass
            _mark_owned(work, parts, area, colour)


def drop_seki_eyes(work: Work, area: Numbers) -> None:
    """From an `area` in which every stone has an owner. As in KataGo's count, a group is in seki if
    it touches a point of nobody's or has a stone in atari. Only its stones stay its own."""
    board = work.board
    for start in range(POINTS):
        colour = area[start]
        if abs(colour) != 1:
            continue
        is_seki = board[start] == colour and flood(work, start, 2) == 1
        for step in STEPS:
            is_seki |= board[start + step] == EMPTY and not area[start + step]
        area[start], work.stones[0], found = colour * (1 + is_seki), start, int(is_seki)
        while found:  # the points of a seki are marked by doubling
            found -= 1
            point = work.stones[found]
            for step in STEPS:
                if area[point + step] == colour:
                    area[point + step], work.stones[found] = 2 * colour, point + step
                    found += 1
    for point in range(POINTS):
        if abs(area[point]) == 2:
            area[point] = board[point] * (2 * board[point] == area[point])


def _find_parts(work: Work, parts: Parts, colour: int, suicide: bool) -> bool:
    """Gives whether the colour has any stone."""
    board, has_stones = work.board, False
    for point in range(POINTS):
        parts.name[point] = parts.facts[point] = 0
    for point in range(POINTS):
        if board[point] == colour and not parts.name[point]:
            _name_part(work, parts, point, colour)
            has_stones = True
    for region in range(POINTS):
        if board[region] == EMPTY and not parts.name[region]:
            for side in range(4):
                near = region + STEPS[side]
                chain = parts.name[near] if board[near] == colour else 0
                for earlier in range(side):
                    chain *= parts.vital[4 * region + earlier] != chain
                parts.vital[4 * region + side] = chain
            for index in range(_name_part(work, parts, region, colour)):
                _note_point(work, parts, work.stones[index], colour, suicide)
    return has_stones


def _name_part(work: Work, parts: Parts, start: int, colour: int) -> int:
    """Lists its points in `work.stones`, and counts them."""
    board, points, done, found = work.board, work.stones, 0, 1
    parts.name[start] = points[0] = start
    while done < found:
        for step in STEPS:
            near = points[done] + step
            is_alike = board[near] != BORDER and (board[near] == colour) == (board[start] == colour)
            if is_alike and not parts.name[near]:
                parts.name[near], points[found] = start, near
                found += 1
        done += 1
    return found


def _note_point(work: Work, parts: Parts, point: int, colour: int, suicide: bool) -> None:
    region, is_empty = parts.name[point], work.board[point] == EMPTY
    if not is_empty:
        parts.facts[region] |= HOLDS_OPPONENT
    if not neighbours(work, point, colour):
        is_second = parts.facts[region] & ONE_INNER_POINT
        parts.facts[region] |= INNER_POINTS if is_second else ONE_INNER_POINT
    # Where suicide is legal, the opponent can empty its own points again.
    if is_empty or suicide:
        for place in range(4 * region, 4 * region + 4):
            if parts.vital[place]:
                touches = False
                for step in STEPS:
                    touches |= parts.name[point + step] == parts.vital[place]
                parts.vital[place] *= touches


def _drop_weak_chains(work: Work, parts: Parts, colour: int) -> bool:
    """Gives whether that has made any more regions unsafe."""
    board, name, facts, has_changed = work.board, parts.name, parts.facts, False
    for point in range(POINTS):
        if board[point] == colour:
            facts[point] = 0
    for region in range(1, POINTS):
        if name[region] == region and board[region] == EMPTY and not facts[region] & UNSAFE:
            for place in range(4 * region, 4 * region + 4):
                facts[parts.vital[place]] += 1
    for point in range(POINTS):
        if board[point] == colour and facts[name[point]] < 2:
            for step in STEPS:
                region = name[point + step]
                if board[region] == EMPTY and not facts[region] & UNSAFE:
                    facts[region] |= UNSAFE
                    has_changed = True
    return has_changed


def _mark_owned(work: Work, parts: Parts, area: Numbers, colour: int) -> None:
    for point in range(POINTS):
        if parts.name[point]:
            facts = parts.facts[parts.name[point]]
            if work.board[point] == colour:
                is_owned = facts >= 2
            elif facts & HOLDS_OPPONENT:
                is_owned = not facts & (UNSAFE | INNER_POINTS)
            else:
                is_owned = not facts & UNSAFE or not area[point]
            if is_owned:
                area[point] = colour
