import jax
import numpy as np
import pytest

from plyzero.engine.compiler.compiling import in_one_kernel, left_to_xla
from plyzero.engine.errors import IllegalMoveError
from plyzero.engine.games import BLACK, WHITE, Caro, ExactCaro, Renju
from plyzero.engine.position import Move, Position
from plyzero.selfplay.match.gomoku_fouls import is_foul

RENJU, CARO, EXACT_CARO = Renju(15, 15), Caro(8, 8), ExactCaro(8, 8)


def drawn(game, picture, colour=BLACK):
    """x is black and o white. Gives the position and the cell marked *."""
    marks = {
        row * game.width + column: mark
        for row, line in enumerate(picture.split())
        for column, mark in enumerate(line)
    }
    stones = [Move("xo".index(mark), cell) for cell, mark in marks.items() if mark in "xo"]
    star = next((cell for cell, mark in marks.items() if mark == "*"), None)
    return Position.start(game).set_up(stones).with_turn(colour), star


@pytest.mark.parametrize(
    ("picture", "foul"),
    [
        ("xxx*xx", "an overline"),
        ("x.x*x.x", "a double four"),
        ("xx.*x.xx", "a double four"),
        ("xxx.*.xxx", "a double four"),
        ("*xxx x x x", "a double four"),
        ("...... .*xx.. .x .x", "a double three"),
        ("....... .*x.x.. . .x .x", "a double three"),
    ],
)
def test_a_forbidden_point_is_no_move_and_loses_a_recorded_game(picture, foul):
    position, point = drawn(RENJU, picture)
    assert point in position.forbidden_actions and point not in position.legal_actions
    with pytest.raises(IllegalMoveError, match=foul):
        position.play(point)
    assert position.play(point, as_recorded=True).black_value == -1
    assert not position.with_turn(WHITE).forbidden_actions


@pytest.mark.parametrize(
    "picture",
    [
        "..x*xx..",  # one straight four
        "...... .*xxx. .x .x",  # a four and a three
        "..... o*xx. .x .x",  # a three that is closed
        "...... .*xx.o .x .x",  # or has no room for a straight four
        "....... .*xx..x .x .x",  # whose straight four would end in an overline
        "xx.x*x.xx",  # fours that would be overlines
        "....x. .*xx.. .x..x. .x..x. ....x. ....x.",  # a three whose way on is forbidden
        "....x. .*xx.. .x..x. .x..x. ....x.",  # or makes five
    ],
)
def test_what_only_looks_like_a_foul_is_allowed(picture):
    position, point = drawn(RENJU, picture)
    assert not position.play(point).is_over


def test_five_outranks_a_foul_and_white_wins_with_six():
    position, point = drawn(RENJU, "..x ..x xx*xx ..x ..x ..x")
    assert position.play(point).black_value == 1
    position, point = drawn(RENJU, "ooo*oo", WHITE)
    assert len(RENJU.winning_line(position.play(point).state)) == 6


def test_stones_that_are_set_up_commit_no_foul():
    for picture in ("...... .xxx.. .x .x", "xxxxxx"):
        assert not drawn(RENJU, picture)[0].is_over


def test_black_is_lost_if_the_only_block_is_forbidden():
    position, _ = drawn(RENJU, "xxx*xx ...o ...o ...o ...o ...x")
    wins, loses = jax.jit(RENJU.tactics)(position.state)
    assert not wins.any() and np.flatnonzero(loses).tolist() == position.legal_actions


def test_forbidden_points_agree_with_the_definition_in_one_kernel():
    random = np.random.default_rng(0)
    boards = random.choice(np.int8([0, 1, -1]), (60, 225), p=(0.68, 0.3, 0.02))

    def renju_rules(_, boards):
        return jax.lax.map(
            lambda board: RENJU.legal(RENJU.with_board(RENJU.start(), board)), boards
        )

    legal = np.asarray(jax.jit(lambda boards: in_one_kernel(renju_rules, (), boards))(boards))
    assert "renju_rules" not in left_to_xla
    for board, allowed in zip(boards, legal, strict=True):
        black, empty = ({divmod(c, 15) for c in range(225) if board[c] == k} for k in (1, 0))
        fouls = {cell for cell in empty if is_foul(black, empty, cell)}
        assert fouls and fouls == {cell for cell in empty if not allowed[15 * cell[0] + cell[1]]}


@pytest.mark.parametrize(
    ("picture", "caro", "exact"),
    [
        ("oxx*xxo", 0, 0),
        ("oxx*xx.o", 1, 1),
        ("xx*xxo", 1, 1),  # the edge closes nothing
        ("oxx*xxxo", 1, 0),
    ],
)
def test_in_caro_a_closed_five_does_not_win(picture, caro, exact):
    for game, value in ((CARO, caro), (EXACT_CARO, exact)):
        position, point = drawn(game, picture)
        end = position.play(point)
        assert (end.black_value, bool(game.winning_line(end.state))) == (value, value)


@pytest.mark.parametrize(
    ("picture", "defences"),
    [("oxxxx...", [5, 6]), ("oxx.xx..", [3, 6]), ("o.xxxx..", [6]), (".xxxx...", [])],
)
def test_in_caro_a_four_may_be_met_by_closing_its_end(picture, defences):
    position, _ = drawn(CARO, picture, WHITE)
    _, loses = jax.jit(CARO.tactics)(position.state)
    assert [move for move in position.legal_actions if not loses[move]] == defences
