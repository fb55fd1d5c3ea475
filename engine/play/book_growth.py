"""Grows an opening book, best lines first, by drop-out expansion (Lincke, 2000)."""

import heapq

from ..games import colour_sign
from ..position import Position
from ..search.evaluators import Evaluator
from ..search.searcher import Searcher
from ..settings import Settings
from .book import Book, Entry, Line

# A line costs this for each move, and what each move loses in value against the best.
COST_OF_A_MOVE = 0.04
MOST_MOVES, CONTENDER_SHARE = 4, 0.1  # of the most visited move's visits


class Grower:
    def __init__(self, book: Book, evaluator: Evaluator, swap_rule: bool, seed: int = 0) -> None:
        """Under the swap rule every first move is searched, and the even ones are best."""
        self._book, self._evaluator, self._swap_rule = book, evaluator, swap_rule
        self._settings = Settings(book.simulations, max_time=0, early_stop=False, seed=seed)
        self._searcher, self._positions = Searcher(), book.positions()

    def grow(self) -> bool:
        """By one position. False if no line is left."""
        if (line := self._next_line()) is None:
            return False
        if line:
            self._positions[line] = self._positions[line[:-1]].play(line[-1].action)
        self._book.add(line, self._searched(self._positions[line]))
        return True

    def _next_line(self) -> Line | None:
        book = self._book
        if self._swap_rule and () in book.entries:
            self._list_all_openings()
            for line, _ in book.choices(()):
                if line not in book.entries:
                    return line
        cheapest: list[tuple[float, Line]] = [(0.0, ())]
        seen: set[Line] = set()
        while cheapest:
            cost, line = heapq.heappop(cheapest)
            if line not in book.entries:
                return line
            for after, value in book.choices(line):
                best = 0 if self._swap_rule and not line else book.value(line)
                if after not in seen:
                    seen.add(after)
                    heapq.heappush(cheapest, (cost + COST_OF_A_MOVE + abs(best - value), after))
        return None

    def _list_all_openings(self) -> None:
        entry, legal = self._book.entries[()], self._positions[()].legal_actions
        if len(entry.moves) < len(legal):
            self._book.add((), entry._replace(moves=dict.fromkeys(legal, 0.0) | entry.moves))

    def _searched(self, position: Position) -> Entry:
        if position.is_over:
            return Entry(position.black_value, position.to_play, {})
        report = self._searcher.search(position, self._evaluator, self._settings)
        sign, enough = colour_sign(position.to_play), max(CONTENDER_SHARE * report.best.visits, 1)
        moves = [m for m in report.candidates if m.symmetry_of is None and m.visits >= enough]
        # A move with fewer visits than the best is not to be thought better than it.
        values = {move.action: sign * min(move.value, report.value) for move in moves[:MOST_MOVES]}
        return Entry(sign * report.value, position.to_play, values)
