"""What our networks see of Gomoku, Renju and caro. It says the rule, so one network plays them all.

Stored networks rely on the order of the planes: add new ones at the end.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..in_a_row import InARow, RowState
from ..interface import BLACK, Encoding, Observation
from ..line_patterns import DIRECTIONS, NO_ROOM, grade, line_grades

FIVE, OPEN_FOUR, FOUR, OPEN_THREE, THREE, OPEN_TWO, TWO = range(grade(3) + 1)
ANY_ROOM = TWO + 1
COUNT_BITS = 3  # for a number of directions
# Of the counts of each grade, of those with any room, and of the mark of a fork.
COUNT_SCALES = np.array([1, 1, 1, 1, 0.5, 0.5, 0.25, 0.25, 1], np.float32)
BY_DIRECTION = (FOUR, OPEN_THREE, THREE, OPEN_TWO)
MARKS = len(DIRECTIONS) * len(BY_DIRECTION) + 7
COUNTED_PLANES = 3 + 2 * len(COUNT_SCALES)
USUAL_CELLS = 15 * 15

ENCODING = Encoding(
    input_planes=COUNTED_PLANES + 2 * MARKS,
    scalar_inputs=7,
    earlier_sizes=((COUNTED_PLANES, 0, 0),),
)


def observation(game: InARow, state: RowState, stones: Array) -> Observation:
    """After the planes of the `stones`, what a stone on each empty cell would make for each side.

    A cell's planes are first the bits of a few words, since a CPU unpacks those many at a time.
    """
    is_black, board = state.to_play == BLACK, state.board.reshape(game.height, game.width)
    grades = line_grades(board, game.line_rules).astype(jnp.int32)
    fouls = jnp.zeros((2, *board.shape), bool)
    if game.has_fouls:
        fouls = fouls.at[BLACK].set(game.forbidden(state, BLACK).reshape(board.shape))
    counts, marks = (jnp.where(is_black, each, each[::-1]) for each in _words(grades, fouls))
    shifts = COUNT_BITS * np.arange(len(COUNT_SCALES), dtype=np.int32)
    counted = [(side[..., None] >> shifts & 7) * COUNT_SCALES for side in counts]
    marked = [side[..., None] >> np.arange(MARKS, dtype=np.int32) & 1 for side in marks]
    planes = jnp.concatenate([stones, *counted, *marked], -1, dtype=jnp.float32)

    # Freestyle on the usual board has zeros for its rule and its size.
    limits = np.array([[not rule.overlines_win, False] for rule in game.line_rules], np.float32)
    limits[BLACK, 1] = game.has_fouls
    whole = [not game.closed_five_wins, np.log(game.cells / USUAL_CELLS), jnp.mean(board != 0)]
    scalars = jnp.append(jnp.where(is_black, limits, limits[::-1]), jnp.array(whole, jnp.float32))
    return Observation(planes, scalars)


def _words(grades: Array, fouls: Array) -> tuple[Array, Array]:
    """Both are [2, rows, columns]: the counts of directions, and the marks."""
    lines = [grades[:, direction] for direction in range(len(DIRECTIONS))]
    counts = sum(
        (line <= TWO) * (1 << COUNT_BITS * jnp.minimum(line, TWO))
        + (line < NO_ROOM) * (1 << COUNT_BITS * ANY_ROOM)
        for line in lines
    )
    open_fours, fours, open_threes, threes, open_twos = (
        counts >> COUNT_BITS * each & 7 for each in range(OPEN_FOUR, TWO)
    )
    is_fork, lesser = (open_fours > 0) | (fours + open_threes > 1), threes + open_twos
    marks = [
        *(jnp.maximum(line, FOUR) == each for line in lines for each in BY_DIRECTION),
        (open_fours > 0) | (fours > 1),
        (fours > 0) & (open_threes > 0),
        open_threes > 1,
        (fours > 0) & (lesser > 0),
        (open_threes > 0) & (lesser > 0),
        lesser > 1,
        fouls,
    ]
    packed = sum(mark.astype(jnp.int32) << place for place, mark in enumerate(marks))
    return jnp.asarray(counts + is_fork * (1 << COUNT_BITS * (ANY_ROOM + 1))), jnp.asarray(packed)
