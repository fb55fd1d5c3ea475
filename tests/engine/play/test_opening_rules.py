from dataclasses import replace

import pytest

from plyzero.engine.errors import IllegalMoveError
from plyzero.engine.games import make_game
from plyzero.engine.play.analyst import Analyst
from plyzero.engine.play.live_game import LiveGame
from plyzero.engine.play.opening_rules import SWAP2, Step
from plyzero.engine.play.session import Session
from plyzero.engine.position import Position
from plyzero.engine.records import sgf
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.search.report import Candidate, Report
from plyzero.engine.search.searcher import Control
from plyzero.engine.settings import Settings
from plyzero.selfplay.match.players import CODES, Player
from plyzero.selfplay.match.referee import Conditions, Fixture, play_fixture

GAME = make_game("gomoku", 8)
THREE, FIVE = "A1 B3 C5", "A1 B3 C5 add-two D7 E2"
# Each way through swap2: who takes each turn, and who ends with Black.
WAYS = [
    (f"{THREE} H8 H1", "00010", 0),
    (f"{THREE} swap H8 H1", "000101", 1),
    (f"{FIVE} H8 H1", "00011101", 1),
    (f"{FIVE} swap H8 H1", "000111010", 0),
]


def played(words):
    live = replace(LiveGame.start(GAME), opening_rule=SWAP2)
    for word in words.split():
        live.play(live.parse(word))
    return live


@pytest.mark.parametrize(("words", "players", "black"), WAYS)
def test_swap2_says_whose_turn_it_is_and_who_has_black(words, players, black):
    live = played("")
    for at, (word, player) in enumerate(zip(words.split(), map(int, players), strict=True)):
        assert live.position.to_play ^ live.has_traded == player
        assert not live.opening_step or live.opening_step.player == player
        live.play(live.parse(word))
        assert live.last_turn_of([player == 0, player == 1]) == at
    assert live.opening_step is None and live.words() == words.split()
    assert live.record("0", "1").black == str(black)
    assert [move.colour for move in live.position.moves[:5]] == [0, 1, 0, 1, 0]


@pytest.mark.parametrize(
    "words",
    [
        *("swap", "A1 swap", "A1 B3 add-two", f"{THREE} swap swap", f"{THREE} H8 swap"),
        *(f"{THREE} add-two swap", f"{THREE} add-two D7 swap", f"{FIVE} add-two"),
        f"{THREE} swap-pieces",
    ],
)
def test_a_choice_out_of_its_place_is_refused(words):
    before, _, last = words.rpartition(" ")
    live = played(before)
    with pytest.raises(IllegalMoveError):
        live.play(live.parse(last))
    assert live.words() == before.split()


def test_choices_are_saved_as_no_moves_and_can_be_taken_back():
    live = played(f"{FIVE} swap H8")
    tree = next(sgf.trees(live.sgf_text()))
    assert tree.record().moves == live.position.moves
    assert LiveGame.of_tree(tree).words() == live.words()
    steps = [live.opening_step for _ in range(5) if live.undo()]
    assert steps == [
        *(None, Step(0, 0, ("swap",)), Step(1, 1), Step(1, 2)),
        Step(1, 0, ("swap", "add-two")),
    ]
    assert live.sgf_text() == played(THREE).sgf_text()


class Scripted(Player):
    def __init__(self, name, words, turns):
        self.name, self.words, self.turns = name, words, turns

    def choose(self, position):
        word = next(self.words, "resign")
        self.turns.append(self.name)
        return CODES[word] if word in CODES else position.game.parse_move(position.state, word)


@pytest.mark.parametrize(("words", "players", "black"), WAYS)
def test_the_referee_follows_it(words, players, black):
    script, turns = iter(words.split()), []
    fixture = Fixture(0, ("0", "1"), Position.start(GAME), Conditions(opening_rule=SWAP2))
    game = play_fixture(fixture, {name: Scripted(name, script, turns) for name in "01"})
    assert "".join(turns[:-1]) == players and game.record.black == str(black)
    assert game.moves_made[0] == turns.count(str(black))
    assert len(game.times) == len(game.record.moves)


@pytest.fixture
def judged(monkeypatch):
    """Gives a session whose searches find these values in turn, and the positions searched."""

    def session_with(*values):
        def search(self, task):
            searched.append(position := task.position)
            move = Candidate(position.legal_actions[0], 1, 9, value := next(found), 1, False, ())
            return Report(position, (move,), value, float("nan"), 10, 0, 0.1)

        searched, found = [], iter(values)
        monkeypatch.setattr(Analyst, "search", search)
        return Session(
            GAME, ConstantEvaluator(), Settings(max_time=600, use_solver=False)
        ), searched

    return session_with


@pytest.mark.parametrize("words", ["", f"{THREE} add-two"])
def test_the_engine_plans_an_offer_once_and_makes_the_most_even(judged, words):
    session, searched = judged(0.9, -0.5, -0.1, 0.2, -0.9, 0.3, 0, 0.7, 0.4, 0.1, -0.2, 0.5, 0.3, 0)
    live = played(words)
    while (step := live.opening_step).stones:
        live.play(session.decide(live.position, Control(), step=step))
    assert searched[8:] == [searched[at] for at in (6, 2, 3, 5, 2, 3)]
    assert live.position.moves == searched[3].moves


@pytest.mark.parametrize("words", [THREE, FIVE])
def test_and_takes_the_better_colour(judged, words):
    session, live = judged(-0.1, 0.1)[0], played(words)
    decisions = [session.decide(live.position, Control(), step=live.opening_step) for _ in "ab"]
    assert decisions == ["swap", live.position.legal_actions[0]]
