"""What is known of the positions that the solver has met, within a bounded memory."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field

from .knowledge import Choice

Cost = int | float  # a proof or disproof number: 0 once it is done, and NEVER if it cannot be
NEVER = math.inf
UNIT = 100  # the cost of a move of which nothing is known; whole numbers keep limits exact


@dataclass(slots=True)
class Edge:
    """It keeps its child's last numbers, so little is lost if the table drops the child."""

    action: int
    proving: Cost
    refuting: Cost
    key: Hashable = None  # the child's, once the move has been tried
    granted: tuple[int, int] = (0, 0)

    @property
    def label(self) -> str:
        """Its numbers in unsearched moves, short enough for a cell of the board."""
        costs = (min(cost, 10**6 * UNIT) for cost in (self.proving, self.refuting))
        return ":".join(str(math.ceil(cost / UNIT)) for cost in costs)


@dataclass(slots=True)
class Node:
    """Numbers are for the mover."""

    mover: int
    proving: Cost = 1
    refuting: Cost = 1
    work: int = 1  # positions analysed at and below it
    choice: Choice | None = None
    edges: list[Edge] = field(default_factory=list)  # the moves not yet refuted, likeliest first
    threats: tuple[int, ...] = ()  # carriers that a move must meet
    refuted: tuple[tuple[int, int], ...] = ()  # the work and the action of each refuted move
    carriers: tuple[int, ...] = ()  # of the winner's proofs
    move: int | None = None  # the winning move

    @property
    def is_won(self) -> bool:
        return self.proving == 0

    @property
    def is_decided(self) -> bool:
        return self.proving == 0 or self.refuting == 0

    def decide(self, is_won: bool, carriers: tuple[int, ...], move: int | None = None) -> None:
        self.proving, self.refuting = (0, NEVER) if is_won else (NEVER, 0)
        self.carriers, self.move = carriers, move
        self.choice, self.edges, self.threats = None, [], ()


class Table:
    def __init__(self) -> None:
        self._nodes: dict[Hashable, Node] = {}

    def get(self, key: Hashable) -> Node | None:
        return self._nodes.get(key)

    def put(self, key: Hashable, node: Node, capacity: int) -> None:
        if len(self._nodes) >= capacity:
            by_work = sorted(self._nodes.items(), key=lambda item: item[1].work)
            self._nodes = dict(by_work[-(capacity // 2) :])
        self._nodes[key] = node
