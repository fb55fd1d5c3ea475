"""What the server answers, and what it refuses."""

import http.client
import json
from urllib.parse import quote, urlsplit

import pytest

from plyzero.engine.errors import InputError
from plyzero.protocol.web.curves import run_view
from plyzero.protocol.web.guard import is_own_host
from plyzero.protocol.web.library import Library
from plyzero.protocol.web.server import UPLOAD_MEGABYTES

GAME = "(;GM[11]SZ[7];B[a1])"
SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture
def ask(address):
    def ask(path, body=None, **headers):
        connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=300)
        try:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    return ask


def test_other_sites_are_refused(ask, address):
    assert ask("/")[0] == 200
    assert ask("/api/tab", **SOCKET, Origin=address.rstrip("/"))[0] == 101
    assert ask("/", Host="elsewhere.invalid")[0] == 403
    for origin in ("http://elsewhere.invalid", "http://127.0.0.1:1", "null"):
        assert ask("/api/tab", **SOCKET, Origin=origin)[0] == 403
        assert ask("/api/upload?name=a.sgf", GAME, Origin=origin)[0] == 403


@pytest.mark.parametrize(
    ("header", "listening_on", "passes"),
    [
        ("localhost:9000", "127.0.0.1", True),
        ("[::1]:80", "::1", True),
        ("127.0.0.1.elsewhere.invalid", "127.0.0.1", False),
        ("elsewhere.invalid@localhost", "127.0.0.1", False),
        ("[", "127.0.0.1", False),
        ("", "127.0.0.1", False),
        ("192.0.2.7:80", "127.0.0.1", False),
        ("192.0.2.7:80", "0.0.0.0", True),
        ("elsewhere.invalid", "0.0.0.0", False),
        ("study.invalid:80", "study.invalid", True),
    ],
)
def test_which_hosts_pass(header, listening_on, passes):
    assert is_own_host(header, listening_on) == passes


def test_only_the_named_files_are_read(ask, shelf):
    files = json.loads(ask("/api/menu")[1])["files"]
    names = ["run", "run/replay/round-000003-7x7.games", "19v20.npy"]
    assert [file["name"] for file in files] == names
    for name in ("private.sgf", "run/../private.sgf", shelf / "private.sgf", "run/metrics.jsonl"):
        status, text = ask(f"/api/games?file={quote(str(name))}")
        assert status == 400 and json.loads(text)["error"]
    assert ask("/static/..%2Fserver.py")[0] == 404


def test_uploads_have_a_limit_and_errors_name_the_file(ask):
    status, text = ask("/api/upload?name=big.sgf", b" " * (UPLOAD_MEGABYTES * 2**20 + 1))
    assert status == 413 and f"big.sgf is larger than {UPLOAD_MEGABYTES} MB" in text
    status, text = ask("/api/upload?name=cut.sgf", "(;GM[11]SZ[7];B[a1];W[a1])")
    assert status == 400 and json.loads(text)["error"].startswith("cut.sgf, game 1: move 2")
    name = json.loads(ask("/api/upload?name=fine.sgf", GAME)[1])["file"]
    assert json.loads(ask(f"/api/games?file={quote(name)}")[1])["games"][0]["turns"] == 1
    assert "fine.sgf" not in ask("/api/menu")[1]


def test_a_folder_lists_its_records_but_no_links_that_leave_it(tmp_path, shelf):
    for folder in ("a/games", "b/games"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("a/games/10.sgf", "a/games/9.sgf", "a/games/.hidden.sgf", "a/games/notes.txt"):
        (tmp_path / name).write_text(GAME)
    (tmp_path / "a/games/link.sgf").symlink_to(shelf / "private.sgf")
    (tmp_path / "a/games/linked").symlink_to(shelf)
    (tmp_path / "b/games/bad.sgf").write_text("(;GM[11]SZ[7];B[z9])")
    library = Library([tmp_path / "a/games", tmp_path / "b/games"])
    names = ["games/*.sgf", "games/9.sgf", "games/10.sgf", "games (2)/bad.sgf"]
    assert list(library.entries) == names
    assert len(library.collection("games/*.sgf").part(0)[0]) == 2
    with pytest.raises(InputError, match=r"^games \(2\)/bad.sgf, game 1"):
        library.collection("games (2)/bad.sgf")


def test_curves_skip_damaged_rows(tmp_path):
    rows = [
        '{"core_seconds": 60, "value_loss": 1}',
        "[]",
        '{"core_seconds": 120, "value_loss": NaN}',
    ]
    (tmp_path / "metrics.jsonl").write_text("\n".join([*rows, '{"core_sec']))
    assert [curve["points"] for curve in run_view(tmp_path)["curves"]] == [[[1, 1]]]
