"""`loadsgf` and `printsgf`, and the framing of any reply."""

from pathlib import Path

import pytest
from support import ROOT

from plyzero.engine.records.formats import read_records
from plyzero.engine.settings import Settings
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.framing import format_reply, format_streamed_end, parse_request
from plyzero.protocol.gtp.server import Server


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n\r", "\n\0", "\f", "\x85", "\u2028"])
def test_no_reply_holds_an_empty_line(end):
    text = f"{end}one{end}{end}two{end}"
    for reply in (format_reply("", True, text), format_streamed_end(text)):
        *lines, last = reply.splitlines()
        assert all(line and line.isprintable() for line in lines) and not last
        assert reply.count("\n") == len(lines) + 1


def test_a_comment_with_an_empty_line_is_printed_as_one_reply(replies):
    server = Server(lambda: Engine("go", "9", None, Settings()), replies.append)
    path = ROOT / "tests/engine/records/samples/empty-line-crlf.sgf"
    server.serve([f"loadsgf {path}", "printsgf"])
    assert replies == ["= \n\n", "= (;GM[1]SZ[9]C[one\n \ntwo];B[ee])\n\n"]


@pytest.mark.parametrize("declared", [b"", b"CA[windows-1251]"])
def test_printsgf_keeps_a_files_bytes_and_replies_in_utf8(ask, tmp_path, monkeypatch, declared):
    monkeypatch.chdir(tmp_path)
    data = b"(;GM[11]SZ[4]%sPB[%s];B[a1])\n" % (declared, "Первый Игрок".encode("cp1251"))
    Path("a.sgf").write_bytes(data)
    assert "CA[UTF-8]" in ask("loadsgf a.sgf", "printsgf")
    ask("printsgf b.sgf")
    assert Path("b.sgf").read_bytes() == data


def test_loadsgf_names_rules_that_it_does_not_know(ask, tmp_path):
    (path := tmp_path / "a.sgf").write_text("(;GM[11]SZ[4]RU[misere];B[a1])")
    assert ask(f"loadsgf {path}").startswith("warning: RU[misere] is unknown")


def test_loadsgf_knows_a_picture(server, tmp_path):
    (path := tmp_path / "a.sgf").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR(;x")
    assert "no game record" in server.execute(parse_request(f"loadsgf {path}"))[1]


@pytest.mark.parametrize("name", ["a.sgf", "a.games"])
def test_self_play_from_set_up_stones_saves_them_as_such(ask, tmp_path, name):
    ask("set_position b a1 b b1 w d4", f"self-play b 2 {tmp_path / name}")
    records = read_records(tmp_path / name)
    assert [(record.setup, record.moves[3].colour) for record in records] == [(3, 0)] * 2
