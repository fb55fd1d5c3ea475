"""The earlier positions that a state of chess can give back, against those that were played."""

import jax
import numpy as np
import pytest

from plyzero.engine.games import make_game
from plyzero.engine.games.chess import past
from plyzero.engine.games.chess.board import turned
from plyzero.engine.games.pieces import without_past
from plyzero.engine.position import Position
from plyzero.engine.records.chess.fen import position_from_fen

GAME = make_game("chess")
EVERY_KIND_OF_MOVE = (
    "e2e4 g8f6 e4e5 d7d5 e5d6 b8c6 d6e7 c8e6 e7f8n d8d6 g1f3 e8c8 f1e2 h8f8 e1g1"
    " c8b8 g1h1 b8c8 h1g1 a7a6"
)
recalled = jax.jit(past.recalled, static_argnums=1)


def line_of(moves, fen=None):
    line = [position_from_fen(GAME, fen) if fen else Position.start(GAME)]
    for move in moves.split():
        line.append(line[-1].play_text(move))
    return line


def boards_back(line, plies):
    """As the last mover sees them, and empty where there are too few."""
    boards = [line[-1 - ply].state.board for ply in plies]
    seen = [turned(board) if ply % 2 else board for ply, board in zip(plies, boards, strict=True)]
    return np.pad(seen, ((0, 8 - len(seen)), (0, 0)))


def test_every_kind_of_move_is_taken_back():
    line = line_of(EVERY_KIND_OF_MOVE)
    for count in range(1, len(line) + 1):
        found = recalled(line[count - 1].state, False)
        np.testing.assert_array_equal(found.boards, boards_back(line[:count], range(min(count, 8))))
    assert found.repeated.tolist() == [False, True] + [False] * 6


@pytest.mark.parametrize(("plies", "shown"), [(4, 1), (6, 2), (12, 1), (15, 1), (19, 5), (20, 1)])
def test_captures_pawns_and_lost_rights_are_not_reversible(plies, shown):
    found = recalled(line_of(EVERY_KIND_OF_MOVE)[plies].state, True)
    assert found.boards.any(1).tolist() == [True] * shown + [False] * (8 - shown)


def test_a_set_up_position_always_stood_so_but_for_a_double_step():
    line = line_of("e2e4")
    state = position_from_fen(GAME, "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq e3").state
    np.testing.assert_array_equal(recalled(state, False).boards, boards_back(line, [0] + [1] * 7))
    assert not recalled(position_from_fen(GAME, GAME.start_fen).state, False).boards[1:].any()


def test_repetitions_are_found_far_back_but_not_beyond_a_lost_right():
    twice = "b1c3 e8d8 c3b1 d8e8 "
    moves = twice + "h1h2 e8e7 h2h3 e7e8 " + twice + "b1a3 e8f8 a3c4 f8g8 c4d2 g8g7 d2f1 g7f6 f1e3"
    line = line_of(moves, "4k3/8/8/8/8/8/8/1N2K2R w K - 0 1")
    found = jax.jit(past.recalled_repetitions, static_argnums=0)(GAME, line[-1].state)
    np.testing.assert_array_equal(found.boards, boards_back(line, [0, 9]))
    assert found.repeated.tolist() == [False, True] + [False] * 6


def test_the_past_does_not_tell_positions_apart():
    first, second = (line_of(moves)[-1].state for moves in ("e2e3 e7e6 d2d3", "d2d3 e7e6 e2e3"))
    assert not np.array_equal(first.past, second.past)
    jax.tree.map(np.testing.assert_array_equal, without_past(first), without_past(second))
