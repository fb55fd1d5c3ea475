import json
import re

import pytest

from plyzero.protocol.gtp.framing import parse_request


def test_a_set_position_has_black_to_move_whatever_its_stones(ask):
    ask("set_position black a1 black b2 black c3 white d1")
    assert "toplay:black" in ask("nn_evaluate")
    assert ask("set_position", "showboard") == ask("clear_board", "showboard")


@pytest.mark.parametrize(
    "line",
    ["set_position black a1 white a1", "set_position black", "kata-set-param maxVisit 3",
     "kata-set-param maxVisits 0", "kata-set-params [1]", "kata-time_settings fischer-capped 1 2"],
)  # fmt: skip
def test_a_refused_command_changes_nothing(ask, server, line):
    before = ask("play b c1", "showboard"), ask("kata-get-params")
    assert not server.execute(parse_request(line))[0]
    assert (ask("showboard"), ask("kata-get-params")) == before


def test_parameters_are_views_of_the_settings(ask):
    ask("kata-set-param maxTime 2", "kata-set-param maxVisits 17", "kata-set-param antiMirror true")
    assert (ask("param max_simulations"), ask("param max_time")) == ("17", "2")
    values = json.loads(ask('kata-set-params {"maxTime": 1e20}', "kata-get-params"))
    assert (values["maxVisits"], values["antiMirror"], ask("param max_time")) == (17, "false", "0")
    assert ask("kata-list-params").split() == list(values)


def test_a_search_plays_nothing_and_may_be_cancelled(ask, server, replies):
    empty = ask("showboard")
    assert re.fullmatch("[a-d][1-4]", ask("kata-search b"))
    assert ask("kata-search_analyze b pvVisits true").startswith("play ")
    assert re.search(r"scoreMean \S+ scoreStdev .* pv \w+.* pvVisits \d+", replies[-1])
    server.input_arrived = lambda: True
    assert ask("kata-search_cancellable b") == "cancelled"
    assert ask("kata-search_analyze_cancellable b") == "play cancelled"
    assert ask("stop", "clear_cache", "showboard") == empty


def test_analysis_lists_the_swap(ask, replies):
    ask("param allow_swap 1", "param use_solver 0", "play b b3")
    assert ask("kata-search_analyze w") == "play swap-pieces"
    assert replies[-1].startswith("info move swap-pieces ")


def test_capped_fischer_time_stops_growing_and_limits_a_move(ask, server):
    ask("kata-time_settings fischer-capped 100 30 110 2", "genmove b")
    clock = server.engine.session.timekeeper.clocks[0]
    assert clock.main == 110 and max(clock.allowance(10, 0.5)) == 1.5
