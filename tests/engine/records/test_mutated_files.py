"""A damaged record is either refused by name, or read as games that can be written again."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, SMALL_BOARD
from support.mutations import (
    accepted_or_refused,
    mutated_bytes,
    mutated_tensors,
    mutated_text,
    written,
)

from plyzero.engine.errors import InputError
from plyzero.engine.games import Gomoku, make_game
from plyzero.engine.play.live_game import LiveGame
from plyzero.engine.records import sgf
from plyzero.engine.records.chess.fen import position_from_fen
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.gomoku.stone_lists import replayed
from plyzero.selfplay.match.opening_files import read_openings

TEXTS = {
    "hex.sgf": "(;GM[11]SZ[4]PB[A \\] b]RE[W+R];B[a2];W[swap-pieces];B[c3](;W[resign])(;W[a1]))",
    "golem.sgf": "(;FF[4]EV[x]SZ[4]RE[B];W[ab];B[swap];W[cc];B[resign])(;GM[11]SZ[4];B[a1])",
    "go.sgf": "(;GM[1]CA[UTF-8]SZ[4]KM[6.5]RE[B+3.5]AB[aa:ba]PL[W];W[cc];AE[aa];B[bc];W[];B[tt])",
    "four.sgf": "(;PZ[connect4]SZ[4];B[ad];W[ac];B[bd];W[bc];B[cd];W[cc];B[dd])",
    "mohex.txt": "#4 x 4 Hex 2026-01-31\nB[b3] W[c2][c2:0.75;a2:0.25;] B[a1][a1:1.00;] -1.0\n",
    "five.psq": "Piskvorky 8x8, 11:11, 0\n4,4,0\n5,4,120\n4,5,9\nfirst.exe\nsecond.exe\n-1\n",
    "a.hexworld": "https://hexworld.org/board/#4r9c1,a2:sc3:p,b2:rb\n#4x3,b1:sa1",
    "a.moves": "4x4 1.a2 2.swap 3.c3 pass b2 resign\n\ngo 4x4 A1 pass",
    "a.gib": "\\HS\n\\[GAMEINFOMAIN=GRLT:0,GONGJE:65,LINE:4\\]\nSTO 0 2 1 1 2\nSKI 0 3\n\\GE",
    "a.ngf": "T\n4\nw 1D\nb 2K\nx\n0\n0\n6\n20170316\n5\nBlack wins\n2\nPMABBBCCB\nPMACWCCCC",
    "small.pgn": '[White "A"]\n[Variant "gardner"]\n\n1. b3 {so} axb3 (1... cxb3) 2. axb3!? $1 1-0',
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mutated")


def check(path):
    records = []
    with accepted_or_refused(naming=str(path.parent)):
        records = read_records(path, skip=lambda _: None)
    for record in records:
        line = LiveGame.of_record(record)
        (again,) = sgf.loads(sgf.dumps(record))
        assert LiveGame.of_record(again).words() == line.words()


@pytest.mark.parametrize("name", TEXTS)
def test_the_undamaged_texts_are_read(folder, name):
    assert len(read_records(written(folder / name, TEXTS[name]))[0].moves) > 1


@pytest.mark.parametrize("name", TEXTS)
@given(data=st.data())
def test_text_records(folder, name, data):
    check(written(folder / name, data.draw(mutated_text(TEXTS[name]))))


@given(st.sampled_from(["utf-16", "utf-8-sig", "gbk"]), st.data())
def test_text_in_broken_encodings(folder, encoding, data):
    text = TEXTS["hex.sgf"].replace("PB[A", "CA[gbk]PB[棋").encode(encoding)
    check(written(folder / "bytes.sgf", data.draw(mutated_bytes(text))))


@given(mutated_tensors(min((ROOT / "tests/stored/run-2/replay").iterdir())))
def test_packed_games(folder, content):
    path = written(folder / "some.games", content)
    with accepted_or_refused():  # its moves are replayed only when they are used
        write_records(folder / "out.txt", read_records(path)[:3])


@given(st.sampled_from(["1v2.npy", "s.npy", "pie.npy", "z.npy"]), st.data())
def test_numpy_files(folder, name, data):
    moves = [0, 8, 1, 9, 2, 10, 3, 11]
    games = [replayed(Gomoku(8, 8), moves + end).record for end in ([4], [20, 12])]
    write_records(path := folder / name, games)
    content = path.read_bytes()
    check(written(path, data.draw(mutated_bytes(content[:600])) + content[600:]))


@given(mutated_text("r3k2r/8/8/3pP3/8/8/8/R3K2R w KQkq d6 0 12"))
def test_fen(text):
    with accepted_or_refused(naming="FEN"):
        assert np.any(position_from_fen(make_game("chess"), text).state.board)


@given(mutated_text("# mine\na1, b2\nc3 d4 a4\n"))
def test_openings(folder, text):
    with accepted_or_refused(naming="openings.txt"):
        openings = read_openings(written(folder / "openings.txt", text), SMALL_BOARD)
        assert all(not opening.is_over for opening in openings)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(;GM[11]SZ[4];B[a1];W[swap];W[swap])", "move 3: a swap must be the answer"),
        ("(;GM[1]SZ[4];B[ba];W[dd];B[ab];W[ab])", r"move 4: illegal move: white A3 (occupied)"),
    ],
)
def test_a_fault_among_moves_checked_together_is_located(text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        list(sgf.loads(text))
