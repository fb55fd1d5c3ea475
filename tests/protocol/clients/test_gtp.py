import contextlib
import sys

import psutil
import pytest
from support import ROOT, SMALL_BOARD, wait_until

from plyzero.engine.errors import InputError
from plyzero.engine.games import Hex
from plyzero.engine.play.opening_rules import SWAP_RULE
from plyzero.engine.position import Position
from plyzero.protocol.clients.gtp import GtpPlayer
from plyzero.protocol.clients.program import Program
from plyzero.selfplay.match.fixtures import openings_for, round_robin
from plyzero.selfplay.match.players import RandomPlayer
from plyzero.selfplay.match.referee import Conditions, play_games


def records_against(fault, setup=(), board=SMALL_BOARD, openings=None, rule=None):
    command = [sys.executable, str(ROOT / "tests/support/fake_program.py"), fault]
    program = GtpPlayer(Program(command, setup, timeout=2 if fault == "hang" else 60))
    players = {"program": program, "random": RandomPlayer()}
    fixtures = round_robin(
        list(players),
        openings or openings_for(board, [], 0),
        1,
        conditions=Conditions(opening_rule=rule),
    )
    try:
        return [game.record for game in play_games(players, lambda: next(fixtures, None))]
    finally:
        program.close()
        assert not [p for p in psutil.Process().children() if command[1] in p.cmdline()]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("crash", "exited during `genmove b`; its last words: out of cheese"),
        ("hang", "no reply to `genmove b` within 2 s"),
        ("illegal", "(occupied)"),
        ("nonsense", "zz9 is not a cell"),
        ("refuse", "refused `genmove b`: no"),
    ],
)
def test_a_fault_forfeits_one_game_with_its_reason(fault, reason):
    as_black, as_white = records_against(fault)
    assert (as_black.ending, as_black.black_value) == ("forfeit", -1)
    assert reason in as_black.comment
    assert as_white.ending == "rules"


@pytest.mark.parametrize("fault", ["orphan", "orphan apart"])
def test_a_crash_that_leaves_a_child_is_reported_and_the_child_is_killed(fault):
    reason, _, child = records_against(fault)[0].comment.partition("; its last words: left ")
    assert reason.endswith("exited during `genmove b`")
    with contextlib.suppress(psutil.NoSuchProcess):
        wait_until(lambda: psutil.Process(int(child)).status() == psutil.STATUS_ZOMBIE, 10)


@pytest.mark.parametrize(
    ("board", "swap", "black"), [(SMALL_BOARD, "pieces", "random"), (Hex(3, 2), "sides", "program")]
)
def test_a_program_swaps_once_and_plays_on(board, swap, black):
    openings = iter([Position.start(board).play_text("b1")])
    record = records_against("", board=board, openings=openings, rule=SWAP_RULE)[1]
    assert (record.swap, record.black, record.ending) == (swap, black, "rules")


def test_a_swap_without_the_rule_forfeits():
    openings = iter([Position.start(SMALL_BOARD).play_text("b1")])
    assert "without the swap rule" in records_against("swap", openings=openings)[1].comment


def test_resigning_loses():
    record = records_against("resign")[0]
    assert (record.ending, record.black_value) == ("resignation", -1)


def test_a_flood_on_stderr_blocks_nothing():
    assert [record.ending for record in records_against("chatty")] == ["rules", "rules"]


def test_a_refused_set_up_command_stops_the_match():
    with pytest.raises(InputError, match="refused `levle 3`"):
        records_against("", ["levle 3"])
