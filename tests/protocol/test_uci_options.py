"""UCI's own options, with a stand-in for the Syzygy tables."""

import sys
from types import SimpleNamespace

import chess
import chess.syzygy
import pytest

from plyzero.engine.errors import InputError
from plyzero.engine.games import Chess
from plyzero.engine.games.chess.centipawns import centipawns_of
from plyzero.engine.games.chess.draws import usual_draw_chance
from plyzero.engine.records.chess.fen import position_from_fen
from plyzero.engine.settings import Settings
from plyzero.protocol.uci.engine import wdl_of
from plyzero.protocol.uci.server import UciServer
from plyzero.protocol.uci.syzygy import Tables

ROOK_ENDING = "8/8/8/4k3/8/8/8/KR6 w - - {} 90"


def test_scores_are_on_lc0s_scale():
    assert [centipawns_of(value) for value in (0, 0.5, -0.9, 1)] == [0, 89, -546, 12780]
    assert [wdl_of(0.2, 0.5), wdl_of(-0.8, 0.5)] == [(350, 500, 150), (0, 200, 800)]


def test_move_overhead_is_the_lag_margin():
    said = []
    server = UciServer(None, Settings(), said.append)
    server.serve(iter(["setoption name Move Overhead value 1500"]))
    server.commands["uci"]([])
    assert "lag_margin type string default 1.5\n" in said[-1]
    assert "Move Overhead type spin default 1500 min 0" in said[-1]


@pytest.fixture
def probe(tmp_path, monkeypatch):
    """The stand-in has a DTZ, for the side that is then to move, by the rook's square."""
    for name in ("KRvK.rtbw", "KRvK.rtbz"):
        (tmp_path / name).touch()

    def probe(fen, **dtzs):
        def probe_dtz(board):
            return dtzs[chess.square_name(chess.lsb(board.rooks))]

        prober = SimpleNamespace(add_directory=lambda _: 2, probe_dtz=probe_dtz)
        monkeypatch.setattr(chess.syzygy, "Tablebase", lambda: prober)
        position = position_from_fen(Chess(8, 8), fen)
        words = [f"b1{square}" for square in ("b2", "b3", "b4")]
        moves = [position.game.parse_move(position.state, word) for word in words]
        found = Tables(str(tmp_path)).probe(position, moves)
        return found and ([position.format(move) for move in found.best_moves], found.value)

    return probe


def test_the_tables_keep_the_result_and_make_progress(probe):
    assert probe(ROOK_ENDING.format(0), b2=-20, b3=-18, b4=0) == (["b1b3"], 1)
    assert probe(ROOK_ENDING.format(0), b2=0, b3=5, b4=0) == (["b1b2", "b1b4"], 0)
    assert probe(ROOK_ENDING.format(0), b2=9, b3=5, b4=3) == (["b1b2"], -1)
    assert probe(ROOK_ENDING.format(81), b2=-20, b3=-18, b4=0) == (["b1b3"], 1)
    assert probe(ROOK_ENDING.format(82), b2=-20, b3=-18, b4=0) == (["b1b3"], 0)
    assert probe("8/7p/8/4k3/8/8/8/KR6 w - - 0 1") is None


def test_what_is_missing_is_named(probe, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="missing or damaged"):
        probe(ROOK_ENDING.format(0))
    with pytest.raises(InputError, match="absent is not a folder"):
        Tables(str(tmp_path / "absent"))
    (tmp_path / "KRvK.rtbz").unlink()
    with pytest.raises(InputError, match=r"no \.rtbz tables"):
        Tables(str(tmp_path))
    monkeypatch.setitem(sys.modules, "chess.syzygy", None)
    with pytest.raises(InputError, match="extra 'syzygy'"):
        Tables(str(tmp_path))


@pytest.mark.parametrize("value", [-1, -0.4, 0, 0.9, 1])
def test_estimated_draws_follow_davidsons_model(value):
    draw = usual_draw_chance(Chess(8, 8).start(), value)
    win, loss = (1 + value - draw) / 2, (1 - value - draw) / 2
    assert draw == pytest.approx(0.45 * (win * loss) ** 0.5) and (draw > 0) == (abs(value) < 1)
