import re
import subprocess
import sys

import pytest
from support import call_plyzero, run_plyzero, start_plyzero


def test_the_readmes_script_gets_replies_on_stdout_and_a_summary_on_stderr():
    result = run_plyzero(
        stdin="param max_simulations 200\nplay b f6\ngenmove w\nshowboard\nnn_evaluate"
    )
    *replies, rest = result.stdout.split("\n\n")
    assert (result.returncode, rest, len(replies)) == (0, "", 5)
    assert re.fullmatch(r"= [a-k]\d+", replies[2])
    assert (replies[3].count("B"), replies[3].count("W")) == (1, 1)
    assert re.fullmatch(r"\d+ simulations.*/s, win rate .*best line .*\n", result.stderr)


def test_the_handshake_does_not_import_jax():
    code = "import sys, plyzero.cli.main; print({'jax', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "set()\n"


def test_an_interrupt_ends_an_endless_search_and_no_later_one():
    with start_plyzero() as engine:
        engine.stdin.write("param max_time 0\ngenmove b\n")
        engine.stdin.flush()
        assert engine.stdout.readline() == "= \n"
        later = "param max_simulations 99\nparam early_stop 0\nclear_board\ngenmove b\n"
        stdout, stderr = engine.communicate("# interrupt\n" + later, timeout=200)
    assert stderr.splitlines()[-1].startswith("99 simulations")
    assert engine.returncode == 0 and stdout.rstrip()[-1].isdigit()


def test_a_config_file_runs_first(tmp_path):
    (config := tmp_path / "a.htp").write_text("# mine\r\nparam max_time 7\r\n", "utf-8-sig")
    assert run_plyzero("--config", config, stdin="param max_time").stdout == "= 7\n\n"
    config.write_text("name\nparam max_time soon\n")
    result = run_plyzero("--config", config, stdin="name")
    assert (result.returncode, result.stdout) == (1, "")
    assert "a.htp, line 2: max_time must be" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--game draughts", "unknown game"),
        ("--boardsize 99", "unacceptable size"),
        ("--model nowhere", "no network nowhere"),
        ("--colour", "Usage: plyzero"),
        ("--level 11", "from 0 to 10"),
        ("--rank 12k", "ranks of hex are like"),
        ("--boardsize 5 bench", "options follow its name"),
        ("train nowhere.txt --out w.safetensors", "cannot read nowhere.txt"),
        ("loop run --minutes nan", "--minutes"),
        ("loop run --ray local", "HOST:PORT"),
        ("match random", "two players"),
        ("match random gtp:no-such-program", "nor a program"),
        ("match random hex,depth=3", "unknown setting 'depth'"),
    ],
)
def test_bad_arguments_end_in_one_line(arguments, cause, tmp_path):
    run = run_plyzero if arguments.startswith("--") else call_plyzero
    result = run(*arguments.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr
