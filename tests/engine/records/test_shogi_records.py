"""KIF and CSA. python-shogi reads what we write, as another program would."""

import random

import pytest
import shogi.CSA
import shogi.KIF

from plyzero.engine.errors import InputError
from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.engine.records import sgf
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.record import GameRecord

GAME = make_game("shogi")
HEADING = "手数----指手---------消費時間--\n"
OPENING = f"手合割：平手\n先手：甲\n後手：乙\n{HEADING}   1 ７六歩(77)\n   2 ３四歩(33)\n"
ANNOTATED = f"""# ---- Kifu for Windows V7 棋譜ファイル ----
開始日時：2024/01/02 10:00:00
棋戦：名人戦
持ち時間：15分+60秒
戦型：矢倉
手合割：香落ち
下手：髙橋
上手：乙
{HEADING}*初めに
   1 ３四歩(33)   ( 0:05/00:00:05)
*一行目
**解析 0
&しおり
   2 ７六歩(77)   ( 1:02/00:01:02)+
# 機械の注
   3 ８八角不成(22) ( 0:01/00:00:06)
   4 同　銀(79)   ( 0:01/00:01:03)
   5 投了         ( 0:03/00:00:09)+
*終わり
まで4手で下手の勝ち

変化：5手
   5 ８四歩(83)

変化：2手
   2 ２六歩(27)
*別の手
   3 中断
"""
PROBLEM = f"""後手の持駒：飛二　角二　金三　銀四　桂四　香四　歩十七
  ９ ８ ７ ６ ５ ４ ３ ２ １
+---------------------------+
| ・ ・ ・ ・v玉 ・ ・ ・ ・|一
| ・ ・ ・ ・ ・ ・ ・ ・ ・|二
| ・ ・ ・ ・ 歩 ・ ・ ・ ・|三
{"".join(f"|{' ・' * 9}|{rank}{chr(10)}" for rank in "四五六七八九")}+---------------------------+
先手の持駒：金
{HEADING}   1 ５二金打
   2 詰み
"""
CSA = "V2.2\nN+甲\nN-乙\nPI\n+\n+7776FU\nT3\n'plain\n'** 30 -3334FU\n-3334FU,T2\n"


def read(tmp_path, text, name="game.kif", encoding="utf-8"):
    (path := tmp_path / name).write_bytes(text.encode(encoding))
    return read_records(path)


def through(tmp_path, record, suffix):
    write_records(path := tmp_path / f"written{suffix}", [record])
    return read_records(path)[0]


def words_of(record):
    pairs = zip(record.positions(), record.moves, strict=False)
    return [position.format(move.action) for position, move in pairs]


def nodes_of(record):
    names = ("B", "W", "C", "TU")
    return [[node.text(name) for name in names] for node in sgf.tree_of(record).root.walk()]


