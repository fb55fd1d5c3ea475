"""Dead, captured, vulnerable and dominated cells (Björnsson, Hayward, Johanson, van Rijswijck).

Each colour has a graph of the empty cells and its two edges, in which vertices are linked if they
touch, or touch the same group. No shortest chain passes through a cell whose neighbours are all
linked to each other, so such a cell is dead: its colour never matters. The rest follows from that:

- Two cells are captured if a stone of one colour on either kills the other.
- A move is vulnerable if a reply kills it.
- A move is dominated by one that kills or captures it.

All of these stay true when stones are added elsewhere, which proofs with carriers rely on.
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
    words_for,
)

# A board is an array of sets. STONES and CAPTURED have one for each colour, and LINKS has one for
# each vertex and colour, which includes the vertex itself.
NOTHING, EMPTY, DEAD, VULNERABLE, DOMINATED, STONES, CAPTURED, LINKS = 0, 1, 2, 3, 4, 5, 7, 9
BOTH_COLOURS, NO_VERTEX = 2, -1
FILL_IN, FIND_GAINS, JUDGE_MOVES = range(3)


class Filled(NamedTuple):
    """A board with the same winner, whoever moves. Its new stones are captured or dead."""

    stones: tuple[int, int]
    captured: tuple[int, int]
    dead: int


class Inferior(NamedTuple):
    """If any move wins, one that is in neither of these does."""

    vulnerable: dict[int, int]  # the reply that kills each move
    dominated: dict[int, int]  # a move that is at least as good; these links form no cycle


class InferiorCells:
    """`touching` has a set for each cell, and then for Black's two edges and White's."""

    def __init__(self, touching: list[int]) -> None:
        self._cells = cells = len(touching) - 4
        self._words = words_for(len(touching))
        self._blank, self._board, self._trial = (
            SetArray(LINKS + 2 * len(touching), self._words) for _ in range(3)
        )
        self._partners = np.zeros(cells, np.int64)
        self._gains = SetArray(len(touching), self._words)
        self._blank[EMPTY] = (1 << cells) - 1
        for colour in range(2):
            edges = 0b11 << cells + 2 * colour
            for vertex in members(self._blank[EMPTY] | edges):
                links = plus(touching[vertex], vertex)
                for edge in members(touching[vertex] & edges):
                    links |= touching[edge]
                self._blank[LINKS + 2 * vertex + colour] = links & (self._blank[EMPTY] | edges)

    def filled(self, stones: tuple[int, int]) -> Filled:
        board = self._examined(stones, FILL_IN, BOTH_COLOURS)
        return Filled(
            (board[STONES], board[STONES + 1]), (board[CAPTURED], board[CAPTURED + 1]), board[DEAD]
        )

    def gains(self, stones: tuple[int, int], colour: int) -> SetArray:
        """For each vertex, the cells that a stone there captures or kills; until the next call."""
        self._examined(stones, FIND_GAINS, colour)
        return self._gains

    def inferior(self, stones: tuple[int, int], mover: int, among: int = -1) -> Inferior:
        board, partners = self._examined(stones, JUDGE_MOVES, mover), self._partners.tolist()
        return Inferior(
            {cell: partners[cell] for cell in members(board[VULNERABLE] & among)},
            {cell: partners[cell] for cell in members(board[DOMINATED] & among)},
        )

    def _examined(self, stones: tuple[int, int], task: int, colour: int) -> SetArray:
        self._trial[STONES], self._trial[STONES + 1] = stones
        boards = (self._blank.memory, self._board.memory, self._trial.memory, self._gains.memory)
        _examine(*boards, self._partners, self._cells, task, colour, self._words)
        return self._board


@kernel
def _examine(
    blank_memory: np.ndarray,
    board_memory: np.ndarray,
    trial_memory: np.ndarray,
    gains_memory: np.ndarray,
    partners: np.ndarray,
    cells: int,
    task: int,
    colour: int,
    words: Words,
) -> None:
    """The stones come in on the trial board. One function for all tasks compiles soonest."""
    board, trial = sets_in(board_memory, words), sets_in(trial_memory, words)
    gains = sets_in(gains_memory, words)
    _copy(sets_in(blank_memory, words), board, cells)
    for owner in range(2):
        for cell in members(trial[STONES + owner]):
            _place(board, owner, cell)
    if task == FILL_IN:
        before = ~board[NOTHING]
        while before & ~board[EMPTY]:
            before = board[EMPTY]
            _fill(board, cells, before, colour)
        return
    for cell in range(cells):
        gains[cell] = board[NOTHING]
        if has(board[EMPTY], cell):
            _copy(board, trial, cells)
            _fill(trial, cells, _place(trial, colour, cell), colour)
            gains[cell] = minus(board[EMPTY] & ~trial[EMPTY], cell)
    if task == JUDGE_MOVES:
        _judge_moves(board, gains, numbers_in(partners), colour)


@inner
def _copy(board: Pointer, target: Pointer, cells: int) -> None:
    for index in range(LINKS + 2 * (cells + 4)):
        target[index] = board[index]


@inner
def _place(board: Pointer, colour: int, cell: int) -> int:
    """Gives the vertices whose links changed."""
    own, other = board[LINKS + 2 * cell + colour], board[LINKS + 2 * cell + 1 - colour]
    keep = minus(~board[NOTHING], cell)
    for vertex in members(own):
        board[LINKS + 2 * vertex + colour] = (board[LINKS + 2 * vertex + colour] | own) & keep
    for vertex in members(other):
        board[LINKS + 2 * vertex + 1 - colour] &= keep
    board[EMPTY] &= keep
    board[STONES + colour] |= ~keep
    return own | other


@inner
def _unlinked(board: Pointer, colour: int, vertices: int, joined: int) -> tuple[int, int]:
    """Two of `vertices` with no link, if those in `joined` were all linked; or NO_VERTEX twice."""
    for vertex in members(vertices):
        missing = vertices & ~board[LINKS + 2 * vertex + colour]
        if has(joined, vertex):
            missing &= ~joined
        if missing:
            return vertex, lowest(missing)
    return NO_VERTEX, NO_VERTEX


@inner
def _killers(board: Pointer, colour: int, cell: int, among: int) -> int:
    """The cells of `among` on which a stone of this colour makes `cell` dead."""
    nothing, other = board[NOTHING], 1 - colour
    own_links, other_links = board[LINKS + 2 * cell + colour], board[LINKS + 2 * cell + other]
    among = minus(among & board[EMPTY], cell)
    first, second = _unlinked(board, colour, own_links, nothing)
    third, fourth = _unlinked(board, other, other_links, nothing)
    if first == NO_VERTEX or third == NO_VERTEX:
        return among
    # A killer must at least mend one of these two gaps: by linking it, or by taking an end away.
    killers = nothing
    linking = board[LINKS + 2 * first + colour] & board[LINKS + 2 * second + colour]
    for stone in members(plus(plus(linking, first), second) & among):
        joined = board[LINKS + 2 * stone + colour]
        links = minus(own_links | joined, stone) if has(own_links, stone) else own_links
        if _unlinked(board, colour, links, joined)[0] == NO_VERTEX:
            killers = plus(killers, stone)
    for stone in members(plus(plus(nothing, third), fourth) & among):
        if _unlinked(board, other, minus(other_links, stone), nothing)[0] == NO_VERTEX:
            killers = plus(killers, stone)
    return killers


@inner
def _fill(board: Pointer, cells: int, pending: int, taker: int) -> None:
    """Fill dead and captured cells, from `pending` outwards, for one colour or BOTH_COLOURS."""
    nothing = board[NOTHING]
    while pending & board[EMPTY]:
        if has(board[LINKS + 2 * cells], cells + 1):
            return  # Black's edges are joined
        if has(board[LINKS + 2 * (cells + 2) + 1], cells + 3):
            return
        cell = lowest(pending & board[EMPTY])
        pending = minus(pending, cell)
        for colour in range(2):
            links = board[LINKS + 2 * cell + colour]
            if has(board[EMPTY], cell) and _unlinked(board, colour, links, nothing)[0] == NO_VERTEX:
                board[DEAD] = plus(board[DEAD], cell)
                pending |= _place(board, colour if taker == BOTH_COLOURS else taker, cell)
        for colour in range(2):
            if taker == 1 - colour or not has(board[EMPTY], cell):
                continue
            alone = plus(nothing, cell)
            for twin in members(_killers(board, colour, cell, board[EMPTY])):
                if _killers(board, colour, twin, alone):
                    board[CAPTURED + colour] |= plus(alone, twin)
                    pending |= _place(board, colour, cell)
                    pending |= _place(board, colour, twin)
                    break


@inner
def _judge_moves(board: Pointer, gains: Pointer, partners: Pointer, mover: int) -> None:
    sound = board[EMPTY]
    for cell in members(board[EMPTY]):
        killers = _killers(board, 1 - mover, cell, board[EMPTY])
        if killers:
            partners[cell] = lowest(killers)
            sound = minus(sound, cell)
    board[VULNERABLE] = board[EMPTY] & ~sound
    # A vulnerable move may not stand in for another: both would be pruned, each for the other.
    for cell in members(sound):
        if not has(board[DOMINATED], cell):
            for gained in members(gains[cell] & sound & ~board[DOMINATED]):
                partners[gained] = cell
                board[DOMINATED] = plus(board[DOMINATED], gained)
