"""A caller's bans outrank all pruning, and a tree that was kept changes nothing that is known."""

from dataclasses import replace

import numpy as np
import pytest
from support import position_of
from support.toy_games import NoughtsWithBonus

from plyzero.engine.errors import InputError
from plyzero.engine.games import BLACK, GAMES, WHITE, Hex, colour_sign, make_game
from plyzero.engine.play.levels import LEVELS
from plyzero.engine.play.session import Session
from plyzero.engine.position import Position
from plyzero.engine.search.control import Control
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.search.tree import WIN_SCORE
from plyzero.engine.settings import Settings

FLAT = ConstantEvaluator()
SETTINGS = Settings(64, max_time=0, max_memory=5_000_000, num_threads=1, use_solver=False)
SIZES = {"hex": 4, "go": 4, "gomoku": 8, "gomoku-exact": 8, "renju": 8, "caro": 8}
LONGEST_GAME = 120
HEX = Hex(4, 4)


def game_named(name):
    return NoughtsWithBonus(3, 3) if name == "own" else make_game(name, SIZES.get(name))


def late_positions(game, random, count):
    """With the position before each. Tactics are commonest shortly before a random game's end."""
    for _ in range(count):
        line = [Position.start(game)]
        while not line[-1].is_over and len(line) < LONGEST_GAME:
            line.append(line[-1].play(random.choice(line[-1].legal_actions)))
        place = max(len(line) - 2 - random.integers(3), 1)
        yield line[place - 1], line[place]


def some_bans(position, random):
    """None, the engine's own choice, all but one move, and half of them."""
    legal, best = position.legal_actions, Searcher().search(position, FLAT, SETTINGS).best.action
    order = random.permutation(legal).tolist()
    return [bans for bans in ([], [best], order[1:], order[::2]) if len(bans) < len(legal)]


def result_for(colour, position):
    return colour_sign(colour) * position.black_value


def loses_at_once(position, action):
    mover, after = position.to_play, position.play(action)
    if after.is_over or after.to_play == mover:
        return result_for(mover, after) < 0
    return any(result_for(mover, after.play(reply)) < 0 for reply in after.legal_actions)


@pytest.mark.parametrize("name", [*(name for name in GAMES if name != "caro-exact"), "own"])
def test_the_move_is_allowed_and_the_root_is_the_same_whatever_tree_was_kept(name):
    game, random = game_named(name), np.random.default_rng(0)
    fresh, kept, pondered = sessions = [Session(game, FLAT, SETTINGS) for _ in range(3)]
    inherited = 0
    positions = late_positions(game, random, 10)
    for level, (before, position) in zip([*LEVELS][1:], positions, strict=True):
        for session in sessions:
            session.configure({"level": level})
        kept.decide(before, Control())
        for bans in some_bans(position, random):
            fresh.analyst.forget_tree()
            pondered.ponder(before, lambda: False)
            permitted = {*position.legal_actions} - {*bans}
            moves = {session.decide(position, Control(excluded=bans)) for session in sessions}
            reports = [session.last_report for session in sessions]
            listed = [{move.action for move in report.candidates} for report in reports]
            assert moves <= listed[0] == listed[1] == listed[2] <= permitted
            inherited += reports[1].inherited + reports[2].inherited

            proofs = np.array([report.proof for report in reports])
            assert len(set(np.sign(proofs[~np.isnan(proofs)]))) <= 1
            assert len(set(np.where(abs(proofs) >= WIN_SCORE - 2, proofs, 0))) == 1
            wins = {a for a in permitted if result_for(position.to_play, position.play(a)) > 0}
            assert (proofs[0] == WIN_SCORE - 1) == bool(wins) and moves <= (wins or permitted)
            # Go's senseless moves are left out even if they would put the loss off.
            if name != "go" and any(loses_at_once(position, move) for move in moves):
                assert all(loses_at_once(position, move) for move in permitted)
                assert proofs[0] < 0
    assert inherited


def moves_under(depths, position, depth):
    legal = position.legal_actions
    return [action for action in legal if depths[position.to_play, action] <= depth] or legal


def value_under(depths, position, depth):
    """For the mover, by exhaustive search of a game with no draws."""
    if position.is_over:
        return result_for(position.to_play, position)
    afters = map(position.play, moves_under(depths, position, depth))
    return 1 if any(value_under(depths, after, depth + 1) < 0 for after in afters) else -1


@pytest.mark.parametrize("name", ["hex", "go", "gomoku"])
def test_bans_hold_to_their_depth_and_no_proof_rests_on_a_banned_move(name):
    game, random = game_named(name), np.random.default_rng(1)
    session = Session(game, FLAT, replace(SETTINGS, early_stop=False, use_solver=name == "hex"))
    proofs = 0
    for _, position in late_positions(game, random, 20):
        depths = random.integers(4, size=(2, game.num_actions), dtype=np.int32)
        depths[position.to_play, random.choice(position.legal_actions)] = 0
        session.decide(position, Control().avoiding(depths, position.to_play))
        for move in session.last_report.candidates:
            now = position
            for depth, action in enumerate(move.line):
                assert action in moves_under(depths, now, depth)
                now = now.play(action)
            if move.is_proven and name == "hex" and len(position.legal_actions) < 7:
                proofs += 1
                assert move.value == -value_under(depths, position.play(move.action), 1)
    assert proofs or name != "hex"


def test_a_threat_that_is_banned_need_not_be_answered():
    position = position_of(HEX, "a1 a2 a3", to_play=WHITE)
    depths = np.zeros((2, 16), np.int32)
    depths[BLACK, HEX.parse_move(position.state, "a4")] = 99
    report = Searcher().search(position, FLAT, SETTINGS, Control().avoiding(depths, WHITE))
    assert len(report.candidates) == len(position.legal_actions)


def test_a_move_that_is_asked_about_gets_the_whole_search_after_another():
    searcher, start, settings = Searcher(), Position.start(HEX), replace(SETTINGS, early_stop=False)
    searcher.search(start, FLAT, settings)
    for action in (15, 3):
        control = Control(excluded={*start.legal_actions} - {action})
        (move,) = searcher.search(start, FLAT, SETTINGS, control).candidates
        assert (move.action, move.visits) == (action, SETTINGS.max_simulations - 1)


@pytest.mark.parametrize("level", [0, 1, 10])
def test_nor_do_the_swap_rule_the_solver_or_resigning_override_a_list_of_moves(level):
    changes = {"allow_swap": True, "use_solver": True, "resign_below": 0.9, "level": level}
    session = Session(HEX, FLAT, replace(SETTINGS, **changes))
    for position in (Position.start(HEX), Position.start(HEX).play_text("b3")):
        for action in position.legal_actions:
            control = Control(excluded={*range(16)} - {action}, must_move=True)
            assert session.decide(position, control) == action


def test_bans_that_leave_no_move_are_refused():
    start, control = Position.start(HEX), Control(excluded=range(16))
    with pytest.raises(InputError, match="none of the moves"):
        Searcher().search(start, FLAT, SETTINGS, control)
