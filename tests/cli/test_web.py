import json
import signal
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from click.testing import CliRunner
from support import start_plyzero

from plyzero.cli.web import web


def test_it_serves_on_loopback_until_it_is_interrupted(tmp_path):
    (tmp_path / "game.sgf").write_text("(;GM[11]SZ[7];B[a1])")
    with start_plyzero("web", "game.sgf", "--port", 0, "--no-open", cwd=tmp_path) as process:
        try:
            address = process.stdout.readline().split()[3]
            assert urlsplit(address).hostname == "127.0.0.1"
            with build_opener(ProxyHandler({})).open(f"{address}api/menu", timeout=300) as answer:
                assert "default-src 'self'" in answer.headers["Content-Security-Policy"]
                (file,) = json.load(answer)["files"]
                assert (file["name"], file["kind"]) == ("game.sgf", "games")
            second = CliRunner().invoke(web, ["--no-open", "--port", str(urlsplit(address).port)])
            assert "address already in use" in str(second.exception).lower()
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=300) == ("", "") and process.returncode == 0


def test_a_missing_file_or_network_is_refused_at_the_start():
    assert "does not exist" in CliRunner().invoke(web, ["missing.sgf"]).stderr
    assert "no network missing" in str(CliRunner().invoke(web, ["--model", "missing"]).exception)
