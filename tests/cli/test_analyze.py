import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from matplotlib.image import imread
from sgfmill import sgf_grammar

from plyzero.cli.analyze import analyze
from plyzero.engine.analysis.costs import Finding, Threshold
from plyzero.engine.analysis.review import Review, Reviewer
from plyzero.engine.analysis.review_reports import annotated_sgf, figures_of
from plyzero.engine.play.live_game import LiveGame
from plyzero.engine.play.opening_rules import SWAP_RULE
from plyzero.engine.records import sgf
from plyzero.engine.records.formats import read_records

# Black could finish at a4 with move 7, and lets White block there and win along the bottom.
BLUNDER = "(;GM[11]SZ[4]PB[\x1b[2J$\\]_$]PW[W];B[a1];W[b4];B[a2];W[c4];B[a3];W[d4];B[d1];W[a4])"
SWAPPED = "(;GM[11]AP[HexGui:0.10]SZ[4];B[b1];W[swap-pieces];B[b3];W[c2])"
SET_UP = "(;GM[11]SZ[4]AB[a1][a2][a3]AW[d1];B[a4])"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "games.sgf").write_text(BLUNDER + SWAPPED + SET_UP)
    return lambda *words: CliRunner().invoke(analyze, [*words, "--simulations", "60"])


def test_the_figures_name_the_blunder_and_the_better_move(run):
    result = run("games.sgf", "--json")
    figures = json.loads(result.stdout)
    blunder, swapped, set_up = figures["files"][0]["games"]
    assert figures["positions"] == 9 + 5 + 2 and "16 of 16 positions" in result.stderr
    assert blunder["black_win_rates"][6:] == [1, 0, 0]
    missed_win = {"number": 7, "colour": "black", "move": "d1", "before": 1, "after": 0, "loss": 1}
    assert missed_win | {"points": None, "better": ["a4"]} in blunder["mistakes"]
    losses = [mistake["loss"] for mistake in blunder["mistakes"]]
    assert losses == sorted(losses, reverse=True) and min(losses) >= 0.1
    assert swapped["moves"] == ["b1", "swap", "b3", "c2"]
    assert (set_up["best_moves"], set_up["mistakes"]) == (["a4", None], [])


def test_the_sgf_keeps_the_games_and_adds_rates_and_variations(run, tmp_path):
    result = run("games.sgf", "--out", "reviews", "--threshold", "99")
    assert "7  black   d1      100% >  0%  a4" in result.stdout and "\x1b" not in result.stdout
    written = tmp_path / "reviews" / "games.review.sgf"
    for before, after in zip(
        read_records(tmp_path / "games.sgf"), read_records(written), strict=True
    ):
        assert (before.moves, before.swap, before.black) == (after.moves, after.swap, after.black)
    tree = sgf_grammar.parse_sgf_collection(written.read_bytes())[0]
    assert all("SBKV" in node for node in list(sgf_grammar.main_sequence_iter(tree))[1:])
    while tree.children[0].children:
        tree = tree.children[0]
    played, better = (branch.sequence[0] for branch in tree.children)
    assert (played["B"], played["BM"], better["B"]) == ([b"d1"], [b"1"], [b"a4"])
    assert imread(written.with_suffix(".png")).std() > 0


def test_better_lines_go_on_beyond_their_first_move(run):
    figures = json.loads(run("games.sgf", "--games", "1", "--threshold", "0.1", "--json").stdout)
    (game,) = figures["files"][0]["games"]
    assert max(len(mistake["better"]) for mistake in game["mistakes"]) > 1


