import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from plyzero.engine.errors import InputError
from plyzero.engine.games import make_game
from plyzero.engine.play.levels import LEVELS, SUITS, Level
from plyzero.engine.play.oversight import noticed_move
from plyzero.engine.play.ranks import TABLE, offered_ranks, skill_at
from plyzero.engine.play.session import Session
from plyzero.engine.position import Position
from plyzero.engine.search.control import Control
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.search.report import Candidate
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_evaluator

HEX = make_game("hex")


def after(game, moves):
    position = Position.start(game)
    for word in moves.split():
        position = position.play_text(word)
    return position


def hex_session(**changes):
    settings = Settings(max_time=0, num_threads=1, use_solver=False, **changes)
    return Session(HEX, load_evaluator(None, HEX), settings)


def test_a_rank_is_read_as_people_write_it():
    written = ("12K", "12 kyu", " 3 Dan", "1400", "7.5k", "None", "", 900)
    ranks = ["12k", "12k", "3d", "1400", "7.5k", "none", "none", "900"]
    assert [Settings(rank=text).rank for text in written] == ranks


@pytest.mark.parametrize("text", ["0k", "31k", "10d", "0d", "-3k", "12", "9000", "nan", "3p"])
def test_other_text_is_no_rank(text):
    with pytest.raises(InputError, match="rank must be from 30k to 9d"):
        Settings(rank=text)


@pytest.mark.parametrize(
    ("game", "rank", "cause"),
    [("hex", "12k", "hex are like 600"), ("go", "1400", "like 25k"), ("shogi", "900", "no ranks")],
)
def test_a_rank_of_another_game_is_refused_and_changes_nothing(game, rank, cause):
    with pytest.raises(InputError, match=cause):
        Session(make_game(game), ConstantEvaluator(), Settings(rank=rank))
    session = Session(HEX, ConstantEvaluator(), Settings(rank="900"))
    with pytest.raises(InputError):
        session.configure({"rank": "3d"})
    assert session.settings.rank == "900"


@pytest.mark.parametrize("name", [*TABLE, "renju"])
def test_each_rank_is_a_small_step_above_the_last(name):
    game = make_game(name)
    skills = [skill_at(game, rank) for rank in offered_ranks(game)]
    assert len(skills) > 10 and all(0 < high - low < 2.5 for low, high in pairwise(skills))
    for rank, skill in TABLE[game.family].items():
        assert skill_at(game, rank) == pytest.approx(skill)


def test_ranks_go_on_beyond_the_measured_ones():
    go = make_game("go")
    skills = [skill_at(go, rank) for rank in ("30k", "25k", "1k", "1d", "8d", "9d")]
    assert all(low < high for low, high in pairwise(skills))


def test_skill_runs_from_attention_into_search():
    assert [Level.of_skill(skill).attention for skill in (-2, -1)] == pytest.approx([1 / 3, 1])
    assert Level.of_skill(-1e-6).attention > 1e5 and Level.of_skill(0) == Level(1)
    assert Level.of_skill(5) == Level(32) and Level.of_skill(1e6) == LEVELS[10]
    assert SUITS.keys() == LEVELS.keys()


def choices(position, priors, attention):
    moves = [
        Candidate(position.game.parse_move(position.state, word), prior, 0, 0, 0, False, ())
        for word, prior in priors.items()
    ]
    random = np.random.default_rng(0)
    drawn = (noticed_move(position, moves, attention, random) for _ in range(500))
    return Counter(map(position.format, drawn))


def test_it_misses_what_is_far_away_unless_that_is_obvious():
    position = after(HEX, "b2 c3")
    assert choices(position, {"j10": 0.3, "c2": 0.2}, 0.1)["c2"] > 300
    assert choices(position, {"d3": 0.3, "c2": 0.2}, 0.1)["c2"] < 200
    assert choices(position, {"j10": 0.97, "c2": 0.02}, 0.1)["c2"] < 60
    assert choices(position, {"j10": 0.3, "c2": 0.2}, math.inf) == {"j10": 500}


def test_the_weakest_player_keeps_to_the_better_third_of_the_moves():
    session, position = hex_session(level=0), after(HEX, "f6 g5 e7 f7")
    order = np.argsort(-session.raw_evaluation(position).priors).tolist()
    places = {order.index(session.decide(position, Control())) for _ in range(100)}
    assert len(places) > 15 and max(places) < 117 // 3


def test_level_0_takes_a_win_but_may_miss_a_threat():
    session = hex_session(level=0)
    threat = after(HEX, " ".join(f"k{row} a{row}" for row in range(1, 10)) + " k10 j11")
    assert {threat.format(session.decide(threat, Control())) for _ in range(20)} == {"k11"}
    game = make_game("gomoku")
    four = after(game, "H8 G8 J8 A1 K8 A3 L8")
    for level, always_blocks in ((0, False), (1, True)):
        session = Session(game, ConstantEvaluator(), Settings(level=level, max_time=0))
        moves = {four.format(session.decide(four, Control())) for _ in range(40)}
        assert (moves == {"M8"}) == always_blocks and "M8" in moves


def test_a_rank_replaces_the_level_and_varies_its_openings():
    session, position = hex_session(rank="2200", level=1), after(HEX, "f6 g5 e7 f7")
    session.configure({"early_stop": False})
    session.decide(position, Control())
    assert session.last_report.simulations == round(2 ** skill_at(HEX, "2200"))
    assert len({session.decide(after(HEX, "c2"), Control()) for _ in range(12)}) > 1
