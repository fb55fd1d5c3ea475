import json
from contextlib import closing

import numpy as np
import pytest
from support import GNU_GO
from support.katago import differences, random_network, raw_outputs

from plyzero.engine.settings import Settings
from plyzero.protocol.clients.gtp import GtpProcess
from plyzero.protocol.gtp.dialects import GO
from plyzero.protocol.gtp.engine import Engine
from plyzero.protocol.gtp.framing import parse_request
from plyzero.protocol.gtp.server import Server

# Black has the five left columns and White the rest, each with a dead stone in it.
FINISHED = [f"b {c}{r}" for c in "E" for r in range(1, 10)] + ["b C3", "b C7", "b B5", "b J5"]
FINISHED += [f"w F{r}" for r in range(1, 10)] + ["w H3", "w H7", "w H5", "w H4", "w H6", "w A1"]


@pytest.fixture
def server(replies):
    return Server(lambda: Engine("go", "9", None, Settings(max_simulations=60)), replies.append, GO)


def refusal(server, line):
    succeeded, text = server.execute(parse_request(line))
    assert not succeeded
    return text


@pytest.mark.skipif(not GNU_GO, reason="needs GNU Go")
def test_fixed_handicaps_are_gnu_gos(ask):
    with closing(GtpProcess([GNU_GO, "--mode", "gtp"], 60)) as gnu_go:
        for side, count in [(9, n) for n in range(2, 10)] + [(7, 4), (19, 3), (19, 7)]:
            gnu_go.send(f"boardsize {side}")
            expected = gnu_go.send(f"fixed_handicap {count}").split()
            assert set(ask(f"boardsize {side}", f"fixed_handicap {count}").split()) == set(expected)


def test_handicap_stones_need_an_empty_board_and_cannot_be_undone(ask, server):
    for vertices in ("A1", "A1 A1", "A1 pass", "A1 Z9"):
        refusal(server, f"set_free_handicap {vertices}")
    assert "2 to 9" in refusal(server, "fixed_handicap 10")
    assert len(set(ask("place_free_handicap 12").split())) == 12
    assert refusal(server, "undo") == "cannot undo"
    assert refusal(server, "fixed_handicap 2") == "board not empty"
    assert "toplay:white" in ask("nn_evaluate")
    assert "HA[12]" in ask("printsgf")


def test_a_finished_game_is_passed_and_counted_without_its_dead_stones(ask):
    ask(f"set_position {' '.join(FINISHED)}", "param resign_below 0")
    assert sorted(ask("final_status_list dead").split()) == ["A1", "J5"]
    assert "C3" in ask("final_status_list alive").split("\n")
    assert ask("final_score") == "B+1.5"
    assert ask("komi 11", "final_score") == "W+2"
    assert ask("play b pass", "genmove w") == "pass"
    assert "RE[W+2]" in ask("printsgf")
    assert ask("kgs-genmove_cleanup b") != "pass"


def test_it_plays_on_when_the_opponent_passes_in_an_open_game(ask):
    assert ask("play b E5", "play w C3", "play b pass", "genmove w") not in ("pass", "resign")


def test_it_resigns_a_hopeless_game_but_not_a_young_one(ask):
    assert ask("komi 60", "genmove b") not in ("pass", "resign")
    ask("clear_board", *(f"play {stone}" for stone in FINISHED if stone != "b E5"))
    ask(*(f"play w {column}{row}" for column in "GH" for row in (1, 2, 8, 9)))
    assert ask("reg_genmove b") != "resign"
    assert ask("param resign_turns 1", "genmove b") == "resign"


def test_loadsgf_stops_before_the_move_and_takes_the_files_komi(ask, tmp_path):
    (path := tmp_path / "game.sgf").write_text("(;SZ[9]KM[3]AB[aa][bb];W[cc];W[dd];B[ee])")
    assert ask(f"loadsgf {path} 2", "printsgf").replace("\n", "") == path.read_text()
    assert ask("showboard").count("O") == 1
    assert "toplay:white" in ask("nn_evaluate")


def test_a_file_without_komi_is_played_with_the_last_one_but_does_not_gain_it(ask, tmp_path):
    (path := tmp_path / "game.sgf").write_text("(;SZ[9];B[ee])")
    assert ask("komi 200", f"loadsgf {path}", "printsgf").replace("\n", "") == path.read_text()
    assert ask("final_score").startswith("W+") and "KM[3]" in ask("komi 3", "printsgf")


