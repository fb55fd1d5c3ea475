"""python-chess's engine client against the real process."""

import random

import chess
import chess.engine
import pytest
from chess.engine import Limit, Mate, Wdl
from support import PLYZERO, run_plyzero

from plyzero.engine.records.formats import read_records
from plyzero.engine.search.mates import LONG_SEARCH

MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"
MATE_IN_TWO = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"  # Morphy's problem: the key gives up the rook


@pytest.fixture(scope="module")
def engine():
    with chess.engine.SimpleEngine.popen_uci([*PLYZERO, "--seed", "1"], timeout=400) as engine:
        engine.ping()
        yield engine


def test_it_wins_a_whole_game_on_the_clock(engine):
    board, dice = chess.Board(), random.Random(0)
    # A clock that never cuts a search short gives the same game at any speed.
    limit = Limit(white_clock=3600, black_clock=3600, white_inc=1, black_inc=1, nodes=300)
    while not board.is_game_over(claim_draw=True):
        board.push(engine.play(board, limit).move)
        if not board.is_game_over(claim_draw=True):
            board.push(dice.choice(list(board.legal_moves)))
    assert board.outcome(claim_draw=True).winner == chess.WHITE


def test_it_ponders_and_moves_whether_or_not_the_expected_reply_comes(engine):
    board = chess.Board()
    limit = Limit(white_clock=3600, black_clock=3600, nodes=300)
    for is_expected in (True, False, True, False):
        result = engine.play(board, limit, ponder=True)
        assert result.move in board.legal_moves
        board.push(result.move)
        assert result.ponder in board.legal_moves
        board.push(next(m for m in board.legal_moves if (m == result.ponder) == is_expected))
    assert engine.play(board, Limit(white_clock=20, black_clock=20)).move in board.legal_moves


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    ("fen", "moves", "key"), [(MATE_IN_ONE, 1, "a1a8"), (MATE_IN_TWO, 2, "a1a6")]
)
def test_it_finds_mates(engine, fen, moves, key, mirrored):
    board = chess.Board(fen).mirror() if mirrored else chess.Board(fen)
    for seed in range(2, 8):
        engine.analyse(chess.Board(), Limit(nodes=1))  # so that no tree is kept
        info = engine.analyse(board, Limit(nodes=LONG_SEARCH + 100), options={"seed": seed})
        assert info["score"].relative == Mate(moves)
        assert info["pv"][0].uci() == key.translate(str.maketrans("186", "813") if mirrored else {})


def test_an_endless_analysis_reports_lines_until_it_is_stopped(engine):
    only = [chess.Move.from_uci(word) for word in ("a2a3", "h2h4", "b1c3")]
    with engine.analysis(chess.Board(), multipv=2, root_moves=only) as analysis:
        second = next(info for info in analysis if info.get("multipv") == 2)
    assert second["pv"][0] in only and second["nodes"] > 1
    assert analysis.wait().move in only


def test_draws_are_an_outcome_of_their_own(engine):
    def analysed(fen, *moves):
        only = list(map(chess.Move.from_uci, moves)) or None
        options = {"UCI_ShowWDL": True}
        return engine.analyse(chess.Board(fen), Limit(nodes=300), options=options, root_moves=only)

    assert analysed(MATE_IN_ONE)["wdl"].relative == Wdl(1000, 0, 0)
    stalemate = analysed("7k/8/8/6Q1/8/8/8/K7 w - - 0 1", "g5g6")
    assert stalemate["wdl"].relative == Wdl(0, 1000, 0)
    assert stalemate["score"].relative.score() == 0
    fifty_moves_near = analysed("r3k3/8/8/8/8/8/8/1R2K3 w - - 97 90")
    assert fifty_moves_near["wdl"].relative.draws > 100
    assert analysed("3rk3/p7/8/8/8/8/P7/2R1K3 w - - 0 60")["wdl"].relative.draws > 400
    start = analysed(chess.STARTING_FEN)
    assert 150 < start["wdl"].relative.draws < 200 and start["wdl"].relative.total() == 1000
    assert start["depth"] <= start["seldepth"] < 40 and start["tbhits"] == 0
    assert "wdl" not in engine.analyse(chess.Board(), Limit(nodes=5))


