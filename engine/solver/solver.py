"""Exact results for one game and board size."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..games import colour_sign
from ..position import Position
from ..search.evaluators import Evaluator
from .guidance import guided, unguided
from .knowledge import ANY_MOVE, Arrival, Knowledge, members
from .proof_numbers import ProofSearch
from .settings import SolverSettings
from .table import Node, Table


class ProofProgress(NamedTuple):
    """A view of a running search, valid only during the call that is given it."""

    position: Position
    root: Node
    search: ProofSearch


GoesOn = Callable[[ProofProgress], bool]


class Proof(NamedTuple):
    value: int | None  # for the side to move; None if the search was stopped
    move: int | None = None  # one that wins, or that keeps a draw
    carrier: int = ANY_MOVE  # of the winner's proof
    root: Node | None = None  # its refuted moves lose; None if that question was never reached


class Solver:
    def __init__(
        self, knowledge: Knowledge, evaluator: Evaluator, settings: SolverSettings
    ) -> None:
        self.knowledge, self.evaluator, self.settings = knowledge, evaluator, settings
        self.analysed = 0  # positions, over all calls
        self._tables: dict[int, Table] = defaultdict(Table)  # by the colour that takes draws

    def clear(self) -> None:
        self._tables.clear()

    def solve(self, position: Position, goes_on: GoesOn, within: int = ANY_MOVE) -> Proof:
        """A win may be looked for `within` an earlier proof's carrier; any other result is void."""
        if position.is_over:
            return Proof(_final_value(position))
        arrival, mover = self.knowledge.enter(position, within), position.to_play
        root, value = self._settle(position, arrival, 1 - mover, goes_on), 1
        if self.knowledge.has_draws and not root.is_won:
            if not root.is_decided:
                return Proof(None)
            root, value = self._settle(position, arrival, mover, goes_on), 0
        if not root.is_decided:
            return Proof(None, root=root)
        if not root.is_won:
            return Proof(-1, None, root.carriers[0] | arrival.granted[1 - mover], root)
        carrier, move = root.carriers[0] | arrival.granted[mover], root.move
        if move is None:  # won by simplification alone, so that no move can spoil it
            move = next(members(carrier), position.legal_actions[0])
        return Proof(value, move, carrier, root)

    def winning_moves(self, position: Position, goes_on: GoesOn) -> tuple[list[int], list[int]]:
        """The moves that win, and those that were still open when the search was stopped."""
        mover, winning = position.to_play, []
        left = [] if position.is_over else position.legal_actions
        while left:
            after = position.play(left[0])
            arrival = self.knowledge.enter(after)
            node = self._settle(after, arrival, 1 - mover, goes_on)
            if not node.is_decided:
                break
            action = left.pop(0)
            if node.is_won == (node.mover == mover):
                winning.append(action)
                continue
            for carrier in node.carriers:
                left = [move for move in left if (carrier | arrival.granted[1 - mover]) >> move & 1]
        return winning, left

    def best_line(self, position: Position) -> list[int]:
        """From the table: winning moves against the longest resistance, or the likeliest moves."""
        arrival, line, seen = self.knowledge.enter(position), [], set()
        takes_draws = 1 - position.to_play
        if (root := self._table(takes_draws).get(arrival.key)) and root.refuting == 0:
            takes_draws = position.to_play
        while arrival.key not in seen and (node := self._table(takes_draws).get(arrival.key)):
            if node.edges:
                action = min(node.edges, key=lambda edge: edge.proving).action
            else:
                action = node.move if node.is_won else max(node.refuted, default=(0, None))[1]
            if action is None:
                break
            seen.add(arrival.key)
            line.append(action)
            arrival = self.knowledge.after(arrival.spot, action)
        return line

    def _table(self, takes_draws: int) -> Table:
        return self._tables[takes_draws if self.knowledge.has_draws else 0]

    def _settle(
        self, position: Position, arrival: Arrival, takes_draws: int, goes_on: GoesOn
    ) -> Node:
        use_nn = self.settings.use_nn
        estimate = partial(guided, position.game, self.evaluator) if use_nn else unguided
        table = self._table(takes_draws)
        search = ProofSearch(self.knowledge, estimate, table, self.settings, takes_draws)
        before = self.analysed

        def counted(root: Node) -> bool:
            self.analysed = before + search.analysed
            return goes_on(ProofProgress(position, root, search))

        root = search.run(arrival, counted)
        self.analysed = before + search.analysed
        return root


def _final_value(position: Position) -> int:
    value = colour_sign(position.to_play) * position.black_value
    return (value > 0) - (value < 0)
