import queue
import threading

import pytest
import shogi

from plyzero.engine.play.clock import Clock
from plyzero.engine.settings import Settings
from plyzero.protocol.usi.engine import UsiEngine
from plyzero.protocol.usi.server import UsiServer

ENTERED = "RB+P+P+P+P+P+P1/4K3G/7G1/9/9/9/9/9/4k4"
MATED = "4k4/4G4/4P4/9/9/9/9/9/4K4 w - 1"


class Gui:
    def __init__(self):
        self.commands, self.replies = queue.Queue(), queue.Queue()
        server = UsiServer(None, Settings(seed=1), self.replies.put)
        self.thread = threading.Thread(target=server.serve, args=[iter(self.commands.get, None)])
        self.thread.start()

    def ask(self, *commands, until="bestmove"):
        for command in commands:
            self.commands.put(command)
        said = []
        while not (said and said[-1].startswith(until)):
            said += self.replies.get(timeout=600).split("\n")
        return said


@pytest.fixture(scope="module")
def gui():
    gui = Gui()
    gui.ask("isready", until="readyok")
    yield gui
    gui.commands.put(None)
    gui.thread.join()


def test_the_handshake_of_shogidokoro(gui):
    greeting = gui.ask("usi", until="usiok")
    names = {line.split()[2] for line in greeting if line.startswith("option")}
    assert {"USI_Hash", "USI_Ponder", "MultiPV", "resign_below"} <= names and "Hash" not in names
    options = ("setoption name USI_Ponder value true", "setoption name USI_Hash value 190")
    assert gui.ask(*options, "isready", until="readyok") == ["readyok"]
    said = gui.ask("usinewgame", "position startpos moves 7g7f", "go btime 0 wtime 0 byoyomi 500")
    board = shogi.Board()
    for word in ("7g7f", *said[-1].split()[1::2]):
        assert shogi.Move.from_usi(word) in board.legal_moves
        board.push_usi(word)


@pytest.mark.parametrize(
    ("sfen", "score", "answer"),
    [
        ("4k4/9/4P4/9/9/9/9/9/4K4 b G 1", "mate 1", "G*5b"),
        ("4k4/9/9/9/9/9/4p4/9/4K4 w g 1", "mate 1", "G*5h"),
        ("4k4/9/4P4/9/9/9/9/9/9 b G 1", "mate 1", "G*5b"),  # as in a problem, with one king
        ("8k/6G2/8P/p8/9/9/9/9/K8 w G 1", "mate -2", "9d9e"),
        (f"{ENTERED} b RB 1", "mate 1", "win"),
        (MATED, "", "resign"),
    ],
)
def test_the_ends_of_a_game(gui, sfen, score, answer):
    *_, info, best = ["", *gui.ask(f"position sfen {sfen}", "go nodes 200")]
    assert best.startswith(f"bestmove {answer}") and score in info


def test_a_declaration_is_no_move_to_ponder_on(gui):
    *_, info, best = gui.ask(f"position sfen {ENTERED} w RB 1", "go nodes 200")
    assert "score mate -2" in info and "win" not in info + best


def test_it_resigns_only_if_asked_to(gui):
    lost = ("position sfen 4k4/9/9/9/9/9/9/9/4K4 w 2R2B4G4S 1", "go nodes 50")
    assert "resign" not in gui.ask(*lost)[-1]
    assert "resign" not in gui.ask("setoption name resign_below value 0.3", *lost)[-1]  # too early
    mated = ("position sfen 8k/6G2/8P/p8/9/9/9/9/K8 w G 1", "go nodes 50")
    assert gui.ask(*mated)[-1] == "bestmove resign"
    gui.ask("setoption name resign_below value 0", "isready", until="readyok")


def test_multipv_ranks_different_moves(gui):
    said = gui.ask("setoption name MultiPV value 3", "position startpos", "go nodes 100")
    gui.ask("setoption name MultiPV value 1", "isready", until="readyok")
    assert [line.split(" multipv ")[1][0] for line in said[-4:-1]] == ["1", "2", "3"]
    assert len({line.split(" pv ")[1][:4] for line in said[-4:-1]}) == 3


@pytest.mark.parametrize("end", ["ponderhit", "stop", "gameover lose"])
def test_pondering_goes_on_until_it_is_ended(gui, end):
    go = "go ponder btime 0 wtime 0 byoyomi 400"
    assert "bestmove" not in " ".join(gui.ask("position startpos", go, "isready", until="readyok"))
    assert not any("error" in line for line in gui.ask(end))


@pytest.mark.parametrize("limit", ["1000", "infinite"])
def test_a_mating_problem_is_declined(gui, limit):
    said = gui.ask("position startpos", f"go mate {limit}", until="checkmate")
    assert said == ["checkmate notimplemented"]


def test_a_position_may_extend_shorten_or_change_the_last_one(gui):
    start = "position sfen 4k4/9/9/4P4/9/9/9/9/4K4 b G 1 moves"
    for moves, mate in [
        ("5d5c 5a4a", ""),
        ("5d5c 5a4a 5i5h 4a5a", "G*5b"),
        ("5d5c", ""),
        ("5d5c 5a6a 5i4h 6a5a", "G*5b"),
        ("5i5h 5a4a 5h5i 4a5a", ""),
    ]:
        *said, best = gui.ask(f"{start} {moves}", "go nodes 5")
        assert "error" not in " ".join(said) and ("mate 1 " in said[-1]) == bool(mate)
        assert best.startswith(f"bestmove {mate}")


def test_no_move_is_made_in_a_refused_position(gui):
    error, _, best = gui.ask("position startpos moves 7g7f 7f7e", "go byoyomi 100")
    assert "7f7e" in error and best == "bestmove resign"


def test_the_clocks_are_read_as_usi_means_them():
    clocks = UsiEngine.clocks
    numbers = {"btime": 1000, "wtime": 0, "binc": 2000, "winc": 3000}
    assert clocks(None, numbers) == {0: Clock(3, 2), 1: Clock(3, 3)}
    first, second = clocks(None, {"btime": 60_000, "wtime": 0, "byoyomi": 10_000}).values()
    assert (first.time_for_move, second.time_for_move) == (70, 10)
    assert 8 < min(second.allowance(200, 0.3)) <= max(second.allowance(200, 0.3)) < 9.7
    assert clocks(None, {"btime": 5000, "wtime": 5000, "byoyomi": 0})[0] == Clock(5)
