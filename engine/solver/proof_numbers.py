"""Depth-first proof-number search (Nagai), focused on the likeliest moves (Henderson).

It settles a two-way question, so a draw counts as a win for one named colour. Only a window of a
node's moves is searched, and each refutation lets another in. A refutation also removes every
move outside its carrier.
"""

import math
from collections.abc import Callable, Hashable
from typing import NamedTuple

from .guidance import Estimate
from .knowledge import Arrival, Choice, Decided, Knowledge, Spot
from .settings import SolverSettings
from .table import NEVER, Cost, Edge, Node, Table

MOST_CARRIERS = 8


class _Frame(NamedTuple):
    """A node on the current path. It is left once either of its numbers reaches its limit."""

    spot: Spot
    key: Hashable
    node: Node
    proving_limit: Cost
    refuting_limit: Cost
    analysed_before: int
    via: Edge | None = None


class ProofSearch:
    def __init__(
        self,
        knowledge: Knowledge,
        estimate: Callable[[Choice], list[Estimate]],
        table: Table,
        settings: SolverSettings,
        takes_draws: int,
    ) -> None:
        self._knowledge, self._estimate = knowledge, estimate
        self._table, self._settings, self._takes_draws = table, settings, takes_draws
        self._path: list[_Frame] = []
        self.analysed = 0

    @property
    def line(self) -> list[int]:
        """The moves to the position being searched."""
        return [frame.via.action for frame in self._path if frame.via]

    def _node_at(self, arrival: Arrival) -> Node:
        if node := self._table.get(arrival.key):
            return node
        self.analysed += 1
        node, found = Node(arrival.mover), self._knowledge.analyse(arrival.spot)
        if isinstance(found, Decided):
            is_won = found.value > 0 or (found.value == 0 and node.mover == self._takes_draws)
            node.decide(is_won, found.carriers[:MOST_CARRIERS], found.move)
        else:
            node.edges = [Edge(*estimate) for estimate in self._estimate(found)]
            node.choice, node.threats = found._replace(state=None, moves=()), found.threats
            self._update(arrival.spot, node)
        self._table.put(arrival.key, node, self._settings.tt_size)
        return node

    def run(self, root: Arrival, goes_on: Callable[[Node], bool]) -> Node:
        """The root's node, undecided if `goes_on` said no or if the game can repeat itself."""
        top = self._node_at(root)
        path = self._path = [_Frame(root.spot, root.key, top, NEVER, NEVER, self.analysed)]
        on_path, is_stopped = {root.key}, False
        while path:
            frame = path[-1]
            node = frame.node
            self._update(frame.spot, node)
            if node.proving < frame.proving_limit and node.refuting < frame.refuting_limit:
                is_stopped = is_stopped or not goes_on(top)
                if not is_stopped:
                    child = self._descend(frame)
                    is_stopped = child.key in on_path
                    if not is_stopped:
                        path.append(child)
                        on_path.add(child.key)
                        continue
            on_path.remove(path.pop().key)
            node.work += self.analysed - frame.analysed_before
            self._table.put(frame.key, node, self._settings.tt_size)
            if frame.via:
                self._absorb(path[-1].node, frame.via, node)
        return top

    def _window(self, node: Node) -> list[Edge]:
        extra = math.ceil(self._settings.widening_factor * len(node.edges))
        return node.edges[: self._settings.widening_base + extra]

    def _descend(self, frame: _Frame) -> _Frame:
        node = frame.node
        best, *others = sorted(self._window(node), key=lambda edge: edge.proving)
        proving_limit = frame.proving_limit
        if others:  # Pawlewicz and Lew's 1+ε trick, in integers: transpositions inflate numbers
            margin = others[0].proving * round(100 * self._settings.epsilon) // 100
            proving_limit = min(proving_limit, others[0].proving + margin + 1)
        refuting_limit = frame.refuting_limit - node.refuting + best.refuting
        arrival = self._knowledge.after(frame.spot, best.action)
        best.key, best.granted = arrival.key, arrival.granted
        child = self._node_at(arrival)
        if child.mover != node.mover:
            proving_limit, refuting_limit = refuting_limit, proving_limit
        return _Frame(
            arrival.spot, arrival.key, child, proving_limit, refuting_limit, self.analysed, best
        )

    def _update(self, spot: Spot, node: Node) -> None:
        """Take in what transpositions have added, and work out the node's numbers."""
        for edge in node.edges:  # `_absorb` replaces the list and leaves this one alone
            if edge.key is not None and (child := self._table.get(edge.key)):
                self._absorb(node, edge, child)
        if node.choice is None:
            return
        if window := self._window(node):
            node.proving = min(edge.proving for edge in window)
            node.refuting = sum(edge.refuting for edge in window)
        else:
            node.decide(False, (self._knowledge.carrier_of_loss(spot, node.choice, node.threats),))

    def _absorb(self, node: Node, edge: Edge, child: Node) -> None:
        if node.is_decided:
            return
        numbers = child.proving, child.refuting
        edge.proving, edge.refuting = numbers if child.mover == node.mover else numbers[::-1]
        if edge.proving == 0:
            needed = 1 << edge.action | edge.granted[node.mover]
            node.decide(True, tuple(carrier | needed for carrier in child.carriers), edge.action)
        elif edge.refuting == 0:
            threats = tuple(carrier | edge.granted[1 - node.mover] for carrier in child.carriers)
            left = ~(1 << edge.action)
            for threat in threats:
                left &= threat
            node.edges = [other for other in node.edges if left >> other.action & 1]
            node.threats += threats
            node.refuted += ((child.work, edge.action),)
