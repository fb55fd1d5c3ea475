"""Renju's forbidden points as the rule book defines them, one point at a time.

It needs no JAX, so a Gomocup brain can show and avoid them while the engine is still loading.
"""

from collections.abc import Set

Cell = tuple[int, int]
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
FIVE = 5


def is_foul(black: Set[Cell], empty: Set[Cell], cell: Cell) -> bool:
    black, empty = black | {cell}, empty - {cell}
    lengths = [_run(black, cell, way)[0] for way in DIRECTIONS]
    if max(lengths) >= FIVE:
        return FIVE not in lengths
    if sum(_fours(black, empty, cell, way) for way in DIRECTIONS) > 1:
        return True
    threes = [
        [end for end in _run(black, cell, way)[1] if _makes_straight_four(black, empty, end, way)]
        for way in DIRECTIONS
    ]
    if sum(map(bool, threes)) < 2:
        return False

    def is_quiet(end: Cell) -> bool:
        makes_five = any(_makes_five(black, empty, end, way) for way in DIRECTIONS)
        return not makes_five and not is_foul(black, empty, end)

    return sum(any(map(is_quiet, ends)) for ends in threes) > 1


def _run(black: Set[Cell], cell: Cell, way: Cell) -> tuple[int, list[Cell]]:
    """The length of the run that a stone on this cell is or would be in, and the cells beyond."""
    length, ends = 1, []
    for sign in (1, -1):
        end = cell
        while (end := (end[0] + sign * way[0], end[1] + sign * way[1])) in black:
            length += 1
        ends.append(end)
    return length, ends


def _makes_five(black: Set[Cell], empty: Set[Cell], cell: Cell, way: Cell) -> bool:
    return cell in empty and _run(black, cell, way)[0] == FIVE


def _fours(black: Set[Cell], empty: Set[Cell], cell: Cell, way: Cell) -> int:
    """Through a stone. A straight four counts once."""
    length, ends = _run(black, cell, way)
    fives = sum(_makes_five(black, empty, end, way) for end in ends)
    return min(fives, 1) if length == FIVE - 1 else fives


def _makes_straight_four(black: Set[Cell], empty: Set[Cell], cell: Cell, way: Cell) -> bool:
    length, ends = _run(black, cell, way)
    is_four = cell in empty and length == FIVE - 1
    return is_four and all(_makes_five(black | {cell}, empty, end, way) for end in ends)
