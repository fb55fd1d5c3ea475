"""The enclosed parts of a board in which life and death can be read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..grid import parts_of, with_neighbours

MOST_EMPTY_POINTS = 16  # of an arena
MOST_POINTS = 90
LARGEST_DOUBTFUL_ROOM = 7  # empty points; more make two eyes
MOST_STONES_IN_AN_EYE = 2  # more may be a group in seki


class Arena(NamedTuple):
    points: np.ndarray  # [height, width]. The stones around them are taken to be safe
    chains: list[np.ndarray]  # those to be read


class _Room(NamedTuple):
    """Connected points that are empty or hold dead stones."""

    points: np.ndarray
    chains: set[int]  # the living ones beside it
    is_open: bool  # too large to be read
    eyes: int  # that it gives those chains


def arenas_of(stones: np.ndarray, dead: np.ndarray, sure: np.ndarray) -> Iterator[Arena]:
    """One for each room with `dead` stones and each other group, unless it is too large.

    It reaches as far as chains that are `sure`, or that have two eyes outside it.
    """
    living = stones * ~dead
    chains = [*parts_of(living > 0), *parts_of(living < 0)]
    numbers = sum(((k + 1) * chain for k, chain in enumerate(chains)), np.full(stones.shape, -1))
    colours = [int(stones[chain][0]) for chain in chains]

    def beside(points: np.ndarray) -> set[int]:
        return set(numbers[with_neighbours(points) & ~points].tolist()) - {-1}

    def room_of(points: np.ndarray) -> _Room:
        around, empty = beside(points), int(np.sum(points & (stones == 0)))
        is_owned = len({colours[k] for k in around}) == 1
        is_eye = np.sum(points & dead) <= MOST_STONES_IN_AN_EYE
        eyes = is_owned * (2 if empty > LARGEST_DOUBTFUL_ROOM else int(is_eye))
        return _Room(points, around, empty > MOST_EMPTY_POINTS, eyes)

    rooms, touching = list(map(room_of, parts_of(living == 0))), list(map(beside, chains))
    proven = {k for k, chain in enumerate(chains) if sure[chain].any()}

    def enclosure(inner_rooms: set[int], inner_chains: set[int]) -> np.ndarray | None:
        while True:
            inner_rooms = inner_rooms | {k for k, r in enumerate(rooms) if r.chains & inner_chains}
            if any(rooms[k].is_open for k in inner_rooms):
                return None
            near = set().union(*(rooms[k].chains for k in inner_rooms))
            near = near.union(*(touching[k] for k in inner_chains)) - inner_chains - proven
            outer = [room for k, room in enumerate(rooms) if k not in inner_rooms]
            if not (weak := near - _safe_chains(outer)):
                parts = [rooms[k].points for k in inner_rooms] + [chains[k] for k in inner_chains]
                return np.any(parts, 0)
            inner_chains = inner_chains | weak

    groups = {frozenset(_group_of(k, rooms)) for k in range(len(chains)) if k not in proven}
    subjects = [
        (
            enclosure({k}, set()),
            [*parts_of(doubted & (stones > 0)), *parts_of(doubted & (stones < 0))],
        )
        for k, room in enumerate(rooms)
        if (doubted := room.points & dead & ~sure).any()
    ]
    subjects += [
        (enclosure(set(), set(group) - proven), [chains[k] for k in sorted(group - proven)])
        for group in sorted(groups, key=min)
    ]
    for points, doubted_chains in subjects:
        if points is not None and _is_readable(points, stones):
            yield Arena(points, doubted_chains)


def _is_readable(points: np.ndarray, stones: np.ndarray) -> bool:
    return points.sum() <= MOST_POINTS and np.sum(points & (stones == 0)) <= MOST_EMPTY_POINTS


def _group_of(chain: int, rooms: Sequence[_Room]) -> set[int]:
    """The chains that share its eyes, or theirs."""
    group, size = {chain}, 0
    while len(group) > size:
        size = len(group)
        group = group.union(*(room.chains for room in rooms if room.eyes and room.chains & group))
    return group


def _safe_chains(rooms: Sequence[_Room]) -> set[int]:
    """Those with two eyes. A small eye is false unless all the chains around it are safe."""
    safe = set().union(*(room.chains for room in rooms))
    while True:
        eyes = Counter[int]()
        for room in rooms:
            is_large = room.is_open or room.eyes > 1
            eyes.update(
                dict.fromkeys(room.chains, 2 if is_large else room.eyes * (room.chains <= safe))
            )
        if (kept := {k for k in safe if eyes[k] >= 2}) == safe:
            return safe
        safe = kept
