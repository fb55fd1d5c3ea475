"""The analysis engine in this process, on small boards."""

import json
import queue
import random

import numpy as np
import pytest

from plyzero.engine.support.limits import LONGEST_LINE
from plyzero.protocol import katago_config
from plyzero.protocol.analysis import server as server_module
from plyzero.protocol.analysis.server import AnalysisServer
from plyzero.protocol.katago_config import Configuration

HEX = {"boardXSize": 4, "boardYSize": 4, "moves": [], "maxVisits": 30}
GO = {**HEX, "boardXSize": 9, "boardYSize": 9, "rules": "japanese"}
ENDLESS = {**GO, "maxVisits": 10**7, "reportDuringSearchEvery": 0.01}
# Two walls, and a dead white stone on Black's side.
WALLS = [[player, f"{column}{row}"] for row in range(1, 10) for player, column in ("BE", "WF")]


class Client:
    def __init__(self):
        self.replies = queue.SimpleQueue()
        self.server = AnalysisServer(None, None, Configuration(), self.replies.put)

    def send(self, name="q", **fields):
        self.server.take(json.dumps({"id": name, **fields}))

    def next(self, wanted=lambda reply: True):
        while not wanted(reply := json.loads(self.replies.get(timeout=300))):
            pass
        return reply

    def rest(self):
        self.server.serve([])
        return [self.next() for _ in range(self.replies.qsize())]

    def ask(self, **fields):
        self.send(**fields)
        (reply,) = self.rest()
        return reply


@pytest.fixture(scope="module")
def client():
    return Client()


def by_move(reply):
    return {info["move"]: info for info in reply["moveInfos"]}


def test_every_turn_is_answered_by_priority_and_inherits_the_tree(client):
    moves = [["B", "a1"], ["W", "a2"], ["B", "a3"]]
    client.send(**HEX | {"moves": moves, "analyzeTurns": [0, 1, 3], "priorities": [1, 0, 5]})
    replies = client.rest()
    assert [reply["turnNumber"] for reply in replies] == [3, 0, 1]
    assert [reply["rootInfo"]["currentPlayer"] for reply in replies] == ["W", "B", "W"]
    for reply in replies:
        assert [info["order"] for info in reply["moveInfos"]] == list(range(len(by_move(reply))))
        assert all(info["pv"][0] == info["move"] for info in reply["moveInfos"])


def test_figures_are_for_the_side_that_was_asked_for(client):
    query = GO | {"moves": [["B", "E5"]], "komi": 40.5, "includeOwnership": True, "maxVisits": 1}
    white, black = (
        client.ask(**query, overrideSettings={"reportAnalysisWinratesAs": side})
        for side in ("SIDETOMOVE", "BLACK")
    )
    assert white["rootInfo"]["winrate"] == pytest.approx(1 - black["rootInfo"]["winrate"])
    assert white["rootInfo"]["scoreLead"] == -black["rootInfo"]["scoreLead"] > 20
    assert white["ownership"][40] == -black["ownership"][40] < 0


def test_a_search_reports_scores_policy_and_ownership(client):
    flags = ("Policy", "PVVisits", "MovesOwnership", "OwnershipStdev", "NoResultValue")
    query = GO | {"moves": [["B", "C4"]], "komi": 30.5, "analysisPVLen": 1}
    query["allowMoves"] = [{"player": "W", "moves": ["F5", "G6"], "untilDepth": 1}]
    reply = client.ask(**query, **{f"include{flag}": True for flag in flags})
    best, policy = reply["moveInfos"][0], reply["policy"]
    assert reply["rootInfo"]["visits"] == 30 and 10 < best["scoreLead"] < 50
    assert len(best["pv"]) == 2 and best["pvVisits"][0] == best["visits"] > best["pvVisits"][1] > 0
    assert len(policy) == 82 and policy[47] == -1 and sum(policy) == pytest.approx(0, abs=1e-3)
    assert len(best["ownership"]) == len(reply["ownershipStdev"]) == 81


