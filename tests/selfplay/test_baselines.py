import numpy as np
import pytest
from support import position_of

from plyzero.cli.player_specs import parse_player_specs
from plyzero.engine.errors import InputError
from plyzero.engine.games import ConnectFour, ExactGomoku, Gomoku, TicTacToe
from plyzero.engine.position import Position
from plyzero.engine.settings import Settings
from plyzero.selfplay.match.baselines import ExpertPlayer, LookaheadPlayer
from plyzero.selfplay.match.gomoku_player import RuleBasedPlayer
from plyzero.selfplay.td.score import trial_of

NOUGHTS, RACK, BOARD = TicTacToe(3, 3), ConnectFour(7, 6), Gomoku(8, 8)
# Own open, own half-open, opposing open, opposing half-open.
PUBLISHED = {4: (500, 50, -10_000, -10_000), 3: (50, 10, -100, -30), 2: (1, 1, -1, -1)}


@pytest.mark.parametrize("colour", [0, 1])
def test_the_expert_loses_to_no_sequence_of_moves(colour):
    expert, seen, results = ExpertPlayer(NOUGHTS), set(), set()
    waiting = [Position.start(NOUGHTS)]
    while waiting:
        position = waiting.pop()
        if position.is_over:
            results.add(position.black_value * (1 - 2 * colour))
        elif (board := position.state.board.tobytes()) not in seen:
            seen.add(board)
            is_own = position.to_play == colour
            waiting += map(
                position.play, expert.best_moves(position) if is_own else position.legal_actions
            )
    assert results == {0, 1}


def test_the_expert_scores_about_096_and_opens_in_a_corner_or_the_centre():
    expert = ExpertPlayer(NOUGHTS)
    assert trial_of(expert, NOUGHTS, games=1000).score == pytest.approx(0.96, abs=0.02)
    assert expert.best_moves(Position.start(NOUGHTS)) == [0, 2, 4, 6, 8]


def choices(player, columns):
    position = Position.start(RACK)
    for column in columns:
        position = position.play_text(column)
    return {player.choose(position) + 1 for _ in range(60)}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ("", {4}),
        ("4", {1, 2, 3, 4, 5, 6, 7}),
        ("12121", {1}),  # blocks
        ("121212", {1}),  # wins instead of blocking
        ("3344", {2, 5}),  # makes three with both ends free
    ],
)
def test_lookahead_sees_three_moves(columns, expected):
    assert choices(LookaheadPlayer(RACK), columns) == expected


def test_a_fourth_move_of_lookahead_stops_a_double_threat():
    assert choices(LookaheadPlayer(RACK, depth=4), "334") == {2, 5}


def published_score(board):
    """Cell by cell, unlike the player."""
    padded, total = np.pad(board, 1, constant_values=9).tolist(), 0
    for row, column in (np.argwhere(board) + 1).tolist():
        owner = padded[row][column]
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
            if (before := padded[row - down][column - across]) == owner:
                continue
            length = 1
            while (after := padded[row + length * down][column + length * across]) == owner:
                length += 1
            if length >= 5:
                return 100_000 * owner
            if (free := (before == 0) + (after == 0)) and length in PUBLISHED:
                total += PUBLISHED[length][2 * (owner < 0) + (free == 1)]
    return total


def test_the_rule_based_player_takes_the_first_best_cell_by_the_published_table():
    player, random = RuleBasedPlayer(BOARD), np.random.default_rng(0)
    for _ in range(6):
        position = Position.start(BOARD)
        while not position.is_over:
            own = BOARD.stones(position.state) * (1 - 2 * position.to_play)
            cells = np.arange(64).reshape(8, 8)
            best = max(position.legal_actions, key=lambda a: published_score(own + (cells == a)))
            assert player.choose(position) == best
            position = position.play(int(random.choice([best, *position.legal_actions[::9]])))


def test_the_rule_based_player_knows_whether_an_overline_wins():
    for game, expected in ((BOARD, "D1"), (ExactGomoku(8, 8), "E3")):
        position = position_of(game, "a1 b1 c1 e1 f1", "a3 b3 c3 d3")
        assert position.format(RuleBasedPlayer(game).choose(position)) == expected


@pytest.mark.parametrize(
    ("word", "game", "kind"),
    [
        ("expert", NOUGHTS, ExpertPlayer),
        ("lookahead,depth=4,name=deep", RACK, LookaheadPlayer),
        ("rule-based", BOARD, RuleBasedPlayer),
    ],
)
def test_a_match_names_them(word, game, kind):
    (spec,) = parse_player_specs([word], game, Settings())
    assert isinstance(spec.make((0,)), kind)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("rule-based", "knows Gomoku, not connect4"),
        ("expert", "too many to solve"),
        ("lookahead,depth=9", "at most 6"),
        ("lookahead,depth=0", "depth must be"),
    ],
)
def test_a_player_refuses_what_it_cannot_play(word, message):
    with pytest.raises(InputError, match=message):
        parse_player_specs([word], RACK, Settings())
