"""Virtual connections by H-search (Anshelevich), with Pawlewicz and Hayward's limits on its lists.

A point is an empty cell, a group or an edge. A full connection joins two points even if the
opponent moves first, and a semi-connection does so after a move at its key. Each needs only the
empty cells of its carrier.

- AND: two full connections that meet at a point and share no cell make a full connection if the
  point is a group, and a semi-connection if it is empty.
- OR: semi-connections with no cell common to all of them make a full connection.

Given `gains`, two carriers may also share cells that a stone on one of the three points captures
or kills. Such a connection is as good for winning the game, though the points may stay apart.

Lists and work are bounded, so connections can be missed, but none that is found is false.
"""

from typing import NamedTuple

import numpy as np

from ..knowledge import members
from .bitsets import (
    Pointer,
    SetArray,
    Words,
    has,
    inner,
    kernel,
    lowest,
    minus,
    numbers_in,
    plus,
    sets_in,
    size,
    words_for,
)

MOST_FULLS, MOST_SEMIS, MOST_PAIRS = 12, 32, 16_384
MOST_WORK = 1_000_000  # pairs of fulls that the AND rule looks at
# Larger connections between two empty cells would be most of the work, and are seldom of use.
LOOSE_CARRIER_LIMIT = 10
ROW = MOST_FULLS + MOST_SEMIS  # a pair's carriers: the fulls, then the semis

# A pair's numbers. JOINED counts the fulls that have been through the AND rule.
ONE_END, OTHER_END, FULLS, JOINED, SEMIS, HAS_NEW_SEMI, IS_WAITING, KEYS = range(8)
FIELDS = KEYS + MOST_SEMIS
NO_PAIR, THE_END = 0, -1
PAIRS_USED, QUEUE_START, QUEUE_END, WORK_LEFT, LOOSE_LIMIT, QUEUE = range(6)
NOTHING, EMPTY, STONES, PARTNERS = range(4)


class Connection(NamedTuple):
    carrier: int
    key: int | None = None  # None for a full connection


class _Web(NamedTuple):
    vertices: int
    sets: Pointer  # NOTHING, EMPTY, STONES, then for each point those that it has JOINED fulls with
    gains: Pointer  # [vertices]
    pair_of: Pointer  # [vertices, vertices]
    pairs: Pointer  # [pairs, FIELDS]
    carriers: Pointer  # [pairs, ROW]
    agenda: Pointer  # counters, then a ring of the pairs that have something new


