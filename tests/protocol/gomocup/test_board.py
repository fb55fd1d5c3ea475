import pytest

from plyzero.engine.games import make_game
from plyzero.protocol.gomocup.board import Board, Point
from plyzero.protocol.gomocup.rules import RULES


@pytest.mark.parametrize("stone", [Point(7, 7), Point(12, 3)])
def test_a_quick_reply_to_a_lone_stone_is_beside_it(stone):
    reply = Board(15, 15, {stone: False}).quick_move(RULES[0])
    assert abs(reply.x - stone.x) + abs(reply.y - stone.y) == 1


def test_a_quick_move_blocks_a_four_far_from_most_stones():
    four = {Point(x, 0): False for x in range(4)}
    others = {Point(x, y): True for x in (8, 11, 14) for y in (11, 14)}
    assert Board(15, 15, four | others).quick_move(RULES[0]) == Point(4, 0)


@pytest.mark.parametrize("gap", [1, 2, 3])
def test_a_quick_move_blocks_a_four_with_a_gap_unless_it_can_win(gap):
    four = {Point(x, 0): False for x in range(5) if x != gap}
    three = {Point(x, 7): True for x in (6, 7, 8)}
    assert Board(15, 15, four | three).quick_move(RULES[0]) == Point(gap, 0)
    winning = four | three | {Point(10, 7): True}
    assert Board(15, 15, winning).quick_move(RULES[0]) == Point(9, 7)


@pytest.mark.parametrize("rule", RULES.values())
def test_the_rules_are_those_of_the_games(rule):
    game = make_game(rule.game)
    overlines = tuple(map(game.overlines_win_for, (0, 1)))
    assert rule == (game.name, overlines, game.closed_five_wins, game.has_fouls)


def test_a_quick_move_is_no_foul_and_no_closed_five():
    own = {Point(x, 7): True for x in (3, 4, 5, 7, 8)}
    board = Board(15, 15, own | {Point(x, 0): False for x in range(0, 10, 2)})
    assert board.quick_move(RULES[0]) == Point(6, 7) != board.quick_move(RULES[4])
    closed = {Point(x, 7): 0 < x < 6 for x in (0, 1, 2, 3, 4, 6)}
    board = Board(15, 15, closed | {Point(x, 0): False for x in range(4)})
    assert [board.quick_move(RULES[number]) for number in (0, 8)] == [Point(5, 7), Point(4, 0)]
