"""Files of openings, as other match runners take them."""

from support import ROOT

from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.selfplay.match.opening_files import read_openings

SAMPLES = ROOT / "tests" / "faults"


def test_c_gomoku_clis_joined_points():
    openings = read_openings(SAMPLES / "gomoku-openings.txt", make_game("gomoku"))
    cells = [[divmod(move.action, 15) for move in opening.moves] for opening in openings]
    assert cells == [[(7, 7), (8, 8), (7, 9)], [(6, 6), (7, 7), (5, 7)]]


def test_an_epd():
    (opening,) = read_openings(SAMPLES / "openings.epd", chess := make_game("chess"))
    played = Position.start(chess).play_text("e2e4").play_text("e7e5")
    assert opening.digest() == played.digest()
