"""The playout advantage and the network that imitates people, on random weights."""

import json
import subprocess

import numpy as np
import pytest
from support import katago, position_of
from support.katago import differences, random_network, raw_outputs, running_katago
from support.queries import shape_of

from plyzero.engine.errors import InputError
from plyzero.engine.games import BLACK, WHITE, Go
from plyzero.engine.games.go.rule_sets import RULE_SETS
from plyzero.engine.position import Position
from plyzero.engine.search.control import Control
from plyzero.engine.search.report import Candidate, Report
from plyzero.engine.settings import Settings
from plyzero.models.katago.profiles import profile_inputs
from plyzero.protocol.analysis.server import AnalysisServer
from plyzero.protocol.gtp.dialects import GO
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.framing import parse_request
from plyzero.protocol.gtp.go_handicap import DynamicAdvantage
from plyzero.protocol.gtp.server import Server
from plyzero.protocol.katago_config import Configuration, Options
from plyzero.protocol.katago_human import human_chances

needs_katago = pytest.mark.skipif(not katago.SMALLEST, reason="needs KataGo")
BOARD = Go(9, 9)
MOVES = ["E5", "G4", "C4", "G6", "E7", "pass", "D3", "F7"]
PROFILES = ["rank_20k", "rank_9d", "preaz_5k", "rank_3d_12k", "preaz_1k_1d", "proyear_1800"]
PROFILES += ["proyear_2020", "proyear_2023"]


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    path = tmp_path_factory.mktemp("networks") / "human.bin.gz"
    path.write_bytes(random_network(15, imitates=True))
    return str(path)


@pytest.fixture
def server(replies, network):
    def engine():
        made = Engine("go", "9", network, Settings(max_simulations=12, max_time=0))
        made.load_human_network(network)
        return made

    return Server(engine, replies.append, GO)


@needs_katago
def test_the_human_network_and_the_advantage_agree_with_katago(ask, network, tmp_path):
    flags = ["-human-model", network, "-override-config", "humanSLProfile=rank_5k"]
    with running_katago(network, tmp_path, flags=flags) as program:

        def both(line):
            return ask(line), program.send(line)

        both("boardsize 9"), both("komi 7.5"), both("kata-set-rules tromp-taylor")
        wins = set()
        for turn, (move, profile) in enumerate(zip(MOVES, PROFILES, strict=True)):
            both(f"kata-set-param humanSLProfile {profile}")
            both(f"kata-set-param playoutDoublingAdvantage {(0, 1.5, -3)[turn % 3]}")
            if turn > 3:
                both(f"kata-set-param playoutDoublingAdvantagePla {'BW'[turn // 6]}")
            for command in ("kata-raw-human-nn", "kata-raw-nn"):
                ours, theirs = map(raw_outputs, both(f"{command} {turn}"))
                # The last place of three is printed, and may be rounded the other way.
                assert max(differences(ours, theirs).values()) <= 1.001e-3, (command, profile)
            wins.add(ours["whiteWin"][0])
            both(f"play {'bw'[turn % 2]} {move}")
    assert len(wins) == len(MOVES)


@needs_katago
def test_a_query_gets_katagos_human_figures(network, tmp_path, replies):
    keys = "numAnalysisThreads=1 numSearchThreads=1 nnMaxBatchSize=1 nnRandomize=false"
    keys += " nnCacheSizePowerOfTwo=10 nnMutexPoolSizePowerOfTwo=4 rootPolicyOptimism=0"
    (config := tmp_path / "analysis.cfg").write_text("\n".join(keys.split()))
    query = {"id": "q", "boardXSize": 9, "boardYSize": 9, "rules": "japanese", "maxVisits": 6}
    query |= {"moves": [["B", "E5"], ["W", "G4"], ["B", "C3"]], "includePolicy": True}
    query["overrideSettings"] = {
        "humanSLProfile": "rank_8k_2d",
        "playoutDoublingAdvantage": 2,
        "ignorePreRootHistory": False,
        "reportAnalysisWinratesAs": "BLACK",
    }
    command = [katago.PROGRAM, "analysis", "-config", config, "-model", network]
    command += ["-human-model", network, "-override-config", "humanSLProfile=rank_5k"]
    done = subprocess.run(command, input=json.dumps(query) + "\n", capture_output=True, text=True)
    configuration = Configuration().updated({"nnRandomize": False})
    server = AnalysisServer("go", network, configuration, replies.append, network)
    server.serve([json.dumps(query)])
    server.serve(['{"id": "m", "action": "query_models"}'])
    (ours, models), theirs = map(json.loads, replies), json.loads(done.stdout)
    assert shape_of(ours) == shape_of(theirs)
    for key in ("policy", "humanPolicy"):
        np.testing.assert_allclose(ours[key], theirs[key], atol=1e-4)
    raw = {k: v for k, v in theirs["rootInfo"].items() if k.startswith(("human", "raw"))}
    assert len(raw) == 13
    assert {key: ours["rootInfo"][key] for key in raw} == pytest.approx(raw, abs=1e-3)
    for info in ours["moveInfos"]:
        action = Position.start(BOARD).play_text(info["move"]).last_action
        assert info["humanPrior"] == pytest.approx(theirs["humanPolicy"][action], abs=1e-4)
    assert [model["usesHumanSLProfile"] for model in models["models"]] == [True, True]


