"""The search of threats as a call of XLA's, and the tables that tell it a game's rules."""

from functools import cache
from itertools import accumulate

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...in_a_row import InARow, RowState
from ...line_patterns import EDGE, EMPTY, OPPOSING, OWN, LineRule, grade, half_number, patterns_of
from ...tactics import ForcedWin, Threats
from . import board, fours, proofs, reading, table
from .board import BLACK, BOARD_SIZES, HALVES, KEY_WORDS, POINTS, REACH, WHITE
from .reading import LINE, LOSSES, PLIES, TREE

ENTRIES_A_NODE, MOST_ENTRIES = 16, 2**16
WORK_SIZES = (fours.MOST_CELLS, *fours.FOURS_SIZES, *proofs.PROOFS_SIZES)


def memory_size(tree_nodes: int) -> int:
    entries = min(1 << (ENTRIES_A_NODE * tree_nodes).bit_length(), MOST_ENTRIES)
    return sum(BOARD_SIZES) + table.ENTRY_WORDS * entries


def read_threats(
    game: InARow, memory: Array, trees: Array, states: RowState, nodes: Array
) -> tuple[Array, Threats]:
    parts = (trees[:, None], states.to_play[:, None], nodes, states.board)
    questions = jnp.concatenate(parts, 1, dtype=jnp.int32)
    shapes = (memory.shape, (len(trees), LOSSES + game.cells), (sum(WORK_SIZES),))
    results = [jax.ShapeDtypeStruct(shape, jnp.int32) for shape in shapes]
    call = jax.ffi.ffi_call(
        _handler(), results, input_output_aliases={0: 0}, vmap_method="sequential"
    )
    memory, answers, _ = call(memory, questions, *_tables(game))
    win = ForcedWin(answers[:, LINE], answers[:, PLIES], answers[:, LINE:LOSSES])
    return memory, Threats(win, answers[:, LOSSES:])


@cache
def _handler() -> str:
    from ....compiler.assembly import INDEX, INT, Handler, Value  # a stored program needs neither
    from ....compiler.from_python import PythonModule

    code = Handler(module := PythonModule(reading.read, (board, table, fours, proofs)))

    def parts(start: Value, sizes: tuple[int, ...]) -> list[Value]:
        return [code.at(start, (first, 1)) for first in accumulate(sizes, initial=0)]

    words = code.length(0, axis=1)
    entries, _ = code.divided(code.ops.sub(words, INDEX(sum(BOARD_SIZES))), table.ENTRY_WORDS)
    with code.loop(code.length(1, axis=0)) as lane:
        question = code.at(code.argument(1), (lane, code.length(1, axis=1)))
        answer = code.at(code.result(1), (lane, code.length(1, axis=1, of_result=True)))
        tree = code.ops.zext(code.load(code.at(question, (TREE, 1)), INT), INDEX)
        kept = parts(code.at(code.result(0), (tree, words)), BOARD_SIZES)
        defences, *work = parts(code.result(2), WORK_SIZES[:-1])
        tables = map(code.argument, range(2, 6))
        module.call(code, question, answer, entries, defences, *kept, *tables, *work)
    return code.register()


@cache
def _tables(game: InARow) -> tuple[np.ndarray, ...]:
    """The parts of a `Board` that never change."""
    black, white = (
        _patterns(game.line_rules[colour], game.has_fouls and colour == BLACK)
        for colour in (BLACK, WHITE)
    )
    stones = [np.arange(HALVES) >> 2 * far & 3 for far in range(REACH)]
    halves = sum(
        half_number([np.take(view, each) for each in stones]) << 16 * colour
        for colour, view in enumerate(([EMPTY, OWN, OPPOSING, EDGE], [EMPTY, OPPOSING, OWN, EDGE]))
    )
    keys = np.random.default_rng(0).integers(2**31, size=(POINTS, 4, KEY_WORDS))
    keys[:, board.EMPTY] = 0
    tables = (
        [game.width, game.height, game.closed_five_wins],
        [halves * len(black) + (black.size << 16), halves],
        [black, white],
        keys,
    )
    return tuple(np.array(each, np.int32).ravel() for each in tables)


def _patterns(rule: LineRule, has_fouls: bool) -> np.ndarray:
    grades, runs, grown = patterns_of(rule)
    weakest = grade(3, is_open=True)
    patterns = np.where(
        grades <= weakest, board.FIVE >> 3 * np.minimum(grades, weakest, dtype=int), 0
    )
    if has_fouls:
        is_straight = (patterns == board.OPEN_FOUR) & (runs == rule.length - 1)
        is_three = (patterns == board.OPEN_THREE) & is_straight.ravel()[grown].any(-1)
        is_double = ((patterns == board.OPEN_FOUR) & ~is_straight) | (runs > rule.length)
        fours = np.where(is_double, 2, is_straight | (patterns == board.FOUR))
        patterns += board.FOUL_THREE * is_three + board.FOUL_FOUR * fours
    return patterns
