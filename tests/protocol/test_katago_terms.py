"""Every rule and key of KataGo's is applied, refused or warned of."""

import json

import pytest

from plyzero.engine.errors import InputError
from plyzero.engine.games.go import rule_sets
from plyzero.engine.games.go.rule_sets import NAMED, RULE_SETS, rules_named
from plyzero.engine.settings import Settings
from plyzero.protocol import katago_config
from plyzero.protocol.analysis.fields import FieldError
from plyzero.protocol.analysis.queries import read_query
from plyzero.protocol.analysis.server import AnalysisServer
from plyzero.protocol.gtp.dialects import GO
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.framing import parse_request
from plyzero.protocol.gtp.server import Server
from plyzero.protocol.katago_config import Configuration

QUERY = {"id": "q", "boardXSize": 9, "boardYSize": 9, "moves": [], "rules": "chinese"}
WALLS = " ".join(f"{column}{row}" for row in range(1, 10) for column in "EF")


@pytest.fixture
def server(replies):
    return Server(lambda: Engine("go", "9", None, Settings(max_simulations=60)), replies.append, GO)


@pytest.fixture(autouse=True)
def nothing_named_yet():
    katago_config._named.clear()


def read(game="go", **fields):
    warnings = {}
    return read_query(QUERY | fields, game, Configuration(), warnings.__setitem__), warnings


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Japanese (1989)", "japanese"),
        ("Japanese 1949 rules", "japanese"),
        ("日本规则", "japanese"),
        ("tromptaylor", "tromp-taylor"),
        ("Chinese (KGS)", "chinese-kgs"),
        ("AGA (Area)", "aga"),
        ("New Zealand", "new-zealand"),
        ("GOE", "ing"),
        ("stone_scoring", "stone-scoring"),
        ("koSIMPLEscoreTERRITORYtaxSEKIsui0", "japanese"),
        ("sui0 whbN koSIMPLE fpok1", "chinese"),
        (' {"ko": "SIMPLE", "score": "TERRITORY", "suicide": false}', "japanese"),
    ],
)
def test_rules_as_people_and_katago_write_them(text, name):
    assert rules_named(text) == NAMED[name].rules


@pytest.mark.parametrize("text", ["", "1989", "Chinese (stone scoring)", "koSIMPLEx", "{}}"])
def test_no_rules_are_guessed(text):
    with pytest.raises(InputError):
        rules_named(text)


def test_every_set_of_rules_is_read_back_from_its_name():
    for terms in NAMED.values():
        for key, values in rule_sets.WORDS.items():
            for rules in (terms.changed({key: word}).rules for word in values):
                assert rules_named(rules.name) == rules


@pytest.mark.parametrize(
    ("fields", "komi"),
    [
        ({"rules": {"scoring": "AREA", "komi": 0.5}}, 0.5),
        ({"rules": '{"scoring":"AREA","komi":-3}'}, -3),
        ({"rules": "koSIMPLEscoreAREAsui0komi2.5", "whiteHandicapBonus": "N"}, 2.5),
        ({"rules": {"komi": 0.5}, "komi": 4}, 4),
        ({"rules": {"scoring": "TERRITORY"}}, 6.5),
        ({"rules": "tromptaylor"}, 7.5),
    ],
)
def test_a_querys_komi_may_stand_in_its_rules(fields, komi):
    query, warnings = read(**fields)
    assert (query.positions[0].komi, warnings) == (komi, {})


@pytest.mark.parametrize(
    ("field", "value", "named"),
    [
        ("rootPolicyTemperature", 2, "no effect"),
        ("avoidMoves", [{"player": "B", "moves": [], "untilDepth": 1, "depth": 2}], "depth"),
        *(
            ("overrideSettings", {key: value}, key)
            for key, value in {
                "antiMirror": True,
                "humanSLChosenMoveProp": 1,
                "dynamicPlayoutDoublingAdvantageCapPerOppLead": 0.1,
                "rules": "japanese",
                "koRule": "SIMPLE",
                "level": 1,
                "resignThreshold": -0.5,
                "numSearchThreads": 64,
                "numEigenThreadsPerModel": 64,
            }.items()
        ),
    ],
)
def test_what_a_query_does_not_get_is_named_to_it_every_time(field, value, named):
    for _ in range(2):
        query, warnings = read(**{field: value})
        assert list(warnings) == [field] and named in warnings[field]
        assert query.settings.num_threads == 0


def test_a_game_without_rules_or_komi_says_so():
    assert list(read("hex", komi=7.5)[1]) == ["rules", "komi"]


def test_what_changes_nothing_draws_no_warning():
    keys = {"playoutDoublingAdvantage": 0.0, "antiMirror": False, "reportAnalysisWinratesAs": "b"}
    query, warnings = read(overrideSettings=keys, rootPolicyTemperature=1)
    assert (query.options.reportAnalysisWinratesAs, warnings) == ("BLACK", {})