@pytest.mark.parametrize(
    "name", ["rank", "rank_21k", "rank_10d", "rank_1k_1k_1k", "proyear_2024", "proyear_x", "5k"]
)
def test_an_unknown_profile_is_refused(name):
    with pytest.raises(InputError, match="unknown human profile"):
        profile_inputs(name)


def test_the_human_network_waits_for_a_profile_and_then_chooses_the_moves(ask, server):
    def moves():
        return {ask("kata-search w") for _ in range(12)}

    ask("play b e5", "play w c3", "play b g4", "kata-set-param humanSLChosenMoveProp 1")
    assert server.execute(parse_request("kata-raw-human-nn 0")) == (
        False,
        "humanSLProfile is not set",
    )
    assert not server.execute(parse_request("param human_profile 5k"))[0]
    assert len(moves()) == 1
    ask("kata-set-param humanSLProfile rank_5k", "kata-set-param chosenMoveTemperatureEarly 1")
    assert len(moves()) > 5
    assert ask("kata-search_analyze w allow w a1,b1 1") in ("play A1", "play B1")
    assert ask("kata-set-param humanSLProfile _", "kata-get-param humanSLProfile") == ""
    assert len(moves()) == 1


@pytest.mark.parametrize(
    ("keys", "chosen", "wanted"),
    [
        ({}, 0, [0.2, 0.4, 0.2, 0.2]),
        ({"humanSLChosenMoveProp": 0.5}, 0, [0.475, 0.325, 0.1, 0.1]),
        ({"humanSLChosenMoveIgnorePass": True}, 0, [0.25, 0.5, 0.25, 0]),
        ({"humanSLChosenMoveIgnorePass": True}, 81, [0, 0, 0, 1]),
        ({"humanSLChosenMovePiklLambda": 0.5 / np.log(4)}, 0, [0.4, 0.2, 0.2, 0.2]),
        ({"chosenMoveTemperatureEarly": 0.5}, 0, np.array([1, 4, 1, 1]) / 7),
        ({"chosenMoveTemperatureEarly": 0}, 0, [0, 1, 0, 0]),
        (
            {"chosenMoveTemperatureEarly": 0.5, "chosenMoveTemperatureOnlyBelowProb": 0.25},
            0,
            np.array([0.16, 0.4, 0.16, 0.16]) / 0.88,
        ),
    ],
)
def test_the_chances_of_a_human_move(keys, chosen, wanted):
    moves = [
        Candidate(0, 0.5, 3, 0.5, 0.75, False, (0,)),
        Candidate(1, 0.5, 1, 0, 0.25, False, (1,)),
    ]
    report = Report(Position.start(BOARD), tuple(moves), 0.5, np.nan, 5, 0, 0)
    priors, permitted = np.zeros(82), [0, 1, 2, 81]
    priors[[*permitted, 40]] = 0.1, 0.2, 0.1, 0.1, 0.5
    options = Options(humanSLChosenMoveProp=1, chosenMoveTemperatureEarly=1).updated(keys)
    chances = human_chances(report, chosen, priors, permitted, options)
    np.testing.assert_allclose(chances[permitted], wanted, atol=1e-6)


def test_the_dynamic_advantage_starts_at_its_cap_and_follows_the_win_rate():
    start = position_of(BOARD, "C3 G7", "", to_play=WHITE).with_komi(0.5)
    start, dynamic = start.with_rules(RULE_SETS["japanese"]).without_history(), DynamicAdvantage()
    # (14 + 6.5 - 2) points, which count 3.07 times as much as on 19x19.
    assert dynamic.for_black(start, 0.045) == -2.5
    later, found = start.play_text("E5"), []
    for mover, value in [(WHITE, -0.95), (WHITE, 0), (BLACK, 0.3), (WHITE, -0.7), (BLACK, 0.99)]:
        dynamic.note(mover, value)
        found.append(dynamic.for_black(later, 0.045))
    assert found == [-2.5, -2.375, -2.25, -2.25, -2.375]
    assert dynamic.for_black(Position.start(BOARD, 7.5), 0.045) is None
    assert DynamicAdvantage().for_black(Position.start(BOARD, 99), 0.045) == 2.75


def test_a_handicap_game_is_searched_with_the_advantage_and_pondered_with_it(ask, server):
    def value(*lines):
        ask("clear_board", "komi 0.5", "fixed_handicap 4", *lines, "clear_cache", "genmove w")
        return server.engine.session.last_report.mean_value

    dynamic, session = value(), server.engine.session
    server.engine.katago.ponder(session.live.position, iter([False] * 3 + [True] * 9).__next__)
    limits = {"max_simulations": 10**6, "max_time": 1e-6, "playout_advantage": -2.75}
    assert session.search(session.live.position, Control(), **limits).inherited > 1
    fixed, none = (value(f"kata-set-param playoutDoublingAdvantage {size}") for size in (2.75, 0))
    assert dynamic == fixed != none


def test_analysis_over_gtp_has_the_trees_ownership_for_the_root_and_each_move(ask, replies):
    keys = ("rootInfo", "ownership", "ownershipStdev", "movesOwnership", "movesOwnershipStdev")
    ask("play b c4", "kata-search_analyze w " + " ".join(f"{key} true" for key in keys))
    moves, root = replies[-1].split(" rootInfo ")
    root, first = raw_outputs(root), raw_outputs(moves[moves.index("movesOwn") :].split("info")[0])
    assert [len(each) for each in (*first.values(), root["ownership"])] == [81] * 3
    assert root["ownershipStdev"].max() > 0.01 and list(first) == list(keys[3:])
