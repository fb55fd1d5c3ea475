from contextlib import closing

import numpy as np
import pyspiel
import pytest
from support import GNU_GO, jitted, position_of

from plyzero.engine.errors import IllegalMoveError
from plyzero.engine.games import BLACK, WHITE, Go
from plyzero.engine.games.go.rule_sets import RULE_SETS, Compensation, Ko, Rules, Scoring
from plyzero.engine.games.go.state import REMEMBERED_BOARDS
from plyzero.engine.position import Position
from plyzero.engine.scoring import final_count as scoring
from plyzero.engine.scoring.final_count import final_count
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.protocol.clients.gtp import GtpProcess

BOARD = Go(5, 5)


def sensible_moves(position):
    return set(map(position.format, np.flatnonzero(jitted(position.game.sensible)(position.state))))


@pytest.mark.parametrize("side", [5, 9])
def test_random_games_agree_with_open_spiel_up_to_a_repetition(side):
    random, scored = np.random.default_rng(side), 0
    rules = pyspiel.load_game("go", {"board_size": side, "komi": 2.5})
    # OpenSpiel counts rows from the bottom.
    flipped = [*np.arange(side * side).reshape(side, side)[::-1].ravel().tolist(), side * side]
    for _ in range(12):
        ours, theirs = Position.start(Go(side, side), 2.5), rules.new_initial_state()
        while not theirs.is_terminal():
            legal = {flipped[action] for action in theirs.legal_actions()}
            assert set(ours.legal_actions) <= legal
            for action in legal - set(ours.legal_actions):
                assert "repeats" in ours.game.explain_illegal(ours.state, action)
            is_late = len(ours.moves) > 1.2 * side * side and random.random() < 0.5
            action = ours.game.pass_action if is_late else random.choice(ours.legal_actions)
            ours = ours.play(action)
            theirs.apply_action(flipped[action])
            planes = np.reshape(theirs.observation_tensor(0), (-1, side, side))
            assert np.array_equal(ours.game.stones(ours.state), (planes[0] - planes[1])[::-1])
        if ours.is_over:
            scored += 1
            assert ours.black_value == theirs.returns()[0]
    assert scored >= 10


@pytest.mark.skipif(not GNU_GO, reason="needs GNU Go")
@pytest.mark.parametrize(
    ("side", "rules", "flags"),
    [
        *((side, None, "--positional-superko") for side in (2, 3, 5, 9)),
        (3, Rules(Ko.SIMPLE), "--simple-ko"),
        (5, Rules(Ko.SIMPLE, suicide=True), "--simple-ko --allow-suicide"),
    ],
)
def test_legality_agrees_with_gnu_go_through_long_games(side, rules, flags):
    random, position = np.random.default_rng(0), Position.start(Go(side, side)).with_rules(rules)
    with closing(GtpProcess([GNU_GO, "--mode", "gtp", *flags.split()], 60)) as gnu_go:
        gnu_go.send(f"boardsize {side}")
        for _ in range(150 if side == 2 else 400):
            stones = position.legal_actions[:-1]
            theirs = gnu_go.send(f"all_legal {position.mover_name}").split()
            assert {position.format(action) for action in stones} == set(theirs)
            action = random.choice(stones) if stones else position.game.pass_action
            gnu_go.send(f"play {position.mover_name} {position.format(action)}")
            position = position.play(action)


def test_a_board_older_than_the_state_remembers_is_still_barred():
    random, oldest = np.random.default_rng(1), 0
    for _ in range(6):
        position, boards = Position.start(Go(3, 3)), []
        for _ in range(300):
            position = position.play(random.choice(position.legal_actions[:-1] or [9]))
            if position.moves[-1].action != 9:
                assert position.state.board.tobytes() not in boards
                boards.append(position.state.board.tobytes())
            for action in np.flatnonzero(position.state.barred & (position.state.board == 0)):
                after = jitted(position.game.step)(position.state, action)
                board = np.asarray(after.board).tobytes()
                oldest = max(oldest, len(boards) - boards.index(board) if board in boards else 0)
        if oldest > REMEMBERED_BOARDS:
            break
    assert oldest > REMEMBERED_BOARDS


def test_illegal_moves_are_explained():
    ko = position_of(BOARD, "A2 B3 B1", "C3 C1 D2 B2 A4 B5").play_text("C2").with_turn(WHITE)
    assert not ko.game.stones(ko.state)[3, 1]
    for position, move, reason in [(ko, "B2", "ko"), (ko, "A1", "suicide"), (ko, "A2", "occupied")]:
        with pytest.raises(IllegalMoveError, match=reason):
            position.play_text(move)
    assert ko.play_text("E5").play_text("E1").play_text("B2").state.board[17] == 0


def test_a_record_may_retake_a_ko_at_once_or_hold_a_suicide():
    ko = position_of(BOARD, "A2 B3 B1", "C3 C1 D2 B2 A4 B5").play_text("C2").with_turn(WHITE)
    corner, retake = (BOARD.parse_move(ko.state, name) for name in ("A1", "B2"))
    assert ko.play(retake, as_recorded=True).state.board[retake + 1] == 0
    assert np.array_equal(ko.play(corner, as_recorded=True).state.board, ko.state.board)
    with pytest.raises(IllegalMoveError, match="occupied"):
        ko.play(retake + 1, as_recorded=True)