@pytest.mark.parametrize("key", ["numAnalysisThreads", "num_threads", "leaf_batch", "max_memory"])
def test_a_query_cannot_lift_the_servers_bounds(key):
    with pytest.raises(FieldError, match=f"{key} is set when the engine starts"):
        read(overrideSettings={key: 40})


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("analyzeTurns", '"analyzeTurns":[]'),
        ("komi", '"komi":1e999'),
        ("rules", '"rules":{"komi":0.3}'),
        ("overrideSettings", '"overrideSettings":{"wideRootNoise":-1e999}'),
        ("note", '"action":"query_version","note":[1e999]'),
    ],
)
def test_a_bad_field_is_named_in_the_one_reply(replies, field, text):
    AnalysisServer(None, None, Configuration(), replies.append).serve(
        [f"{json.dumps(QUERY)[:-1]},{text}}}"]
    )
    (reply,) = map(json.loads, replies)
    assert (reply["id"], reply["field"]) == ("q", field) and "internal" not in reply["error"]


def test_a_terminate_that_was_meant_to_be_narrower_says_so(replies):
    action = {"id": "t", "action": "terminate", "terminateId": "q", "turnNumber": 3, "note": 1}
    AnalysisServer(None, None, Configuration(), replies.append).serve([json.dumps(action)])
    warning, echo = map(json.loads, replies)
    assert (warning["field"], echo) == ("turnNumber", action)


def test_stone_scoring_taxes_each_group(ask, caplog):
    """White's wall cuts Black's points in two."""
    stones = [f"b {c}{r}" for c in "CG" for r in range(1, 10)]
    stones += [f"w {c}{r}" for c in "DF" for r in range(1, 10)]
    assert ask(f"set_position {' '.join(stones)}", "kata-set-rules tromp-taylor") == ""
    assert ask("play b pass", "play w pass", "final_score") == "B+19.5"
    assert ask("kata-set-rule tax all", "final_score") == "B+17.5"
    assert json.loads(ask("kata-set-rules stone-scoring", "kata-get-rules"))["tax"] == "ALL"
    assert not caplog.text


def test_the_first_pass_takes_the_button_and_ends_nothing(ask, server):
    assert ask("kata-set-rules aga-button", f"play-game {WALLS}", "final_score") == "B+2"
    assert json.loads(ask("kata-get-rules"))["hasButton"]
    assert ask("play w pass", "play b pass", "final_score") == "B+1"
    assert not server.engine.session.live.position.is_over
    assert ask("play w pass", "final_score") == "B+1"
    assert server.engine.session.live.position.is_over
    assert "RU[Aga-Button]" in ask("printsgf")


def test_without_a_friendly_pass_dead_stones_count_until_they_are_captured(ask):
    assert ask(f"play-game {WALLS} pass B5 pass pass", "final_score") == "B+1.5"
    assert ask("kata-set-rules tromp-taylor", "final_score") == "W+35.5"
    assert ask("final_status_list dead") == ""
    assert ask("undo", "undo", "param resign_below 0", "genmove b") != "pass"


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("kata-set-param playoutDoublingAdvantage 2", "playoutDoublingAdvantage"),
        ("kata-set-param ignorePreRootHistory true", "ignorePreRootHistory"),
        ("kata-set-param humanSLProfile rank_5k", "humanSLProfile"),
        ("kata-set-param humanSLChosenMoveProp 1", "humanSLChosenMoveProp"),
        ("kata-set-param antiMirror true", "antiMirror"),
    ],
)
def test_over_gtp_the_warning_is_logged_and_the_values_in_force_are_shown(ask, caplog, line, named):
    assert ask(line, "kata-get-param antiMirror") == "false"
    assert named in caplog.text


def test_a_configs_rules_bring_their_komi(ask, server):
    server.engine.adopt(Configuration().updated({"rules": "japanese", "koRule": "POSITIONAL"}))
    wanted = RULE_SETS["japanese"]._replace(ko=0)
    assert (server.engine.session.live.position.rules, ask("get_komi")) == (wanted, "6.5")


@pytest.mark.parametrize("komi", ["1e9", "-1e9", "1234567", "1e4", "1e-9", "0.00005", "-7.25"])
def test_no_komi_breaks_later_commands(ask, server, tmp_path, komi):
    is_accepted, _ = server.execute(parse_request(f"komi {komi}"))
    assert is_accepted == (abs(float(komi)) <= 1e4)
    ask("genmove b", "final_score", f"printsgf {tmp_path}/a.sgf", f"loadsgf {tmp_path}/a.sgf")
    wanted = float(komi) if is_accepted else 7.5
    assert float(ask("clear_board", "get_komi")) == pytest.approx(wanted, abs=1e-4)
    assert ask("komi 7.5", "get_komi") == "7.5"


def test_a_parameter_is_refused_whole_or_breaks_nothing(ask, server):
    for name in ask("kata-list-params").split():
        for value in (0, -1, 1e-300, 1e9, 1e308, 2**62, "nan", "\ud800", None, []):
            before, keys = ask("kata-get-params"), json.dumps({"analysisPVLen": 3, name: value})
            is_accepted, text = server.execute(parse_request(f"kata-set-params {keys}"))
            assert "internal" not in text and (is_accepted or ask("kata-get-params") == before)
        ask("clear_board", "kata-set-param maxVisits 8", "kata-set-param analysisPVLen 15")
        ask("kata-search b")
