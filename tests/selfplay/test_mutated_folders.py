"""Damaged weights, tables, settings, runs and matches are refused by name, or work."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, SMALL_BOARD, TINY_RUN
from support.mutations import (
    accepted_or_refused,
    mutated_json,
    mutated_tensors,
    mutated_text,
    written,
)

from plyzero.engine.games import make_game
from plyzero.models.catalogue import load_evaluator, load_model
from plyzero.models.training import TrainingConfig
from plyzero.protocol.web.curves import run_view
from plyzero.selfplay.loop.config import LoopConfig
from plyzero.selfplay.loop.folder import RunFolder
from plyzero.selfplay.loop.schedule import Schedule
from plyzero.selfplay.match.results import MatchResults
from plyzero.selfplay.match.tournament import summary

STORED = ROOT / "tests" / "stored"
TERMS = json.loads((STORED / "match-1/match.json").read_text())
RESULTS = (STORED / "match-1/results.jsonl").read_text()
METRICS = (STORED / "run-2/metrics.jsonl").read_text()


def mutated_lines(text):
    first, rest = text.split("\n", 1)
    odd_values = mutated_json(json.loads(first)).map(lambda row: f"{json.dumps(row)}\n{rest}")
    return odd_values | mutated_text(text)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mutated")


@given(mutated_tensors(STORED / "run-2/best.safetensors"))
def test_weights(folder, content):
    with accepted_or_refused(naming="w.safetensors"):
        model = load_model(str(written(folder / "w.safetensors", content)), SMALL_BOARD)
        assert model.params["stem"]["kernel"].dtype == "float32"


@given(mutated_tensors(STORED / "tictactoe-1.table"))
def test_tables(folder, content):
    with accepted_or_refused(naming="t.table"):
        table = load_evaluator(str(written(folder / "t.table", content)), make_game("tictactoe"))
        assert len(table.keys) == len(table.values)


@given(mutated_text(TINY_RUN + "[[stages]]\nboardsize = '3x3'\npositions = 10\nweight = 0.5\n"))
def test_settings(folder, text):
    with accepted_or_refused():
        config = LoopConfig().merged_with_file(written(folder / "run.toml", text))
        Schedule.of(config, None, False)
        assert (
            LoopConfig().merged_with_file(written(folder / "run.toml", config.to_toml())) == config
        )


@given(mutated_tensors(STORED / "run-2/state.safetensors"))
def test_a_runs_state(folder, content):
    run = RunFolder(shutil.copytree(STORED / "run-2", folder / "run", dirs_exist_ok=True))
    written(run.state, content)
    with accepted_or_refused(naming=str(run.path)):
        progress, trainer = run.resume(SMALL_BOARD, TrainingConfig())
        run.repair(progress)
        assert trainer.state.steps.shape == ()


@given(mutated_lines(METRICS))
def test_a_runs_metrics(folder, text):
    written(RunFolder(folder).metrics, text)
    assert "curves" in run_view(folder)


@given(mutated_lines(RESULTS), st.just(TERMS) | mutated_json(TERMS))
def test_a_matchs_folder(folder, results, terms):
    written(folder / "match.json", json.dumps(terms))
    written(folder / "results.jsonl", results)
    with accepted_or_refused(naming=str(folder)):
        entries = MatchResults(folder, TERMS).entries
        assert summary(entries, [p["name"] for p in TERMS["players"]])["games"] == len(entries)
