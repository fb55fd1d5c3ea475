from dataclasses import replace

import jax
import numpy as np
import pytest
from support import jitted, position_of

from plyzero.engine.games import WHITE, ExactGomoku, Gomoku, Renju
from plyzero.engine.play.session import Session
from plyzero.engine.position import Position
from plyzero.engine.search import mcts
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.search.searcher import Control, Searcher
from plyzero.engine.search.tree import WIN_SCORE
from plyzero.engine.settings import Settings
from plyzero.engine.support import batches

GAME, FLAT = Gomoku(9, 9), ConstantEvaluator()
SETTINGS = Settings(max_simulations=200, max_time=0, max_memory=10**7, use_solver=False)
# Black's D4 makes a four along the row, and then D1 makes two.
BLACKS, WHITES = "a1 b1 c1 a4 b4 c4 d2 d3", "j9 j7 h8 f9 j3 j1 c9"


def win_in(position, nodes=100):
    return jitted(position.game.forced_win)(position.state, nodes)


@pytest.mark.parametrize("game", [GAME, ExactGomoku(10, 7), Renju(8, 8)], ids=str)
def test_every_win_that_is_found_wins_against_the_only_defence(game):
    random, lengths = np.random.default_rng(0), []
    forced_win, tactics = jitted(game.forced_win), jitted(game.tactics)
    for _ in range(60):
        position = Position.start(game)
        while not position.is_over:
            wins, loses = map(np.asarray, tactics(position.state))
            safe = [action for action in position.legal_actions if not loses[action]]
            if wins.any() or not safe:
                break
            _, plies, line = jax.device_get(forced_win(position.state, 10_000))
            if plies:
                lengths.append(plies)
                assert ends_in_a_win(position, line[:plies].tolist())
                assert played_out(position, forced_win, tactics) == 1 - 2 * position.to_play
            position = position.play(random.choice(safe))
    assert len(lengths) > 50
    assert max(lengths) >= 9


def ends_in_a_win(position, line):
    result = 1 - 2 * position.to_play
    for action in line:
        assert not position.is_over
        assert action in position.legal_actions
        position = position.play(action)
    return position.black_value == result


def played_out(position, forced_win, tactics):
    while True:
        win = forced_win(position.state, 10_000)
        assert win.plies
        position = position.play(int(win.action))
        wins, loses = map(np.asarray, tactics(position.state))
        defences = [action for action in position.legal_actions if not loses[action]]
        assert not wins.any()
        assert len(defences) <= 1
        position = position.play((defences or position.legal_actions)[0])
        if not defences:
            return position.play(np.asarray(tactics(position.state).wins).argmax()).black_value


@pytest.mark.parametrize(("game", "plies"), [(GAME, 3), (ExactGomoku(9, 9), 0)], ids=str)
def test_a_four_that_would_make_six_counts_only_in_freestyle(game, plies):
    position = position_of(game, "a5 d5 e5 f5 j5", "a1 c1 j1 j9")
    assert win_in(position).plies == plies


def test_a_four_of_the_opponent_must_be_blocked_first():
    assert win_in(position_of(GAME, "c5 d5 e5", "a1 b1 c1")).plies == 3
    assert not win_in(position_of(GAME, "c5 d5 e5", "a1 b1 c1 d1")).plies


def test_the_root_plays_a_win_by_fours_at_once_and_calls_it_proven():
    position = position_of(GAME, BLACKS, WHITES)
    report = Searcher().search(position, FLAT, SETTINGS)
    assert (report.simulations, report.proof) == (1, WIN_SCORE - 5)
    assert (report.best.value, report.best.is_proven) == (1, True)
    assert len(report.best.line) == 5
    assert ends_in_a_win(position, report.best.line)


def test_the_defender_prevents_it():
    position = position_of(GAME, BLACKS, WHITES, WHITE)
    report = Searcher().search(position, FLAT, replace(SETTINGS, vct_nodes=0))
    assert position.play_text("a7").last_action not in {move.action for move in report.candidates}
    assert not win_in(position.play(report.best.action), 1000).plies


