"""What a record states is applied, refused or warned of."""

import gzip
import io
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from plyzero.engine.errors import InputError
from plyzero.engine.games import ExactGomoku, Hex
from plyzero.engine.play.live_game import LiveGame
from plyzero.engine.play.verdict import Verdict
from plyzero.engine.records import move_list, sgf
from plyzero.engine.records.file_format import Assumed
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.gomoku import guerzhoy, psq
from plyzero.engine.records.losses import left_out

SAMPLES = Path(__file__).parent / "samples"
OVERLINE = (SAMPLES / "exact-five.sgf").read_text()


def one(text):
    (record,) = sgf.loads(text)
    return record


@pytest.mark.parametrize("rule", ["1", "Standard", "exactly five"])
def test_exactly_five(rule):
    record = one(OVERLINE.replace("RU[1]", f"RU[{rule}]"))
    assert (record.game.name, record.black_value, record.warnings) == ("gomoku-exact", -1, ())
    assert "rules" in left_out([record], guerzhoy.FORMAT)
    assert "rules" not in left_out([record], psq.FORMAT)


def test_a_gomoku_with_no_rule_has_the_users_or_else_a_warning(tmp_path):
    (path := tmp_path / "a.sgf").write_text(OVERLINE.replace("RU[1]", "C[kept]"))
    (free,) = read_records(path)
    assert free.warnings == ("its result is W+, but the rules of gomoku give B+",)
    write_records(path, read_records(path, ExactGomoku(15, 15)))
    (exact,) = read_records(path)
    assert (exact.game.name, exact.black_value, "kept" in exact.sgf) == ("gomoku-exact", -1, True)


DOUBLE_THREE = "8,8 1,1 9,8 1,3 10,6 1,5 10,7 1,15 10,8"
SIX_AND_ON = "1,1 1,3 2,1 3,3 3,1 5,3 5,1 7,3 6,1 1,5 4,1 3,5"


def as_psq(moves, outcome="", size="15x15"):
    return "\n".join([f"Piskvorky {size}, 11:11, 0", *moves.split(), "-1", outcome])


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ((SAMPLES / "renju-double-three.sgf").read_text(), "renju", -1),
        ("(;GM[4]RU[4])", "renju", None),
        ("(;GM[4];RU[Soosyrv-8];B[hh])", "renju", None),
        ("(;GM[4]SZ[8]RU[8])", "caro", None),
        ("(;GM[4]SZ[8]RU[9])", "caro-exact", None),
        (as_psq(DOUBLE_THREE, "2,Renju_1"), "renju", -1),
        (as_psq("8,8", "1,Caro", "8x8"), "caro", 1),
        (as_psq(SIX_AND_ON, "0,Caro", "8x8"), "caro-exact", 0),
        ("renju 15x15 h8 a15 j8 a13 k10 a11 k9 a1 k8", "renju", -1),
    ],
)
def test_renju_and_caro_are_read_and_written(tmp_path, text, name, value):
    (path := tmp_path / "a.txt").write_text(text)
    (record,) = read_records(path)
    assert (record.game.name, record.black_value, record.warnings) == (name, value, ())
    write_records(tmp_path / "b.sgf", [record])
    # Other programs know nothing of PZ.
    again = one((tmp_path / "b.sgf").read_text().replace(f"PZ[{name}]", ""))
    assert (again.game, again.moves, again.black_value) == (record.game, record.moves, value)


def test_a_foul_is_named_although_the_record_goes_on():
    live = LiveGame.of_tree(sgf.first_tree(SAMPLES / "renju-double-three.sgf"))
    for verdict in (live.verdict, Verdict.of_record(live.tree.record())):
        assert str(verdict) == "White wins by Black's foul: a double three"


@pytest.mark.parametrize(
    ("termination", "words"),
    [("White win by time forfeit", " on time"), ("Black play forbidden move", " by forfeit")],
)
def test_c_gomoku_clis_result_is_no_score(termination, words):
    record = one(f"(;GM[4]RU[4]SZ[15]RE[W+1]TE[{termination}];B[hh];W[hi])")
    assert str(Verdict.of_record(record)) == f"White wins{words}"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("(;SZ[9]RU[Tibetan])", "RU[Tibetan] is unknown"),
        ("(;GM[4]RU[Pente])", "RU[Pente] is unknown, so the game is played as gomoku"),
        ("(;GM[11]SZ[5]RU[misere])", "RU[misere] is unknown"),
        ("(;SZ[9]KM[6.5];B[ee]KM[0.5])", "KM[0.5] is passed over for the earlier KM[6.5]"),
        (as_psq(DOUBLE_THREE), "it states no rule, and is played as gomoku; under --game renju"),
        ("(;SZ[9]HA[2];W[ee])", "HA[2] is passed over"),
        ("Piskvorky 15x15, 11:11, 0\n8,8,0\n-1\n2,Pente\n", "the league Pente is unknown"),
    ],
)
def test_what_is_not_applied_is_named(tmp_path, caplog, text, warning):
    (path := tmp_path / "a.txt").write_text(text)
    assert read_records(path)[0].warnings[0].startswith(warning)
    assert f"a.txt, game 1: {warning}" in caplog.text


