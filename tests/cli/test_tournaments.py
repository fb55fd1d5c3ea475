import datetime
import json
import math
import statistics

import chess.pgn
import pytest
from click.testing import CliRunner
from support import FAIRY_STOCKFISH, GNU_GO, SMALL_BOARD, STOCKFISH
from support.scripts import Script

from plyzero.cli.match import match
from plyzero.cli.play import play
from plyzero.cli.selfplay import selfplay
from plyzero.cli.tune import tune
from plyzero.engine.errors import InputError
from plyzero.engine.games.go.rule_sets import rules_named
from plyzero.engine.records.formats import read_records

needs_stockfish = pytest.mark.skipif(not (STOCKFISH and FAIRY_STOCKFISH), reason="no Stockfish")
POINTS = {"1-0": 1, "1/2-1/2": 0.5, "0-1": 0}
GO = ("--game=go", "--boardsize=9")


def output_of(command, *words):
    return CliRunner().invoke(command, list(map(str, words)), catch_exceptions=False).stdout


def figures_of(folder, *words):
    return json.loads(output_of(match, *words, "--json", f"--out={folder}"))


def games_in(folder):
    with (folder / "games.pgn").open() as file:
        games = list(iter(lambda: chess.pgn.read_game(file), None))
    assert not any(game.errors for game in games)
    return games


@needs_stockfish
def test_a_match_with_an_increment_against_stockfish(tmp_path):
    (book := tmp_path / "book.epd").write_text('4k3/8/8/8/8/8/8/QQ2K3 w - - id "won";\n')
    options = ("--game=chess", "--games=2", "--clock=5+0.1", f"--openings={book}")
    figures = figures_of(tmp_path, "engine", f"uci:{STOCKFISH},clock=3+0.2", *options)
    assert [player["forfeits"] for player in figures["players"]] == [0, 0]
    game = games_in(tmp_path)[1]
    assert game.end().board().is_checkmate()
    tags = [
        game.headers[tag] for tag in ("White", "Result", "WhiteTimeControl", "BlackTimeControl")
    ]
    assert tags == ["stockfish", "1-0", "3+0.2", "5+0.1"]
    date = datetime.datetime.strptime(game.headers["Date"], "%Y.%m.%d")
    assert (datetime.datetime.now() - date).days <= 1
    assert game.next().clock() == pytest.approx(3.2 - game.next().emt(), abs=0.002)


@needs_stockfish
def test_the_figures_are_those_of_an_independent_count_of_the_pgn(tmp_path):
    players = [f"uci:{STOCKFISH},Hash=1,Use NNUE=false,nodes={n},name={n}" for n in (400, 200)]
    options = ("--game=chess", "--games=12", "--resign", 2, 400, "--draw", 20, 3, 30)
    (ours,) = figures_of(tmp_path, *players, *options)["pairings"]
    games = sorted(games_in(tmp_path), key=lambda game: int(game.headers["Round"]))
    points = [abs((g.headers["White"] != "400") - POINTS[g.headers["Result"]]) for g in games]
    assert [ours[key] for key in ("wins", "draws", "losses")] == list(
        map(points.count, (1, 0.5, 0))
    )
    assert "adjudication" in {game.headers.get("Termination") for game in games}
    score = statistics.mean(points)
    # As the manual has it: pairs, with half a won and half a lost one added.
    pairs = 2 * [(a + b) / 2 for a, b in zip(points[::2], points[1::2], strict=True)] + [0, 1]
    mean = statistics.mean(pairs)
    count, z = 6 * mean * (1 - mean) / statistics.pvariance(pairs), 1.96
    reach = z * math.sqrt(z * z + 4 * count * score * (1 - score))
    bounds = [
        (2 * count * score + z * z + side) / (2 * (count + z * z)) for side in (-reach, reach)
    ]
    elos = [-400 * math.log10(1 / share - 1) for share in (score, *bounds)]
    assert [ours["score"], *ours["score_interval"]] == pytest.approx([score, *bounds])
    assert [ours["elo"], *ours["elo_interval"]] == pytest.approx(elos)


