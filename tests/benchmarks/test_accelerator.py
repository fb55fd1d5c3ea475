"""`python -m benchmarks accelerator`, rehearsed on the CPU."""

import json
import shutil
import subprocess
import sys

import pytest
from support import ROOT, SMALL_BOARD, TINY_RUN, tiny_model

from benchmarks import accelerator
from plyzero.models.training import TrainingConfig
from plyzero.selfplay.loop.folder import RunFolder


@pytest.fixture
def model(tmp_path):
    tiny_model().save(path := tmp_path / "tiny.safetensors")
    return path


def script(*arguments):
    command = [sys.executable, "-m", "benchmarks", "accelerator", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, cwd=ROOT)


def test_a_part_that_fails_costs_the_report_only_its_own_figures(tmp_path, model):
    tiny = ("--model", model, "--boardsize", 4, "--games", 8, "--seconds", 0.01, "--minutes", 9)
    chosen = ("--part", "loop", "--loop", "hex", "--loop", "noughts")
    result = script("report", file := tmp_path / "report.json", *tiny, *chosen)
    figures = json.loads(file.read_text())
    assert result.returncode == 1 and "these parts failed: loop, noughts\n" in result.stderr
    assert "convolution bfloat16" in figures["machine"]["forms"]
    assert figures["loop, hex"]["moves_per_s"] > 0 <= figures["loop, hex"]["device_idle_share"]


def test_a_report_that_runs_out_of_time_says_what_is_missing(tmp_path):
    result = script("report", file := tmp_path / "report.json", "--minutes", 0.001)
    assert result.returncode == 1
    assert json.loads(file.read_text())["training"] == {"error": "the time ran out"}


def test_training_goes_on_from_results_that_were_cut_into_parts(tmp_path, model, monkeypatch):
    monkeypatch.setattr(accelerator, "LARGEST_FILE", 20_000)
    monkeypatch.setattr(accelerator, "LAST_MATCH_MINUTES", 9)
    (config := tmp_path / "tiny.toml").write_text(TINY_RUN)
    run, first, second = (tmp_path / name for name in ("run", "first", "second"))

    def train(*arguments):
        arguments = (*arguments, "--minutes", 0.001, "--later-minutes", 1)
        accelerator.train.main(list(map(str, arguments)), standalone_mode=False)

    train(run, first, "--model", model, "--config", config)
    shutil.rmtree(run)
    assert (first / "state.safetensors.part001").exists()
    assert max(path.stat().st_size for path in first.glob("*.safetensors*")) == 20_000
    train(first, second)
    assert RunFolder(first).resume(SMALL_BOARD, TrainingConfig())[0].round == 2
    assert len(RunFolder(second).read_metrics()) == 2