@pytest.mark.parametrize(
    "header", ["RU[Japanese]", "HA[2]AB[cc][gg]", "HA[2];B[cc];B[gg]", "HA[1]"]
)
def test_what_is_applied_is_not(header):
    assert one(f"(;SZ[9]{header};W[ee])").warnings == ()


@pytest.mark.parametrize(
    "text",
    [
        "(;GM[1]SZ[9];KM[0.5]RU[Japanese]PB[a]RE[W+R];B[ee])",
        "(;GM[1]PB[a];SZ[9]KM[0.5];B[ee]RU[Japanese];RE[W+R])",
        "(;SZ[9](;KM[0.5]RU[Japanese]PB[a]RE[W+R];B[ee])(;KM[7.5]PB[b];B[aa]))",
    ],
)
def test_facts_outside_the_root_count_and_stay_where_they_are(text):
    record, usual = one(text), one("(;SZ[9]RU[Japanese])")
    assert (record.game, record.komi, record.rules) == (usual.game, 0.5, usual.rules)
    assert (record.black, record.black_value) == ("a", -1)
    assert sgf.dumps(record) == f"{text}\n"


def binary(kind):
    data, game = io.BytesIO(), "(;GM[11]SZ[5];B[a1])\n#5 x 5\nB[a1] 1"
    if kind == "zip":
        with zipfile.ZipFile(data, "w") as archive:
            archive.writestr("a.sgf", game)
    elif kind == "gz":
        data.write(gzip.compress(game.encode()))
    else:
        Image.effect_noise((200, 200), 99).save(data, kind)
    return data.getvalue()


@pytest.mark.parametrize("suffix", [".sgf", ".pgn", ".psq", ".moves", ".other"])
@pytest.mark.parametrize("kind", ["png", "jpeg", "pdf", "zip", "gz"])
def test_a_picture_or_an_archive_is_no_game_record(tmp_path, kind, suffix):
    (path := tmp_path / f"a{suffix}").write_bytes(binary(kind))
    with pytest.raises(InputError, match=rf"a\{suffix}, it is no game record"):
        read_records(path)


def lists(text):
    return list(move_list.games(text, Assumed("hex", "5")))


def test_whole_games_a_line():
    records = read_records(SAMPLES / "game-a-line.moves", Hex(5, 5))
    assert [(len(r.moves), r.black_value, r.warnings) for r in records] == [(9, 1, ())] * 2


@pytest.mark.parametrize(
    ("text", "lengths", "is_warned"),
    [
        ("a1 c3 b2 d4\nb2 c3 a1 e5\n", [4, 4], False),
        ("5x5\na1 c3 b2\na1 d4 e5\n", [3, 3], False),
        ("a1 b1 resign\nc1 d1 e1", [2, 3], False),
        ("c1 a1 c2 a2 c3\na3 c4 a4 c5", [9], False),
        ("c1 a1 c2 a2 c3 a3 c4 a4 c5\nresign", [9], False),
        ("c1 a1\nc2 a2\nc3", [5], False),
        ("1. c1 a1 2. c2 a2\n3. c3 a3", [6], False),
        ("a2 swap a2\nc3 d4", [4], True),
        ("c1 a1 c2\nb1 e1 b2", [6], True),
    ],
)
def test_the_moves_show_whether_a_line_is_a_game(text, lengths, is_warned):
    records = lists(text)
    assert [len(record.moves) for record in records] == lengths
    assert any("read as one game" in "".join(r.warnings) for r in records) == is_warned


def test_one_slip_does_not_cut_a_game_into_its_lines():
    (error,) = lists("c1 a1 c2\nb1 a1 b2")
    assert "move 5: illegal move" in str(error) and "put an empty line between" in str(error)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("RE[B+];B[a1]", ["results"]),
        ("RE[B+R];B[a1]", []),
        ("RE[B+T];B[a1]", ["how games ended"]),
        ("RE[Black, easily];B[a1]", ["other properties (RE)"]),
        ("AB[a1]AW[b2]PL[W]", ["which stones were set up", "the side to move"]),
    ],
)
def test_what_a_list_of_moves_cannot_hold_is_named(text, parts):
    assert list(left_out([one(f"(;GM[11]SZ[5]{text})")], move_list.FORMAT)) == parts