def test_without_native_code_the_leaves_see_it_so_the_defender_prevents_it(monkeypatch):
    monkeypatch.setenv("PLYZERO_NATIVE", "0")
    position = position_of(Gomoku(10, 9), BLACKS, WHITES, WHITE)  # a size that no program has yet
    report = Searcher().search(position, FLAT, SETTINGS)
    lost = {move.action for move in report.candidates if move.is_proven and move.value == -1}
    assert position.play_text("a7").last_action in lost
    assert not win_in(position.play(report.best.action), 1000).plies


def test_a_ban_on_the_winning_move_holds_in_a_kept_tree():
    searcher, position = Searcher(), position_of(GAME, BLACKS, WHITES, WHITE)
    searcher.search(position, FLAT, SETTINGS)
    position = position.play_text("a7")
    first = int(win_in(position).action)
    report = searcher.search(position, FLAT, SETTINGS, Control(excluded=[first]))
    assert len(report.candidates) > 1
    assert first not in {move.action for move in report.candidates}


@pytest.mark.parametrize("changes", [{"level": 7}, {"vcf_nodes": 0}, {"max_simulations": 1}])
def test_weaker_settings_do_not_read_fours(changes):
    session = Session(GAME, FLAT, replace(SETTINGS, **changes))
    report = session.analyse(position_of(GAME, BLACKS, WHITES), Control())
    assert len(report.candidates) > 1


def test_nor_do_they_learn_of_them_from_a_kept_tree():
    session = Session(GAME, FLAT, replace(SETTINGS, level=7))
    position = position_of(GAME, BLACKS, WHITES, WHITE)
    session.ponder(position, lambda: False)
    report = session.analyse(position.play_text("a7"), Control())
    assert len(report.candidates) > 1
    session.search(position, Control(), max_simulations=100)
    session.settings = replace(session.settings, level=9)
    assert not any(move.is_proven for move in session.analyse(position, Control()).candidates)


# Black's E5 makes two open threes, and nothing makes a four.
FORK = ("c5 d5 e6 e7", "a1 j1 a9 j9")


def test_the_root_plays_a_win_by_threes_at_once_unless_it_may_read_only_fours():
    position = position_of(GAME, *FORK)
    report = Searcher().search(position, FLAT, SETTINGS)
    assert (report.simulations, report.proof) == (1, WIN_SCORE - 5)
    assert position.format(report.best.action) == "E5"
    assert Searcher().search(position, FLAT, replace(SETTINGS, vct_nodes=0)).simulations > 1


def test_a_subclass_is_not_read_by_rules_that_may_not_be_its_own():
    class Wider(Gomoku):
        size_range = (5, 25)

    report = Searcher().search(position_of(Wider(25, 9), *FORK), FLAT, SETTINGS)
    assert report.simulations > 1


def searched(position, control=None):
    report = Searcher().search(position, FLAT, replace(SETTINGS, early_stop=False), control)
    return report, {position.format(move.action) for move in report.candidates if move.visits}


def test_only_the_answers_to_a_threat_are_searched():
    assert searched(position_of(GAME, "d4 e4 f4", "a1 j8", WHITE))[1] == {"C4", "G4"}


def test_where_every_answer_is_banned_another_move_is_played_and_known_to_lose():
    position = position_of(GAME, "d4 e4 f4", "a1 j8", WHITE)
    answers = [position.play_text(text).last_action for text in ("b4", "c4", "g4", "h4")]
    report, _ = searched(position, Control(excluded=answers))
    assert report.best.action not in answers
    assert (report.best.value, report.proof) == (-1, 4 - WIN_SCORE)


def test_the_public_search_reads_threats_under_vmap():
    states = batches.repeat(position_of(GAME, "d4 e4 f4", "a1 j8", WHITE).state, 1)

    def flat(_, states):
        return np.zeros((1, GAME.num_actions), np.float32), np.zeros(1, np.float32)

    def values(key):
        return mcts.search(GAME, flat, (), key, states, 16).action_values[0]

    keys = jax.random.split(jax.random.key(0), 2)
    found = np.asarray(jax.jit(jax.vmap(values))(keys))
    tried = ~np.isnan(found)
    tried[:, [GAME.parse_move(GAME.start(), text) for text in ("b4", "c4", "g4", "h4")]] = False
    assert tried.sum() > 16
    assert np.all(found[tried] == -1)
