from dataclasses import replace

import numpy as np
import pytest

from plyzero.engine.games import make_game
from plyzero.engine.play import pass_resign
from plyzero.engine.play.pass_resign import Resigner, passing_of
from plyzero.engine.play.session import Session
from plyzero.engine.play.task import Task
from plyzero.engine.position import Position
from plyzero.engine.scoring.territory import Estimate
from plyzero.engine.search.control import Control
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.search.report import Report
from plyzero.engine.settings import Settings

GO = make_game("go", 9)


def line_of(game, plies):
    line, random = [Position.start(game)], np.random.default_rng(1)
    for _ in range(plies):
        moves = [move for move in line[-1].legal_actions if move != game.pass_action]
        line.append(line[-1].play(random.choice(moves)))
    return line


def resigns(resigner, position, value=-0.98, proof=np.nan, **changes):
    task = Task(position, ConstantEvaluator(), Settings(resign_below=0.05, **changes), Control())
    return resigner.resigns(task, Report(position, (), value, proof, 1, 0, 0))


@pytest.mark.parametrize(("name", "earliest"), [("hex", 25), ("chess", 30)])
def test_nobody_resigns_early(name, earliest):
    resigner = Resigner()
    answers = [resigns(resigner, position) for position in line_of(make_game(name), 32)]
    assert answers.index(True) == earliest


def test_even_a_proven_loss_of_hex_waits_for_a_fifth_of_the_board():
    line = line_of(make_game("hex"), 26)
    answers = [resigns(Resigner(), position, -1.0, proof=-90.0) for position in line]
    assert answers.index(True) == 25


def test_it_takes_three_bad_turns_in_a_row_of_one_game():
    line, resigner = line_of(make_game("hex"), 44), Resigner()
    values = (-0.98, -0.98, 0, -0.98, -0.98, -0.98)
    answers = [resigns(resigner, *turn) for turn in zip(line[30::2], values, strict=False)]
    assert answers == [False] * 5 + [True]
    # Moves are taken back, and then it is asked about one position again and again.
    assert not any(resigns(resigner, line[32]) for _ in range(5))
    assert not resigns(resigner, line[33]) and resigns(resigner, line[33], resign_turns=1)


@pytest.fixture
def judged(monkeypatch):
    def judged(margin, open_points=()):
        ownership = np.ones((9, 9))
        ownership.flat[list(open_points)] = 0
        estimate = Estimate(ownership, margin, margin, np.ones((9, 9)))
        monkeypatch.setattr(pass_resign, "judge_territory", lambda *_: estimate)

    return judged


@pytest.mark.parametrize(
    ("strength", "behind", "gives_up"),
    [
        ({"level": 3}, 80, False),
        ({"rank": "12k"}, 80, False),
        ({"level": 8}, 10, False),
        ({"level": 8}, 20, True),
        ({}, 0.5, False),
        ({}, 10, True),
    ],
)
def test_in_go_weaker_players_hold_out_longer(judged, strength, behind, gives_up):
    judged(-behind)
    assert resigns(Resigner(), line_of(GO, 40)[-1], resign_turns=1, **strength) == gives_up


def test_a_pass_is_not_answered_by_one_while_points_are_open(judged):
    position, settings = Position.start(GO).play(GO.pass_action), Settings(leave_dead_stones=True)
    judged(30, open_points=(3, 4))
    passing = passing_of(position, ConstantEvaluator(), settings)
    assert passing.due is None
    assert {*position.legal_actions} - {*passing.excluded} == {3, 4, GO.pass_action}
    judged(30)
    assert passing_of(position, ConstantEvaluator(), settings).due == GO.pass_action


@pytest.mark.parametrize("level", [0, 1])
def test_nobody_passes_by_chance(level):
    session = Session(GO, ConstantEvaluator(), replace(Settings(level=level), max_time=0))
    position = line_of(GO, 3)[-1]
    control = Control(excluded=position.legal_actions[2:-1])
    assert {session.decide(position, control) for _ in range(30)} == {*position.legal_actions[:2]}