class Connections:
    """One colour's. `touching` has a set for each cell, then for Black's two edges and White's."""

    def __init__(self, touching: list[int], colour: int) -> None:
        count = len(touching)
        self._colour, self._cells, self._words = colour, count - 4, words_for(count)
        self.edges = (self._cells + 2 * colour, self._cells + 2 * colour + 1)
        self.points = np.zeros(count, np.int64)  # the vertex that stands for each vertex's group
        pairs = min(count * count // 2, MOST_PAIRS)
        self._touching = SetArray(count, self._words)
        for vertex, others in enumerate(touching):
            self._touching[vertex] = others
        self._no_gains = SetArray(count, self._words)
        self._sets = SetArray(PARTNERS + count, self._words)
        self._carriers = SetArray(pairs * ROW, self._words)
        self._pair_of = np.zeros((count, count), np.int64)
        self._pairs = np.zeros((pairs, FIELDS), np.int64)
        self._agenda = np.zeros(QUEUE + MOST_PAIRS, np.int64)

    def build(
        self, stones: tuple[int, int], gains: SetArray | None, until: int, work: int = MOST_WORK
    ) -> None:
        """`until` is SEMIS or FULLS, to stop once the edges have such a connection, or THE_END."""
        self._sets[EMPTY] = (1 << self._cells) - 1 & ~(stones[0] | stones[1])
        self._sets[STONES] = stones[self._colour] | 0b11 << self.edges[0]
        self._pair_of.fill(NO_PAIR)
        loose_limit = self._cells if until == THE_END else LOOSE_CARRIER_LIMIT
        self._agenda[:QUEUE] = (0, 0, 0, work, loose_limit)
        arrays = (self.points, self._pair_of, self._pairs, self._agenda)
        memories = (
            self._touching.memory,
            self._sets.memory,
            (gains or self._no_gains).memory,
            self._carriers.memory,
        )
        _search(*memories, *arrays, self.edges[0], until, self._words)

    def fulls(self, one: int, other: int) -> list[Connection]:
        if self.points[one] == self.points[other]:
            return [Connection(0)]
        pair = int(self._pair_of[self.points[one], self.points[other]])
        return [Connection(self._carriers[pair * ROW + i]) for i in range(self._pairs[pair, FULLS])]

    def semis(self, one: int, other: int) -> list[Connection]:
        pair = int(self._pair_of[self.points[one], self.points[other]])
        keys = self._pairs[pair, KEYS : KEYS + self._pairs[pair, SEMIS]].tolist()
        start = pair * ROW + MOST_FULLS
        return [Connection(self._carriers[start + i], key) for i, key in enumerate(keys)]


@kernel
def _search(
    touching: np.ndarray,
    sets: np.ndarray,
    gains: np.ndarray,
    carriers: np.ndarray,
    points: np.ndarray,
    pair_of: np.ndarray,
    pairs: np.ndarray,
    agenda: np.ndarray,
    first_edge: int,
    until: int,
    words: Words,
) -> None:
    web = _Web(
        len(points),
        sets_in(sets, words),
        sets_in(gains, words),
        numbers_in(pair_of),
        numbers_in(pairs),
        sets_in(carriers, words),
        numbers_in(agenda),
    )
    _connect_neighbours(web, sets_in(touching, words), numbers_in(points), first_edge)
    if points[first_edge + 1] == first_edge:
        return
    counters = web.agenda
    while counters[QUEUE_START] < counters[QUEUE_END] and counters[WORK_LEFT] > 0:
        pair = counters[QUEUE + counters[QUEUE_START] % MOST_PAIRS]
        counters[QUEUE_START] += 1
        row = pair * FIELDS
        if web.pairs[row + HAS_NEW_SEMI]:
            web.pairs[row + HAS_NEW_SEMI] = 0
            _or_rule(web, pair)
        web.pairs[row + IS_WAITING] = 0
        if web.pairs[row + JOINED] < web.pairs[row + FULLS]:
            for end in range(2):
                middle = web.pairs[row + ONE_END + end]
                if middle < web.vertices - 4:  # not an edge
                    _and_rule(web, pair, web.pairs[row + OTHER_END - end], middle)
            web.pairs[row + JOINED] = web.pairs[row + FULLS]
        across = web.pair_of[first_edge * web.vertices + first_edge + 1] * FIELDS
        if until != THE_END and (web.pairs[across + FULLS] or web.pairs[across + until]):
            return


@inner
def _connect_neighbours(web: _Web, touching: Pointer, points: Pointer, first_edge: int) -> None:
    nothing, empty, stones = web.sets[NOTHING], web.sets[EMPTY], web.sets[STONES]
    for vertex in range(web.vertices):
        points[vertex] = vertex
        web.sets[PARTNERS + vertex] = nothing
    while stones:
        edge = first_edge if has(stones, first_edge) else first_edge + 1
        point = edge if has(stones, edge) else lowest(stones)
        reached = plus(nothing, point)
        while reached & stones:
            stone = lowest(reached & stones)
            points[stone] = point
            stones, reached = minus(stones, stone), reached | touching[stone]
        for cell in members(reached & empty):
            _add_full(web, _pair(web, point, cell), nothing)
            # This is all that the AND rule may do through an edge: more costs much and adds little.
            beside = reached if point >= first_edge else nothing
            for other in members(minus(beside & empty, cell)):
                _add_full(web, _pair(web, cell, other), nothing)
    for cell in members(empty):
        for other in members(touching[cell] & empty):
            _add_full(web, _pair(web, cell, other), nothing)


@inner
def _pair(web: _Web, one: int, other: int) -> int:
    """NO_PAIR if there is no room for a new one."""
    pair = web.pair_of[one * web.vertices + other]
    if pair == NO_PAIR and web.agenda[PAIRS_USED] < MOST_PAIRS - 1:
        web.agenda[PAIRS_USED] += 1
        pair = web.agenda[PAIRS_USED]
        web.pair_of[one * web.vertices + other] = web.pair_of[other * web.vertices + one] = pair
        for field in range(KEYS):
            web.pairs[pair * FIELDS + field] = 0
        web.pairs[pair * FIELDS + ONE_END], web.pairs[pair * FIELDS + OTHER_END] = one, other
    return pair


@inner
def _enqueue(web: _Web, pair: int) -> None:
    """Two groups go first, so that a large board's work does not run out before their turn."""
    row, empty = pair * FIELDS, web.sets[EMPTY]
    if web.pairs[row + IS_WAITING]:
        return
    web.pairs[row + IS_WAITING] = 1
    if has(empty, web.pairs[row + ONE_END]) or has(empty, web.pairs[row + OTHER_END]):
        web.agenda[QUEUE + web.agenda[QUEUE_END] % MOST_PAIRS] = pair
        web.agenda[QUEUE_END] += 1
    else:
        web.agenda[QUEUE_START] -= 1
        web.agenda[QUEUE + web.agenda[QUEUE_START] % MOST_PAIRS] = pair


@inner
def _is_redundant(web: _Web, start: int, count: int, carrier: int) -> bool:
    """Whether one of these carriers lies within the new one."""
    index = start
    while index < start + count and web.carriers[index] & ~carrier:
        index += 1
    return index < start + count


@inner
def _add_full(web: _Web, pair: int, carrier: int) -> None:
    """It is kept if it improves on another, or avoids a cell that all the others need."""
    row, start, common = pair * FIELDS, pair * ROW, ~web.sets[NOTHING]
    count, joined = web.pairs[row + FULLS], web.pairs[row + JOINED]
    kept = kept_joined = 0
    if _is_redundant(web, start, count, carrier):
        return
    for index in range(count):
        old = web.carriers[start + index]
        if carrier & ~old:
            web.carriers[start + kept] = old
            common &= old
            kept += 1
            kept_joined += index < joined
    if pair != NO_PAIR and kept < MOST_FULLS and (kept < count or bool(common & ~carrier)):
        web.carriers[start + kept] = carrier
        web.pairs[row + FULLS], web.pairs[row + JOINED] = kept + 1, kept_joined
        _enqueue(web, pair)


@inner
def _add_semi(web: _Web, pair: int, carrier: int, key: int) -> None:
    """In a list with no room, it takes the place of a larger one."""
    row, start, kept = pair * FIELDS, pair * ROW + MOST_FULLS, 0
    count, common = web.pairs[row + SEMIS], ~web.sets[NOTHING]
    is_no_better_than_full = _is_redundant(web, pair * ROW, web.pairs[row + FULLS], carrier)
    if is_no_better_than_full or _is_redundant(web, start, count, carrier):
        return
    for index in range(count):
        old = web.carriers[start + index]
        if carrier & ~old:
            web.carriers[start + kept] = old
            web.pairs[row + KEYS + kept] = web.pairs[row + KEYS + index]
            common &= old
            kept += 1
    place = kept
    if kept >= MOST_SEMIS:
        largest = 0 if common & ~carrier else size(carrier)
        for index in range(kept):
            if size(web.carriers[start + index]) > largest:
                place, largest = index, size(web.carriers[start + index])
        if place == kept:
            return
    if pair != NO_PAIR:
        web.carriers[start + place], web.pairs[row + KEYS + place] = carrier, key
        web.pairs[row + SEMIS], web.pairs[row + HAS_NEW_SEMI] = kept + (place == kept), 1
        _enqueue(web, pair)


@inner
def _and_rule(web: _Web, pair: int, end: int, middle: int) -> None:
    """Extend the pair's new fulls through `middle`, by those that are already JOINED."""
    is_key, at_end = has(web.sets[EMPTY], middle), plus(web.sets[NOTHING], end)
    at_middle, limit = plus(web.sets[NOTHING], middle), web.agenda[LOOSE_LIMIT]
    loose = web.sets[EMPTY if has(web.sets[EMPTY], end) else NOTHING]
    for index in range(web.pairs[pair * FIELDS + JOINED], web.pairs[pair * FIELDS + FULLS]):
        first = web.carriers[pair * ROW + index]
        taken = first | at_end
        ruled_out = taken | loose if size(first) >= limit else taken
        for far in members(web.sets[PARTNERS + middle] & ~ruled_out):
            known = web.pair_of[end * web.vertices + far]
            if web.pairs[known * FIELDS + FULLS] and not web.carriers[known * ROW]:
                continue  # they touch
            is_loose = has(loose, far)
            onward = web.pair_of[middle * web.vertices + far]
            web.agenda[WORK_LEFT] -= web.pairs[onward * FIELDS + JOINED]
            for other in range(web.pairs[onward * FIELDS + JOINED]):
                second = web.carriers[onward * ROW + other]
                carrier, shared = first | second, second & taken
                if shared:
                    if shared & ~(web.gains[middle] | web.gains[end] | web.gains[far]):
                        continue
                    for point in (middle, end, far):
                        if shared & web.gains[point]:
                            carrier, shared = carrier | web.gains[point], shared & ~web.gains[point]
                    carrier = minus(minus(carrier, end), far)
                if is_loose and size(carrier) >= limit:
                    continue
                if is_key:
                    _add_semi(web, _pair(web, end, far), carrier | at_middle, middle)
                else:
                    _add_full(web, _pair(web, end, far), carrier)
    web.sets[PARTNERS + middle] |= at_end


@inner
def _or_rule(web: _Web, pair: int) -> None:
    """Look for a first full, and then for one that avoids each cell that all the fulls need."""
    nothing, avoided = web.sets[NOTHING], web.sets[NOTHING]
    untried = web.sets[EMPTY]
    while True:
        carrier = _union_without(web, pair, avoided)
        if carrier:
            _add_full(web, pair, carrier)
        elif not avoided:
            return
        for index in range(web.pairs[pair * FIELDS + FULLS]):
            untried &= web.carriers[pair * ROW + index]
        if not untried:
            return
        avoided = plus(nothing, lowest(untried))
        untried &= ~avoided


@inner
def _union_without(web: _Web, pair: int, avoided: int) -> int:
    """A small union of semis that have no common cell and miss `avoided`; or the empty set."""
    start, union = pair * ROW + MOST_FULLS, web.sets[NOTHING]
    end, common = start + web.pairs[pair * FIELDS + SEMIS], ~union
    for index in range(start, end):
        if not web.carriers[index] & avoided:
            common &= web.carriers[index]
    if common:
        return union
    common = ~union
    while common:
        best, lowest_cost = start, 1 << 30
        for index in range(start, end):
            semi = web.carriers[index]
            if common & ~semi and not semi & avoided:
                cost = size(semi & ~union)
                if cost < lowest_cost:
                    best, lowest_cost = index, cost
        union, common = union | web.carriers[best], common & web.carriers[best]
    return union