def test_the_roots_figures_are_means_over_the_moves_and_its_own_look(client):
    query = GO | {"moves": [["B", "C4"]], "includeOwnership": True, "includeMovesOwnership": True}
    query["overrideSettings"] = {"reportAnalysisWinratesAs": "BLACK"}
    alone, reply = (client.ask(**query | {"maxVisits": visits}) for visits in (1, 30))
    parts = [alone["rootInfo"] | {"ownership": alone["ownership"]}, *reply["moveInfos"]]
    whole, weights = (
        reply["rootInfo"] | {"ownership": reply["ownership"]},
        [p["visits"] for p in parts],
    )
    assert sum(weights) == 30 and len(parts) > 3
    for key, error in (("scoreLead", 0.01), ("winrate", 0.01), ("ownership", 0.001)):
        mean = np.average([part[key] for part in parts], 0, weights)
        np.testing.assert_allclose(whole[key], mean, atol=error)


def test_a_setting_that_the_network_has_no_input_for_is_also_shown_to_katrains_user(client, caplog):
    katago_config._named.clear()
    keys = {"playoutDoublingAdvantage": 1, "humanSLProfile": "rank_5k"}
    client.send(**GO, overrideSettings=keys)
    *warnings, reply = client.rest()
    assert [warning["warning"].split()[0] for warning in warnings] == list(keys)
    assert reply["moveInfos"] and sum("error" in line for line in caplog.messages) == 2


def test_moves_that_are_equal_by_symmetry_get_the_same_figures(client):
    moves = by_move(client.ask(**HEX))
    copies = [info for info in moves.values() if "isSymmetryOf" in info]
    assert 2 * len(copies) == len(moves)
    assert all(info["winrate"] == moves[info["isSymmetryOf"]]["winrate"] for info in copies)
    first, second = (client.ask(**HEX | {"moves": [["B", cell]]}) for cell in ("a2", "d3"))
    assert first["rootInfo"]["winrate"] == pytest.approx(second["rootInfo"]["winrate"], abs=1e-4)
    assert first["rootInfo"]["symHash"] == second["rootInfo"]["symHash"]
    assert first["rootInfo"]["thisHash"] != second["rootInfo"]["thisHash"]


def test_moves_are_allowed_and_avoided_to_a_depth(client):
    only = [
        {"player": "B", "moves": ["a1", "(1,0)"], "untilDepth": 1},
        {"player": "W", "moves": ["d4"], "untilDepth": 2},
    ]
    moves = by_move(client.ask(**HEX, allowMoves=only))
    assert moves.keys() == {"a1", "b1"} and {info["pv"][1] for info in moves.values()} == {"d4"}
    best = client.ask(**HEX)["moveInfos"][0]["move"]
    ban = {"player": "B", "moves": [best], "untilDepth": 1}
    assert best not in by_move(client.ask(**HEX, avoidMoves=[ban]))


def test_the_swap_is_a_move(client):
    rule = {"overrideSettings": {"allow_swap": True}}
    reply = client.ask(**HEX | {"moves": [["B", "b3"]]}, **rule)
    assert reply["moveInfos"][0]["move"] == "swap-pieces" and reply["rootInfo"]["winrate"] > 0.8
    assert all(info["winrate"] <= 0.5 for info in client.ask(**HEX, **rule)["moveInfos"])
    swapped = client.ask(**HEX | {"moves": [["B", "b3"], ["W", "swap"]]})["rootInfo"]
    assert swapped["currentPlayer"] == "B" and swapped["winrate"] < 0.2


def test_a_finished_game_gets_its_result_or_a_pass(client):
    won = client.ask(**HEX | {"moves": [["B", f"a{row}"] for row in range(1, 5)]})
    assert won["moveInfos"] == [] and won["rootInfo"]["winrate"] == 0
    eyes = [
        [p, f"{c}{row}"] for row in (3, 5, 7) for p, cs in (("B", "BCD"), ("W", "GH")) for c in cs
    ]
    settled = client.ask(**GO | {"initialStones": WALLS + eyes, "moves": [["W", "pass"]]})
    assert settled["moveInfos"][0]["move"] == "pass"