@needs_stockfish
def test_a_usi_program_plays_on_byo_yomi(tmp_path):
    word = f"usi:{FAIRY_STOCKFISH},nodes=500,clock=5+1x5"
    (pairing,) = figures_of(tmp_path, word, "random", "--game=shogi", "--games=2")["pairings"]
    assert pairing["wins"] == 2
    assert [read_records(path)[0].ending for path in tmp_path.glob("games/*")] == ["rules"] * 2


@needs_stockfish
def test_a_program_is_tuned_and_played_against(tmp_path):
    word = f"uci:{STOCKFISH},Hash=1,Use NNUE=false,nodes=100"
    options = ("--game=chess", "--games=2", "--resign", 1, 200, f"--out={tmp_path}")
    assert output_of(tune, word, "Skill Level=0:20", *options).startswith(f"{word},Skill Level=")
    assert "White wins." in output_of(play, word, "random", "--game=chess", "--seed=1")


def test_a_program_that_cannot_play_leaves_no_folder(tmp_path):
    word = Script(tmp_path, "gtp", {"boardsize": "? unacceptable size\n"}).word
    with pytest.raises(InputError, match="refused `boardsize 4`"):
        figures_of(tmp_path / "match", "random", word, "--boardsize=4")
    assert not (tmp_path / "match").exists()


def test_a_gauntlet_has_a_crosstable_and_one_file_of_results(tmp_path):
    words = ["random,name=a", 'random,name=b"\\x', "random,name=c", "--gauntlet", "--games=4"]
    words += [f"--boardsize={SMALL_BOARD.width}"]
    table = figures_of(tmp_path, *words)["crosstable"]
    assert [list(row) for row in table.values()] == [['b"\\x', "c"], ["a"], ["a"]]
    whole = (tmp_path / "games.pgn").read_text()
    (tmp_path / "games.pgn").write_text(whole[:-50])  # as after a crash
    assert f"{table['c']['a']['points']:g}/4" in output_of(match, *words, f"--out={tmp_path}")
    assert (tmp_path / "games.pgn").read_text() == whole
    tags = [game.headers for game in games_in(tmp_path)]
    points = sum(abs((each["White"] != "a") - POINTS[each["Result"]]) for each in tags)
    assert (len(tags), points) == (8, sum(cell["points"] for cell in table["a"].values()))


def test_a_go_program_is_told_the_rules_and_asked_for_dead_stones(tmp_path):
    rules = {"list_commands": "= kata-set-rules\n", "genmove": "= pass\n", "final": "= A9\n"}
    script = Script(tmp_path, "gtp", rules)
    (book := tmp_path / "book.txt").write_text("E5 A9\n")
    options = (*GO, "--games=2", "--rules=japanese", f"--openings={book}")
    figures_of(tmp_path, script.word, script.word, *options)
    (record,) = read_records(tmp_path / "games/00001.sgf")
    # Black has every point but its own stone's, and one prisoner.
    assert (record.rules, record.komi, record.margin) == (rules_named("japanese"), 6.5, 81 - 6.5)
    assert "TERRITORY" in script.heard("kata-set-rules")[-1] and "komi 6.5" in script.heard("komi")


@pytest.mark.skipif(not GNU_GO, reason="no GNU Go")
def test_gnu_go_need_not_capture_to_win(tmp_path):
    gnu_go = f"{GNU_GO} --mode gtp --level 0 --chinese-rules --positional-superko --seed 1"
    (pairing,) = figures_of(tmp_path, gnu_go, "random", *GO, "--games=2")["pairings"]
    assert pairing["wins"] == 2


@pytest.mark.parametrize("name", ["games.sgf", "games.games"])
def test_self_play_keeps_its_rules(tmp_path, name):
    output_of(selfplay, tmp_path / name, *GO, "--games=1", "--simulations=2", "--rules=japanese")
    assert read_records(tmp_path / name)[0].rules == rules_named("japanese")
