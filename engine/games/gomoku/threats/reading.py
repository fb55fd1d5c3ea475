"""Reads positions: for a win of the mover's, or else for the moves that leave the opponent one."""

from . import table
from .board import (
    EMPTY,
    HEIGHT,
    NOWHERE,
    POINTS,
    WIDTH,
    Board,
    Numbers,
    cell_of,
    five_count,
    five_point,
    made_by,
    may_be_foul,
    point_of,
    put,
    set_up,
)
from .fours import MOST_NODES, NO_THREAT, NODES, STAMP, THREAT_PLIES, Fours, list_defences
from .proofs import Proofs, prove

LINE_LENGTH, NO_CELL = 63, -1
FIRST_DEFENCES_PART, LATER_DEFENCES_PART = 2, 16  # each gets that part of the nodes
MOST_BUDGETS = 4  # for all that is read of one position, so that no move waits long
# The places of a question, which ends with the signs of the stones, and of an answer, which ends
# with the plies in which each move loses.
TREE, MOVER, VCF_NODES, VCT_NODES, SIGNS = range(5)
PLIES, LINE, LOSSES = 0, 1, 1 + LINE_LENGTH


def read(
    question: Numbers,
    answer: Numbers,
    entries: int,
    defences: Numbers,
    board: Board,
    fours: Fours,
    proofs: Proofs,
) -> None:
    cells, mover = board.rules[WIDTH] * board.rules[HEIGHT], question[MOVER]
    for place in range(LOSSES + cells):
        answer[place] = NO_CELL if LINE <= place < LOSSES else 0
    if not question[VCF_NODES]:
        return
    set_up(board, question, SIGNS)
    if five_count(board, mover):
        return
    board.counts[table.SIZE], nodes = entries, question[VCT_NODES]
    fours.counts[NODES], fours.counts[STAMP], fours.counts[MOST_NODES] = 0, 0, question[VCF_NODES]
    for point in range(POINTS):
        fours.zone[point] = 0
    answer[PLIES] = prove(board, fours, proofs, mover, nodes)
    if answer[PLIES]:
        _write_line(board, mover, answer)
        return

    end = list_defences(board, fours, 1 - mover, defences, 0)
    if end == NO_THREAT:
        return
    for cell in range(cells):
        answer[LOSSES + cell] = fours.counts[THREAT_PLIES] + 1
    share, last_node = nodes // FIRST_DEFENCES_PART, MOST_BUDGETS * (nodes + question[VCF_NODES])
    for place in range(end):
        put(board, defences[place], mover + 1)
        is_in_time = fours.counts[NODES] < last_node
        plies = prove(board, fours, proofs, 1 - mover, share) if is_in_time else 0
        if not plies:  # so the position is not lost, and the tree will try the others anyway
            share = nodes // LATER_DEFENCES_PART
        answer[LOSSES + cell_of(board, defences[place])] = plies + (plies > 0)
        put(board, defences[place], EMPTY)


def _write_line(board: Board, attacker: int, answer: Numbers) -> None:
    """As far as the table has it, and its moves are surely allowed."""
    length = 0
    while length < min(answer[PLIES], LINE_LENGTH):
        mover, move = attacker ^ length & 1, NOWHERE
        entry, is_four = table.find(board, attacker, mover, NOWHERE), five_count(board, attacker)
        if entry != table.MISSING:
            move = table.move_of(board, entry)
        if is_four and (mover == attacker or move == NOWHERE):
            move = five_point(board, attacker)
        if move == NOWHERE or may_be_foul(made_by(board, move, mover)):
            break
        answer[LINE + length] = cell_of(board, move)
        put(board, move, mover + 1)
        length += 1
        if is_four and mover == attacker:
            break
    for ply in range(length):
        put(board, point_of(board, answer[LINE + ply]), EMPTY)
