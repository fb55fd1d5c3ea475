import pytest

from plyzero.engine.play.clock import Clock

LAG = 0.3


def spend(clock, moves, hard):
    """The seconds of each move, when the whole allowance is used and a reply takes 10 ms more."""
    for move in range(moves):
        seconds = clock.allowance(121 - 2 * move, LAG)[hard] + 0.01
        yield clock, seconds
        clock = clock.after_move(seconds)


@pytest.mark.parametrize("clock", [Clock(2), Clock(10), Clock(1800), Clock(1, increment=1)])
def test_even_a_full_board_of_hard_moves_stays_within_the_clock(clock):
    assert all(seconds < before.main for before, seconds in spend(clock, 61, hard=True))


@pytest.mark.parametrize("moves", [1, 5])
def test_so_it_does_in_overtime(moves):
    used = list(spend(Clock(5, period=4, period_moves=moves), 61, hard=True))
    assert all(
        seconds < before.seconds_left + 4 * (not before.in_overtime) for before, seconds in used
    )
    assert used[-1][0].in_overtime


def test_a_game_of_usual_length_uses_most_of_the_clock():
    assert 0.7 < sum(seconds for _, seconds in spend(Clock(600), 25, hard=False)) / 600 < 1


def test_periods_are_counted():
    canadian = Clock(1, period=10, period_moves=2).after_move(4)
    assert (canadian.period_left, canadian.moves_left) == (7, 1)
    assert (canadian.after_move(6).period_left, canadian.after_move(6).moves_left) == (10, 2)
    assert Clock(0, period=10, period_moves=1, periods=3).after_move(12).periods == 2
    assert Clock(60, increment=2).after_move(5).main == 57
    assert Clock(60).corrected(30, 5).allowance(100, 0)[0] == pytest.approx(5.4)