def test_goguis_menu_names_only_commands_that_exist(ask):
    entries = ask("gogui-analyze_commands").split("\n")
    assert "dboard/Ownership/gogui-ownership" in entries
    assert {entry.split("/")[2].split()[0] for entry in entries} <= set(
        ask("list_commands").split()
    )
    assert [len(row.split()) for row in ask("gogui-ownership").split("\n")] == [9] * 9


def test_raw_outputs_of_our_own_network_follow_the_symmetry(ask):
    ask("play b B1")
    plain, turned = (raw_outputs(ask(f"kata-raw-nn {symmetry}")) for symmetry in (0, 6))
    for outputs in (plain, turned):
        assert np.flatnonzero(np.isnan(outputs["policy"])).size == 1
        assert np.nansum(outputs["policy"]) + outputs["policyPass"] == pytest.approx(1, abs=1e-3)
    assert 0 < differences(plain, turned)["whiteOwnership"] < 0.5
    assert ask("kata-raw-nn b all").count("whiteWin") == 8


def test_a_katago_network_plays_and_stays_when_another_fails_to_load(ask, server, tmp_path):
    (sound := tmp_path / "sound.bin.gz").write_bytes(random_network(15))
    (short := tmp_path / "short.bin.gz").write_bytes(random_network(15)[:-99])
    before = ask(f"nn_load {sound}", "kata-raw-nn 0")
    succeeded, text = server.execute(parse_request(f"nn_load {short}"))
    assert not succeeded and "ends too soon" in text
    assert ask("kata-raw-nn 0") == before
    assert ask("genmove b") not in ("pass", "resign")


@pytest.mark.parametrize("line", ["pass B9", "H2", "pass C5", "H8 B2"])
def test_a_lone_stone_in_finished_territory_is_dead(ask, line):
    walls = [f"{column}{row}" for row in range(1, 10) for column in "EF"]
    assert ask(f"play-game {' '.join(walls)} {line} pass pass", "final_score") == "B+1.5"
    assert set(ask("final_status_list dead").split()) == set(line.split()) - {"pass"}


def test_rules_are_chosen_by_name_or_as_json_and_outlast_the_game(ask, server):
    def rules(*commands):
        return json.loads(ask(*commands, "kata-get-rules"))

    assert (rules()["ko"], rules()["whiteHandicapBonus"]) == ("POSITIONAL", "0")
    japanese = rules("play b E5", "kata-set-rules Japanese")
    assert (japanese["ko"], japanese["scoring"]) == ("SIMPLE", "TERRITORY")
    assert "RU[Japanese]" in ask("clear_board", "fixed_handicap 2", "printsgf")
    assert rules("kgs-rules chinese")["ko"] == "POSITIONAL"
    assert rules("param rules new_zealand")["suicide"]
    assert rules(f"kata-set-rules {json.dumps(japanese)}") == japanese
    assert rules("kata-set-rule suicide true", "clear_board") == japanese | {"suicide": True}
    for line, cause in [
        ("kata-set-rules ancient", "choose from"),
        ("kata-set-rules {", "not valid JSON"),
        ("kata-set-rule ko spight", "ko must be one of"),
        ("kata-set-rule komi 5", "set it with `komi`"),
        ("kata-set-rules koSIMPLEscoreAREAkomi5", "set it with `komi`"),
        ("kata-set-rule colour red", "unknown rule"),
    ]:
        assert cause in refusal(server, line)
    assert rules() == japanese | {"suicide": True}


def test_a_file_is_counted_by_its_own_rules(ask, tmp_path):
    """Black has played two stones more, which only area scoring counts."""
    stones = "AB[ea:ei][cc][cg][be][db][dh]AW[fa:fi][hc][hg][he]"
    for name, score in (("Japanese", "B+0.5"), ("NZ", "B+2.5")):
        (tmp_path / "game.sgf").write_text(f"(;SZ[9]KM[6.5]RU[{name}]{stones};B[];W[])")
        assert ask(f"loadsgf {tmp_path / 'game.sgf'}", "final_score") == score


def test_it_does_not_run_out_a_lost_ladder(ask, tmp_path):
    stones = "AB[fn][pp][dd][qn]AW[en][fo][go][fm][cq];B[gn];W[hn];B[gm];W[gl]"
    (path := tmp_path / "ladder.sgf").write_text(f"(;SZ[19]KM[7.5]{stones})")
    assert ask(f"loadsgf {path}", "genmove b") != "H7"


def test_nine_stones_leave_white_little_hope(ask):
    outputs = raw_outputs(ask("boardsize 19", "komi 0.5", "fixed_handicap 9", "kata-raw-nn 0"))
    assert outputs["whiteWin"] < 0.05
