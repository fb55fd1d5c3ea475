"""Hex on 32x32, where columns past z have two letters."""

import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import jitted, position_of

from plyzero.cli.terminal_board import board_text
from plyzero.engine.errors import MalformedMoveError
from plyzero.engine.games import Hex
from plyzero.engine.play.live_game import LiveGame
from plyzero.engine.position import Move
from plyzero.engine.records import sgf
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.solver.in_play import can_advise
from plyzero.protocol.analysis.server import AnalysisServer
from plyzero.protocol.katago_config import Configuration

BOARD = Hex(32, 32)
MOVES = (Move(0, 25), Move(1, 26), Move(0, 1023), Move(1, 992))  # z1 aa1 af32 a32


def test_columns_are_named_as_katahex_and_playhex_name_them():
    assert BOARD.column_names()[24:] == ["y", "z", "aa", "ab", "ac", "ad", "ae", "af"]
    assert all(BOARD.parse_move(None, BOARD.format_move(None, a)) == a for a in range(1024))
    for board, text in ((BOARD, "ag1"), (BOARD, "a33"), (Hex(26, 26), "aa1")):
        with pytest.raises(MalformedMoveError):
            board.parse_move(None, text)


@pytest.mark.parametrize(
    "text",
    [
        "https://hexworld.org/board/#32c1,z1aa1af32a32",
        "32x32 z1 AA1 af32 a32",
        "1.z1 2.aa1 3.af32 4.a32",
        "z1aa1af32a32",
    ],
)
def test_links_and_lists(text):
    (record,) = read_records(Path(text), BOARD)
    assert (record.game, record.moves) == (BOARD, MOVES)


@pytest.mark.parametrize("suffix", [".sgf", ".hexworld", ".moves", ".games", ".txt"])
def test_every_format_holds_it(tmp_path, suffix):
    (record,) = sgf.loads("(;GM[11]SZ[32];B[z1];W[Aa];B[FF];W[a32])")
    write_records(path := tmp_path / f"a{suffix}", [replace(record, sgf="")])
    assert [(each.game, each.moves) for each in read_records(path)] == [(BOARD, MOVES)]
    assert suffix == ".games" or "af32" in path.read_text()


def test_bridges_reach_an_edge_through_the_last_column():
    position = position_of(BOARD, black="af1 ae3 af4 af8")
    planes = np.asarray(jitted(BOARD.observe)(position.state).planes)
    stones = np.flatnonzero(planes[..., 0] * planes[..., 9]).tolist()
    assert list(map(position.format, stones)) == ["af1", "ae3", "af4"]


def test_the_terminal_keeps_stones_under_their_columns():
    lines = board_text(LiveGame.after(position_of(BOARD, black="af1")), False).plain.split("\n")
    assert lines[0].endswith("z  aa ab ac ad ae af")
    assert lines[2].index("X") - lines[0].index("af") == 1  # the rows slant


def test_the_shipped_network_plays_and_completes_a_chain(ask):
    ask("boardsize 32 32", "play b af1")
    assert ask("showboard").count("ae af") == 2
    _, cell = ask("play w a1"), ask("genmove b")
    assert all(1 < line < 30 for line in divmod(BOARD.parse_move(None, cell), 32))
    wall = " ".join(f"black af{row} white ae{row}" for row in range(1, 32))
    assert ask(f"set_position {wall} white ae32", "genmove b") == "af32"
    assert ask("final_score") == "B+"


def test_the_solver_answers_but_stays_out_of_play(ask):
    wall = " ".join(f"black af{row}" for row in range(1, 32))
    assert ask("boardsize 32", f"set_position {wall}", "dfpn-solve-state white") == "black"
    assert can_advise(Hex(19, 19), math.inf)
    assert not can_advise(BOARD, math.inf)


def test_the_analysis_engine():
    query = {"id": "q", "boardXSize": 32, "boardYSize": 32, "maxVisits": 8, "includePolicy": True}
    query |= {
        "moves": [["B", "af32"]],
        "allowMoves": [{"player": "W", "moves": ["ab5"], "untilDepth": 1}],
    }
    replies = []
    AnalysisServer(None, None, Configuration(), replies.append).serve([json.dumps(query)])
    (reply,) = map(json.loads, replies)
    assert [info["move"] for info in reply["moveInfos"]] == ["ab5"]
    assert reply["policy"][1023] == -1


def test_gtp_takes_a_board_between_19x19_and_the_largest(ask, server):
    ask("boardsize 25 25", "play b y25")
    assert server.engine.session.live.position.moves == (Move(0, 25 * 25 - 1),)
