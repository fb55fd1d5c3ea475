import time

import numpy as np
import pytest
from support import SMALL_BOARD, position_of, tiny_model

from plyzero.engine.games import Hex, make_game
from plyzero.engine.play.session import Session
from plyzero.engine.position import Position
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.search.searcher import Control
from plyzero.engine.settings import Settings
from plyzero.engine.solver.in_play import Adviser, Budget, can_advise

UNGUIDED = ConstantEvaluator()
COUNTED = Budget(np.inf, 64, lambda: False)
AMPLE = COUNTED._replace(simulations=10**8)


def session_with(**changes):
    settings = Settings(max_simulations=64, max_time=0, **changes)
    return Session(SMALL_BOARD, tiny_model().evaluator(), settings)


def advice_for(position, budget, adviser=None):
    adviser = adviser or Adviser()
    adviser.solver(position.game, UNGUIDED)
    return adviser.advise(position, UNGUIDED, budget, ())


def names(position, moves):
    return {position.format(move) for move in moves}


def test_a_proven_win_is_played_without_a_search_and_the_shortest_first():
    session, start = session_with(), Position.start(SMALL_BOARD)
    assert start.format(session.decide(start, Control())) in ("d1", "c2", "b3", "a4")
    assert session.last_report.simulations == 1 and "proven win" in session.last_report.summary()
    position = position_of(SMALL_BOARD, black="b1 b2 b3", white="d1 d2")
    assert position.play(session.decide(position, Control())).is_over


def test_a_win_found_by_search_is_carried_through_on_a_tiny_budget():
    random, opening = np.random.default_rng(0), position_of(Hex(6, 6), "a2", to_play=1)
    adviser = Adviser()
    assert not advice_for(opening, COUNTED, adviser).proven
    first = advice_for(opening, AMPLE, adviser).proven.best.action
    for _ in range(10):
        position = opening.play(first)
        while not position.is_over:
            inside = {*position.legal_actions} - {*advice_for(position, COUNTED, adviser).excluded}
            position = position.play(random.choice(sorted(inside)))
            assert not position.is_over
            position = position.play(advice_for(position, COUNTED, adviser).proven.best.action)
        assert position.black_value == -1


def test_the_search_keeps_to_the_must_play_region():
    game = Hex(11, 11)
    position = position_of(game, "h2 g4 f6 e8 d9", "a1 a2 a3 k9 c11 d11 e10", to_play=1)
    advice = advice_for(position, COUNTED)
    left = names(position, {*position.legal_actions} - {*advice.excluded})
    gaps = "g3 h3 f5 g5 e7 f7 c9 b10 c10 a11 b11"  # in Black's chain
    assert "c10" in left and left <= set(gaps.split())


def test_a_lost_position_is_defended_inside_the_proof_and_may_be_resigned():
    position = position_of(SMALL_BOARD, black="c2 b3", white="d4", to_play=1)
    session = session_with()
    assert position.format(session.decide(position, Control())) in ("c1", "d1", "a4", "b4")
    later = position_of(SMALL_BOARD, black="c2 b3 d1", white="d4 a1", to_play=1)
    assert session_with(resign_below=0.01).decide(position, Control()) != "resign"
    assert session_with(resign_below=0.01).decide(later, Control()) == "resign"


def test_the_most_stubborn_defence_is_the_one_that_took_most_work():
    adviser, position = Adviser(), position_of(Hex(6, 6), "b2", to_play=1)
    advice = advice_for(position, AMPLE._replace(simulations=np.inf), adviser)
    solver = adviser.solver(position.game, UNGUIDED)
    work = {move: work for work, move in solver.solve(position, lambda _: True).root.refuted}
    left = {*position.legal_actions} - {*advice.excluded}
    assert advice.is_lost and max(work, key=work.get) in left < set(work)


def test_excluded_moves_are_never_played():
    session, start = session_with(), Position.start(SMALL_BOARD)
    excluded = set()
    for _ in range(6):
        move = session.decide(start, Control(excluded=excluded))
        assert move not in excluded
        excluded.add(move)
    lost = position_of(SMALL_BOARD, black="c2 b3", white="d4", to_play=1)
    assert session.decide(lost, Control(excluded=lost.legal_actions[1:])) == lost.legal_actions[0]


@pytest.mark.parametrize("changes", [{"use_solver": False}, {"level": 9}, {"level": 1}])
def test_it_is_off_when_asked_and_below_the_top_level(changes):
    session = session_with(**changes)
    session.decide(Position.start(SMALL_BOARD), Control())
    assert len(session.last_report.candidates) == 16


def test_a_counted_move_does_not_depend_on_earlier_solving():
    adviser, position = Adviser(), position_of(Hex(6, 6), "a2", to_play=1)
    before = advice_for(position, COUNTED, adviser)
    assert adviser.solver(position.game, UNGUIDED).solve(position, lambda _: True).value
    assert advice_for(position, COUNTED, adviser) == before


def test_deadlines_and_interrupts_end_a_hopeless_proof():
    position = Position.start(Hex(7, 7)).play(0)
    for budget in (Budget(time.perf_counter(), np.inf, bool), Budget(np.inf, np.inf, lambda: True)):
        adviser = Adviser()
        assert not advice_for(position, budget, adviser).proven
        assert adviser.solver(position.game, UNGUIDED).analysed <= 1


def test_other_games_use_it_only_near_their_end():
    assert not can_advise(make_game("go"), np.inf)
    assert advice_for(Position.start(make_game("connect4")), AMPLE) == (None, (), False)
    position = Position.start(make_game("tictactoe")).play_text("A1")
    report = advice_for(position, AMPLE).proven
    assert position.format(report.best.action) == "B2" and "proven draw" in report.summary()
