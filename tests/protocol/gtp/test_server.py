import re

import pytest
from support import tiny_model

from plyzero.engine.records.formats import read_records
from plyzero.protocol.gtp.framing import format_reply, parse_request
from plyzero.protocol.gtp.server import Server


def test_framing(server, replies):
    lines = ["\n", "# remark\n", " 7\tna\x01me # remark\r\n", "8 Name\n", "9\n", "quit\n", "name\n"]
    server.serve(lines)
    assert replies == [
        "=7 plyzero\n\n",
        "?8 unknown command: Name\n\n",
        "?9 unknown command: \n\n",
        "= \n\n",
    ]
    assert format_reply("", True, "a\n\nb\n") == "= a\n \nb\n\n"


def test_the_handshake_needs_no_engine():
    replies = []
    lines = [
        "protocol_version",
        "version",
        "known_command play",
        "known_command x",
        "list_commands",
    ]
    Server(None, replies.append).serve(lines)
    assert [replies[index] for index in (0, 2, 3)] == ["= 2\n\n", "= true\n\n", "= false\n\n"]
    assert {"genmove", "self-play", "mohex-self-play", "nn_ls"} < set(replies[4].split("\n"))


def test_showboard_has_mohexs_layout(ask):
    lines = ask("boardsize 4 3", "play b a1", "play WHITE A2", "showboard").split("\n")
    assert lines[:2] == ["", " "]
    assert re.fullmatch("  [0-9a-f]{16}", lines[2])
    assert lines[3:] == [
        "  a  b  c  d  ",
        " 1\\B  .  .  .\\1",
        "  2\\W  .  .  .\\2",
        "   3\\.  .  .  .\\3",
        "      a  b  c  d  ",
    ]


def test_a_game_is_played_to_its_end_and_taken_back(ask):
    empty = ask("komi 7.5", "undo", "showboard")
    assert ask("final_score") == "cannot score"
    moves = 0
    while ask(f"genmove {'bw'[moves % 2]}") != "resign":
        moves += 1
    assert ask("play w resign", "final_score") == ("B+" if moves % 2 else "W+")
    assert ask("genmove b") == ask("genmove w") == "resign"
    assert ask(*["undo"] * moves, "showboard") == empty


def test_nn_evaluate_has_mohexs_layout(ask):
    first, second, pairs = ask("play w d4", "play b b3", "play b c2", "nn_evaluate").split("\n")
    assert first == "boardsize:4, toplay:white"
    value = re.fullmatch(r"state_value:(\d\.\d\d); p, q are \(only moves p_i >=0.01\): ", second)
    assert float(value[1]) < 0.5
    assert re.fullmatch(r"([a-d]\d \d\.\d\d@\d\.\d\d ?)+", pairs)
    words = ask("play w a4", "nn_evaluate_actions").split()
    assert words[:8:2] == ["a1", "a2", "a3", "b1"] and len(words) == 24
    priors, replies = zip(*(map(float, word.split("@")) for word in words[1::2]), strict=True)
    assert sum(priors) == pytest.approx(1, abs=0.06)
    assert replies[priors.index(max(priors))] < 0.5  # q is the opponent's, and Black is winning


def test_networks_are_listed_and_loaded(ask, tmp_path):
    assert ask("nn_ls").split("\n")[3:] == ["hex"]
    shipped = ask("nn_evaluate")
    tiny_model().save(path := tmp_path / "my net.safetensors")
    assert ask(f"nn_load {path}") == ""
    assert ask("nn_load").split("\n")[1] == f"loaded neural net: {path}"
    assert ask("nn_evaluate") != shipped == ask("nn_load hex", "nn_evaluate")


def test_every_listed_parameter_can_be_sent_back(ask):
    listing = ask("param max_time 0.25", "param early_stop 0", "param")
    assert {"[string] max_time 0.25", "[bool] early_stop 0"} < set(listing.split("\n"))
    for line in listing.split("\n"):
        _, name, value = line.split()
        assert ask(f"param {name} {value}", f"param {name}") == value
    assert ask("param") == listing


def test_self_play_appends_different_games(ask, tmp_path):
    path, before = tmp_path / "games.txt", ask("showboard")
    reply = ask(f"self-play 6 {path}")
    records = read_records(path)
    assert reply == f"black won {sum(record.black_value == 1 for record in records)}/6"
    assert len({record.moves for record in records}) > 3
    assert ask("showboard") == before
    ask("play b a1", f"mohex-self-play b 6 {path}")
    added = read_records(path)[6:]
    assert [(r.moves[0], r.moves[1].colour) for r in added] == [((0, 0), 0)] * 6


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("play w b2", r"illegal move: white b2 \(occupied\)"),
        ("play w e1", "illegal move: e1 is not a cell of the 4x4 board"),
        ("play w swap", "illegal move"),
        ("play green a1", "must be color"),
        ("play b", "usage: play COLOUR MOVE"),
        ("genmove", "usage: genmove COLOUR"),
        ("undo 2", "usage: undo"),
        ("boardsize 33", "unacceptable size"),
        ("boardsize 5 x", "unacceptable size"),
        ("komi nan", "komi must be a number"),
        ("param max_tim 1", "did you mean max_time"),
        ("param max_time -1", "max_time must be a number from 0"),
        ("param max_time inf", "max_time must be"),
        ("param max_simulations 1.5", "whole number"),
        ("param early_stop maybe", "0 or 1"),
        ("nn_load nowhere", "no network nowhere"),
        ("nn_load old.pb", "TensorFlow"),
        (f"nn_load {__file__}", "not a plyzero weights file"),
        ("play w swap-pieces", "swap rule is off"),
        ("play-game a1 b1 a1", "occupied"),
        ("param_mohex max_gams 5", "did you mean max_games"),
        ("param_mohex lock_free 2", "0 or 1"),
        ("param_mohex move_select best", "one of count"),
        ("param_game game_time 60", "before the first move"),
        ("time_settings 10 x 0", "a time must be"),
        ("kgs-time_settings byoyomi 10", "MAIN PERIOD COUNT"),
        ("time_left b soon", "the time must be"),
        ("loadsgf nowhere.sgf", "cannot load file"),
        (f"loadsgf {__file__}", "cannot load file"),
        ("exec nowhere.htp", "cannot read"),
        ("mohex-values", "No previous search"),
        ("lz-analyze b often 5", "unknown analysis option"),
        ("self-play 0 games.txt", "number of games"),
        ("self-play 1 /nowhere/games.txt", "no folder /nowhere"),
    ],
)
def test_a_bad_command_names_the_cause_and_changes_nothing(server, ask, line, cause):
    def snapshot():
        return [ask(command) for command in ("showboard", "param", "nn_load", "time_left")]

    ask("play b b2")
    before = snapshot()
    succeeded, text = server.execute(parse_request(line))
    assert not succeeded and re.search(cause, text)
    assert snapshot() == before