@pytest.mark.parametrize(
    ("fen", "castling"),
    [("4k3/7p/8/8/8/8/P7/4K2R w K - 0 1", "e1h1"), ("1rk5/p7/8/8/8/8/7P/4K3 b q - 0 1", "c8b8")],
)
def test_in_chess960_the_king_takes_its_rook(engine, fen, castling):
    board, move = chess.Board(fen, chess960=True), chess.Move.from_uci(castling)
    assert engine.play(board, Limit(nodes=20), root_moves=[move]).move == move
    board.push(move)
    assert engine.play(board, Limit(nodes=20)).move in board.legal_moves


def test_settings_are_options(engine):
    assert engine.options["move_select"].var == ["count", "value", "bound", "estimate"]
    limit = Limit(nodes=500)
    info = engine.analyse(
        chess.Board(), limit, options={"max_simulations": 7, "exploration": "2.5"}
    )
    assert info["nodes"] <= 7 < engine.analyse(chess.Board(), limit)["nodes"]
    assert engine.play(chess.Board(), Limit(time=0.05)).move in chess.Board().legal_moves


def test_it_moves_on_in_a_draw_that_nobody_claimed(engine):
    board = chess.Board()
    for word in ["Nf3", "Nf6", "Ng1", "Ng8"] * 2:
        board.push_san(word)
    for drawn in (board, chess.Board("k7/8/8/8/8/8/8/KB6 w - - 0 1")):
        assert engine.play(drawn, Limit(nodes=10)).move in drawn.legal_moves


def test_bad_input_is_named_and_every_go_gets_an_answer():
    lines = [
        *("nonsense", "setoption name Hsah value 1", "setoption name level value 99"),
        *("position startpos moves e2e5", "go nodes 5", "position fen 8/8 w"),
        *(f"position fen {MATE_IN_ONE} moves a1a8", "go nodes 5"),
        *(f"unknown words position fen {MATE_IN_ONE}", "joho go infinite"),
    ]
    result = run_plyzero("uci", stdin="\r\n".join(lines))
    causes = ("nonsense", "did you mean Hash", "level must be", "white e2e5", "8 ranks")
    assert [cause for cause in causes if cause not in result.stdout] == []
    answers = [line.split()[1] for line in result.stdout.splitlines() if "bestmove" in line]
    assert (answers, result.returncode) == (["0000", "0000", "a1a8"], 0)


def test_gtp_and_the_terminal_call_the_first_player_white(tmp_path):
    moves = "play w f2f3\nplay b e7e5\nplay w g2g4\nplay b d8h4\nfinal_score\n"
    assert run_plyzero("--game", "chess", stdin=moves).stdout.split()[-1] == "B+"
    typed, path = "f2f3\ne7e5\ng2g4\nd8h4\n", tmp_path / "game.pgn"
    shown = run_plyzero("play", "human", "human", "--game", "chess", "--out", path, stdin=typed)
    assert "1. White>" in shown.stdout and "Black wins" in shown.stdout
    assert "2. g4 Qh4# 0-1" in path.read_text()
    assert read_records(path)[0].black_value == -1


@pytest.mark.parametrize("greeting", ["uci", "usi"])
def test_only_a_first_line_changes_the_protocol(greeting):
    said = run_plyzero(stdin=f"\ufeff{greeting}\r\nquit\r\n").stdout
    assert said.startswith("id name plyzero") and said.endswith(f"{greeting}ok\n")
    assert "? unknown command" in run_plyzero(stdin=f"name\n{greeting}\n").stdout
    assert "? unknown command" in run_plyzero("--game", "hex", stdin=f"{greeting}\n").stdout
