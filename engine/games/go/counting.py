"""What the rules alone say of a board, on the host: sure owners, seki and lost ladders."""

import numpy as np

from ..grid import parts_of, with_neighbours
from .areas import GROUP_TAX
from .chains import EMPTY, POINTS, WORK_SIZES, Work, flood, neighbours, point_of, set_up
from .ladders import STACK_SIZES, Stack, is_long_and_lost
from .pass_alive import PARTS_SIZES, Parts, mark_area

LARGEST_SEKI_EYE = 6  # a larger one makes two
MOST_OPEN_SHARE = 0.2  # of neutral points; with more, the game is too young to have a seki


def sure_owners(stones: np.ndarray, suicide: bool) -> np.ndarray:
    """The sign of whoever each stone belongs to however long its owner passes, or 0."""
    area = [0] * POINTS
    mark_area(_work_on(stones), Parts(*([0] * size for size in PARTS_SIZES)), area, suicide)
    return np.array(area)[points_of(stones)] * np.abs(stones)


def area_of(stones: np.ndarray) -> np.ndarray:
    area = stones.copy()
    for part in parts_of(stones == 0):
        area[part] = np.sum(np.unique(stones[with_neighbours(part)]))
    return area


def seki(stones: np.ndarray, area: np.ndarray) -> np.ndarray:
    """The stones and eyes of the groups in seki, on a board without dead stones.

    They have too few eyes to live alone, and share a liberty that neither side can fill.
    """
    found = np.zeros(stones.shape, bool)
    if np.mean(area == 0) > MOST_OPEN_SHARE:
        return found
    eyes = (area != 0) & (stones == 0) & ~false_eyes(stones, area)
    walled = _with_walls_extended(area, eyes)
    owners = _with_neutral_points_filled(np.where(area == 0, walled, stones), walled)
    groups = [part for sign in (1, -1) for part in parts_of(owners == sign)]
    for shared in parts_of(owners == 0):
        around = [group for group in groups if (group & with_neighbours(shared)).any()]
        weak = [group for group in around if not _has_two_eyes(group & eyes)]
        if len({owners[group][0] for group in weak}) == 2:
            found |= np.any(weak, 0)
    return found & (area != 0)


def false_eyes(stones: np.ndarray, area: np.ndarray) -> np.ndarray:
    """The points of an area at which its owner will have to connect once the neutral points are
    filled, even if it fills them all itself. The board has no dead stones."""
    found = np.zeros(stones.shape, bool)
    for sign in (1, -1):
        own, free = (stones == sign) | (area == 0), (area == sign) & (stones == 0)
        while links := [
            link
            for chain in parts_of(own)
            if (link := with_neighbours(chain) & free).sum() == 1
            and (with_neighbours(link) & own & ~chain).any()
        ]:
            own, free = own | np.any(links, 0), free & ~np.any(links, 0)
        for chain in parts_of(own):  # one that has filled its last eye is in seki
            found |= chain & (area == sign) & (stones == 0) & (with_neighbours(chain) & free).any()
    return found


def group_tax(area: np.ndarray) -> int:
    """Black's less White's: each group pays for the two eyes that it could never fill."""
    return GROUP_TAX * (len(parts_of(area > 0)) - len(parts_of(area < 0)))


def lost_ladders(stones: np.ndarray, in_atari: np.ndarray) -> list[int]:
    """The cells that extend the chains `in_atari` along a long ladder that catches them."""
    work, points, cells = _work_on(stones), points_of(stones), []
    stack = Stack(*([0] * size for size in STACK_SIZES))
    for chain in parts_of(in_atari):
        target = int(points[chain][0])
        flood(work, target, 1)
        extension = work.liberties[0]
        if is_long_and_lost(work, stack, target):
            cells += np.flatnonzero(points == extension).tolist()
    return cells


def _has_two_eyes(eye_space: np.ndarray) -> bool:
    return eye_space.sum() > LARGEST_SEKI_EYE or len(parts_of(eye_space)) > 1


def _with_walls_extended(area: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    """`area`, with the neutral points that groups with two eyes can reach, and fill first."""
    neutral, extended = parts_of(area == 0), area.copy()
    for sign in (1, -1):
        for group in parts_of(area == sign):
            if _has_two_eyes(group & eyes):
                around = with_neighbours(group)
                for part in neutral:
                    extended[part & (extended == 0) & (part & around).any()] = sign
    return extended


def _with_neutral_points_filled(stones: np.ndarray, area: np.ndarray) -> np.ndarray:
    """`area`, once each side has extended wherever that does not put it in atari."""
    work, points, has_filled = _work_on(stones), points_of(stones), True
    while has_filled:
        has_filled = False
        for point in points[area == 0].tolist():
            for colour in (1, -1):
                if work.board[point] == EMPTY and neighbours(work, point, colour):
                    work.board[point] = colour
                    is_safe = flood(work, point, 2) == 2
                    work.board[point], has_filled = colour * is_safe, has_filled or is_safe
    return np.where(area == 0, np.array(work.board)[points], area)


def _work_on(stones: np.ndarray) -> Work:
    work = Work(*([0] * size for size in WORK_SIZES))
    set_up(work, stones.ravel().tolist(), 0, *stones.shape)
    return work


def points_of(stones: np.ndarray) -> np.ndarray:
    cells = range(stones.size)
    return np.reshape([point_of(cell, stones.shape[1]) for cell in cells], stones.shape)