@pytest.mark.parametrize(
    "field, value, words",
    [
        ("moves", [["B", "E5"], ["W", "E5"]], "Illegal move 1: E5"),
        ("moves", [["B", "A2"], ["B", "B1"], ["W", "A1"]], "Illegal move 2: A1"),
        ("moves", [["B", "Z9"]], "Could not parse board location: Z9"),
        ("moves", [["X", "A1"]], "Could not parse player"),
        ("moves", None, "array"),
        ("initialStones", [["B", "A1"], ["W", "A1"]], "occupied"),
        ("boardXSize", 20, "from 2 to 19"),
        ("boardYSize", True, "integer"),
        ("analyzeTurns", [1], "Invalid turn number: 1"),
        ("priorities", [1], "analyzeTurns"),
        ("rules", "checkers", "unknown rules"),
        ("rules", {"ko": "NONE"}, "ko must be"),
        ("komi", float("nan"), "number"),
        ("maxVisits", 0, "from 1"),
        ("includePolicy", 1, "boolean"),
        ("overrideSettings", {"maxTime": "soon"}, "maxTime"),
        ("overrideSettings", {"humanSLProfile": "rank_21k"}, "unknown human profile"),
        ("overrideSettings", {"playoutDoublingAdvantage": 4}, "from -3 to 3"),
        ("overrideSettings", {"max_memory": 10**11}, "when the engine starts"),
        ("avoidMoves", [{"player": "B", "moves": ["Z0"], "untilDepth": 1}], "Z0"),
        ("action", "dance", "query_version"),
    ],
)
def test_a_bad_query_is_told_its_id_and_field(client, field, value, words):
    reply = client.ask(**GO | {field: value})
    assert (reply["id"], reply["field"]) == ("q", field) and words in reply["error"]


@pytest.mark.parametrize(
    "line", ["{", "[]", '{"id": 1}', "[" * 10**5, "x" * (LONGEST_LINE + 1)], ids=len
)
def test_a_line_that_is_no_request_gets_an_error(client, line):
    client.server.take(line)
    assert [list(reply) for reply in client.rest()] == [["error"]]


def test_what_is_ignored_draws_a_warning_and_an_answer(client):
    ignored = {"maxVisit": 3, "overrideSettings": {"antiMirror": True}}
    client.send(**GO | ignored)
    *warnings, reply = client.rest()
    assert {warning["field"] for warning in warnings} == ignored.keys() and reply["moveInfos"]


def test_a_quick_query_passes_endless_ones_which_end_when_terminated(client):
    for name in "ab":
        client.send(name, **ENDLESS, priority=9)
        assert client.next(lambda reply, name=name: reply["id"] == name)["isDuringSearch"]
    client.send("quick", **HEX)
    assert not client.next(lambda reply: reply["id"] == "quick")["isDuringSearch"]
    client.send("stop", action="terminate", terminateId="a")
    assert client.next(lambda reply: reply.get("isDuringSearch") is False)["id"] == "a"
    client.send("stop", action="terminate_all")
    finals = [reply for reply in client.rest() if reply.get("isDuringSearch") is False]
    assert [reply["id"] for reply in finals] == ["b"] and finals[0]["moveInfos"]


def test_too_many_open_positions_are_refused_at_once(client, monkeypatch):
    monkeypatch.setattr(server_module, "MOST_OPEN_POSITIONS", 1)
    assert "limit" in client.ask(**HEX | {"moves": [["B", "a1"]], "analyzeTurns": [0, 1]})["error"]


def test_each_of_many_queries_gets_exactly_one_final_reply(client):
    lots, names = random.Random(0), [str(number) for number in range(300)]
    for name in names:
        cell = lots.choice(["a1", "b2", "c1", "z9"])
        client.send(name, **HEX | {"moves": [["B", cell]], "maxVisits": lots.choice([1, 5, 70])})
        if lots.random() < 0.3:
            client.send("stop", action="terminate", terminateId=lots.choice(names))
    finals = [reply for reply in client.rest() if "action" not in reply]
    assert sorted(reply["id"] for reply in finals) == sorted(names)
    assert any("error" in reply for reply in finals)


def test_actions_are_echoed(client):
    assert client.ask(action="clear_cache", note=1) == {
        "id": "q",
        "action": "clear_cache",
        "note": 1,
    }
    assert client.ask(action="query_version")["version"].count(".") == 2
    assert client.ask(action="query_models")["models"][0]["name"] == "hex"
