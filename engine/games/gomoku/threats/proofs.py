"""Wins by continuous threats (VCT), by depth-first proof-number search.

Each of the attacker's moves threatens five or a win by fours. The defender tries every move that
might stop it, and every four of its own. The attacker moves at even depths.
"""

from typing import NamedTuple

from . import table
from .board import (
    EMPTY,
    FORCING,
    HEIGHT,
    NOWHERE,
    OPEN_FOURS,
    OPEN_THREE,
    OPEN_THREES,
    OPEN_TWOS,
    ORIGIN,
    PITCH,
    REACH,
    THREES,
    WIDTH,
    Board,
    Numbers,
    five_count,
    five_point,
    made_by,
    may_be_foul,
    put,
)
from .fours import MOST_CELLS, NO_THREAT, NODES, THREAT_PLIES, Fours, list_defences, win_by_fours
from .table import INFINITE, MISSING

DEEPEST, MOST_MOVES = 60, 4096
# Numbers to win, tuned for the most wins found in 200 positions: of a four or a three that also
# makes a lesser line, what is added if it makes none or is aside from the attack, and at each move.
WITH_FOUR, WITH_THREE, ALONE, ASIDE, EACH_ATTACK = 4, 3, 4, 5, 1


class Proofs(NamedTuple):
    # The moves of each depth in turn, with their numbers for the side that makes them.
    moves: Numbers
    to_win: Numbers
    to_lose: Numbers
    plies: Numbers  # after a move of a proven attack
    # By depth.
    firsts: Numbers  # places in `moves`, like the next
    chosen: Numbers
    win_limits: Numbers
    loss_limits: Numbers
    threat_plies: Numbers


PROOFS_SIZES = (*[MOST_MOVES] * 4, *[DEEPEST + 4] * 5)


def prove(board: Board, fours: Fours, proofs: Proofs, attacker: int, nodes: int) -> int:
    """The plies to five or 0, for an attacker who is to move and cannot make it at once.

    The table then has the first move. With no nodes, only fours are read.
    """
    entry = table.find(board, attacker, attacker, NOWHERE)
    if entry != MISSING and table.numbers_of(board, entry)[0] == 0:
        return table.plies_of(board, entry)
    plies = win_by_fours(board, fours, attacker, False)
    if plies or not nodes:
        return plies
    depth, last_node = 0, fours.counts[NODES] + nodes
    proofs.firsts[0], proofs.win_limits[0], proofs.loss_limits[0] = 0, INFINITE, INFINITE
    _expand(board, fours, proofs, attacker, depth)
    while True:
        mover, is_attacking = attacker ^ depth & 1, depth % 2 == 0
        best, to_win, second, to_lose = _summary(proofs, depth)
        is_open = to_win < proofs.win_limits[depth] and to_lose < proofs.loss_limits[depth]
        if is_open and fours.counts[NODES] < last_node:
            limit = min(proofs.win_limits[depth], 2 * second + 1)
            proofs.loss_limits[depth + 1] = limit - is_attacking * EACH_ATTACK
            room = proofs.loss_limits[depth] - to_lose
            proofs.win_limits[depth + 1] = room + proofs.to_lose[best]
            proofs.chosen[depth] = best
            put(board, proofs.moves[best], mover + 1)
            depth += 1
            _expand(board, fours, proofs, attacker, depth)
            continue

        move, plies = NOWHERE, 0
        if is_attacking and to_win == 0:
            move, plies = proofs.moves[best], proofs.plies[best] + 1
        elif not is_attacking and to_lose == 0:
            move, plies = _longest_defence(proofs, depth)
        table.store(board, attacker, mover, to_win, to_lose, move, plies)
        if depth == 0:
            return plies
        depth -= 1
        put(board, proofs.moves[proofs.chosen[depth]], EMPTY)
        _set(board, proofs, proofs.chosen[depth], depth, to_win, to_lose, plies)


def _summary(proofs: Proofs, depth: int) -> tuple[int, int, int, int]:
    """The best move's place, its number and the runner-up's, and the sum of those to lose."""
    best, least, second, total = 0, INFINITE, INFINITE, 0
    for place in range(proofs.firsts[depth], proofs.firsts[depth + 1]):
        total += proofs.to_lose[place]
        if proofs.to_win[place] < least:
            best, least, second = place, proofs.to_win[place], least
        else:
            second = min(second, proofs.to_win[place])
    return best, least, second, INFINITE if least == 0 else min(total, INFINITE - 1)


def _longest_defence(proofs: Proofs, depth: int) -> tuple[int, int]:
    move, plies = NOWHERE, 0
    for place in range(proofs.firsts[depth], proofs.firsts[depth + 1]):
        if proofs.plies[place] > plies:
            move, plies = proofs.moves[place], proofs.plies[place]
    return move, max(plies, proofs.threat_plies[depth]) + 1