@pytest.mark.parametrize(
    ("moves", "rates", "flagged", "shown"),
    [
        ("d1 swap", (0.9, 0.9, 0.1), {1: (0.5, 0.1, [])}, [0.5, 0.1, 0.1]),
        ("a1 swap", (0.9, 0.2, 0.8), {1: (0.5, 0.2, []), 2: (0.8, 0.2, ["c1"])}, [0.5, 0.2, 0.8]),
        ("d1 c1", (0.9, 0.9, 0.9), {1: (0.5, 0.1, []), 2: (0.9, 0.1, ["swap"])}, [0.5, 0.1, 0.9]),
        ("a2 swap-sides", (0.9, 0.52, 0.52), {}, [0.5, 0.52, 0.52]),
    ],
)
def test_a_lopsided_opening_and_a_wrong_swap_decision_are_mistakes(moves, rates, flagged, shown):
    (record,) = read_records(Path(f"4x4 {moves}"))
    (line := LiveGame.of_record(record)).opening_rule = SWAP_RULE
    review = Review(record, line, [Finding(rate, (2,)) for rate in rates])
    figures = figures_of(review, Threshold())
    found = {m["number"]: (m["before"], m["after"], m["better"]) for m in figures["mistakes"]}
    assert (found, figures["black_win_rates"]) == (flagged, shown)
    opening = next(sgf.trees(annotated_sgf(review, Threshold(), 2))).root.children[0]
    assert len(opening.children) == 1 + (2 in flagged)


def test_a_review_adds_to_the_files_notes_and_skips_only_a_bad_game(run, tmp_path):
    notes = BLUNDER.replace(";W[d4];", "C[mine]XY[z];W[pass];W[d4](;").replace(
        "a4])", "a4])(;B[a4]C[hm]))"
    )
    (tmp_path / "games.sgf").write_text("(;GM[11]SZ[4];B[a1];W[a1])" + notes)
    result = run("games.sgf", "--json", "--no-swap")
    assert "skipped games.sgf, game 1: move 2" in result.stderr
    assert [game["number"] for game in json.loads(result.stdout)["files"][0]["games"]] == [2]
    line = next(sgf.trees((tmp_path / "games.review.sgf").read_text())).main_line()
    assert line[5].text("C").startswith("mine\n\nBlack's win rate") and line[5].text("XY") == "z"
    played, tried = line[7].children
    assert "A mistake" in played.text("C") and tried.text("C").startswith("hm\n\nThe search's")


def test_a_link_is_reviewed(run, tmp_path):
    link = "https://hexworld.org/board/#4c1,b1:sb3"
    assert f"{link}, game 1: Black against White, hex 4x4, 3 moves" in run(link).stdout
    assert read_records(tmp_path / "game.review.sgf")[0].swap == "pieces"


def test_the_same_command_goes_on_where_it_was_stopped(run, tmp_path, monkeypatch):
    def counted(reviewer, position, finding=Reviewer._finding):
        searched.append(position)
        if len(searched) == 20:
            raise KeyboardInterrupt
        return finding(reviewer, position)

    searched = []
    monkeypatch.setattr(Reviewer, "_finding", counted)
    assert run("games.sgf", "games.sgf", "--json").exit_code
    (first := tmp_path / "games.review.sgf").write_text("with my notes")
    figures = json.loads(run("games.sgf", "games.sgf", "--json").stdout)
    assert len(searched) == 2 * 16 + 1 and first.read_text() == "with my notes"
    assert [file["games"][0]["black_win_rates"][6:] for file in figures["files"]] == [[1, 0, 0]] * 2
    assert (tmp_path / "games-2.review.sgf").exists() and not list(tmp_path.glob(".*"))


def test_nothing_is_overwritten_unasked(run, tmp_path):
    (earlier := tmp_path / "games.review.sgf").write_text("mine")
    assert "give --force" in str(run("games.sgf").exception) and earlier.read_text() == "mine"
    assert run("games.sgf", "games.sgf", "--force", "--games", "3").exit_code == 0
    assert earlier.read_text() == (tmp_path / "games-2.review.sgf").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["games.sgf", "--games", "4"], "has no game 4: it holds 3"),
        (["games.sgf", "--games", "2-1"], "a range like 1-10"),
        (["games.sgf", "missing.sgf"], "cannot read missing.sgf"),
        (["games.sgf", "--model", "missing"], "no network missing"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(run, tmp_path, words, cause):
    assert cause in str(run(*words).exception)
    assert [path.name for path in tmp_path.iterdir()] == ["games.sgf"]
