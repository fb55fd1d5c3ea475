import numpy as np
import pytest

from plyzero.engine.analysis.costs import (
    Assessment,
    Cost,
    Finding,
    Threshold,
    finding_of,
    phase_of,
    second_look,
    worst_of,
)
from plyzero.engine.games import BLACK, make_game
from plyzero.engine.position import Position
from plyzero.engine.search.report import Candidate, Report
from plyzero.engine.search.scores import Scores

BEST = 40


def line_of(*actions):
    positions = [Position.start(make_game("go", 9))]
    for action in actions:
        positions.append(positions[-1].play(action))
    return positions


def leading(*leads):
    return [Finding(0.99, (BEST,), black_lead=lead) for lead in leads]


def report_of(position, *moves):
    """Each move is its visits and its lead, of which its value is a hundredth."""
    candidates = tuple(
        Candidate(at, 0.5, n, lead / 100, 0, lead == -100, (at,), (), Scores(0, lead, 0, 0, 0))
        for at, (n, lead) in enumerate(moves, 60)
    )
    best = candidates[0]
    return Report(position, candidates, best.value, np.nan, 16, 0, 0, scores=best.scores)


@pytest.mark.parametrize("visits", [2, 200])
def test_the_bad_moves_that_each_side_tried_favour_neither(visits):
    # The game is even. The opponent's trials add 2 to the best move, and one's own take 4 off it.
    for position in line_of(0):
        found = finding_of(report_of(position, (visits, 2), (visits, -6)))
        assert (found.black_win_rate, found.black_lead) == pytest.approx((0.5, 0))


def test_a_move_that_is_proven_to_lose_weighs_on_nothing():
    found = finding_of(report_of(line_of(0)[1], (10, 20), (90, -100)))
    assert (found.black_win_rate, found.black_lead) == pytest.approx((0.4, -20))


def test_points_decide_in_a_lopsided_game_and_the_searchs_choice_costs_nothing():
    actions = [0, 1, BEST, 3]
    assessment = Assessment(line_of(*actions), actions, leading(90, 80, 84, 82, 81))
    assert [cost.points for cost in assessment.costs] == [10, 4, 0, -1]
    assert [move.turn for move in worst_of(assessment.costs, Threshold())] == [0, 1]
    assert worst_of(assessment.costs, Threshold(points=None)) == []
    black, white = assessment.mean_losses()
    assert (black, white["all"]) == ({"opening": 5, "middle": None, "end": None, "all": 5}, 2)


def test_inaccuracies_fill_up_a_short_list_only():
    def listed(*points):
        return [move.cost.points for move in worst_of([Cost(1, 1, p) for p in points], Threshold())]

    assert listed(1.6, 3, 1.4, 2) == [3, 2, 1.6]
    assert listed(3, 4, 2, 5, 6, 7, 8) == [8, 7, 6, 5, 4, 3]
    assert worst_of([Cost(0.5, 0.42)], Threshold()) == []


@pytest.mark.parametrize(("lead", "points", "better"), [(-9, [8, 8], BEST), (2, [0, 0], 1)])
def test_a_second_look_confirms_a_mistake_or_clears_it_and_the_move_before(lead, points, better):
    def search(position):
        asked.append([move.action for move in position.moves])
        return report_of(position, (16, lead))

    asked, positions, findings = [], line_of(0, 1), leading(-1, -10, -1)
    assert Assessment(positions, [0, 1], findings).doubts(Threshold()) == [0, 1]
    findings[1] = second_look(search, positions[1], findings[1])
    assessment = Assessment(positions, [0, 1], findings)
    assert asked == [[0, BEST]] and [cost.points for cost in assessment.costs] == points
    assert assessment.findings[1].best_line[0] == better
    assert assessment.doubts(Threshold()) == [0] * (better == BEST)


def test_a_proof_needs_no_second_look_and_a_gap_is_not_judged():
    findings = [Finding(1, (BEST,), 3), Finding(0, (BEST,), -5), None]
    assessment = Assessment(line_of(0, 1), [0, 1], findings)
    assert assessment.costs == [Cost(1, 0), None] and not assessment.doubts(Threshold())
    assert findings[1].a_move_earlier(7).plies_to_end == -6


def test_handicap_stones_that_are_written_as_moves_are_not_judged():
    start, first = line_of(0)
    positions = [start, first.with_turn(BLACK), first.with_turn(BLACK).play(1)]
    assert Assessment(positions, [0, 1], leading(0, 12, 11)).costs == [None, Cost(0.99, 0.99, 1)]


def test_the_phases_go_by_the_size_of_the_board():
    phases = [phase_of(position) for position in line_of(*range(34))]
    assert (phases.index("middle"), phases.index("end")) == (12, 33)