def _set(
    board: Board, proofs: Proofs, place: int, depth: int, to_win: int, to_lose: int, plies: int
) -> None:
    """From the numbers of the position after the move. Each attack costs, so short ones lead."""
    cost = EACH_ATTACK * (depth % 2 == 0 and to_lose > 0)
    proofs.to_win[place], proofs.to_lose[place] = min(to_lose + cost, INFINITE), to_win
    proofs.plies[place] = plies


def _expand(board: Board, fours: Fours, proofs: Proofs, attacker: int, depth: int) -> None:
    first, mover = proofs.firsts[depth], attacker ^ depth & 1
    fours.counts[NODES] += 1
    proofs.firsts[depth + 1] = first + 1  # for a position that is settled at once
    if mover == attacker:
        is_new = depth > 0 and table.find(board, attacker, attacker, NOWHERE) == MISSING
        plies = win_by_fours(board, fours, attacker, False) if is_new else 0
        if plies:
            proofs.moves[first] = fours.line[0]
            _set(board, proofs, first, depth, INFINITE, 0, plies - 1)
            return
        has_room = depth < DEEPEST and first + 2 * MOST_CELLS < MOST_MOVES
        end = _list_attacks(board, proofs, attacker, depth) if has_room else first
    else:
        end = list_defences(board, fours, attacker, proofs.moves, first)
        proofs.threat_plies[depth] = fours.counts[THREAT_PLIES]
        is_faster = False
        for place in range(first, end):
            is_faster |= _opens_a_four(board, proofs.moves[place], mover)
            stops = made_by(board, proofs.moves[place], attacker) & FORCING != 0
            proofs.to_win[place], proofs.to_lose[place] = 1 if stops else 2, 1
        if end == NO_THREAT or (is_faster and not five_count(board, attacker)):
            _set(board, proofs, first, depth, INFINITE, 0, 0)
            return
    proofs.firsts[depth + 1] = end
    for place in range(first, end):
        entry = table.find(board, attacker, 1 - mover, proofs.moves[place])
        if entry != MISSING:
            to_win, to_lose = table.numbers_of(board, entry)
            _set(board, proofs, place, depth, to_win, to_lose, table.plies_of(board, entry))


def _list_attacks(board: Board, proofs: Proofs, attacker: int, depth: int) -> int:
    defender, first = 1 - attacker, proofs.firsts[depth]
    if five_count(board, defender):
        block = five_point(board, defender)
        proofs.moves[first], proofs.to_win[first], proofs.to_lose[first] = block, 1, 1
        is_allowed = not may_be_foul(made_by(board, block, attacker))
        return first + (five_count(board, defender) == 1 and is_allowed)
    listed, must_answer = first, False
    for row in range(board.rules[HEIGHT]):
        for point in range(ORIGIN + row * PITCH, ORIGIN + row * PITCH + board.rules[WIDTH]):
            is_empty = board.stones[point] == EMPTY
            must_answer |= is_empty & _opens_a_four(board, point, defender)
            proofs.moves[listed] = point
            listed += is_empty & (made_by(board, point, attacker) & (FORCING | OPEN_THREES) != 0)
    end = first
    for place in range(first, listed):
        point = proofs.moves[place]
        made = made_by(board, point, attacker)
        is_in_time = not must_answer or (made | made_by(board, point, defender)) & FORCING != 0
        if is_in_time and not may_be_foul(made):
            effort = _effort(made) + ASIDE * (depth > 0 and not _follows_on(proofs, depth, point))
            proofs.moves[end], proofs.to_win[end], proofs.to_lose[end] = point, effort, 1
            end += 1
    return end


def _opens_a_four(board: Board, point: int, colour: int) -> bool:
    """So that no three is in time."""
    made = made_by(board, point, colour)
    return (made & OPEN_FOURS != 0) & (not may_be_foul(made))


def _effort(made: int) -> int:
    """A first guess at an attack's number to win."""
    if (made & FORCING != 0) + (made & OPEN_THREES) // OPEN_THREE > 1:
        return 1
    is_alone = made & (THREES | OPEN_TWOS) == 0
    return (WITH_FOUR if made & FORCING else WITH_THREE) + ALONE * is_alone


def _follows_on(proofs: Proofs, depth: int, point: int) -> bool:
    """Whether it could be in one five with one of the attacker's last two moves."""
    for earlier in range(depth - 2, max(depth - 6, -1), -2):
        other = proofs.moves[proofs.chosen[earlier]]
        down = abs((point - ORIGIN) // PITCH - (other - ORIGIN) // PITCH)
        across = abs((point - ORIGIN) % PITCH - (other - ORIGIN) % PITCH)
        if max(down, across) < REACH and (down == across or down * across == 0):
            return True
    return False
