"""The benchmarks of speed, at sizes that measure nothing."""

import pytest
from support import FAIRY_STOCKFISH, STOCKFISH, katago
from support.benchmarks import rows_of

from benchmarks import endurance


@pytest.fixture(autouse=True)
def no_network_is_fetched(monkeypatch, tmp_path):
    monkeypatch.setenv("PLYZERO_NETWORKS", str(tmp_path))


def number(cell):
    return float(cell.split()[0].replace(",", "").rstrip("%"))


@pytest.mark.parametrize(
    ("part", "peer"),
    [
        *((part, "") for part in ("gtp-hex", "gomocup", "json", "page", "solver")),
        ("uci", "Stockfish"),
        ("usi", "Fairy-Stockfish"),
        ("review", "The bare network"),
        ("convert", "sgfmill"),
    ],
)
def test_interfaces(part, peer):
    if not (STOCKFISH and FAIRY_STOCKFISH):
        pytest.skip("Stockfish and Fairy-Stockfish are needed")
    paths = ("--stockfish", STOCKFISH, "--fairy-stockfish", FAIRY_STOCKFISH)
    row = rows_of("interfaces", part, "--small", "--turns", 1, *paths)[0]
    assert number(row[2]) > 0 < number(row[3])
    assert not peer or (row[4] == peer and number(row[5]) > 0)


def test_interfaces_from_a_cold_cache():
    game, bare = rows_of("interfaces", "first-start", "--game", "tictactoe")
    assert game[0] == "`tictactoe`" and number(game[1]) < number(game[2]) and number(bare[3]) > 0


def test_networks():
    (row,) = rows_of("networks", "hex", "--no-openvino", "--seconds", 0.001)
    assert number(row[1]) > 0 < number(row[2]) and row[3:] == ["", ""]


def test_integers():
    (row,) = rows_of("integers", "hex", "--positions", 32)
    assert row[1] == "32" and number(row[2]) <= number(row[3]) < 2


@pytest.mark.skipif(not katago.SMALLEST, reason="KataGo is not installed")
def test_searches():
    tiny = ("--boardsize", 9, "--visits", 4, "--turns", 1)
    (row,) = rows_of("searches", katago.SMALLEST, "--katago", katago.PROGRAM, *tiny)
    assert row[4] == "KataGo" and number(row[2]) > 0 < number(row[5])


def test_cores():
    (row,) = rows_of("cores", "hex", "--visits", 16, "--turns", 1, "--self-play", 0)
    assert number(row[2]) > 0 and 0 < number(row[5]) <= 100


def test_large_input():
    rows = rows_of("large-input", "--scale", 0.001)
    assert [row[1] for row in rows] == ["1", "1", "1", "8", *["10"] * 8]


def test_endurance(monkeypatch):
    monkeypatch.setattr(endurance, "PARTS", 3)
    monkeypatch.setattr(endurance, "MOST_GROWTH", 10)  # it is still compiling
    rows = rows_of("endurance", "--games", 10, "--size", 4, "--queries", 12)
    assert [number(row[2]) > 100 for row in rows] == [True, True]
