"""What an earlier plyzero wrote must open whole. Add a file for each new version; change none."""

import json
import math
import shutil

import pytest
import safetensors.numpy
from click.testing import CliRunner
from support import ROOT, SMALL_BOARD, call_plyzero

from plyzero.cli.match import match
from plyzero.engine.errors import InputError
from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.engine.records import packed
from plyzero.engine.records.formats import read_records
from plyzero.engine.search.raw_evaluation import raw_evaluation_of
from plyzero.engine.support import batches
from plyzero.engine.support.tensors import HEADER_KEY, header_of
from plyzero.models.catalogue import load_evaluator
from plyzero.models.resnet import model
from plyzero.models.tabular import table
from plyzero.selfplay.learn import label_files, scores
from plyzero.selfplay.loop import folder
from plyzero.selfplay.loop.config import LoopConfig
from plyzero.selfplay.loop.pools import InlinePool
from plyzero.selfplay.loop.run import Run
from plyzero.selfplay.match import results

STORED = ROOT / "tests" / "stored"
WEIGHTS, GAMES = "run-2/checkpoints/round-000002.safetensors", "run-2/replay/round-000002-4x4.games"
STATE, TABLE = "run-2/state.safetensors", "tictactoe-1.table"
LABELS = "chess-1.labels"
TERMS = json.loads((STORED / "match-1/match.json").read_text())


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def test_every_present_version_has_a_stored_file():
    files = [path for path in STORED.rglob("*") if path.is_file()]
    stored = {(header.get("kind"), header.get("version")) for header in map(header_of, files)}
    formats = [packed.TENSORS, *(module.FORMAT for module in (model, table, folder, label_files))]
    assert {(item.kind, item.version) for item in formats} <= stored
    assert (STORED / f"match-{results.FORMAT_VERSION}").is_dir()


def test_weights_compute_what_they_did():
    position = Position.start(SMALL_BOARD).play_text("b2")
    opinion = raw_evaluation_of(position, load_evaluator(str(STORED / WEIGHTS), SMALL_BOARD))
    assert opinion.value == pytest.approx(0.00459, abs=0.0001)
    assert opinion.priors[:4] == pytest.approx([0.0682, 0.0659, 0.0666, 0.0669], abs=0.0001)
    assert opinion.action_values[:4] == pytest.approx(
        [-0.0764, -0.0813, -0.0974, -0.0635], abs=0.0002
    )


def test_a_table_finds_its_positions():
    game = make_game("tictactoe")
    opinion = raw_evaluation_of(Position.start(game), load_evaluator(str(STORED / TABLE), game))
    assert opinion.action_values[[0, 1]] == pytest.approx([0.3074, 0.0868], abs=0.0001)


def test_replay_data_keeps_its_games_and_their_search():
    first, *_ = records = read_records(STORED / GAMES)
    assert (len(records), sum(len(record.moves) for record in records)) == (25, 236)
    assert [move.action for move in first.moves] == [3, 1, 14, 5, 10, 2, 6]
    assert (first.black_value, first.policies[-1].argmax(), first.action_values[-1, 6]) == (1, 6, 1)


def test_labels_keep_their_positions_and_answers():
    file = label_files.LabelFile.at(STORED / LABELS)
    states, opinions = file.read(scores.ScoreCurve())
    state = batches.take(states, 40)
    assert (file.teacher, len(opinions.value)) == ("Stockfish 15.1, 3 lines at 500 nodes", 60)
    assert [file.game.letter_at(state, *cell) for cell in ((2, 3), (2, 5), (5, 5), (5, 7))] == [
        *"pnNP"
    ]
    moves = [file.game.format_move(state, action) for action in opinions.actions[40, :3]]
    assert moves == ["d2d4", "b1c3", "c2c4"] and opinions.value[40] == pytest.approx(
        0.1032, abs=1e-4
    )


def test_a_run_goes_on(copy):
    place = folder.RunFolder(copy / "run-2")
    run = Run(place, LoopConfig().merged_with_file(place.config))
    steps = int(run.trainer.state.steps)
    assert (run.progress.round, run.progress.games) == (2, 45) and steps and run.window.size
    assert run.progress.next_gate_round > 2 and place.ladder(place.read_metrics()).rounds == [0, 2]
    list(run.rounds(InlinePool(), math.inf, 1))
    assert place.ladder(place.read_metrics()).rounds == [0, 2, 3]
    assert [row["round"] for row in place.read_metrics()] == [1, 2, 3]
    assert run.trainer.state.steps > steps


@pytest.mark.parametrize(
    ("name", "first", "points"),
    [("match-1", "random", 1), ("match-1-searching", "playouts", 2), ("match-2", "playouts", 2)],
)
def test_another_plyzeros_match_reports_and_takes_no_more_games(copy, name, first, points):
    def contents():
        return {path: path.read_bytes() for path in (copy / name).rglob("[!.]*.*")}

    before = contents()
    command = [first, "random", "--boardsize=4", "--games=6", "--simulations=4", "--json"]
    result = CliRunner().invoke(match, [*command, f"--out={copy / name}"], catch_exceptions=False)
    figures = json.loads(result.stdout)
    assert (figures["games"], figures["players"][0]["points"]) == (2, points)
    assert "another version of plyzero" in result.stderr and contents() == before


@pytest.mark.parametrize(("more", "games"), [([], 2), (["--seed=1"], 4), (["--clock=99"], 4)])
def test_a_format_1_match_is_found_by_its_command_alone(copy, monkeypatch, more, games):
    monkeypatch.chdir(copy)
    (copy / "match-1").rename("match-0000aaaa")
    (copy / "match-1-searching").rename("match-0000bbbb")
    for first in ["random"] + ["playouts"] * (not more):
        command = [first, "random", "--boardsize=4", "--games=4", "--simulations=4", "--json"]
        result = CliRunner().invoke(match, command + more, catch_exceptions=False)
        assert json.loads(result.stdout)["games"] == games


def make_newer(path):
    header = json.dumps(header_of(path) | {"version": 99})
    safetensors.numpy.save_file(safetensors.numpy.load_file(path), path, {HEADER_KEY: header})


@pytest.mark.parametrize(
    ("name", "kind", "read"),
    [
        (WEIGHTS, "weights", lambda path: load_evaluator(str(path), SMALL_BOARD)),
        (TABLE, "table", lambda path: load_evaluator(str(path), make_game("tictactoe"))),
        (GAMES, "games", read_records),
        (LABELS, "labels", label_files.LabelFile.at),
    ],
)
def test_a_newer_file_is_refused_by_name(copy, name, kind, read):
    make_newer(copy / name)
    with pytest.raises(InputError, match=f"{name} has {kind} format version 99.*upgrade plyzero"):
        read(copy / name)


def test_newer_folders_are_refused_by_name_before_their_settings_are_read(copy):
    make_newer(copy / STATE)
    (copy / "run-2/config.toml").write_text("a_later_setting = 1")
    assert "run state format version 99" in call_plyzero("loop", copy / "run-2").stderr
    (copy / "match-1/match.json").write_text(json.dumps(TERMS | {"version": 99}))
    with pytest.raises(InputError, match=r"match\.json has match format version 99"):
        results.MatchResults(copy / "match-1", TERMS)
