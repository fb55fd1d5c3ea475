"""What a position of Go holds.

Every stone carries the label of its chain, one more than the index of one of its cells, and the
chain's liberties. The state remembers the last few boards by their keys; `Position` bars a
return to any older one.
"""

from enum import IntEnum
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from .rule_sets import Rules

REMEMBERED_BOARDS = 32
REMEMBERED_MOVES, REMEMBERED_KOS = 5, 3  # what KataGo's networks look back on


class Origin(IntEnum):
    """Where the history begins."""

    EMPTY_BOARD = 0
    OUT_OF_TURN = 1  # the last such stone: that is how a GUI sets a board up with `play`
    SET_UP = 2


class GoState(NamedTuple):
    board: Array  # [cells] int8
    chain: Array  # [cells] int16; 0 where empty
    liberties: Array  # [cells] int8; 0 where empty
    earlier: Array  # [cells] int8: 3 times the board one move ago, plus the one before that
    moves: Array  # [REMEMBERED_MOVES] int16, newest first: action + 1, negative for White's; or 0
    kos: Array  # [REMEMBERED_KOS] int16: the same for the recapture that each move barred
    barred: Array  # [cells] bool, for this move only
    keys: Array  # [2, REMEMBERED_BOARDS] uint32, the halves of each; this board's comes first
    view: Array  # int8, the symmetry through which the keys are seen
    to_play: Array  # int8
    passes: Array  # int8, in a row
    button: Array  # int8, the sign of whoever has taken it, or 0
    komi: Array  # float32
    rules: Array  # [1, len(Rules)] int8; flat, `transform` would take it for a 2x2 board
    placed: Array  # [3] int32: Black's stones, White's, and Black's handicap
    origin: Array  # int8


def rules_of(state: GoState) -> Rules:
    """With arrays for values."""
    return Rules._make(state.rules[0])


def has_button(state: GoState) -> Array:
    """The next pass would take it."""
    return jnp.logical_and(rules_of(state).button, state.button == 0)


def earlier_boards(state: GoState) -> tuple[Array, Array]:
    """One move ago and two."""
    before = (state.earlier + 1) // 3
    return before, state.earlier - 3 * before


def without_repeats(labels: list[Array]) -> list[Array]:
    """0 in place of a label that the same cell has in an earlier array."""
    kept: list[Array] = []
    for label in labels:
        for earlier in kept:
            label = jnp.where(label == earlier, 0, label)
        kept.append(label)
    return kept
