"""A mangled command gets one answer, and changes nothing if that is a refusal."""

import contextlib
import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.mutations import mutated_text

from plyzero.engine.settings import Settings
from plyzero.protocol.gomocup import brain as gomocup
from plyzero.protocol.gtp.commands import COMMANDS
from plyzero.protocol.gtp.dialects import dialect_of
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.framing import parse_request
from plyzero.protocol.gtp.server import Server
from plyzero.protocol.uci import server as uci

OPENING = "play-game b2 c3 a3"
GTP_LINES = {
    "hex": [
        *(
            "7 play w b3 # so",
            "play-game a1 swap-pieces b2",
            "genmove w",
            "rectangular_boardsize 4 4",
        ),
        *("time_settings 60 5 2", "kgs-time_settings byoyomi 60 5 3", "time_left b 30 0"),
        *("param_mohex max_time 2", "param_game game_time 60", "param_dfpn epsilon 0.5"),
        *("loadsgf game.sgf 2", "printsgf out.sgf", "exec script.htp", 'nn_load "hex"'),
        *("lz-analyze b 50 avoid b a1,b1 1 maxmoves 3", "mohex-find-top-moves w 3"),
        *("vc-between-cells-semi b north b2", "group-get b2", "dfpn-solve-state white"),
    ],
    "go": [
        *("komi 6.5", "play w pass", "fixed_handicap 2", "set_free_handicap A1 D4"),
        *("gogui-setup b A1 w B2", "final_status_list dead", "kgs-genmove_cleanup b"),
        "kata-genmove_analyze w 50 ownership true rootInfo true allow w A1,pass 1",
    ],
}


class HurriedServer(Server):
    def interrupted(self):
        return True

    def prepare(self):
        pass


@pytest.fixture(scope="module", params=GTP_LINES)
def engine(request, tmp_path_factory):
    """Whatever file a command names is in this folder, since no mutation makes a slash."""
    with contextlib.chdir(folder := tmp_path_factory.mktemp("gtp")):
        (folder / "game.sgf").write_text("(;GM[11]SZ[4];B[a1];W[b1];B[c1])")
        (folder / "script.htp").write_text("name\nkomi 1\n")
        yield Engine(request.param, "4", None, Settings(max_simulations=8))


@cache
def server_of(engine):
    sent = []
    return HurriedServer(lambda: engine, sent.append, dialect_of(engine.session.game.name)), sent


def reply_to(engine, *lines):
    server, sent = server_of(engine)
    sent.clear()
    server.serve(lines)
    return "".join(sent)


def check_gtp(engine, line):
    def snapshot():
        return reply_to(engine, "printsgf", "param", "time_left", "nn_load")

    assert reply_to(engine, "boardsize 4", OPENING) == 2 * "= \n\n"
    before, reply = snapshot(), reply_to(engine, line)
    assert bool(reply) == bool(parse_request(line)) and "internal error" not in reply
    if reply:
        assert reply[0] in "=?" and reply.index("\n\n") == len(reply) - 2
    if not reply.startswith("="):
        assert snapshot() == before and len(re.sub(r"^\?\d*", "", reply)) < 1000


@settings(max_examples=3 * settings.default.max_examples)
@given(data=st.data())
def test_gtp(engine, data):
    check_gtp(engine, data.draw(mutated_text(*GTP_LINES[engine.session.game.name])))


def test_every_gtp_command_with_arguments_that_mean_nothing(engine):
    for name in COMMANDS:
        for count in range(1, 5):
            check_gtp(engine, name + " -x" * count)


@pytest.fixture(scope="module")
def brain():
    lines = []
    return gomocup.Brain(None, Settings(use_solver=False), lines.append), lines


@given(
    mutated_text(
        *("TURN 3,4", "PLAY 1,1", "TAKEBACK 0,0", "RECTSTART 8,8", "INFO timeout_turn 300"),
        *("BOARD\n1,1,1\n2,2,2\nDONE", "SWAP2BOARD\n1,1\n2,2\n3,3\nDONE"),
    )
)
def test_gomocup(brain, text):
    brain, lines = brain
    lines.clear()
    brain.serve(["START 8", "INFO max_node 4", "INFO timeout_turn 9999999", "PLAY 0,0"])
    assert lines == ["OK", "0,0"]
    lines.clear()
    brain.serve(text.split("\n"))
    answers = [line for line in lines if not line.startswith("MESSAGE")]
    assert len(answers) <= text.count("\n") + 1 and "internal error" not in str(answers)
    assert all(re.fullmatch(r"OK|SWAP|[\d, ]+|(ERROR|UNKNOWN) .{1,900}", a) for a in answers)
    if all(answer.startswith(("ERROR", "UNKNOWN")) for answer in answers):
        lines.clear()
        brain.serve(["TAKEBACK 0,0", "PLAY 1,1"])
        assert lines == ["OK", "1,1"]


@given(
    mutated_text(
        *(
            "position startpos moves e2e4 e7e5",
            "position fen 7k/8/8/8/8/8/P7/K7 w - - 0 1 moves a2a4",
        ),
        *("go wtime 100 btime 100 winc 1 movestogo 3", "go nodes 4 searchmoves a2a3 b2b3"),
        *("go depth 1 movetime 20", "setoption name MultiPV value 2"),
    )
)
def test_uci(text):
    lines = []
    server = uci.UciServer(None, Settings(max_simulations=4), lines.append)
    server.serve([text, "isready"])
    assert "readyok" in lines and "internal error" not in str(lines)
    command = next(
        (word for word in text.lstrip("\ufeff").split() if word in server.commands), None
    )
    assert sum(line.startswith("bestmove") for line in lines) == (command == "go")
    assert all(line.isprintable() and len(line) < 1000 for line in lines)
