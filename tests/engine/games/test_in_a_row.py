import re
from functools import cache

import jax
import numpy as np
import pyspiel
import pytest
from support import jitted, position_of

from plyzero.engine.errors import IllegalMoveError, MalformedMoveError
from plyzero.engine.games import WHITE, ConnectFour, ExactGomoku, Gomoku, TicTacToe
from plyzero.engine.games.line_patterns import NO_ROOM, LineRule, grade, line_grades
from plyzero.engine.position import Position
from plyzero.engine.records import sgf
from plyzero.engine.records.record import GameRecord
from plyzero.engine.support import batches
from plyzero.models.tabular.exact import NO_CHILD, graph_of

FREESTYLE, EXACT, RACK = Gomoku(8, 8), ExactGomoku(8, 8), ConnectFour(7, 6)


@pytest.mark.parametrize(
    ("game", "reference", "games"),
    [
        (TicTacToe(3, 3), "tic_tac_toe", 200),
        (FREESTYLE, "gomoku(size=8)", 60),
        (Gomoku(15, 15), "gomoku", 15),
        (Gomoku(20, 20), "gomoku(size=20)", 12),
        (RACK, "connect_four", 150),
        (ConnectFour(4, 5), "connect_four(columns=4,rows=5)", 60),
    ],
    ids=str,
)
def test_random_games_agree_with_open_spiel(game, reference, games):
    random, rules, results = np.random.default_rng(0), pyspiel.load_game(reference), set()
    for _ in range(games):
        ours, theirs = Position.start(game), rules.new_initial_state()
        while not theirs.is_terminal():
            assert not ours.is_over
            assert (ours.to_play, ours.legal_actions) == (
                theirs.current_player(),
                theirs.legal_actions(),
            )
            action = int(random.choice(theirs.legal_actions()))
            ours = ours.play(action)
            theirs.apply_action(action)
        assert ours.is_over and ours.black_value == theirs.returns()[0]
        assert len(game.winning_line(ours.state)) >= game.line_length * abs(ours.black_value)
        results.add(ours.black_value)
    assert {1, -1} <= results


def test_tic_tac_toe_has_255168_games():
    graph = graph_of(TicTacToe(3, 3))

    @cache
    def games_from(node):
        children = graph.children[node][graph.legal[node]].tolist()
        return sum(1 if child == NO_CHILD else games_from(child) for child in children)

    assert games_from(0) == 255_168


def has_exactly_five(stones):
    diagonals = [view.diagonal(k) for view in (stones, stones[::-1]) for k in range(-7, 8)]
    text = " ".join(
        "".join(".x"[int(s)] for s in line) for line in [*stones, *stones.T, *diagonals]
    )
    return bool(re.search(r"(?<!x)x{5}(?!x)", text))


def test_exactly_five_agrees_with_counting_runs():
    random, overlines = np.random.default_rng(0), 0
    for _ in range(50):
        ours, free = Position.start(EXACT), Position.start(FREESTYLE)
        while not ours.is_over:
            action, sign = int(random.choice(ours.legal_actions)), 1 - 2 * ours.to_play
            ours, free = ours.play(action), free.play(action)
            assert ours.black_value == sign * has_exactly_five(EXACT.stones(ours.state) == sign)
        overlines += len(FREESTYLE.winning_line(free.state)) > 5
    assert overlines


def test_an_overline_wins_only_in_freestyle():
    free, exact = (
        position_of(game, "a1 b1 c1 e1 f1").play_text("d1") for game in (FREESTYLE, EXACT)
    )
    assert free.black_value == 1 and not exact.is_over
    assert FREESTYLE.winning_line(free.state) == [(7, column) for column in range(6)]
    assert EXACT.family == FREESTYLE.name


@pytest.mark.parametrize(
    ("line", "freestyle", "exact"),
    [
        ("..xx*xx..", grade(0), grade(0)),
        (".xxx*xx..", grade(0), NO_ROOM),
        ("..xx*x...", grade(1, True), grade(1, True)),
        ("x.x*x.x..", grade(1, True), grade(1, True)),
        (".oxx*x...", grade(1), grade(1)),
        ("...x*x...", grade(2, True), grade(2, True)),
        (".o.x*x.o.", grade(2), grade(2)),
        ("...x*....", grade(3, True), grade(3, True)),
        ("*x.......", grade(3), grade(3)),
        (".oxx*xo..", NO_ROOM, NO_ROOM),
    ],
)
def test_patterns_are_graded_as_players_name_them(line, freestyle, exact):
    board = np.array([[{"x": 1, "o": -1}.get(mark, 0) for mark in line]], np.int8)
    for overlines_win, expected in ((True, freestyle), (False, exact)):
        rule = LineRule(5, overlines_win)
        assert line_grades(board, (rule, rule))[0, 0, 0, line.index("*")] == expected


@pytest.mark.parametrize("game", [FREESTYLE, RACK], ids=str)
def test_the_planes_turn_with_the_board_and_ignore_the_colours_names(game):
    position, random = Position.start(game), np.random.default_rng(1)
    for _ in range(14):
        position = position.play(int(random.choice(position.legal_actions)))
    state = position.state
    exchanged = state._replace(board=-state.board, to_play=1 - state.to_play)
    states = batches.stack([state, exchanged, jitted(game.transform)(state, 1)])
    planes, of_exchanged, of_mirrored = np.asarray(jax.jit(jax.vmap(game.observe))(states).planes)
    assert np.array_equal(planes, of_exchanged)
    # A mirror exchanges the planes of the two diagonals.
    assert np.array_equal(planes[:, ::-1, :21], of_mirrored[..., :21])
    assert np.array_equal(np.sort(planes[:, ::-1]), np.sort(of_mirrored))


def test_connect_four_takes_a_column_or_the_landing_cell():
    position = Position.start(RACK).play_text("4")
    assert [RACK.parse_move(position.state, text) for text in ("4", "d", "D2", "a1")] == [
        3,
        3,
        3,
        0,
    ]
    assert (position.format(3), position.format(0)) == ("D2", "A1")
    assert RACK.presumed_turn(position.state) == WHITE
    with pytest.raises(IllegalMoveError, match="lands on D2"):
        position.play_text("d3")
    for text in ("0", "8", "h1", "pass"):
        with pytest.raises(MalformedMoveError):
            position.play_text(text)
    for _ in range(5):
        position = position.play_text("4")
    for text in ("4", "d6"):
        with pytest.raises(IllegalMoveError, match="column is full"):
            position.play_text(text)


@pytest.mark.parametrize("game", [FREESTYLE, EXACT, RACK, TicTacToe(3, 3)], ids=str)
def test_a_game_survives_sgf(game):
    position = Position.start(game)
    while not position.is_over:
        position = position.play(position.legal_actions[len(position.legal_actions) // 3])
    (record,) = sgf.loads(sgf.dumps(GameRecord(game, position.moves, position.black_value)))
    assert (record.game, record.moves) == (game, position.moves)
