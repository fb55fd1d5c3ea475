import subprocess
import sys
import threading
from pathlib import Path

import pytest
from pygomo import EngineClient
from pygomo.protocol.models import BoardPosition, Move

from plyzero.engine.errors import InputError
from plyzero.engine.games import Gomoku
from plyzero.engine.position import Position
from plyzero.engine.settings import Settings
from plyzero.protocol.gomocup import brain as gomocup
from plyzero.protocol.gomocup import engine as gomocup_engine
from plyzero.protocol.gomocup.limits import ManagerLimits

PBRAIN = str(Path(sys.executable).with_name("pbrain-plyzero"))
SIDE = 8
PATIENCE = 300
# The brain can make six in a row at 3,0, and the opponent five at 4,2.
OVERLINE = [(x, 0, 1) for x in (0, 1, 2, 4, 5)] + [(x, 2, 2) for x in range(4)] + [(7, 7, 2)]


def board_of(stones):
    position = BoardPosition()
    for x, y, owner in stones:
        position.add_move(Move((x, y)), owner)
    return position


def test_pygomo_plays_the_real_process():
    client = EngineClient(PBRAIN, args=["--seed", "1"])
    client.connect()
    try:
        assert 'name="plyzero"' in client.about(PATIENCE)
        assert client.start(SIDE, PATIENCE)
        client.configure(max_node=40)
        position, reply = Position.start(Gomoku(SIDE, SIDE)), client.begin(PATIENCE)
        while not (position := position.play(reply.move.row * SIDE + reply.move.col)).is_over:
            position = position.play(action := position.legal_actions[0])
            assert not position.is_over, "it must block a row made in plain sight"
            reply = client.turn((action % SIDE, action // SIDE), PATIENCE)
        assert client.takeback(reply.move, PATIENCE) and client.restart(PATIENCE)
        for rule, expected in ((0, (3, 0)), (1, (4, 2))):
            client.set_rule(rule)
            assert client.board(board_of(OVERLINE), timeout=PATIENCE).move.to_tuple() == expected
        client.set_time(turn_time_ms=0)
        assert client.turn((7, 6), PATIENCE).move.to_tuple() != (7, 6)
        client.quit()
    finally:
        client.disconnect()


def test_end_stops_the_process_while_it_thinks():
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([PBRAIN], text=True, bufsize=1, **pipes) as process:
        process.stdin.write(f"START {SIDE}\r\nINFO timeout_turn 9999999\r\nBEGIN\r\n")
        assert process.stdout.readline() == "OK\n"
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.stdin.write("END\r\n")
        assert process.wait(PATIENCE) == 0


def talk(script):
    lines = []
    settings = Settings(use_solver=False, early_stop=False)
    gomocup.Brain(None, settings, lines.append).serve(script.split("|"))
    return lines


def answers(script):
    return [line for line in talk(script) if not line.startswith("MESSAGE")]


def test_bad_commands_are_answered_and_change_nothing():
    script = {
        "begin": "ERROR START must come first",
        "START 4": "ERROR unsupported size",
        "START 21": "ERROR unsupported size",
        "START x": "ERROR expected SIZE",
        f"info MAX_NODE 8|INFO folder C:\\a b|INFO|start {SIDE}": "OK",
        "FROBNICATE 1": "UNKNOWN",
        "TURN 8,0": "ERROR 8,0 is not on the board",
        "PLAY 1, 1": "1,1",
        "TURN 1,1": "ERROR 1,1 is occupied",
        "BOARD|0,0,3|2,2,1|DONE": "ERROR the field in 0,0,3",
        "INFO rule 2|TURN 2,2": "ERROR rule 2 is not supported",
        "INFO rule 0|INFO timeout_turn soon|TURN 2,2": "ERROR INFO timeout_turn takes",
        "INFO max_memory 83886080|TURN 2,2": "ERROR max_memory 83886080 is too little",
        "TURN 2,2": "ERROR max_memory",
        "INFO max_memory 0|TAKEBACK 2,2": "ERROR there is no stone on 2,2",
        "TAKEBACK 1,1": "OK",
        "BOARD|" + "".join(f"{x},0,2|" for x in range(5)) + "DONE": "ERROR the game is over",
    }
    replies = answers("|".join([*script, "END", "ABOUT"]))
    expected = list(script.values())
    assert [reply[: len(start)] for reply, start in zip(replies, expected, strict=True)] == expected


def test_the_node_limit_an_unordered_overline_and_swap2():
    six = "".join(f"{x},0,2|" for x in range(6)) + "".join(f"{x},2,1|" for x in range(4))
    _, message, _, *rest = talk(
        f"INFO rule 1|INFO max_node 24|START {SIDE}|BEGIN|BOARD|{six}DONE"
        "|SWAP2BOARD|DONE|SWAP2BOARD|3,3|0,0|3,4|DONE|SWAP2BOARD|3,3|DONE"
    )
    assert message.startswith("MESSAGE 24 simulations")
    five, opening, choice, refusal = (line for line in rest if not line.startswith("MESSAGE"))
    assert five == "4,2" and len(set(opening.split())) == 3 and refusal.startswith("ERROR")
    assert choice == "SWAP" or choice not in ("3,3", "0,0", "3,4")


def test_renju_shows_forbidden_points_and_avoids_them_in_any_order_of_stones():
    # Black's only block, at 3,0, is an overline.
    black = [(x, 0) for x in (0, 1, 2, 4, 5)] + [(3, 5)]
    white = [(3, y) for y in (1, 2, 3, 4)] + [(7, 7), (7, 5)]
    stones = "".join(f"{a},{b},1|{c},{d},2|" for (a, b), (c, d) in zip(black, white, strict=True))
    # Taken in this order, the opponent's fifth stone was a double three.
    fouled = "".join(f"{point},2|" for point in ("1,3", "2,3", "3,1", "3,2", "3,3"))
    fouled += "".join(f"{x},7,1|" for x in range(4))
    _, forbidden, move, five, yixins = answers(
        f"INFO rule 4|INFO max_node 8|START {SIDE}|YXBOARD|{stones}DONE|YXSHOWFORBID"
        f"|BOARD|{stones}DONE|BOARD|{fouled}DONE|INFO rule 2|YXBOARD|{stones}DONE|YXSHOWFORBID"
    )
    assert forbidden == yixins == "FORBID 0300." and five == "4,7"
    assert move != "3,0" and move[0].isdigit()


def test_swap2_takes_black_with_an_open_three_and_white_against_scattered_stones():
    offers = ("2,3|0,0|3,3|7,7|4,3", "0,0|3,3|7,7|3,4|0,7")
    script = "".join(f"|SWAP2BOARD|{stones}|DONE" for stones in offers)
    _, swap, move, taken = answers(f"INFO max_node 200|START {SIDE}{script}|TURN 3,4")
    assert swap == "SWAP" and move[0].isdigit() and move not in offers[1].split("|")
    assert taken == "ERROR 3,4 is occupied"


def test_a_move_is_made_in_time_even_if_the_engine_is_still_loading(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(gomocup_engine, "GomokuEngine", lambda *_: release.wait())
    monkeypatch.setattr(gomocup, "START_SECONDS", 0)
    four = "".join(f"{x},3,2|" for x in range(4))
    try:
        script = f"RECTSTART 9,7|INFO timeout_turn 100|BEGIN|BOARD|{four}DONE"
        script += f"|YXBLOCK|4,3|DONE|BOARD|{four}DONE"
        assert answers(script) == ["OK", "4,3", "4,3", "4,2"]
    finally:
        release.set()


def limits_of(**values):
    limits = ManagerLimits()
    for key, value in values.items():
        limits.note(key, str(value))
    return limits


def test_times_are_read_as_the_protocol_means_them():
    assert limits_of().allowance(200) is None
    assert limits_of(timeout_match=0, time_left=0).allowance(200) is None
    assert limits_of(timeout_match=9000, time_left=2**31 - 1).allowance(200) is None
    assert limits_of(timeout_turn=0).allowance(200) == (0, 0)
    assert limits_of(timeout_match=9000, time_left=-5).allowance(200) == (0, 0)
    usual, hard = limits_of(timeout_turn=1000, timeout_match=900_000).allowance(200)
    assert 0.8 < usual == hard < 1
    with pytest.raises(InputError, match="rule 3"):
        limits_of(rule=3).check()


def test_a_whole_game_fits_the_match_time_without_news_of_the_clock():
    limits, used = limits_of(timeout_turn=30_000, timeout_match=60_000), 0
    for empty in range(400, 0, -2):
        seconds = limits.allowance(empty)[1] + 0.01
        limits.charge(seconds)
        used += seconds
    assert 40 < used < 60


def test_yixin_boards_sequence_to_analyse_and_to_play():
    stones = "".join(f"{x},1,1|{x},{x + 3},2|" for x in range(3)) + "3,1,1|7,0,2|done"
    start = f"start {SIDE} {SIDE}"
    lines = talk(
        f"info show_detail 1|yxshowinfo|START {SIDE} {SIDE}|INFO max_node 40|INFO hash_size 512"
        f"|yxhashclear|{start}|yxboard|3,3,2|done|yxshowforbid|yxnbest 2|{start}|board|{stones}"
    )
    answered = [line for line in lines if not line.startswith("MESSAGE")]
    assert answered[:3] == ["OK", "OK", "FORBID ."] and answered[4:] == ["OK", "4,1"]
    assert [line[8:11] for line in lines if "visits" in line] == ["(1)", "(2)"]
