"""Other people's programs drive the real process."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
from support import GNU_GO, PLYZERO, ROOT, figures_of, run_plyzero

from plyzero.engine.records.formats import read_records

CLIENTS = ROOT / "tests" / "clients"


@pytest.mark.skipif(
    not (shutil.which("node") and (CLIENTS / "node_modules").exists()), reason="needs @sabaki/gtp"
)
def test_sabaki_syncs_takes_back_and_analyses():
    command = ["node", CLIENTS / "sabaki.js", *PLYZERO, "--game", "go", "--boardsize", "9"]
    seen = json.loads(subprocess.check_output(command, timeout=600))
    assert {"kata-analyze", "set_free_handicap"} <= set(seen["commands"])
    assert (seen["sent"].count("undo"), seen["sent"].count("clear_board")) == (1, 1)
    assert "AB[cg][gc]" in seen["sgf"] and "KM[0.5]" in seen["sgf"]
    assert re.findall(r";([BW])\[(\w+)", seen["sgf"])[-2:] == [("W", "gg"), ("B", "eg")]
    blocks, ownership = seen["analysis"][-1].split(" ownership ")
    assert re.match(
        r"info move [A-J]\d visits \d+ winrate 0\.\d+ .*scoreLead -?\d+\.\d+ .* pv ", blocks
    )
    assert len(shares := list(map(float, ownership.split()))) == 81
    assert shares[6 * 9 + 2] < 0  # for White, the corner of Black's stones at C3 and E3
    assert seen["history"][-1] == seen["move"].replace("play", "W")


@pytest.mark.skipif(not GNU_GO, reason="needs GNU Go")
def test_whole_games_against_gnu_go(tmp_path):
    ours = shlex.join([*PLYZERO, "--game", "go", "--boardsize", "9"])
    ours += "; param max_simulations 16; param resign_below 0; param leave_dead_stones 0"
    theirs = f"{GNU_GO} --mode gtp --level 1 --chinese-rules --positional-superko"
    theirs += " --capture-all-dead --never-resign"
    board = ("--game", "go", "--boardsize", 9)
    figures_of("match", ours, theirs, *board, "--games", 2, "--timeout", 600, "--out", tmp_path)
    records = [record for path in tmp_path.rglob("*.sgf") for record in read_records(path)]
    assert [record.ending for record in records] == ["rules"] * 2
    assert all(len(record.moves) > 40 and record.margin % 1 == 0.5 for record in records)


def test_errors_have_the_standard_texts_and_their_reasons_go_to_stderr():
    script = "play b e5\nplay w e5\nundo\nundo\nboardsize 20\nloadsgf no.sgf\ngogui-rules_board\n"
    result = run_plyzero("--game", "go", "--boardsize", 9, stdin=script)
    assert [reply[2:] for reply in result.stdout.split("\n\n") if reply.startswith("?")] == [
        "illegal move",
        "cannot undo",
        "unacceptable size",
        "cannot load file",
        "unknown command",
    ]
    assert "white E5 (occupied)" in result.stderr
