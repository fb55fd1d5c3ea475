import pytest

from plyzero.engine.games import make_game
from plyzero.engine.play.clock import Clock
from plyzero.engine.play.session import Session
from plyzero.engine.records.chess.fen import position_from_fen
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.search.mates import with_shortest_mate
from plyzero.engine.search.report import Candidate, Report
from plyzero.engine.search.searcher import Control, Searcher
from plyzero.engine.search.tree import WIN_SCORE
from plyzero.engine.settings import Settings

MORPHY = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"  # the key gives up the rook


@pytest.fixture
def session(monkeypatch):
    """Its long searches overlook the key, and think that all is lost."""

    def search(self, position, evaluator, settings, control, seed):
        moves = (Candidate(a, 0.1, 0, -0.9, 0, False, (a,)) for a in control.permitted(position))
        return Report(position, tuple(moves), -0.9, float("nan"), 20_000, 0, 1.0)

    monkeypatch.setattr(Searcher, "search", search)
    monkeypatch.setattr(Searcher, "is_prepared", lambda *_: True)
    return Session(make_game("chess"), ConstantEvaluator(), Settings(resign_below=0.1))


def test_any_session_plays_and_reports_a_mate_in_two(session):
    position = position_from_fen(session.game, MORPHY)
    assert position.format(key := session.decide(position, Control())) == "a1a6"
    assert "proven win in 3" in session.search(position, Control()).summary()
    assert session.decide(position, Control(excluded=[key])) != key


def test_but_it_does_not_look_where_time_was_limited(session):
    position = position_from_fen(session.game, MORPHY)
    assert session.search(position, Control(), max_time=1).value < 0
    session.timekeeper.start(Clock(60))
    assert position.format(session.decide(position, Control())) != "a1a6"


def test_a_longer_win_that_was_proven_first_gives_way_however_short_the_search():
    position = position_from_fen(make_game("chess"), MORPHY)
    moves = tuple(Candidate(a, 0.1, 1, 0, 0, False, (a,)) for a in position.legal_actions)
    report = with_shortest_mate(Report(position, moves, 1, WIN_SCORE - 7, 50, 0, 1.0), Control())
    assert (position.format(report.best.action), report.proof) == ("a1a6", WIN_SCORE - 3)
