"""The habits of game servers and other programs, each with its right value."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from plyzero.cli.convert import convert
from plyzero.engine.errors import InputError
from plyzero.engine.games import WHITE, Hex
from plyzero.engine.records import sgf
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.record import GameRecord

SAMPLES = Path(__file__).parent / "samples"
GIB = r"""\HS
\[GAMEBLACKNAME=이세돌 (9단)\]
\[GAMEWHITENAME=박정환\]
\[GAMEINFOMAIN=GBKIND:3,GRLT:1,ZIPSU:35,DUM:0,GONGJE:5,LINE:9\]
\[GAMEINFOSUB=GNAMEF:0,GNAME:승강급 대국,GDATE:2016- 3-26-17-29-25\]
\HE
\GS
2 1 0
INI 0 1 3 &4
STO 0 2 2 6 5
SKI 0 3
STO 0 4 2 0 1
\GE
"""
NGF = "\n".join(
    [
        *("Rated game", "9", "one    7D*", "two   9DP", "a server", "0", "0", "6"),
        *("20170316 [09:51]", "5", "White\xa0wins by  resign!", "3"),
        *("PMABBBCCB", "PMACWAAAA", "PMADBJJJJ"),
    ]
)


def one(name):
    (record,) = read_records(SAMPLES / name)
    return record


def saved(tmp_path, name, content, board=None):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_records(tmp_path / name, board)


def comments(record):
    return [node.text("C") for node in sgf.tree_of(record).main_line()[1:]]


@pytest.mark.parametrize(
    ("program", "rest", "swap"),
    [
        ("HexGui:1.0.", "", "sides"),
        ("HexGui:1.0.200", ";W[c3]", "sides"),
        ("HexGui:0.9.GIT", ";W[c3]", "sides"),
        ("Anything", ";W[c3]", "sides"),
        ("HexGui:0.10.GIT", "", "pieces"),
        ("HexGui:0.10.GIT", ";W[c3]", "pieces"),
        ("Anything", ";W[resign]", "pieces"),
    ],
)
def test_a_swap_means_what_its_program_did(program, rest, swap):
    assert next(sgf.loads(f"(;GM[11]SZ[5]AP[{program}];B[a2];W[swap-pieces]{rest})")).swap == swap


@pytest.mark.parametrize(
    ("header", "komi"),
    [
        ("KM[50]AP[foxwq]", 0.5),
        ("KM[750]AP[GNU Go:3.8]", 7.5),
        ("KM[650]", 6.5),
        ("KM[375]", 7.5),
        ("KM[275]", 5.5),
        ("KM[350]", 7),
        ("KM[-500]", -5),
        ("KM[3.75]RU[Chinese]", 7.5),
        ("KM[6.5]AP[foxwq]", 6.5),
        ("KM[25]", 25),
        ("KM[50.0]AP[GNU Go:3.8]", 50),
        ("KO[6.5]", 6.5),
        ("KO[]", None),
    ],
)
def test_komi_in_hundredths_in_stones_and_in_ko(header, komi):
    (record,) = sgf.loads(f"(;SZ[9]{header})")
    assert record.komi == komi
    assert sgf.dumps(record) == f"(;SZ[9]{header})\n"


@pytest.mark.parametrize("komi", [3.75, 50, 375])
def test_our_own_odd_komi_is_not_taken_for_those(komi):
    game = next(sgf.loads("(;SZ[9])")).game
    assert next(sgf.loads(sgf.dumps(GameRecord(game, (), komi=komi)))).komi == komi


def test_the_samples_have_their_right_values():
    swapped, golem = one("hexgui-1.0-swap.sgf"), one("bracket-in-name.sgf")
    assert (swapped.swap, swapped.moves[0]) == ("sides", (0, 22))
    assert (golem.game, golem.swap, golem.black) == (Hex(13, 13), "pieces", "Player One [bot]")
    komis = [one(f"komi-{name}.sgf").komi for name in ("50", "750", "375", "in-ko")]
    assert komis == [0.5, 7.5, 7.5, 6.5]
    bare = one("no-semicolon.sgf")
    assert (bare.game.width, bare.komi, len(bare.moves)) == (9, 5.5, 2)
    japanese = one("shift-jis.sgf")
    assert (len(japanese.moves), japanese.black) == (3, "黒の対局者")
    assert comments(one("gbk-as-gb2312.sgf"))[::2] == ["精誠", ""]
    suicide = one("suicide.sgf")
    assert len(suicide.moves) - suicide.setup == 2
    assert suicide.game.stones(suicide.last_position().state)[:2, 0].tolist() == [0, 0]
    on_time = one("won-on-time.psq")
    assert (on_time.black_value, on_time.game.name, on_time.white) == (1, "gomoku", "TWO.zip")


def test_any_ko_may_be_retaken_in_a_record():
    ko = "(;SZ[9]AB[ba][ab][bc]AW[ca][db][cc][bb]" + ";B[cb];W[bb]" * 3 + ")"
    assert all(len(record.positions()) == 14 for record in sgf.loads(ko * 70))


@pytest.mark.parametrize("name", ["a]", "[a]", "[a] b", "a[b"])
def test_a_name_with_bare_brackets_is_read_and_written_escaped(name):
    (record,) = sgf.loads(f"(;FF[4]EV[x]PB[{name}]PW[b]SZ[5];W[aa];B[bb])")
    for each in (record, next(sgf.loads(sgf.dumps(record)))):
        assert (each.black, each.white, len(each.moves)) == (name, "b", 2)


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [("2,Standard1", "gomoku-exact", -1), ("0,Fastgame", "gomoku", 0), ("", "gomoku", None)],
)
def test_a_psq_states_its_result_and_rule(tmp_path, line, name, value):
    records = saved(tmp_path, "a.psq", f"Piskvorky 8x8, 11:11, 0\n1,1,0\n-1\n{line}\n")
    write_records(tmp_path / "b.psq", records)
    for record in (*records, *read_records(tmp_path / "b.psq")):
        assert (record.game.name, record.black_value, record.black) == (name, value, "")


def test_positions_with_no_result_are_read_and_none_is_invented(tmp_path):
    records = saved(tmp_path, "a.txt", "B[a1] W[b1]\nB[c1]\n", Hex(5, 5))
    write_records(tmp_path / "b.txt", records)
    for each in (records, read_records(tmp_path / "b.txt")):
        assert [(len(r.moves), r.black_value) for r in each] == [(2, None), (1, None)]


@pytest.mark.parametrize("name", ["a.gib", "a.txt"])
def test_tygem(tmp_path, name):
    (record,) = saved(tmp_path, name, GIB.replace("\n", "\r\n").encode("cp949"))
    assert sgf.dumps(record).replace("\n", "").partition("SZ[9]")[2] == (
        "GN[승강급 대국]DT[2016-03-26]RE[W+3.5]KM[0.5]PB[이세돌]BR[9단]PW[박정환]"
        "HA[3]AB[cg][gc][cc];W[gf];B[];W[ab])"
    )


def test_wbaduk(tmp_path):
    (record,) = saved(tmp_path, "a.ngf", NGF)
    assert (record.white, record.black, record.komi) == ("one", "two", 6.5)
    assert (record.black_value, record.ending) == (-1, "resignation")
    assert record.moves == ((0, 9), (WHITE, record.game.pass_action), (0, 80))


def test_a_file_that_is_no_record_is_called_that(tmp_path):
    with pytest.raises(InputError, match="not a game record"):
        saved(tmp_path, "notes.txt", "Buy milk\n")


def run_convert(*arguments):
    return CliRunner().invoke(convert, list(map(str, arguments)))


def test_convert_names_a_bad_game_converts_the_others_and_fails(tmp_path):
    result = run_convert(SAMPLES / "one-bad-game.sgf", tmp_path / "out.sgf")
    assert isinstance(result.exception, InputError)
    assert "game 2: move 2: illegal move: white c3 (occupied)" in result.stderr
    assert [record.moves[0].action for record in read_records(tmp_path / "out.sgf")] == [12, 0]


def test_convert_keeps_notes_or_says_what_it_left_out(tmp_path):
    kept = run_convert(SAMPLES / "notes.sgf", "-")
    assert kept.stdout.replace("\n", "") == (SAMPLES / "notes.sgf").read_text()
    assert not kept.stderr
    lost = run_convert(SAMPLES / "notes.sgf", tmp_path / "out.games").stderr
    for part in ("variations", "comments", "(BR, DT)", "moves before set-up"):
        assert part in lost
    assert "result" not in lost and "rules" not in lost
    (before,), (after,) = map(read_records, (SAMPLES / "notes.sgf", tmp_path / "out.games"))
    assert after.rules == before.rules is not None


def test_a_root_without_its_semicolon_is_not_lost_before_variations():
    (record,) = sgf.loads(f"(C[{'long ' * 50}]GM[11]SZ[5]\n(;B[a1])(;B[b1]))")
    assert (record.game, record.moves) == (Hex(5, 5), ((0, 0),))
