import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from plyzero.cli.convert import convert
from plyzero.engine.errors import InputError
from plyzero.engine.games import Hex
from plyzero.engine.records import move_list, sgf
from plyzero.engine.records.formats import read_records
from plyzero.engine.records.hex import hexworld

SITE = "https://hexworld.org/board/#"


def typed(text, board=None):
    (record,) = read_records(Path(text), board)
    return record


def stones(record):
    name = record.start().format
    return " ".join(f"{'BW'[colour]}:{name(action)}" for colour, action in record.moves)


@pytest.mark.parametrize(
    ("link", "board", "expected", "value"),
    [
        ("5,b1:sc3", Hex(5, 5), "W:a2 B:c3", None),
        ("5r9c1,b1:Sc3,d4:rw", Hex(5, 5), "B:b1 W:c3 B:d4", 1),
        ("5%2Cb1%3Apc3:fb", Hex(5, 5), "B:b1 B:c3", -1),
        ("5x3,e1:sc4", Hex(3, 5), "W:a5 B:c4", None),
        ("5c1", Hex(5, 5), "", None),
    ],
)
def test_links(link, board, expected, value):
    record = typed(SITE + link)
    assert (record.game, stones(record), record.black_value) == (board, expected, value)


@pytest.mark.parametrize(
    "text",
    ["a3 swap c4 d4", "1.a3 2.swap 3.c4 4.d4", "A3, Swap-pieces, C4D4", "5x5 1. a3 swap 2. c4 d4"],
)
def test_lists_of_moves(text, tmp_path):
    (tmp_path / "a.txt").write_text(text + "\n")
    for record in (typed(text, Hex(5, 5)), typed(tmp_path / "a.txt", Hex(5, 5))):
        assert (record.game, stones(record)) == (Hex(5, 5), "W:c1 B:c4 W:d4")


def test_a_file_may_hold_several_among_other_text(tmp_path):
    (tmp_path / "a.txt").write_text(f"Look: {SITE}5,a1b2. And ({SITE}5c1,c3)!\n")
    (tmp_path / "b.txt").write_text("5x5\n1.a1\n2.b2\n\n5x5 c3\n")
    for name in ("a.txt", "b.txt"):
        assert list(map(stones, read_records(tmp_path / name))) == ["B:a1 W:b2", "B:c3"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{SITE}5,a1a1", r"move 2: illegal move: white a1 \(occupied"),
        (f"{SITE}5,a1b1:s", "move 3: .*a swap must"),
        (f"{SITE}5,a1:x", "move 2: :x is not a cell"),
        (f"{SITE}33,a1", "unacceptable size"),
        ("m13 a1", "m13 is not a cell.*--boardsize"),
    ],
)
def test_a_bad_one_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        typed(text)


def random_link(dice):
    size = dice.choice(["5", "5", "5x3"])
    swap = dice.choice([[], [":s"], [":S"]])
    # Cells that both ways of turning the board have, and that no swap fills.
    moves = dice.sample(["a1", "b2", "c3", "a3", "c1", "b3", "c2", ":p", ":p"], dice.randint(0, 8))
    moves = ["d1", *swap, *moves, *dice.choice([[], [], [":rb"], [":rw"], [":fb"], [":fw"]])]
    if dice.random() < 0.5:
        moves.insert(dice.randrange(len(moves)), ",")
    return f"{SITE}{size}{dice.choice(['', 'c1', 'r9nc1'])},{''.join(moves)}"


def test_a_link_becomes_sgf_and_the_same_link_again():
    dice = random.Random(0)
    for link in (random_link(dice) for _ in range(300)):
        (record,) = sgf.loads(sgf.dumps(typed(link)))
        assert hexworld.link_of(record) == link
        listed = typed(move_list.text_of(record))
        assert (listed.moves, listed.black_value) == (record.moves, record.black_value)


def test_convert_writes_them(tmp_path):
    (tmp_path / "a.sgf").write_text("(;GM[11]SZ[5]RE[B+T]PB[me];B[a2];W[swap-pieces];B[c3];B[d4])")
    for name, text in (
        ("link", f"{SITE}5,a2:sc3:pd4:fw"),
        ("moves", "5x5 a2 swap c3 pass d4 forfeit"),
    ):
        result = CliRunner().invoke(convert, [str(tmp_path / "a.sgf"), "-", "--to", name])
        assert (result.stdout, result.stderr) == (
            f"{text}\n",
            "left out of 1 game: players' names\nleft out of 1 game: how games ended\n",
        )
