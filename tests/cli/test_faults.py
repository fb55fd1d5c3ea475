"""Real processes, stopped in each way in the middle of their work, or given a bad place to work."""

import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import (
    ROOT,
    call_plyzero,
    family_of,
    is_gone,
    line_count,
    run_plyzero,
    running,
    wait_until,
)

from plyzero.engine.records.formats import read_records
from plyzero.engine.support.limits import LINE_TOO_LONG, LONGEST_LINE

PATIENCE = 60  # the work that is stopped would go on for hours
STOPS = {"interrupt": signal.SIGINT, "terminate": signal.SIGTERM, "pipe": None}
PBRAIN = Path(sys.executable).with_name("pbrain-plyzero")


def stop(process, way):
    """Gives what it had left to say."""
    children = family_of(process)
    if STOPS[way]:
        process.send_signal(STOPS[way])
        process.send_signal(STOPS[way])  # as `timeout` does, and impatient people
    else:
        process.stdout.close()
    process.wait(PATIENCE)
    wait_until(lambda: all(map(is_gone, children)), seconds=PATIENCE)
    stderr = process.stderr.read()
    assert "Traceback" not in stderr
    return stderr


@pytest.mark.parametrize("way", STOPS)
def test_an_endless_search_ends(way):
    with running("--boardsize", 7, "--quiet") as engine:
        script = "param use_solver 0\nparam max_time 0\nparam early_stop 0\nparam max_simulations 2"
        print(f"{script}\ngenmove b\nparam max_simulations 999999999\ngenmove w", file=engine.stdin)
        engine.stdin.flush()
        assert [engine.stdout.readline()[0] for _ in range(12)] == ["=", "\n"] * 6
        assert stop(engine, way) == ("plyzero: interrupted\n" if STOPS[way] else "")
    assert engine.returncode == (130 if STOPS[way] else 0)


@pytest.mark.parametrize(
    ("way", "name"), [("interrupt", "a.games"), ("terminate", "a.sgf"), ("pipe", "a.txt")]
)
def test_self_play_keeps_its_finished_games(tmp_path, way, name):
    options = ("--boardsize", 4, "--games", 10**8, "--simulations", 4, "--parallel-games", 8)
    with running("selfplay", tmp_path / name, *options) as process:
        finished = int(process.stderr.readline().split()[0])
        stop(process, way)
    assert process.returncode == (130 if STOPS[way] else 141)
    assert len(read_records(tmp_path / name)) >= finished > 0


@pytest.mark.parametrize("way", STOPS)
def test_a_match_keeps_its_games_and_leaves_no_program_behind(tmp_path, way):
    program = shlex.join([sys.executable, str(ROOT / "tests/support/fake_program.py"), "hang"])
    options = ("--boardsize", 4, "--timeout", 10_000, "--out", tmp_path)
    with running("match", "random", program, *options) as process:
        wait_until(lambda: line_count(tmp_path / "results.jsonl") == 1, process)  # then it hangs
        assert family_of(process)
        stop(process, way)
    assert process.returncode == (130 if STOPS[way] else 141)
    assert line_count(tmp_path / "results.jsonl") == len(list(tmp_path.glob("games/*"))) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        "selfplay file/a.games --games 99999999",
        "match random random --games 99999999 --out file/match",
        "loop file/run",
        "td --games 99999999 --out file/a.table",
        "train game.sgf --steps 99999999 --out file/w.safetensors",
        "analyze game.sgf --boardsize 4 --out file/reviews",
        "--logfile-name file/log",
    ],
)
def test_an_unwritable_output_is_reported_before_the_work(tmp_path, arguments):
    (tmp_path / "file").touch()
    (tmp_path / "game.sgf").write_text("(;GM[11]SZ[4]RE[B+];B[a1])")
    run = run_plyzero if arguments.startswith("--") else call_plyzero
    result = run(*arguments.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "file/" in result.stderr


def test_a_line_past_the_limit_gets_one_refusal():
    long = " " + "é" * 3 * LONGEST_LINE
    gtp = run_plyzero(stdin=f"1 name{long}\n2 name #{long}\n3 name\n").stdout
    assert gtp == f"?1 {LINE_TOO_LONG}\n\n=2 plyzero\n\n=3 plyzero\n\n"
    uci = run_plyzero("uci", stdin=f"debug{long}\nuci\n").stdout.splitlines()
    assert uci[0] == f"info string error: {LINE_TOO_LONG}" and uci[1].startswith("id name")
    brain = subprocess.run(PBRAIN, input=f"ABOUT{long}\nABOUT\n", capture_output=True, text=True)
    assert brain.stdout.startswith(f'ERROR {LINE_TOO_LONG}\nname="plyzero"')


def test_the_brains_bad_arguments_end_in_one_line():
    result = subprocess.run([PBRAIN, "--level", "11"], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
