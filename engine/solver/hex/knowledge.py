"""Hex for the solver: positions are filled in, and connections decide them or narrow the choice."""

from collections.abc import Sequence
from functools import reduce
from operator import and_
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...games.hex.rules import FIRST_EDGE, FIRST_FREE_LABEL, NEIGHBOURS, SECOND_EDGE, Hex, HexState
from ..knowledge import ANY_MOVE, Arrival, Choice, Decided, Knowledge, members
from .bitsets import SetArray
from .connections import FULLS, MOST_WORK, SEMIS, Connection, Connections
from .inferior import InferiorCells

if TYPE_CHECKING:
    from ...position import Position

EDGE_NAMES = ("north", "south", "west", "east")  # they are numbered on from the last cell
FEW_EMPTY_CELLS = 50


class HexSpot(NamedTuple):
    stones: tuple[int, int]
    mover: int
    has_met_threats: bool = False  # the last move was chosen to break the mover's connections


class HexKnowledge(Knowledge):
    has_draws = False

    def __init__(self, game: Hex) -> None:
        self.game, self.touching = game, _touching(game)
        self.cells = InferiorCells(self.touching)
        self.connections = (Connections(self.touching, 0), Connections(self.touching, 1))
        self._all_cells = (1 << game.num_actions) - 1
        row, column = np.divmod(np.arange(game.num_actions), game.width)
        row, column = row - (game.height - 1) / 2, column - (game.width - 1) / 2
        self._off_centre = (row**2 + row * column + column**2).tolist()

    def stones_of(self, position: "Position") -> tuple[int, int]:
        signs = self.game.stones(position.state).ravel()
        black, white = (np.packbits(signs == sign, bitorder="little") for sign in (1, -1))
        return int.from_bytes(black, "little"), int.from_bytes(white, "little")

    def enter(self, position: "Position", carrier: int = ANY_MOVE) -> Arrival:
        stones, mover = list(self.stones_of(position)), position.to_play
        stones[1 - mover] |= self._all_cells & ~carrier & ~stones[mover]
        return self._filled(stones, mover)

    def after(self, spot: HexSpot, action: int) -> Arrival:
        stones = list(spot.stones)
        stones[spot.mover] |= 1 << action
        return self._filled(stones, 1 - spot.mover, has_met_threats=True)

    def analyse(self, spot: HexSpot) -> Decided | Choice:
        gains = None if spot.has_met_threats else self.cells.gains(spot.stones, spot.mover)
        if win := self._win(spot, gains):
            return win
        theirs = self.connections[1 - spot.mover]
        theirs.build(spot.stones, self.cells.gains(spot.stones, 1 - spot.mover), until=FULLS)
        if fulls := theirs.fulls(*theirs.edges):
            return Decided(-1, tuple(sorted((full.carrier for full in fulls), key=int.bit_count)))
        threats = tuple(semi.carrier for semi in theirs.semis(*theirs.edges))
        must_play = reduce(and_, threats, self.empty_cells(spot))
        killers, betters = self.cells.inferior(spot.stones, spot.mover, must_play)
        moves = [cell for cell in members(must_play) if cell not in killers and cell not in betters]
        moves.sort(key=self._off_centre.__getitem__)
        return Choice(moves, self._state(spot), threats, killers, betters)

    def is_worth_trying(self, position: "Position", threats: Sequence[int] | None = None) -> bool:
        if len(position.legal_actions) <= FEW_EMPTY_CELLS:
            return True
        if threats is None:
            return position.ply >= min(self.game.width, self.game.height)
        return bool(threats)

    def carrier_of_loss(self, spot: HexSpot, choice: Choice, threats: Sequence[int]) -> int:
        """The OR rule. A move that meets every threat needs the cell that makes it inferior."""
        partners = {**choice.killers, **choice.betters}
        inferior = sum(1 << cell for cell in partners)
        needed, common = [], self.empty_cells(spot)
        for threat in sorted(threats, key=int.bit_count):
            if common & ~threat:
                needed.append(threat)
                common &= threat

        def carrier(chosen: list[int]) -> int:
            union, unmet = 0, self.empty_cells(spot)
            for threat in chosen:
                union, unmet = union | threat, unmet & threat
            if unmet & ~inferior or not chosen:
                return self.empty_cells(spot)
            for cell in members(unmet):
                union |= 1 << partners[cell]
            return union

        best = carrier(needed)
        for threat in needed[::-1]:
            others = [other for other in needed if other != threat]
            if (smaller := carrier(others)).bit_count() < best.bit_count():
                needed, best = others, smaller
        return best

    def empty_cells(self, spot: HexSpot) -> int:
        return self._all_cells & ~(spot.stones[0] | spot.stones[1])

    def quick_win(self, position: "Position") -> Decided | None:
        return self._win(HexSpot(self.stones_of(position), position.to_play), gains=None)

    def _win(self, spot: HexSpot, gains: SetArray | None) -> Decided | None:
        own = self.connections[spot.mover]
        # Searching again would seldom find more than it did a move ago, and is half of the work.
        own.build(spot.stones, gains, until=SEMIS, work=0 if spot.has_met_threats else MOST_WORK)
        wins = own.semis(*own.edges) + own.fulls(*own.edges)
        wins.sort(key=lambda win: win.carrier.bit_count())
        return Decided(1, tuple(w.carrier for w in wins), _first_move(wins[0])) if wins else None

    def _filled(self, stones: list[int], mover: int, has_met_threats: bool = False) -> Arrival:
        filled = self.cells.filled((stones[0], stones[1]))
        spot = HexSpot(filled.stones, mover, has_met_threats)
        return Arrival(spot, (filled.stones, mover), mover, filled.captured)

    def _state(self, spot: HexSpot) -> HexState:
        """From the groups that the connections have just been built on."""
        count, labels = self.game.num_actions, np.zeros(self.game.num_actions, np.int16)
        for sign, stones, built in zip((1, -1), spot.stones, self.connections, strict=True):
            names = np.arange(count + len(EDGE_NAMES)) + FIRST_FREE_LABEL
            names[list(built.edges)] = FIRST_EDGE, SECOND_EDGE
            cells = list(members(stones))
            labels[cells] = sign * names[built.points[cells]]
        return HexState(labels, np.int8(spot.mover), np.int8(0))  # pyright: ignore[reportArgumentType]


def _first_move(win: Connection) -> int | None:
    """Any cell of a full connection's carrier will do, and a finished chain has none."""
    return next(members(win.carrier), None) if win.key is None else win.key


def _touching(game: Hex) -> list[int]:
    """For each cell and then each edge, the cells and edges beside it."""
    count = game.num_actions
    touching = [0] * (count + len(EDGE_NAMES))
    for cell in range(count):
        row, column = divmod(cell, game.width)
        for rows, columns in NEIGHBOURS:
            if 0 <= row + rows < game.height and 0 <= column + columns < game.width:
                touching[cell] |= 1 << cell + rows * game.width + columns
        beside = (row == 0, row == game.height - 1, column == 0, column == game.width - 1)
        for edge, is_beside in enumerate(beside, count):
            touching[cell] |= is_beside << edge
            touching[edge] |= is_beside << cell
    return touching
