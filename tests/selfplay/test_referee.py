import itertools
import math
import time

import chess
import pytest
from support import SMALL_BOARD, position_of

from plyzero.engine.errors import InputError
from plyzero.engine.games import make_game
from plyzero.engine.games.go.rule_sets import RULE_SETS
from plyzero.engine.play.clock import Clock
from plyzero.engine.position import Position
from plyzero.engine.records import sgf
from plyzero.engine.records.chess.fen import position_from_fen
from plyzero.selfplay.match.adjudication import Adjudication
from plyzero.selfplay.match.opening_files import read_openings
from plyzero.selfplay.match.players import Player
from plyzero.selfplay.match.referee import Conditions, Fixture, play_fixture
from plyzero.selfplay.match.scoresheets import scoresheet

GO = make_game("go", 9)
# Black has five columns and White four. The stone on A5 is White's, and dead.
WALLS = [" ".join(f"{column}{row}" for row in range(1, 10)) for column in "EF"]
A5 = frozenset({(4, 0)})


class Fixed(Player):
    def __init__(self, score=math.nan):
        self._score = score

    def choose(self, position):
        self.score = self._score
        return position.legal_actions[0]


class Passer(Player):
    def __init__(self, dead, cleaning=""):
        self._dead, self._cleaning = dead, cleaning.split()

    def choose(self, position):
        return GO.pass_action

    def clean_up(self, position):
        return GO.parse_move(position.state, self._cleaning.pop() if self._cleaning else "pass")

    def dead_stones(self, position):
        return frozenset(cell for cell in self._dead if GO.stones(position.state)[cell])


def played(first, second, opening=None, **conditions):
    opening = opening or Position.start(SMALL_BOARD)
    fixture = Fixture(0, ("first", "second"), opening, Conditions(**conditions))
    return play_fixture(fixture, {"first": first, "second": second})


@pytest.mark.parametrize("text", ["60", "2+0.02", "40/60+0.5", "600+5x30", "0+25/300"])
def test_a_time_control_is_written_as_it_is_read(text):
    assert str(Clock.parse(text)) == text


@pytest.mark.parametrize("text", ["", "0", "0+1", "-5", "nan", "60+0x30", "60+5x0", "40/60+5x3"])
def test_any_other_is_refused(text):
    with pytest.raises(InputError, match="is no time control"):
        Clock.parse(text)


@pytest.mark.parametrize(
    ("control", "seconds", "fatal_move"),
    [
        ("1:00", 25, 3),
        ("10+4", 7, 3),
        ("2/10", 4.9, None),
        ("2/10", 5.1, 2),
        ("5+1x10", 9, None),
        ("5+3x10", 12, 4),
        ("0+3x10", 25, 2),
        ("0+3/10", 3.4, 3),
    ],
)
def test_the_flag_falls(monkeypatch, control, seconds, fatal_move):
    now = [0.0]

    class Slow(Fixed):
        def choose(self, position):
            now[0] += seconds
            return super().choose(position)

    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    game = played(Slow(), Fixed(), clocks={"first": Clock.parse(control)})
    assert (game.moves_made[0] if game.record.ending == "time" else None) == fatal_move
    assert f"C[{seconds:.3f} s]BL[" in sgf.dumps(scoresheet(game)).replace("\n", "")


@pytest.mark.parametrize("control", ["2+0.02", "40/2", "5/1+0.1", "10", "1+1x1"])
def test_a_long_game_of_the_hardest_moves_stays_within_the_clock(control):
    clock = Clock.parse(control)
    for _ in range(256):
        seconds = clock.allowance(200, 0.3)[1] + 0.01
        assert seconds < clock.time_for_move
        clock = clock.after_move(seconds)


@pytest.mark.parametrize(
    ("scores", "value", "plies"),
    [((-500, 500), -1, 4), ((5, 5), 0, 6), ((-500, 100), None, 0), ((-500, math.nan), None, 0)],
)
def test_adjudication_needs_both_players(scores, value, plies):
    game = played(*map(Fixed, scores), adjudication=Adjudication(2, 400, 3, 1, 10))
    assert game.is_adjudicated == (value is not None)
    assert value is None or (game.record.black_value, len(game.record.moves)) == (value, plies)


@pytest.mark.parametrize(
    ("black", "white", "result", "moves"),
    [
        (Passer(A5), Passer(A5), "B+1.5", 2),
        (Passer(A5, "A4 B5 A6"), Passer(()), "B+1.5", 9),
        (Passer(A5), Passer(()), "W+35.5", 4),
    ],
    ids=["agreed", "captured", "left alive"],
)
def test_dead_stones_are_agreed_on_or_played_out(black, white, result, moves):
    game = played(black, white, position_of(GO, WALLS[0], f"{WALLS[1]} A5"))
    (record,) = sgf.loads(text := sgf.dumps(scoresheet(game)))
    assert f"RE[{result}]" in text and sum(game.moves_made) == moves
    assert record.moves == game.record.moves


def test_showing_that_a_stone_is_dead_costs_no_territory():
    opening = position_of(GO, WALLS[0], f"{WALLS[1]} A5")
    agreed, captured = (
        played(Passer(A5, "A4 B5 A6"), white, opening, komi=6.5, rules=RULE_SETS["japanese"])
        for white in (Passer(A5), Passer(()))
    )
    assert sum(captured.moves_made) == 9 and captured.record.margin == agreed.record.margin == 3.5


@pytest.mark.parametrize("white", ["8", "N7", "B7", "1B6", "BB6", "B1B5", "NN6", "R7", "P7"])
@pytest.mark.parametrize("black", ["q7", "r7", "p7", "n7", "b7"])
def test_what_material_can_still_mate(white, black):
    board = chess.Board(f"7k/8/8/{black}/{white}/8/8/6K1 b - - 0 1")
    position = position_from_fen(game := make_game("chess"), board.fen())
    for colour, side in enumerate((chess.WHITE, chess.BLACK)):
        assert game.can_still_win(position.state, colour) != board.has_insufficient_material(side)


def test_a_flag_that_falls_against_a_bare_king_is_a_draw(monkeypatch, tmp_path):
    (path := tmp_path / "rook.epd").write_text("7k/8/8/8/8/8/8/R5K1 w - -")
    monkeypatch.setattr(time, "perf_counter", itertools.count(step=5).__next__)
    (opening,) = read_openings(path, make_game("chess"))
    record = played(Fixed(), Fixed(), opening, clocks={"first": Clock.parse("1")}).record
    assert record.black_value == 0 and "ran out of time" in record.comment
