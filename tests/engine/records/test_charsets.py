"""A file's text is read in the character set that it declares or seems to have, and its bytes
survive a wrong guess."""

from pathlib import Path

import pytest
from click.testing import CliRunner
from support import SMALL_BOARD

from plyzero.cli.analyze import analyze
from plyzero.cli.convert import convert
from plyzero.engine.games import Chess
from plyzero.engine.records import sgf
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.record import GameRecord
from plyzero.engine.records.saving import RecordAppender

SAMPLES = Path(__file__).parent / "samples"
NAMES = [
    ("常青", "gbk"),
    ("Первый Игрок", "cp1251"),
    ("Рыжов Ваня", "cp866"),
    ("Иван", "koi8_r"),
    ("Γιώργος", "cp1253"),
    ("สมชาย", "cp874"),
    ("이세돌", "cp949"),
    ("René", "cp1252"),
    ("Łukasz Żółć", "cp1250"),
    ("本因坊秀策の能", "cp932"),
    ("林海峰成功", "big5"),
    ("井山", "utf-8"),
]


def saved(tmp_path, data, name="a.sgf"):
    (tmp_path / name).write_bytes(data)
    return read_records(tmp_path / name)


def written(tmp_path, records, name="b.sgf"):
    write_records(tmp_path / name, records)
    return (tmp_path / name).read_bytes()


def hex_game(header, moves=";B[a1];W[b2]"):
    return f"(;GM[11]SZ[4]{header}{moves})\n"


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        ("この手は可能", "cp932", ""),
        ("髙橋さんの表", "cp932", "CA[Shift_JIS]"),
        ("這是一盤精彩的對局。黑棋成功", "big5", ""),
        ("这是一盘精彩的对局。黑棋中盘胜", "gbk", ""),
        ("хороший ход", "cp1251", "CA[windows-1251]"),
        ("“très” bien", "cp1252", ""),
        ("Réti, Müller", "cp1252", ""),
        ("★☆●○ →B[a1", "utf-8", ""),
        ("Ã©", "cp1252", "CA[ISO-8859-1]"),
        ("井山", "utf-8-sig", "CA[Shift_JIS]"),
        ("井山", "utf-16", "CA[Shift_JIS]"),
    ],
)
def test_text_is_read_and_survives_its_file(tmp_path, text, encoding, declared):
    game = hex_game(declared, f";B[a1]C[{text}];W[a2]C[x]{';B[pass]' * 500}")
    records = saved(tmp_path, game.encode(encoding))
    for (record,) in (records, saved(tmp_path, written(tmp_path, records))):
        assert [node.text("C") for node in sgf.tree_of(record).main_line()[1:3]] == [text, "x"]


@pytest.mark.parametrize("declared", ["", "CA[UTF-8]", "CA[GB2312]", "CA[Shift_JIS]", "CA[other]"])
@pytest.mark.parametrize(("name", "encoding"), NAMES)
def test_a_wrong_character_set_costs_no_move_and_no_byte(tmp_path, name, encoding, declared):
    data = hex_game(f"{declared}PB[{name}]").encode(encoding)
    (record,) = saved(tmp_path, data)
    assert len(record.moves) == 2 and record.black.encode()
    again = written(tmp_path, [record])
    assert again == data if not declared else name.encode(encoding) + b"];B[a1]" in again


@pytest.mark.parametrize("name", ["name-gbk.sgf", "name-cp1251.sgf"])
def test_convert_keeps_a_name_and_declares_nothing(tmp_path, name):
    expected = (SAMPLES / name).read_bytes() + b"\n"
    CliRunner().invoke(convert, [str(SAMPLES / name), str(tmp_path / name)])
    assert (tmp_path / name).read_bytes() == expected
    assert CliRunner().invoke(convert, [str(SAMPLES / name), "-"]).stdout_bytes == expected


@pytest.mark.parametrize(("name", "encoding"), NAMES)
def test_other_formats_keep_a_name_too(tmp_path, name, encoding):
    games = {
        "pgn": f'[White "{name} x"]\n\n1. e4 {{{name} x}} *',
        "psq": f"Piskvorky 8x8, 11:11, 0\n1,1,0\n{name} x\nb\n-1\n",
    }
    for suffix, text in games.items():
        records = saved(tmp_path, text.encode(encoding), f"a.{suffix}")
        for target in (f"b.{suffix}", "b.sgf"):
            data = written(tmp_path, records, target)
            assert data.count(name.encode(encoding)) == text.count(name)
            assert (b"CA[" in data) == (target == "b.sgf" and encoding == "utf-8")


def test_joined_files_keep_their_own_character_sets(tmp_path):
    parts = {"Shift_JIS": "表", "UTF-8": "é", "GB2312": "古力"}
    data = b"".join(hex_game(f"CA[{ca}]PB[{name}]").encode(ca) for ca, name in parts.items())
    records = saved(tmp_path, data)
    assert [record.black for record in records] == list(parts.values())
    assert written(tmp_path, records) == data


def test_utf8_is_declared_among_games_in_another_character_set(tmp_path):
    game = hex_game("PB[Renée]")
    records = [
        r for encoding in ("cp1252", "utf-8") for r in saved(tmp_path, game.encode(encoding))
    ]
    assert [r.black for r in saved(tmp_path, written(tmp_path, records))] == ["Renée"] * 2


@pytest.mark.parametrize(
    ("declared", "expected"),
    [("", b"PB[Ren\xe9e]C[&#20117;]"), ("CA[latin1]", "CA[UTF-8]PB[Renée]C[井]".encode())],
)
def test_new_text_that_the_character_set_lacks_is_not_lost(tmp_path, declared, expected):
    (record,) = saved(tmp_path, hex_game(f"{declared}PB[Renée]").encode("cp1252"))
    (tree := sgf.tree_of(record)).root.set_text("C", "井")
    assert expected in sgf.encoded(sgf.text_of(tree), tree.charset)


def test_games_are_added_to_a_pgn_in_its_character_set(tmp_path):
    (path := tmp_path / "a.pgn").write_text('[White "Réti"]\n\n*\n', "cp1252")
    with RecordAppender(path, board := Chess(8, 8)) as appender:
        appender.add(GameRecord(board, (), black="Hübner"))
    assert [record.black for record in read_records(path)] == ["Réti", "Hübner"]


def test_a_review_keeps_the_bytes(tmp_path):
    name = "Первый Игрок".encode("cp1251")
    (path := tmp_path / "a.sgf").write_bytes(hex_game("RU[odd]PB[%s];B[d4];AW[c3]").encode() % name)
    arguments = [str(path), "--simulations", "30", "--json", "--out", str(tmp_path)]
    result = CliRunner().invoke(analyze, arguments, catch_exceptions=False)
    assert '"warnings": ["RU[odd] is unknown' in result.stdout
    assert "stones are set up after move 1" in result.stderr
    review = (tmp_path / "a.review.sgf").read_bytes()
    assert name in review and b"CA[" not in review
    assert read_records(tmp_path / "a.review.sgf")[0].game == SMALL_BOARD