@pytest.mark.parametrize("encoding", ["cp932", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["game.kif", "game.kifu"])
def test_a_kif_is_read_whole(tmp_path, name, encoding):
    (record,) = read(tmp_path, ANNOTATED.replace("\n", "\r\n"), name, encoding)
    assert (record.black, record.white) == ("髙橋", "乙")
    assert (record.black_value, record.ending) == (1, "resignation")
    assert record.fen == "lnsgkgsn1/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1"
    assert nodes_of(record) == [
        ["", "", "初めに", ""],
        ["", "3c3d", "一行目\n*解析 0\n&しおり", "5"],
        ["7g7f", "", "", "62"],
        ["", "2b8h", "", "1"],
        ["7i8h", "", "終わり", "1"],
        ["", "", "", "3"],
        ["", "8c8d", "", ""],
        ["2g2f", "", "別の手", ""],
    ]


@pytest.mark.parametrize("suffix", [".kif", ".kifu", ".sgf"])
@pytest.mark.parametrize("text", [ANNOTATED, PROBLEM], ids=["annotated", "problem"])
def test_nothing_is_lost_on_the_way_out_and_back(tmp_path, text, suffix):
    (record,) = read(tmp_path, text)
    assert through(tmp_path, record, suffix).sgf == record.sgf


def test_a_kif_is_in_shift_jis_unless_it_says_otherwise(tmp_path):
    for name, encoding in (("甲", "cp932"), ("Müller", "utf-8")):
        (record,) = read(tmp_path, OPENING.replace("甲", name))
        assert through(tmp_path, record, ".kif").black == name
        text = (tmp_path / "written.kif").read_bytes().decode(encoding)
        assert name in text and ("encoding=UTF-8" in text) == (encoding == "utf-8")


@pytest.mark.parametrize("suffix", [".kif", ".csa"])
@pytest.mark.parametrize(
    ("last", "value", "ending"),
    [
        ("", None, "rules"),
        ("3 中断", None, "rules"),
        ("3 投了", -1, "resignation"),
        ("3 時間切れ", -1, "time"),
        ("3 反則勝ち", 1, "forfeit"),
        ("3 不戦敗", -1, "forfeit"),
        ("3 ５五角打\n4 反則勝ち", -1, "forfeit"),
        ("3 持将棋", 0, "rules"),
        ("3 千日手", 0, "rules"),
        ("まで2手で後手の勝ち", -1, "resignation"),
    ],
)
def test_endings(tmp_path, last, value, ending, suffix):
    (record,) = read(tmp_path, f"{OPENING}{last}\n")
    for each in (record, through(tmp_path, record, suffix)):
        assert (len(each.moves), each.black_value, each.ending) == (2, value, ending)


@pytest.mark.parametrize("suffix", [".kif", ".csa"])
def test_a_declaration_is_written_as_the_ending(tmp_path, suffix):
    fen = "RB+P+P+P+P+P+P1/4K3G/7G1/9/9/9/9/9/4k4 b RB 1"
    end = GameRecord(GAME, (), fen=fen).start().play_text("win")
    record = through(tmp_path, GameRecord(GAME, end.moves, 1.0, fen=fen), suffix)
    assert (words_of(record), record.black_value) == (["win"], 1)
    assert record.last_position().digest() == end.digest()


@pytest.mark.parametrize("suffix", [".kif", ".csa"])
def test_another_library_reads_our_random_games(tmp_path, suffix):
    dice = random.Random(2)
    for _ in range(3):
        position = Position.start(GAME)
        while not position.is_over and position.ply < 300:
            position = position.play(dice.choice(position.legal_actions))
        ending = "rules" if position.is_over else "move limit"
        record = GameRecord(GAME, position.moves, position.black_value, ending, black="甲")
        again = through(tmp_path, record, suffix)
        assert (again.moves, again.black_value) == (record.moves, record.black_value)
        parser = (shogi.KIF if suffix == ".kif" else shogi.CSA).Parser
        (theirs,) = parser.parse_str((tmp_path / f"written{suffix}").read_text("cp932"))
        assert theirs["moves"] == words_of(record) and theirs["names"][0] == "甲"


def test_a_problems_hands_and_turn_are_read_in_each_spelling(tmp_path):
    ranks = "P1 *  *  *  * -OU *  *  *  * \nP2" + " * " * 9 + "\nP3 *  *  *  * +FU *  *  *  * \n"
    ranks += "".join(f"P{rank}{' * ' * 9}\n" for rank in range(4, 10))
    (record,) = read(tmp_path, PROBLEM)
    others = read(tmp_path, f"{ranks}P+00KI\nP-00AL\n+\n", "game.csa")
    others += [*read(tmp_path, PROBLEM.replace("十七", "17")), through(tmp_path, record, ".csa")]
    assert {other.start().digest() for other in others} == {record.start().digest()}
    assert ranks in (tmp_path / "written.csa").read_text()
    (turned,) = read(tmp_path, PROBLEM.partition(HEADING)[0] + "上手番\n")
    assert turned.start().to_play == 1


def test_a_csa_file_may_hold_several_games_and_a_bad_one(tmp_path):
    text = f"{CSA}%TORYO\n/\n{CSA}+7674FU\n/\n{CSA}%TIME_UP\n{CSA}"
    with pytest.warns(UserWarning, match="game 2: illegal move at move 3"):
        records = read(tmp_path, text, "games.csa", "cp932")
    assert [record.ending for record in records] == ["resignation", "time", "rules"]
    expected = [["7g7f", "", "plain\n* 30 -3334FU", "3"], ["", "3c3d", "", "2"]]
    for record in (records[0], through(tmp_path, records[0], ".csa")):
        assert record.white == "乙" and nodes_of(record)[1:] == expected


@pytest.mark.parametrize("text", [OPENING, CSA], ids=["kif", "csa"])
def test_the_text_tells_the_format(tmp_path, text):
    assert words_of(read(tmp_path, text, "game.txt")[0]) == ["7g7f", "3c3d"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("game.kif", f"{OPENING}3 ２六歩(27\n4 ８四歩(83)\n", "line 7"),
        ("game.kif", f"{OPENING}3 ７四歩(76)\n", "illegal move at move 3"),
        ("game.kif", f"{OPENING}3 ２六象(27)\n", "move 3"),
        ("game.kif", f"{OPENING}3 投了\n{OPENING}", "several games"),
        ("game.kif", OPENING.replace("平手", "五々将棋"), "handicap 五々将棋"),
        ("game.kif", "hello", "no KIF record"),
        ("game.csa", "hello", "needs a position"),
    ],
)
def test_bad_records_are_refused_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text, name)
