import json

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.image import imread

from plyzero.cli.analyze import analyze
from plyzero.engine.analysis import review
from plyzero.engine.records import sgf

# With five stones Black stays far ahead, though it plays twice in the very corner.
HANDICAP = "(;GM[1]SZ[9]KM[0.5]HA[5]AB[cc][gc][cg][gg][ee];W[eg];B[aa];W[ge];B[ia];W[ec])"
# Black has five columns, with a dead stone in them, and White has four.
COUNTED = "(;GM[1]SZ[9]KM[0.5]AB[ea:ei][ba:bi]AW[fa:fi][ha:hi][ae]PL[B];B[];W[])"
EVEN = "E5 C4 G4 E7 F7 D6 E3 F8 G8 E8 C3 B3 D4 C5 C2 B2 G7 E6 F6 G9 H9 F9 H8 D5 E4 C1 D1 B1 D2 A4"


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(text, *words, simulations=16, name="game.sgf"):
        (tmp_path / name).write_text(text)
        words = [name, "--simulations", str(simulations), *words]
        return CliRunner().invoke(analyze, words, catch_exceptions=False)

    monkeypatch.chdir(tmp_path)
    return run


def game_of(result):
    return json.loads(result.stdout)["files"][0]["games"][0]


def test_a_handicap_games_blunders_are_given_in_points(run, tmp_path):
    game = game_of(run(HANDICAP, "--json"))
    leads, blunders = game["black_leads"], {m["number"]: m for m in game["mistakes"]}
    assert len(leads) == 6 and min(leads) > 10 and np.shape(game["territory"]) == (9, 9)
    for number in (2, 4):
        points = blunders[number]["points"]
        assert points == game["points_lost"][number - 1] >= 3 and blunders[number]["better"]
        assert points == pytest.approx(leads[number - 1] - leads[number], abs=0.02)
    mean = (blunders[2]["points"] + blunders[4]["points"]) / 2
    assert game["mean_losses"]["black"]["opening"] == pytest.approx(mean, abs=0.02)
    node = next(sgf.trees((tmp_path / "game.review.sgf").read_text())).main_line()[2]
    assert "A mistake: Black loses" in node.text("C") and node.text("BM") == "1"
    assert float(node.text("SBKS")) == pytest.approx(leads[2], abs=0.06)
    assert imread(tmp_path / "game.review.png").std() > 0
    assert "2  black   A9  " in (text := run(HANDICAP, "--force").stdout) and "lead after" in text


@pytest.mark.parametrize("option", ["--threshold=99", "--points=900"])
def test_either_threshold_decides_when_it_is_given(run, option):
    assert "No mistakes." in run(HANDICAP, option).stdout


@pytest.mark.parametrize("simulations", [16, 100])
def test_the_mover_gains_nothing_on_average(run, simulations):
    words = ("--json", "--game", "go", "--boardsize", "9")
    game = game_of(run(EVEN, *words, simulations=simulations, name="game.moves"))
    for figures in (game["black_win_rates"], game["black_leads"]):
        assert np.mean(np.diff(figures) * np.resize([1, -1], 30)) < 0


@pytest.mark.filterwarnings("error:constrained_layout")
def test_a_counted_game_ends_with_its_count_and_territory(run, tmp_path):
    game = game_of(run(COUNTED + "(;GM[11]SZ[4];B[a1])(;GM[1]SZ[9])", "--json"))
    assert (game["black_leads"][-1], game["black_win_rates"][-1]) == (8.5, 1)
    assert game["result"] == "Black wins by 8.5 points"
    assert game["territory"] == [[1] * 5 + [-1] * 4] * 9
    marks = next(sgf.trees((tmp_path / "game.review.sgf").read_text())).main_line()[-1].properties
    assert (len(marks["TB"]), len(marks["TW"])) == (27, 18) and "ae" in marks["TB"]


def test_a_review_that_is_stopped_among_its_second_looks_keeps_them(run, tmp_path, monkeypatch):
    def counted(search, position, found, look=review.second_look):
        looked.append(position.ply)
        if len(looked) == 2:
            raise KeyboardInterrupt
        return look(search, position, found)

    looked = []
    monkeypatch.setattr(review, "second_look", counted)
    assert run(HANDICAP).exit_code
    (tmp_path / "game.review.sgf").write_text("an earlier review")
    assert run(HANDICAP, "--force").exit_code == 0
    assert looked[1] == looked[2] and len(set(looked)) == len(looked) - 1
