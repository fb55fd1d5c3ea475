"""What the solver knows of one Hex position, in full, for people to look at."""

from functools import reduce
from operator import and_
from typing import NamedTuple

from ...errors import InputError
from ...position import Position
from ..knowledge import Knowledge, members
from .connections import FULLS, THE_END
from .inferior import Filled, Inferior
from .knowledge import EDGE_NAMES, HexKnowledge, HexSpot


class Link(NamedTuple):
    rule: str  # base, and, or
    carrier: int
    key: int | None


class Survey:
    """A vertex is a cell or an edge."""

    def __init__(self, knowledge: Knowledge, position: Position) -> None:
        if not isinstance(knowledge, HexKnowledge):
            raise InputError(f"{position.game.name} has no virtual connections or inferior cells")
        self._knowledge, self._position = knowledge, position
        self._stones, self._cells = knowledge.stones_of(position), position.game.num_actions
        self.filled: Filled = knowledge.cells.filled(self._stones)
        self.empty = knowledge.empty_cells(HexSpot(self.filled.stones, position.to_play))

    def parse(self, text: str) -> int:
        if text.lower() in EDGE_NAMES:
            return self._cells + EDGE_NAMES.index(text.lower())
        return self._position.game.parse_move(self._position.state, text)

    def name(self, vertex: int) -> str:
        is_edge = vertex >= self._cells
        return EDGE_NAMES[vertex - self._cells] if is_edge else self._position.format(vertex)

    def inferior(self) -> Inferior:
        """The mover's, on the filled board."""
        if any(self._is_joined(self.filled.stones, colour) for colour in range(2)):
            return Inferior({}, {})
        return self._knowledge.cells.inferior(self.filled.stones, self._position.to_play)

    def must_play(self) -> int:
        """The cells that meet every threat of the opponent."""
        stones, opponent = self.filled.stones, 1 - self._position.to_play
        theirs = self._knowledge.connections[opponent]
        theirs.build(stones, self._knowledge.cells.gains(stones, opponent), until=FULLS)
        if theirs.fulls(*theirs.edges):
            return 0
        return reduce(and_, (semi.carrier for semi in theirs.semis(*theirs.edges)), self.empty)

    def links(self, one: int, other: int, are_full: bool) -> list[Link]:
        """The mover's connections on the board as it stands, smallest first."""
        mover = self._position.to_play
        for vertex in (one, other):
            if self._owned(self._stones, 1 - mover) >> vertex & 1:
                raise InputError(f"{self.name(vertex)} is not {self._position.mover_name} or empty")
        own = self._knowledge.connections[mover]
        own.build(self._stones, None, until=THE_END)
        semis = own.semis(one, other)

        def rule(carrier: int) -> str:
            within = (semi.carrier for semi in semis if not semi.carrier & ~carrier)
            return "base" if not carrier else "and" if reduce(and_, within, carrier) else "or"

        found = own.fulls(one, other) if are_full else semis
        links = (Link(rule(carrier) if are_full else "and", carrier, key) for carrier, key in found)
        return sorted(links, key=lambda link: link.carrier.bit_count())

    def group(self, vertex: int) -> list[int]:
        """The vertex, then the cells that are joined to it."""
        black, white = (self._reached(self._stones, colour, vertex) for colour in range(2))
        return [vertex, *members((black | white) & ~(1 << vertex) & (1 << self._cells) - 1)]

    def _owned(self, stones: tuple[int, int], colour: int) -> int:
        return stones[colour] | 0b11 << self._cells + 2 * colour

    def _reached(self, stones: tuple[int, int], colour: int, start: int) -> int:
        owned = self._owned(stones, colour)
        reached, before = owned & 1 << start, 0
        while new := reached & ~before:
            before = reached
            for vertex in members(new):
                reached |= self._knowledge.touching[vertex] & owned
        return reached

    def _is_joined(self, stones: tuple[int, int], colour: int) -> bool:
        edge = self._cells + 2 * colour
        return bool(self._reached(stones, colour, edge) >> edge + 1 & 1)
