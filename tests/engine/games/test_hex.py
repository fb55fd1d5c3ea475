import numpy as np
import pyspiel
import pytest
from support import jitted, position_of

from plyzero.engine.errors import IllegalMoveError, InputError, MalformedMoveError
from plyzero.engine.games import BLACK, WHITE, Hex, make_game
from plyzero.engine.position import Position


@pytest.mark.parametrize(("columns", "rows"), [(2, 2), (4, 4), (7, 3), (3, 7), (11, 11), (32, 32)])
def test_random_games_agree_with_openspiel(columns, rows):
    reference = pyspiel.load_game("hex", {"num_cols": columns, "num_rows": rows})
    random = np.random.default_rng(0)
    for _ in range(20 if columns < 32 else 3):
        theirs, ours = reference.new_initial_state(), Position.start(Hex(columns, rows))
        while not theirs.is_terminal():
            assert not ours.is_over
            assert (ours.to_play, ours.legal_actions) == (
                theirs.current_player(),
                theirs.legal_actions(),
            )
            action = int(random.choice(ours.legal_actions))
            theirs.apply_action(action)
            ours = ours.play(action)
        assert (ours.is_over, ours.black_value) == (True, theirs.returns()[0])


def test_b1_touches_a2_but_a1_does_not_touch_b2():
    assert position_of(Hex(2, 2), black="b1 a2").black_value == 1
    assert position_of(Hex(2, 2), white="b1 a2").black_value == -1
    assert not position_of(Hex(2, 2), black="a1 b2").is_over


def test_a_single_row_is_crossed_by_one_black_stone():
    assert position_of(Hex(3, 1), black="b1").black_value == 1
    assert not position_of(Hex(3, 1), white="a1 b1").is_over
    assert position_of(Hex(3, 1), white="a1 c1 b1").black_value == -1


def test_stones_after_a_win_leave_the_result():
    assert position_of(Hex(2, 2), black="a1 a2", white="b1 b2").black_value == 1


def test_cells_do_not_skip_i_and_ignore_case():
    start = Position.start(Hex(11, 11))
    assert start.play_text("I2").moves[0].action == 11 + 8
    for text in ("l1", "a0", "a12", "pass", "", "a1b", "a\N{SUPERSCRIPT TWO}"):
        with pytest.raises(MalformedMoveError):
            start.play_text(text)
    with pytest.raises(IllegalMoveError, match=r"white a1 \(occupied\)"):
        start.play_text("a1").play_text("a1")


@pytest.mark.parametrize("size", [0, 33, "5x33", "-1", "eleven", "5x"])
def test_bad_sizes_are_refused(size):
    with pytest.raises(InputError, match="unacceptable size"):
        make_game("hex", size)


def test_white_sees_the_transposed_game_as_black_would():
    as_black = position_of(Hex(5, 3), black="b1 c2", white="a2 e3", to_play=BLACK)
    as_white = position_of(Hex(3, 5), white="a2 b3", black="b1 c5", to_play=WHITE)
    views = [jitted(side.game.observe)(side.state).planes for side in (as_black, as_white)]
    np.testing.assert_array_equal(*views)


@pytest.mark.parametrize(
    ("white", "reaching"), [("", "c2 b4 d3"), ("c3", "c2"), ("b3 c4", "c2 d3"), ("d1", "")]
)
def test_bridges_need_both_their_cells_empty(white, reaching):
    position = position_of(Hex(5, 5), black="c2 b4 d3", white=white)
    planes = np.asarray(jitted(position.game.observe)(position.state).planes)
    stones = np.flatnonzero(planes[..., 0] * planes[..., 9]).tolist()
    assert set(map(position.format, stones)) == set(reaching.split())
