import io
import re

from click.testing import CliRunner
from rich.console import Console

from plyzero.cli.play import play
from plyzero.cli.terminal_board import board_text
from plyzero.cli.terminal_game import Seat, TerminalGame
from plyzero.engine.games import make_game
from plyzero.engine.play.live_game import LiveGame
from plyzero.engine.position import Position
from plyzero.engine.records.formats import read_records
from plyzero.engine.search.evaluators import PlayoutEvaluator
from plyzero.selfplay.match.players import RESIGN, Player


def played(*arguments, typed=""):
    result = CliRunner().invoke(
        play, list(map(str, arguments)), input=typed, catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.stdout


def test_two_people_are_asked_again_after_bad_input(tmp_path):
    typed = "undo\nb2\nb2\n\x1b[2J\n\na1\nundo\na2\nb1\nc1\nB3\n"
    text = played("human", "human", "--game", "tictactoe", "--out", tmp_path / "a.sgf", typed=typed)
    for complaint in ("no move of yours", "(occupied)", "?[2J is not a cell", "Type a move"):
        assert complaint in text
    assert "\x1b" not in text and text.count("[X]") == 3 and text.endswith("Black wins.\n")
    (record,) = read_records(tmp_path / "a.sgf")
    assert LiveGame.of_record(record).words() == ["B2", "A2", "B1", "C1", "B3"]


def test_a_person_plays_the_engine_with_a_hint_and_an_undo(tmp_path):
    options = ("--boardsize", 7, "--level", 1, "--time", 0.05, "--out", tmp_path / "a.sgf")
    text = played(*options, typed="hint\na1\nundo\nd4\nresign\n")
    assert "Hint: " in text and text.count("2. White plays") == 2
    assert text.endswith("White wins by resignation.\n")
    (record,) = read_records(tmp_path / "a.sgf")
    assert (record.black, record.white, len(record.moves)) == ("human", "plyzero level 1", 2)


def test_the_engine_swaps_a_strong_opening_and_a_person_may_swap(tmp_path):
    options = ("--boardsize", 7, "--level", 7, "--swap", "--out", tmp_path / "a.sgf")
    assert "Black's stone on d3 became White's on c4" in played(*options, typed="d3\n")
    assert "2. White> swap" in played("engine", "human", *options, typed="swap\n")
    assert [record.swap for record in read_records(tmp_path / "a.sgf")] == ["pieces"] * 2


def test_games_are_added_to_the_file_whether_finished_or_not(tmp_path):
    options = ("--game", "connect4", "--out", tmp_path / "a.sgf")
    played("random", "random", *options)
    assert played("random", "human", *options, typed="4\n").endswith("was not finished.\n")
    finished, left = read_records(tmp_path / "a.sgf")
    assert finished.positions()[-1].is_over and (left.black_value, len(left.moves)) == (None, 3)


def test_a_persons_pass_does_not_let_the_engine_end_the_game_by_the_rules_count():
    class Resigner(Player):
        def choose(self, position):
            self.could_end = position.play_text("pass").is_over
            return RESIGN

    seats = [Seat("human", None), Seat("other", other := Resigner())]
    line = LiveGame.after(Position.start(make_game("go", 2)).play_text("pass"))
    TerminalGame(line, seats, Resigner, PlayoutEvaluator).run()
    assert not other.could_end


def test_a_coloured_board_has_stones_of_two_colours_and_marks_the_last():
    line = LiveGame.after(Position.start(make_game("hex", 7)).play(0).play(1))
    console = Console(file=io.StringIO(), force_terminal=True, color_system="256", no_color=False)
    console.print(text := board_text(line, has_colour=True))
    assert "●  (●)" in text.plain
    assert all(f"38;5;{ink};48;5;137m●" in console.file.getvalue() for ink in (16, 231))


def test_two_people_open_renju_by_swap2_and_see_a_forbidden_point(tmp_path):
    typed = "h8 a1 j8 add-two a3 k10 swap a5 k9 a7 k8 resign".replace(" ", "\n")
    text = played("human", "human", "--game", "renju", "--swap2", typed=typed)
    for said in ("Place 3 stones", "Place 1 stone ", "Type swap, add-two or a move"):
        assert said in text
    assert "the first now has Black" in text and "black K8 (a double three)" in text
    assert re.search(r" 8 (\s+\.){7}\s+X\s+X\s+\*", text) and "A star marks" in text
