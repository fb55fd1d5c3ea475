import random
from dataclasses import replace

import pytest
from sgfmill import sgf_grammar

from plyzero.engine.errors import IllegalMoveError
from plyzero.engine.games import BLACK, WHITE, make_game
from plyzero.engine.records import sgf
from plyzero.engine.records.formats import read_records, write_records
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


def shape(text):
    """Each game's nodes with their properties and depths, as sgfmill's grammar sees them."""
    nodes, waiting = [], [(0, game) for game in sgf_grammar.parse_sgf_collection(text)[::-1]]
    while waiting:
        depth, branch = waiting.pop()
        nodes += enumerate(branch.sequence, depth)
        waiting += [(depth + len(branch.sequence), child) for child in branch.children[::-1]]
    return nodes


def random_branch(dice, free, depth=0):
    pieces = [
        "a",
        " ",
        "\n",
        "\r\n",
        "\\\n\r",
        r"\]",
        "\\\\",
        r"\:",
        ":",
        "[",
        "(;",
        ")",
        "é",
        "碁",
        "\t",
    ]
    text, free = "", dice.sample(free, len(free))
    for _ in range(dice.randint(1, 4)):
        kind = dice.choice(["B", "W", "B", "W", "AB", "AW", "pass", ""])
        text += dice.choice([";", "\n;", " ; "])
        text += {"": "", "pass": "B[pass]"}.get(kind, f"{kind}[{free.pop()}]")
        for name in dice.sample(
            ["C", "LB", "N", "XY", "LONGNAME", "BL"], dice.choice([0, 0, 1, 3])
        ):
            values = ("".join(dice.choices(pieces, k=dice.randint(0, 6))) for _ in range(2))
            text += name + "".join(f"[{value}]" for value in list(values)[: dice.randint(1, 2)])
    branches = dice.choice([0, 1, 2, 3]) if depth < 3 else 0
    return text + "".join(f"({random_branch(dice, free, depth + 1)})" for _ in range(branches))


def test_random_trees_are_written_back_with_the_same_nodes_and_properties(tmp_path):
    dice, cells = random.Random(0), [f"{column}{row}" for column in "abcde" for row in "12345"]
    roots = ["GM[11]SZ[5]", "GM[11]CA[UTF-8]SZ[5]RE[W+T]BR[3d]DT[2020-01-02]AP[a][b]"]
    text = "".join(f"(;{dice.choice(roots)}{random_branch(dice, cells)})" for _ in range(300))
    (tmp_path / "a.sgf").write_bytes(text.encode())
    write_records(tmp_path / "b.sgf", read_records(tmp_path / "a.sgf"))
    assert shape((tmp_path / "b.sgf").read_bytes()) == shape(text.encode())


def test_games_checked_together_read_as_they_do_alone():
    dice, cells = random.Random(1), [f"{column}{row}" for column in "abcde" for row in "12345"]
    texts = []
    for _ in range(200):
        moves = dice.sample(cells, dice.randint(0, 25)) + dice.choice([[], [], ["a1"], ["resign"]])
        nodes = (f";{'BW'[index % 2]}[{move}]" for index, move in enumerate(moves))
        texts.append(f"(;GM[11]SZ[5]{''.join(nodes)})")

    def summary(read):
        is_bad = isinstance(read, Exception)
        return (
            str(read).partition(":")[2] if is_bad else (read.moves, read.black_value, read.ending)
        )

    alone = [summary(next(sgf.games(text))) for text in texts]
    assert list(map(summary, sgf.games("".join(texts)))) == alone
    assert {type(each) for each in alone} == {str, tuple}


def test_a_changed_record_keeps_the_rest_of_its_file():
    (record,) = sgf.loads("(;GM[11]SZ[5]BR[3d]PB[a];B[a1]C[why])")
    renamed = replace(record, black="b", black_value=1.0)
    assert sgf.dumps(renamed) == "(;GM[11]SZ[5]BR[3d]PB[b]RE[B+];B[a1]C[why])\n"
    assert next(sgf.loads(sgf.dumps(replace(record, moves=())))).moves == ()
