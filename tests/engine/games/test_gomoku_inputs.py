import numpy as np
import pytest
from support import jitted, position_of

from plyzero.cli.teaching import boards_for
from plyzero.engine.errors import InputError
from plyzero.engine.games import BLACK, WHITE, Caro, Gomoku, Renju
from plyzero.engine.games.gomoku.inputs import COUNTED_PLANES, MARKS
from plyzero.selfplay.loop.config import LoopConfig
from plyzero.selfplay.loop.schedule import Schedule

RENJU = Renju(9, 9)


def seen(game, blacks, whites, to_play, cell):
    position = position_of(game, blacks, whites, to_play)
    planes, scalars = map(np.asarray, jitted(game.observe)(position.state))
    return planes[game.parse_cell(cell)], scalars


@pytest.mark.parametrize(("to_play", "rule"), [(BLACK, [1, 1, 0, 0]), (WHITE, [0, 0, 1, 1])])
def test_a_double_three_is_marked_with_its_directions_and_as_a_foul(to_play, rule):
    planes, scalars = seen(RENJU, "c5 d5 e6 e7", "a1 j1 a8", to_play, "e5")
    marks = planes[COUNTED_PLANES:].reshape(2, MARKS)
    assert np.flatnonzero(marks[to_play]).tolist() == [1, 5, 18, 22]
    assert not marks[1 - to_play].any()
    assert scalars == pytest.approx([*rule, 0, np.log(81 / 225), 7 / 81])


@pytest.mark.parametrize(("to_play", "fives"), [(BLACK, [0, 1]), (WHITE, [1, 0])])
def test_in_renju_only_whites_six_counts_as_a_five(to_play, fives):
    stones = ("b5 c5 d5 f5 g5", "e2 e3 e4 e6 e7")
    assert seen(RENJU, *stones, to_play, "e5")[0][[3, 12]].tolist() == fives


def test_in_caro_a_stone_closes_a_five_and_the_edge_does_not():
    game = Caro(9, 9)
    assert seen(game, "b5 c5 d5 e5", "a5 g5", BLACK, "f5")[0][3] == 0
    assert seen(game, "a5 b5 c5 d5", "f5", BLACK, "e5")[0][3] == 1


def test_a_teacher_and_a_run_take_several_rules_of_one_game():
    boards = boards_for((), "gomoku,renju", "9,15")
    assert list(boards) == [Gomoku(9, 9), Gomoku(15, 15), RENJU, Renju(15, 15)]
    with pytest.raises(InputError, match="not gomoku and hex"):
        boards_for((), "gomoku,hex", None)

    def mix_with(variant):
        table = {"game": "gomoku", "boardsize": 9, "stages": [{"game": variant}]}
        return Schedule.of(LoopConfig().merged(table), None, True).final_mix

    assert list(mix_with("renju")) == [Gomoku(9, 9), RENJU]
    with pytest.raises(InputError, match="a stage of hex"):
        mix_with("hex")