def test_simple_ko_lets_a_cycle_run_and_then_ends_it_with_no_result():
    position = Position.start(Go(2, 2)).with_rules(Rules(Ko.SIMPLE)).play_text("A1")
    for move in ["B2", "B1", "A2", "A1", "B1", "A1"] * 2:
        assert not position.is_over
        position = position.play_text(move)
    assert (position.is_over, position.black_value) == (True, 0)


@pytest.mark.parametrize(
    ("rules", "margin"),
    [
        (Rules(), 5),
        (Rules(compensation=Compensation.N), -1),
        (Rules(compensation=Compensation.N_MINUS_1), 0),
        (Rules(scoring=Scoring.TERRITORY), 4),  # 9 points against 5
    ],
)
def test_the_count_follows_the_rules(rules, margin):
    walls = position_of(BOARD, "C1 C2 C3 C4 C5 A1", "D1").with_turn(BLACK).with_komi(0)
    for row in range(2, 6):
        walls = walls.play_text("pass").play_text(f"D{row}")
    assert walls.with_rules(rules).margin == margin


@pytest.mark.parametrize(("komi", "value"), [(4.5, 1), (5, 0), (5.5, -1), (-30, 1)])
def test_two_passes_score_by_area(komi, value):
    walls = position_of(BOARD, "C1 C2 C3 C4 C5", "D1 D2 D3 D4 D5").with_komi(komi)
    assert not walls.play_text("pass").is_over
    ended = walls.play_text("pass").play_text("pass")
    assert (ended.is_over, ended.black_value) == (True, value)
    assert not ended.play_text("A1").is_over


def test_the_search_fills_false_eyes_but_no_true_ones():
    true_eye = position_of(BOARD, "A2 B1 B2", "E5")
    false_eye = position_of(BOARD, "A2 B1", "B2")
    assert "A1" not in sensible_moves(true_eye)
    assert "A1" in sensible_moves(false_eye)
    assert "pass" not in sensible_moves(true_eye)
    assert "pass" in sensible_moves(true_eye.with_turn(WHITE).play_text("pass").with_turn(BLACK))


def drawn(*rows):
    return np.array([[".XO".index(mark) for mark in row] for row in rows]).choose([0, 1, -1])


def test_stones_in_pass_alive_territory_are_dead_whatever_a_network_thinks():
    position = position_of(BOARD, "A4 B4 C4 D4 E4 C5", "A5 C2")
    sure = BOARD.territory.sure_owners(position.state)
    assert np.array_equal(sure, drawn("X.X..", "XXXXX", ".....", ".....", "....."))
    assert final_count(position, ConstantEvaluator()).dead == {(0, 0)}
    assert not BOARD.territory.sure_owners(
        position_of(BOARD, "A4 B4 C4 D4 E4", "A5 C2").state
    ).any()


@pytest.mark.parametrize(("wall", "dead"), [("D1 E1 F1 F2", {"G5"}), ("", {"G5", "E2"})])
def test_a_stone_among_dame_lives_if_it_can_connect(monkeypatch, wall, dead):
    """Without the `wall` behind it, E2 is in White's unfinished territory."""
    board = Go(7, 7)
    position = position_of(board, "C1 C2 C3 C4 C5 C6 C7 E2 G5", f"D3 D4 D5 D6 D7 E3 {wall}")
    monkeypatch.setattr(scoring, "_ownership", lambda *_: drawn(*["XXXOOOO"] * 7))
    assert set(map(board.cell_name, final_count(position, ConstantEvaluator()).dead)) == dead


def test_the_eyes_of_a_seki_are_no_territory():
    seki = position_of(
        BOARD, "A2 A3 B1 B2 B3 A4 A5 B4 B5 C3 C4 C5 C2", "D1 D2 D3 D4 D5 E2 E3 E4 E5"
    )
    by_territory = final_count(seki.with_rules(RULE_SETS["japanese"]), ConstantEvaluator())
    assert len(by_territory.seki) == 22 and np.count_nonzero(by_territory.area) == 22
    assert np.count_nonzero(final_count(seki, ConstantEvaluator()).area) == 24


@pytest.mark.parametrize(
    ("black", "white", "expected"),
    [
        ("F6 G6 G7", "E6 F5 G5 F7 H6 G8", ["H7"]),
        ("F6 G6 G7 Q16", "E6 F5 G5 F7 H6 G8", []),  # a ladder breaker
        ("C2", "B2 C3 D2", []),  # too short
        ("F6 G6 G7 C2", "E6 F5 G5 F7 H6 G8 B2 C3 D2", ["H7"]),  # a short one read after a long one
    ],
)
def test_only_long_ladders_that_fail_are_lost(black, white, expected):
    position = position_of(Go(19, 19), black, white).with_turn(BLACK)
    lost = position.game.territory.lost_ladders(position.state)
    assert [position.format(action) for action in lost] == expected
