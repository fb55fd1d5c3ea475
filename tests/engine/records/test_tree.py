import pytest

from plyzero.engine.errors import IllegalMoveError
from plyzero.engine.games import BLACK, WHITE, make_game
from plyzero.engine.records import sgf
from plyzero.engine.records.game_info import Result
from plyzero.engine.records.tree import GameTree, Turn

HEX = make_game("hex", 5)


def body(tree):
    return sgf.text_of(tree).replace("\n", "").partition("SZ[5]")[2]


def test_every_kind_of_turn_is_played_and_written():
    tree = GameTree.new(HEX)
    node, movers = tree.root, []
    for turn in [(BLACK, 1), (WHITE, "swap-pieces"), (BLACK, "pass"), (WHITE, 7), (0, "resign")]:
        node = tree.play(node, Turn(*turn))
        movers.append(tree.position(node).to_play)
    assert movers == [WHITE, BLACK, WHITE, BLACK, BLACK]
    assert body(tree) == ";B[b1];W[swap-pieces];B[pass];W[c2];B[resign])"
    record = tree.record()
    assert (record.moves, record.swap, record.black_value) == (((1, 5), (1, 7)), "pieces", -1)
    assert tree.record(node.parent).black_value is None


def test_variations_are_found_promoted_and_deleted():
    tree = GameTree.new(HEX)
    first, second = (tree.play(tree.root, Turn(BLACK, action)) for action in (0, 1))
    assert tree.play(tree.root, Turn(BLACK, 1)) is second
    below = tree.set_up(second, {1: None, 2: WHITE}, BLACK)
    assert tree.position(below).moves == ((WHITE, 2),)
    below.promote()
    first.set_text("C", "a] \\")
    tree.result = Result(-1.0, "time")
    assert body(tree) == r"RE[W+Time](;B[b1];PL[B]AE[b1]AW[c1])(;B[a1]C[a\] \\]))"
    assert next(sgf.trees(sgf.text_of(tree))).root.children[1].text("C") == "a] \\"
    second.delete()
    assert tree.main_line() == first.path() == [tree.root, first]


@pytest.mark.parametrize("action", [0, "swap-sides"])
def test_a_refused_turn_changes_nothing(action):
    tree = GameTree.new(HEX)
    node = tree.play(tree.play(tree.root, Turn(BLACK, 0)), Turn(WHITE, "swap-sides"))
    with pytest.raises(IllegalMoveError):
        tree.play(node, Turn(WHITE, action))
    assert not node.children
