"""Each protocol's way to restrict the moves, against each kind of pruning."""

import json

import pytest

from plyzero.engine.settings import Settings
from plyzero.protocol.analysis.server import AnalysisServer
from plyzero.protocol.gomocup.brain import Brain
from plyzero.protocol.gtp.framing import parse_request
from plyzero.protocol.katago_config import Configuration
from plyzero.protocol.uci.server import UciServer

BACK_RANK = "fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
QUEEN_TOOK = "startpos moves d2d4 d7d5 d1d3 c8f5 d3f5"
# Black has an eye at A1 and is far ahead, but for White's lone stone in its area.
STONES = [["B", cell] for cell in ("A2", "B1", "B2", "E5", "C6", "F3", "F7")] + [["W", "H8"]]


def test_gtp_avoids_a_win_in_one(ask):
    ask("boardsize 7", *(f"play b a{row}" for row in range(1, 7)))
    assert ask("kata-search_analyze b 1000") == "play a7"
    assert ask("kata-search_analyze b 1000 avoid b a7 1") not in ("play a7", "play resign")
    assert ask("kata-search_analyze w 1000 allow w g1 1") == "play g1"


def test_gtp_joins_its_lists_and_refuses_those_that_leave_nothing(ask, server):
    assert ask("kata-search_analyze b allow b a1 1 allow b b1 1 avoid b b1 1") == "play a1"
    ask("play b a1")
    succeeded, text = server.execute(parse_request("lz-genmove_analyze w allow w a1 1"))
    assert not succeeded and "none of the moves" in text


def analysed(*queries):
    replies = []
    board = {"boardXSize": 9, "boardYSize": 9, "rules": "japanese", "maxVisits": 30, "moves": []}
    lines = [json.dumps({"id": "q", **board, **query}) for query in queries]
    AnalysisServer(None, None, Configuration(), replies.append).serve(lines)
    return list(map(json.loads, replies))


def allowing(move, stones):
    only = [{"player": "B", "moves": [move], "untilDepth": 1}]
    return {"initialStones": stones, "initialPlayer": "B", "allowMoves": only}


@pytest.mark.parametrize("move", ["pass", "A1"])
def test_a_query_gives_the_figures_of_a_senseless_move(move):
    after = {"initialStones": STONES, "initialPlayer": "B", "moves": [["B", move]]}
    reply, afterwards = analysed(allowing(move, STONES), after)
    (info,) = reply["moveInfos"]
    assert (info["move"], info["visits"]) == (move, 29)
    assert info["winrate"] == pytest.approx(1 - afterwards["rootInfo"]["winrate"], abs=0.05)
    assert info["scoreLead"] == pytest.approx(-afterwards["rootInfo"]["scoreLead"], abs=5)


def test_a_query_that_allows_no_legal_move_lists_none():
    assert analysed(allowing("E5", STONES))[0]["moveInfos"] == []


def uci(*commands):
    lines = []
    UciServer(None, Settings(seed=1), lines.append).serve(commands)
    return lines


def test_uci_searches_only_the_moves_given():
    *_, best = uci(f"position {BACK_RANK}", "go nodes 100 searchmoves a1a2")
    assert best.startswith("bestmove a1a2")
    *_, info, best = uci(f"position {QUEEN_TOOK}", "go nodes 10 searchmoves d8c8")
    assert best.startswith("bestmove d8c8") and "score mate -1 " in info


def test_uci_never_walks_into_a_mate_in_one():
    lines = uci("setoption name MultiPV value 99", f"position {QUEEN_TOOK}", "go nodes 1")
    firsts = {line.split(" pv ")[1][:4] for line in lines if " pv " in line}
    assert "e7e6" in firsts and "d8c8" not in firsts


def test_uci_plays_the_opening_that_ended_in_that_mate_with_its_tree_kept():
    moves = QUEEN_TOOK.split()
    steps = [(f"position {' '.join(moves[:end])}", "go nodes 300") for end in range(2, 8)]
    assert not uci(*(line for step in steps for line in step))[-1].startswith("bestmove d8c8")


def test_gomocup_keeps_off_blocked_points_even_to_make_five():
    four = "|".join(f"{x},0,1|{x},{x + 2},2" for x in range(4))
    board, lines = f"BOARD|{four}|DONE", []
    script = f"INFO max_node 24|START 8|YXBLOCK|4,0|1,1|DONE|{board}|YXBLOCKUNDO|4,0|DONE|{board}"
    script += f"|YXBLOCK|4,0|DONE|YXBLOCKRESET|{board}"
    Brain(None, Settings(use_solver=False), lines.append).serve(script.split("|"))
    started, blocked, *free = (line for line in lines if not line.startswith("MESSAGE"))
    assert started == "OK" and blocked[0].isdigit() and blocked not in ("4,0", "1,1")
    assert free == ["4,0", "4,0"]
