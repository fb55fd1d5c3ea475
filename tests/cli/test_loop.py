import json
import secrets
import signal
import socket
import tempfile
from contextlib import suppress

import psutil
import pytest
from support import (
    SMALL_BOARD,
    TINY_RUN,
    call_plyzero,
    family_of,
    figures_of,
    is_gone,
    line_count,
    run_plyzero,
    running,
    wait_until,
)

from plyzero.models.catalogue import load_model


@pytest.fixture
def loop(tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY_RUN)
    return "loop", tmp_path / "run", "--config", tmp_path / "tiny.toml"


def wait_for_more_rounds(folder, count, process):
    target = line_count(folder / "metrics.jsonl") + count
    wait_until(lambda: line_count(folder / "metrics.jsonl") >= target, process)


def test_a_run_whose_time_went_on_compiling_says_so_and_that_its_best_is_untrained(loop):
    result = run_plyzero(*loop, "--workers", 1, "--minutes", 0.001, "--json")
    assert "compiling" in result.stderr and "is still untrained" in result.stderr
    assert json.loads(result.stdout)["best_is_trained"] is False


def test_a_run_survives_a_lost_worker_an_interrupt_and_a_kill(loop):
    folder = loop[1]
    for stop, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        with running(*loop, "--workers", 2) as process:
            wait_for_more_rounds(folder, 2, process)
            if stop == signal.SIGINT:
                assert "in use by another" in call_plyzero(*loop, "--rounds", 1).stderr
                next(p for p in family_of(process) if "spawn_main" in str(p.cmdline())).kill()
                wait_for_more_rounds(folder, 3, process)
            children = family_of(process)
            process.send_signal(stop)
            _, stderr = process.communicate(timeout=100)
        assert process.returncode == status and "Traceback" not in stderr
        assert ("worker was lost" in stderr) == (stop == signal.SIGINT)
        wait_until(lambda children=children: all(map(is_gone, children)), seconds=30)

    before = line_count(folder / "metrics.jsonl")
    figures = figures_of("loop", folder, "--workers", 1, "--minutes", 0.05, run=run_plyzero)
    rows = [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]
    assert [row["round"] for row in rows] == list(range(1, figures["rounds"] + 1))
    assert figures["rounds"] > before and rows[-1]["board"] == "4x4"
    assert [row["games"] for row in rows] == sorted(row["games"] for row in rows)
    assert (folder / "progress.png").read_bytes().startswith(b"\x89PNG")
    assert load_model(str(folder), SMALL_BOARD).architecture.channels == 8
    assert len(list(folder.glob("tensorboard/events.out.tfevents.*"))) == 3


def accepts_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def titled(node, title):
    found = []
    for process in family_of(node):
        with suppress(psutil.Error):
            found += [process] * (title in " ".join(process.cmdline()[:1]))
    return found


def test_a_two_node_ray_cluster_survives_a_lost_worker(loop, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folder, address = loop[1], f"127.0.0.1:{port}"
    node = ("node", "--ip", "127.0.0.1", "--workers", 1, "--object-store-memory=100000000")
    # Ray's sockets need a short path.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        running(*node, "--port", port, f"--temp-dir={scratch}") as head,
    ):
        wait_until(lambda: accepts_connections(port) and titled(head, "raylet"), head)
        with running(*node, "--join", address) as second:
            wait_until(lambda: titled(second, "raylet"), second)
            with running(*loop, "--ray", address, "--workers", 2) as process:
                wait_for_more_rounds(folder, 2, process)
                wait_until(lambda: titled(head, "_Actor") and titled(second, "_Actor"), process)
                (victim,) = titled(second, "_Actor")
                victim.kill()
                wait_until(lambda: set(titled(second, "_Actor")) - {victim}, process)
                wait_for_more_rounds(folder, 3, process)

                members = [*family_of(head), *family_of(second), psutil.Process(process.pid)]
                assert not [p for p in members if "dashboard.py" in str(p.cmdline())]
                peers = {c.raddr.ip for p in members for c in p.net_connections() if c.raddr}
                assert {peer.removeprefix("::ffff:") for peer in peers} <= {"127.0.0.1", "::1"}

                process.send_signal(signal.SIGINT)
                _, stderr = process.communicate(timeout=100)
    assert "worker was lost" in stderr and "Traceback" not in stderr
