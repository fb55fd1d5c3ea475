"""A move with a deadline does not wait for the search to compile."""

import threading

import pytest
from support import SMALL_BOARD, position_of, tiny_model

from plyzero.engine.games import BLACK, WHITE, Hex
from plyzero.engine.play.clock import Clock
from plyzero.engine.play.session import Session
from plyzero.engine.search.evaluators import PlayoutEvaluator
from plyzero.engine.search.searcher import Control, Searcher
from plyzero.engine.settings import Settings
from plyzero.protocol.katago_config import Configuration


@pytest.fixture
def compiled(monkeypatch):
    """Compiling goes on until this is set."""
    event, prepare = threading.Event(), Searcher.prepare
    monkeypatch.setattr(Searcher, "prepare", lambda *given: event.wait() and prepare(*given))
    yield event
    event.set()


def session_with(**changes):
    return Session(SMALL_BOARD, tiny_model().evaluator(), Settings(use_solver=False, **changes))


@pytest.mark.parametrize("clock", [Clock(2), None], ids=["clock", "max_time"])
def test_the_networks_move_is_played_until_the_search_is_ready(compiled, clock):
    session = session_with()
    session.configure({"max_time": 0.05})
    session.timekeeper.start(clock)
    session.prepare_for_clock()
    position = session.live.position
    best, second = (-session.raw_evaluation(position).priors).argsort()[:2]
    assert session.decide(position, Control()) == best
    assert session.decide(position, Control(excluded=[best])) == second
    assert "still compiling" in session.last_report.summary()
    compiled.set()
    session.prepare_search()
    session.decide(position, Control())
    assert session.last_report.simulations > 0


@pytest.mark.parametrize("to_play", [BLACK, WHITE])
@pytest.mark.parametrize("column", "ad")
def test_but_it_takes_or_blocks_a_win_in_one(compiled, to_play, column):
    session = session_with()
    session.timekeeper.start(Clock(1))
    cells = {"a": ("a1 a2 a3", "a4"), "d": ("d2 d3 d4", "d1")}[column]
    position = position_of(SMALL_BOARD, cells[0], to_play=to_play)
    assert position.format(session.decide(position, Control())) == cells[1]


def test_an_opening_under_the_swap_rule_does_not_wait_either(compiled):
    session = session_with(allow_swap=True)
    session.timekeeper.set_clocks({BLACK: Clock(2)})
    position = session.live.position
    imbalances = [abs(session.raw_evaluation(position.play(k)).value) for k in range(16)]
    assert imbalances[session.decide(position, Control())] == min(imbalances)


@pytest.mark.parametrize("changes", [{}, {"max_time": 0.01, "max_simulations": 1}])
def test_a_search_waits_if_it_is_counted_or_nobody_asked_for_a_deadline(compiled, changes):
    session = session_with(max_time=0.01)
    session.configure(changes)
    threading.Timer(0.5, compiled.set).start()
    session.decide(session.live.position, Control())
    assert session.last_report.simulations >= 1


def test_pondering_ends_by_itself():
    assert Settings().max_ponder_time == 60
    changes = Configuration().updated({"maxTimePondering": 0.05}).changes
    session = Session(Hex(7, 7), PlayoutEvaluator(), Settings(max_memory=20_000_000, **changes))
    session.ponder(session.live.position, lambda: False)
    assert session.search(session.live.position, Control(lambda: True)).inherited > 0


def test_a_moves_own_limits_are_never_seen_in_the_sessions_settings():
    session, seen = session_with(early_stop=False), set()
    control = Control(lambda: seen.add(session.settings.max_simulations))
    session.decide(session.live.position, control, max_simulations=200)
    assert session.last_report.simulations == 200 and seen == {Settings().max_simulations}
