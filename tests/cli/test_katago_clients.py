"""Programs that expect to start KataGo or KataHex, and KataGo itself for comparison."""

import importlib.util
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, katago, run_plyzero
from support.queries import differences, replies_by_id, varied_queries

from plyzero.models.catalogue import SHIPPED_FOLDER

needs_katrain = pytest.mark.skipif(not importlib.util.find_spec("katrain"), reason="needs KaTrain")
CONFIG = """
# A comment
logDir = gtp_logs
rules = tromp-taylor
  maxVisits = 20  # a move
numSearchThreads=1
@include more.cfg
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "more.cfg").write_text('reportAnalysisWinratesAs = "BLACK"\nkoRule = SIMPLE')
    (tmp_path / "gtp.cfg").write_text(CONFIG, encoding="utf-8-sig", newline="\r\n")
    return tmp_path / "gtp.cfg"


def answers(script, *flags):
    result = run_plyzero("gtp", *flags, stdin="\n".join(script))
    *replies, rest = result.stdout.split("\n\n")
    assert not rest and all(reply.startswith("=") for reply in replies), result.stdout
    assert len(replies) == len(script), result.stderr
    return dict(zip(script, (reply[1:].strip() for reply in replies), strict=True)), result.stderr


def test_gtp2ogs_and_lizzie_with_katagos_command_line(config):
    gtp2ogs = [
        *("list_commands", "kata-list_time_settings", "boardsize 9", "clear_board", "komi 0.5"),
        *(
            "set_free_handicap c3 g7",
            "showboard",
            "kata-time_settings fischer-capped 600 10 900 -1",
        ),
        *("time_left black 600 0", "time_left white 600 0", "genmove white"),
    ]
    queries = ["kata-get-rules", "kata-get-param maxVisits", "name", "version"]
    flags = ("-config", config, "-override-config", "maxVisits=12,homeDataDir=x")
    found, stderr = answers(gtp2ogs + queries, *flags)
    assert "fischer-capped" in found["kata-list_time_settings"]
    assert re.fullmatch("[A-J][1-9]", found["genmove white"]) and "12 simulations" in stderr
    assert found["kata-get-param maxVisits"] == "12" and stderr.count("logDir, homeDataDir") == 1
    rules = json.loads(found["kata-get-rules"])
    assert (rules["ko"], rules["suicide"]) == ("SIMPLE", True)
    assert int(found["version"].split(".")[1]) >= 15  # or Lizzie warns
    assert found["name"].startswith("KataGo") and "plyzero" in found["name"]  # or it shows no score


def test_playhex_as_katahex_and_as_mohex(config):
    as_katahex = [
        *("boardsize 4 4", "clear_board", "set_position black a1 black a2 black a3 white d1"),
        *("showboard", "kata-raw-nn 0", "genmove_debug black"),
    ]
    as_mohex = [
        *(f"param_mohex {pair}" for pair in ("reuse_subtree 0", "max_time 30", "max_games 20")),
        *("param_game allow_swap 1", "boardsize 4 4", "play-game b3", "showboard", "genmove white"),
    ]
    flags = ("-config", config, "-model", SHIPPED_FOLDER / "hex.safetensors")
    found, stderr = answers(as_katahex + as_mohex, *flags)
    assert float(re.search(r"whiteWin (\S+)", found["kata-raw-nn 0"])[1]) < 0.1
    assert found["genmove_debug black"] == re.search(r"(?m)^([a-z]+\d+) *:", stderr)[1] == "a4"
    assert found["genmove white"] == "swap-pieces"


@pytest.mark.parametrize(
    "text, cause",
    [
        ("maxVisits = many", "maxVisits must be"),
        ("boardsize 9", "line 1"),
        ("@include x.cfg", "itself"),
    ],
)
def test_a_bad_config_is_named(tmp_path, text, cause):
    (tmp_path / "x.cfg").write_text(text)
    result = run_plyzero("analysis", "-config", tmp_path / "x.cfg")
    assert result.returncode == 1 and cause in result.stderr


def run_katrain(tmp_path, task, *networks):
    arguments = [task, Path(sys.executable).with_name("plyzero"), *networks]
    result = subprocess.run(
        [sys.executable, ROOT / "tests" / "clients" / "katrain_client.py", *arguments],
        env=os.environ | {"HOME": str(tmp_path), "KIVY_NO_CONSOLELOG": "1"},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


@needs_katrain
def test_katrain_reviews_a_game_and_plays_a_move(tmp_path):
    found = run_katrain(tmp_path, "review", SHIPPED_FOLDER / "go.safetensors")
    assert (found["errors"], found["ownership"], found["move"][0]) == ([], 81, "B")
    assert len(found["points_lost"]) == 8 and found["points_lost"][3] > 3  # a stone in the corner


@needs_katrain
@pytest.mark.skipif(not katago.SMALLEST, reason="KataGo is not installed")
def test_katrains_handicap_player_beats_its_human_like_one_of_random_weights(tmp_path):
    (human := tmp_path / "human.bin.gz").write_bytes(katago.random_network(15, imitates=True))
    found = run_katrain(tmp_path, "play", katago.SMALLEST, human)
    assert found["errors"] == [] and found["is_over"] and found["black_lead"] < -10
    assert all("PDA based score" in text for text in found["thoughts"]["W"])
    assert all("top move." in text and "Played move" in text for text in found["thoughts"]["B"])
    assert len(found["thoughts"]["B"]) >= 10


@pytest.mark.skipif(not katago.SMALLEST, reason="KataGo is not installed")
def test_katago_gives_the_same_fields_errors_and_raw_numbers(tmp_path):
    keys = "numAnalysisThreads=1 numSearchThreads=1 nnMaxBatchSize=1 nnRandomize=false"
    keys += " nnCacheSizePowerOfTwo=10 nnMutexPoolSizePowerOfTwo=4"
    (config := tmp_path / "analysis.cfg").write_text("\n".join(keys.split()))
    flags = ["analysis", "-config", config, "-model", katago.SMALLEST]
    lines = "".join(json.dumps(query) + "\n" for query in varied_queries())
    theirs = subprocess.run([katago.PROGRAM, *flags], input=lines, capture_output=True, text=True)
    ours = run_plyzero(*flags, stdin=lines)
    ours, theirs = replies_by_id(ours.stdout), replies_by_id(theirs.stdout)
    assert len(theirs) >= 50 and ours.keys() == theirs.keys()
    assert [fault for key in theirs for fault in differences(ours[key], theirs[key])] == []
