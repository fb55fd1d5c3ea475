import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import ROOT, call_plyzero

from plyzero.engine.errors import InputError
from plyzero.engine.games import make_game
from plyzero.models import downloads
from plyzero.models.catalogue import find_model, load_weights, network_names

CONTENT = (ROOT / "models" / "weights" / "go.safetensors").read_bytes()
GO = make_game("go", 9)


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        status, body = self.server.answer
        self.send_response(status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """It publishes b6c96, and no other network is known."""
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.answer, server.requests = (200, CONTENT), 0
        network = replace(
            downloads.PUBLIC_NETWORKS["b6c96"],
            url=f"http://127.0.0.1:{server.server_port}/small.safetensors",
            size=len(CONTENT),
            sha256=hashlib.sha256(CONTENT).hexdigest(),
        )
        for name in list(downloads.PUBLIC_NETWORKS):
            monkeypatch.delitem(downloads.PUBLIC_NETWORKS, name)
        monkeypatch.setitem(downloads.PUBLIC_NETWORKS, "b6c96", network)
        monkeypatch.setenv("PLYZERO_NETWORKS", str(tmp_path / "networks"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_network_is_fetched_once_and_then_found_by_its_name(server, tmp_path):
    result = call_plyzero("download", "b6c96")
    assert "licence: CC0" in result.stderr and "% of" in result.stderr
    assert result.stdout == f"{tmp_path / 'networks' / 'small.safetensors'}\n"
    assert find_model("b6c96", GO).read_bytes() == CONTENT
    assert load_weights("b6c96", GO).describe() == load_weights("go", GO).describe()
    assert network_names(GO) == ["go", "b6c96"]
    assert "(downloaded)" in call_plyzero("download").stdout
    assert call_plyzero("download", "b6c96").returncode == 0
    assert server.requests == 1
    with pytest.raises(InputError, match="b6c96 is a network for go, not for hex"):
        find_model("b6c96", make_game("hex"))


def test_nothing_is_fetched_unless_it_is_asked_for(server):
    with pytest.raises(InputError, match="plyzero download b6c96"):
        find_model("b6c96", GO)
    assert "plyzero download b6c96" in call_plyzero("match", "b6c96", "go", "--game", "go").stderr
    assert call_plyzero("download").stdout.startswith("b6c96")
    assert "no network 'b7'; choose from b6c96" in call_plyzero("download", "b6c96", "b7").stderr
    assert server.requests == 0


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, CONTENT[:100_000]), "the connection was cut"),
        ((200, CONTENT[::-1]), "wrong checksum"),
        ((404, b""), "404"),
    ],
    ids=["cut", "changed", "gone"],
)
def test_a_failure_is_one_line_and_leaves_no_file(server, tmp_path, answer, message):
    server.answer = answer
    result = call_plyzero("download", "b6c96")
    assert result.returncode and message in result.stderr.splitlines()[-1]
    assert not list((tmp_path / "networks").iterdir())
    server.answer = 200, CONTENT
    assert call_plyzero("download", "b6c96").returncode == 0


def test_a_damaged_file_is_fetched_again(server):
    call_plyzero("download", "b6c96")
    find_model("b6c96", GO).write_bytes(b"damaged")
    call_plyzero("download", "b6c96")
    assert find_model("b6c96", GO).read_bytes() == CONTENT


def test_a_file_of_that_name_comes_first(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "b6c96").write_bytes(CONTENT)
    assert find_model("b6c96", GO).samefile(tmp_path / "b6c96")


@pytest.mark.parametrize("name", ["b6c96", "b10c128", "b28c512nbt"])
def test_the_checksums_are_those_of_katagos_own_files(name):
    network = downloads.PUBLIC_NETWORKS[name]
    if not (path := next((ROOT / ".katago").rglob(network.path.name), None)):
        pytest.skip("KataGo is not installed")
    with path.open("rb") as file:
        assert hashlib.file_digest(file, "sha256").hexdigest() == network.sha256
    assert path.stat().st_size == network.size
