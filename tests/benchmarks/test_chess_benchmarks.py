import pytest
from support import STOCKFISH
from support.benchmarks import rows_of

from benchmarks.__main__ import benchmarks
from plyzero.cli.process import invoke
from plyzero.engine.games import Chess
from plyzero.engine.position import Position

pytestmark = pytest.mark.skipif(not STOCKFISH, reason="no Stockfish")


def test_two_queens_win_their_ending():
    given = ("KQQvK", "--stockfish", STOCKFISH, "--games", 1, "--nodes", 200)
    assert rows_of("chess-endings", *given)[0][:2] == ["KQQvK", "1 of 1"]


def test_a_programs_openings_are_legal_and_distinct(capsys):
    given = [f"uci:{STOCKFISH}", "--count", "2", "--plies", "3", "--nodes", "200"]
    invoke(benchmarks, "benchmarks", ["program-openings", *given])
    _, first, second = capsys.readouterr().out.splitlines()
    position = Position.start(Chess(8, 8))
    for word in first.split():
        position = position.play_text(word)
    assert first != second and len(position.moves) == 3
