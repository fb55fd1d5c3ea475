"""The benchmarks of strength and of right answers, at sizes that measure nothing."""

import json
import sys
from pathlib import Path

import click
import pytest
from support import lc0
from support.benchmarks import rows_of

from benchmarks import lc0_agreement, matches, swap2
from benchmarks.__main__ import benchmarks
from plyzero.cli.match import match
from plyzero.cli.program_specs import parse_program

BRAIN = Path(sys.executable).with_name("pbrain-plyzero")  # in Rapfi's place


@pytest.fixture
def table(tmp_path):
    def write(*lines):
        (path := tmp_path / "table.tsv").write_text("\n".join(map("\t".join, lines)))
        return path

    return write


def test_matches(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    (row,) = rows_of("matches", "--only", "Animal|MoHex, 10", "--games", 2, "--out", tmp_path)
    assert row[0].startswith("Animal shogi") and sum(map(int, row[2].split(", "))) == 2
    assert "Skipped for want of --mohex: Hex, 0.1 s against MoHex" in capsys.readouterr().err


@pytest.mark.parametrize("row", matches.MATCHES, ids=lambda row: f"{row.title}, {row.against}")
def test_matches_that_need_peers_are_valid_commands(row, tmp_path):
    (peer := tmp_path / "a peer").touch(0o755)
    options = {option.name for option in matches.main.params}
    words = row.words(here=matches.FOLDER, config=peer, **dict.fromkeys(options, peer))
    flags = match.make_context("match", list(words)).params
    assert not flags["openings"] or flags["openings"].is_file()
    if "{" in row.opponent:
        assert parse_program(words[1]).program.command[0] == str(peer)


def test_cpu_time_match(tmp_path, capsys):
    flags = ["--boardsize", "4", "--time", "0.001", "--games", "2", "--out", str(tmp_path)]
    benchmarks.main(["cpu-time-match", "playouts", "random", *flags], standalone_mode=False)
    assert "playouts against random" in capsys.readouterr().out


def test_solved_positions(table):
    file = table(
        ("size", "moves", "to_play", "winning_moves"), ("3", "b1 a1 b2 a2", "black", "a3 b3")
    )
    assert rows_of("solved-positions", file, "--simulations", 8)[0][3].startswith("1 of 1")


def test_solver(table):
    columns = ("size", "moves", "to_play", "winning_moves")
    rows = rows_of("solver", table(columns, ("3", "", "black", "b2 a2 c2 c1 a3")), "--size", 3)
    assert [row[:2] for row in rows] == [["1 of 3x3, won", "1"], ["1 of 3x3, lost", "1"]]
    with pytest.raises(click.ClickException, match="wrong openings"):
        rows_of("solver", table(("size", "winning_moves"), ("3", "b2")), "--size", 3)


def test_swap(table):
    rates = table(("size", "move", "black_win_rate"), ("4", "c2", "1"), ("4", "a1", "0.5"))
    (row,) = rows_of("swap", "--size", 4, "--rates", rates, "--simulations", 32, "--games", 1)
    assert row[1].startswith("1 of 1") and " of 1 " in row[2]


def test_win_rates():
    (row,) = rows_of("win-rates", "connect4", "--games", 8, "--simulations", 1)
    assert row[:2] == ["`connect4`, 7x6", "8"] and any(row[2:])


def test_even_openings(capsys):
    benchmarks.main(["even-openings", "--size", "3", "--count", "2"], standalone_mode=False)
    assert [len(line.split()) for line in capsys.readouterr().out.splitlines()[1:]] == [2, 2]


def test_renju_fouls():
    (row,) = rows_of("renju-fouls", "--rapfi", BRAIN, "--positions", 5)
    assert row[:2] == ["5", "0"] and int(row[2]) > 0


def test_swap2(monkeypatch):
    monkeypatch.setattr(swap2, "SECONDS", 0.01)
    monkeypatch.setattr(swap2, "NODES", 1)
    rows = rows_of("swap2", "--rapfi", BRAIN, "--offers", 1, "--choices", 1)
    assert [row[:2] for row in rows] == [["Our offers", "1"], ["Random ones", "1"]]


def test_lc0_agreement(monkeypatch):
    """With what lc0 once said, in its place."""
    lines = map(json.loads, lc0.RECORDED.read_text().splitlines())
    said = [lc0.Figures(*figures) for name, *figures in lines if name == "plain-1"]
    monkeypatch.setattr(lc0_agreement, "lc0_figures", lambda *_: said)
    only = ("--random", "^plain-1$", "--back-end", "native", "--positions", 0)
    (row,) = rows_of("lc0-agreement", "--lc0", sys.executable, *only)
    assert row[:2] == ["`plain-1`", "native"]
