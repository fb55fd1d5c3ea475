import pytest

from plyzero.protocol.gomocup.board import Board, Point


@pytest.mark.parametrize("stone", [Point(7, 7), Point(12, 3)])
def test_a_quick_reply_to_a_lone_stone_is_beside_it(stone):
    reply = Board(15, 15, {stone: False}).quick_move(overlines_win=True)
    assert abs(reply.x - stone.x) + abs(reply.y - stone.y) == 1


def test_a_quick_move_blocks_a_four_far_from_most_stones():
    four = {Point(x, 0): False for x in range(4)}
    others = {Point(x, y): True for x in (8, 11, 14) for y in (11, 14)}
    assert Board(15, 15, four | others).quick_move(overlines_win=True) == Point(4, 0)


@pytest.mark.parametrize("gap", [1, 2, 3])
def test_a_quick_move_blocks_a_four_with_a_gap_unless_it_can_win(gap):
    four = {Point(x, 0): False for x in range(5) if x != gap}
    three = {Point(x, 7): True for x in (6, 7, 8)}
    assert Board(15, 15, four | three).quick_move(overlines_win=True) == Point(gap, 0)
    winning = four | three | {Point(10, 7): True}
    assert Board(15, 15, winning).quick_move(overlines_win=True) == Point(9, 7)
