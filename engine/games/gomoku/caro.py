"""Caro: Gomoku in which exactly five with opposing stones at both ends do not win.

The board's edge closes no end. A four has a second defence where one end is closed: the other end.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from ..in_a_row import RowState
from ..interface import ForcedWin, Tactics
from ..row_words import words_of
from .rules import ROW_RULES, Gomoku
from .windows import FIVE, all_but_one, all_of, any_of, lines_through, windows

CLOSED_FIVES = " Five with opposing stones at both ends do not win."


@dataclass(frozen=True)
class Caro(Gomoku):
    name = "caro"
    variant_of = "gomoku"
    closed_five_wins = False
    rules_text = ROW_RULES.format("Five or more") + CLOSED_FIVES

    def completing_words(self, stones: Array) -> Array:
        black, white = stones
        fives = self._fives(black, white), self._fives(white, black)
        return jnp.stack([any_of(any_of(each)) for each in fives])

    def tactics(self, state: RowState) -> Tactics:
        """A move is safe if it spoils every five that the opponent could make."""
        board = self.own_view(state)
        own, other, empty = (words_of(board == stone) for stone in (1, -1, 0))
        threats = self._fives(other, own).reshape(-1, self.height) & empty
        spoilers = jnp.concatenate([threats, *closing_ends(other, own, empty)])
        spoiled = self.marks_of(spoilers).sum(0, dtype=jnp.uint32).reshape(-1)
        legal = self.legal(state)
        wins = legal & self.completing_cells(state)[0].reshape(-1)
        return Tactics(wins, legal & ~wins & (spoiled < jax.lax.population_count(threats).sum()))

    def forced_win(self, state: RowState, nodes: ArrayLike) -> ForcedWin | None:
        return None

    def _fives(self, own: Array, other: Array) -> Array:
        """[windows, directions, height]: where a stone would fill a window that wins."""
        before, *inside, after = windows(lines_through(own, FIVE, True), FIVE + 2)
        left, *_, right = windows(lines_through(other, FIVE), FIVE + 2)
        fives = all_of(inside) & ~(left & right)
        return fives if self.overlines_win else fives & ~before & ~after


@dataclass(frozen=True)
class ExactCaro(Caro):
    name = "caro-exact"
    overlines_win = False
    rules_text = ROW_RULES.format("Exactly five") + CLOSED_FIVES


def closing_ends(attacker: Array, defender: Array, empty: Array) -> tuple[Array, Array]:
    """[directions, height] each way: the cells beside a four whose far end is closed already."""
    reach = FIVE + 1
    stones, ends, gaps = (lines_through(words, reach) for words in (attacker, defender, empty))

    def closing(way: int) -> Array:
        places = [reach + way * distance for distance in range(1, reach)]
        four = all_but_one([stones[at] for at in places], [gaps[at] for at in places])
        return four & ends[reach + way * reach] & empty

    return closing(1), closing(-1)
