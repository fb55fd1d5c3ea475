import errno
import itertools
import math
import os
import re
import time
import tomllib
from dataclasses import replace

import jax
import numpy as np
import pytest
from support import ROOT, SMALL_BOARD, TINY, TINY_RUN, tiny_model

from plyzero.engine.errors import InputError
from plyzero.engine.games import Hex
from plyzero.models.resnet.architecture import Architecture
from plyzero.models.resnet.model import Model
from plyzero.models.training import DivergenceError
from plyzero.selfplay.loop import gate
from plyzero.selfplay.loop import run as run_module
from plyzero.selfplay.loop.config import LoopConfig
from plyzero.selfplay.loop.folder import RunFolder
from plyzero.selfplay.loop.pools import InlinePool
from plyzero.selfplay.loop.run import Run
from plyzero.selfplay.loop.schedule import Schedule


def config_of(text="", base=TINY_RUN):
    return LoopConfig().merged(tomllib.loads(base)).merged(tomllib.loads(text))


def advance(path, rounds=1, text="", start=None):
    run = Run(RunFolder(path), config_of(text), start)
    list(run.rounds(InlinePool(), math.inf, rounds))
    return run


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def test_everything_resumes(tmp_path):
    before = advance(tmp_path, 3)
    after = Run(RunFolder(tmp_path), config_of())
    assert after.progress == before.progress
    assert after.progress.round == 3 and after.trainer.state.steps > 0
    assert after.random.random() == before.random.random()
    for arrays in (
        lambda run: run.trainer.state,
        lambda run: run.window.examples(SMALL_BOARD),
    ):
        jax.tree.map(np.testing.assert_array_equal, arrays(after), arrays(before))


def test_a_run_repeats_whatever_the_clock_says(tmp_path, monkeypatch):
    monkeypatch.setattr(run_module, "FIRST_RATING_STEPS", 1)
    monkeypatch.setattr(run_module, "FIRST_GATE_STEPS", 500)
    runs = []
    for name, tick in (("warm", 0.001), ("compiling", 1000)):
        monkeypatch.setattr(time, "monotonic", itertools.count(0, tick).__next__)
        (tmp_path / name).mkdir()
        runs.append(advance(tmp_path / name, 7, "[gate]\nbest_plays = true\nthreshold = 0.5"))
    for arrays in (lambda run: run.trainer.state, lambda run: run.best.params):
        jax.tree.map(np.testing.assert_array_equal, *map(arrays, runs))
    first, second = (
        {row["round"]: (row["matches"], "promoted" in row) for row in rows if "matches" in row}
        for rows in (run.folder.read_metrics() for run in runs)
    )
    assert first == second and len(first) > 3
    assert [contends for _, contends in first.values()] == [number > 2 for number in first]


@pytest.mark.parametrize(
    ("setting", "promoted", "matches"),
    [
        ("threshold = 0.0", True, 1),
        ("threshold = 1.0\ngames = 40", False, 1),
        ("enabled = false", True, 0),
    ],
)
def test_the_gate_decides_what_is_best(tmp_path, setting, promoted, matches):
    run = advance(tmp_path, text=f"[gate]\n{setting}")
    assert run.progress.metrics["promoted"] == promoted
    assert run.folder.best.read_bytes() == run.folder.checkpoint(int(promoted)).read_bytes()
    assert len(list(run.folder.checkpoints.iterdir())) == 2
    assert len(list(run.folder.gating.iterdir())) == matches


def test_a_full_disk_at_any_write_loses_at_most_that_round(tmp_path, monkeypatch):
    advance(tmp_path)
    for allowed in range(5):  # games, checkpoint, gating games, state, best
        run = Run(RunFolder(tmp_path), config_of("[gate]\nthreshold = 0.0"))
        before, results = run.progress.round, iter([None] * allowed)

        def fsync(descriptor, results=results):
            if next(results, "full"):
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(os, "fsync", fsync)
            list(run.rounds(InlinePool(), math.inf, 1))
        assert not list(tmp_path.rglob("*.partial"))
        resumed = Run(RunFolder(tmp_path), config_of())
        folder, progress = resumed.folder, resumed.progress
        assert progress.round == before + (allowed == 4)
        assert [row["round"] for row in folder.read_metrics()] == [*range(1, progress.round + 1)]
        assert folder.best.read_bytes() == folder.checkpoint(progress.best_round).read_bytes()
        in_window = [part.name for part in resumed.window.parts]
        assert sorted(path.name for path in folder.replay.iterdir()) == sorted(in_window)


def test_a_diverging_run_stops_and_keeps_its_weights(tmp_path):
    folder = advance(tmp_path).folder
    before = contents(tmp_path)
    with pytest.raises(DivergenceError):
        advance(tmp_path, text="[training]\nlearning_rate = 1e30")
    assert all(path.read_bytes() == before[path] for path in (folder.best, folder.state))


def test_stages_grow_the_board_and_the_network(tmp_path, monkeypatch):
    monkeypatch.setattr(gate, "proves_stronger", lambda *_: (False, []))
    text = "[network]\nblocks = 2\n[[stages]]\nboardsize = 3\npositions = 200\nblocks = 1\n"
    start = replace(tiny_model(), provenance={"games": 1000})
    run = advance(tmp_path, 4, text + "[gate]\nenabled = false", start)
    last = Model.load(run.folder.checkpoint(4), SMALL_BOARD)
    boards = [row["board"] for row in run.folder.read_metrics()]
    assert (boards[0], boards[-1]) == ("3x3", "4x4")
    assert Model.load(run.folder.checkpoint(0), SMALL_BOARD).architecture == TINY
    assert last.architecture == Architecture(2, 8)
    assert last.provenance["games"] == 1000 + run.progress.games


@pytest.mark.parametrize(("inherited", "keeps_all"), [(0, False), (10**6, True)])
def test_only_a_young_network_forgets_its_first_games(tmp_path, inherited, keeps_all):
    start = replace(tiny_model(), provenance={"positions": inherited})
    run = advance(tmp_path, 4, "[replay]\nwindow = 100_000\n[gate]\nenabled = false", start)
    assert (run.window.size == run.progress.positions) == keeps_all


def test_smaller_boards_stay_in_the_mix():
    schedule = Schedule.of(LoopConfig(), None, False)
    assert schedule.mix_at(0) == {Hex(5, 5): 1}
    late = {game.width: share for game, share in schedule.mix_at(10**7).items()}
    assert late == pytest.approx({5: 0.1 / 3, 7: 0.1 / 3, 9: 0.1 / 3, 11: 0.9})
    assert Schedule.of(LoopConfig(), TINY, True).step_at(0)[:3] == (Hex(11, 11), TINY, math.inf)


def test_stages_share_the_mix_by_their_weights():
    stages = "".join(
        f"[[stages]]\nboardsize = {n}\nweight = {w}\n" for n, w in ((2, 0), (3, 1), (5, 3))
    )
    config = config_of("[replay]\nearlier_sizes_share = 1\n" + stages)
    assert Schedule.of(config, None, False).mix_at(0) == {Hex(3, 3): 0.25, Hex(5, 5): 0.75}


def test_the_rate_falls_once_over_a_time_that_is_given_in_several_starts(tmp_path, monkeypatch):
    clock, shares, gates = [0], [], []
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(Run, "_train", lambda _, share: shares.append(share) or {})
    monkeypatch.setattr(Run, "_gate", lambda *_: gates.append(len(shares)) or {})
    monkeypatch.setattr(Run, "_rounds", lambda *_: 100)  # so that no other gate falls due
    collect = InlinePool.collect

    def in_five_seconds(*given):
        results = collect(*given)
        clock[0] += 5
        return results

    monkeypatch.setattr(InlinePool, "collect", in_five_seconds)
    for later in (30, 20, 0, 0):
        run = Run(RunFolder(tmp_path), config_of())
        list(run.rounds(InlinePool(), clock[0] + (10 if later else 20), later_seconds=later))
    assert shares == pytest.approx([n / 8 for n in range(1, 9)] + [0.25, 0.5, 0.75, 1])
    assert gates == [8, 12]


COMMENTED = """\
# my experiment
boardsize = 4  # small
[gate]
games = 4  # quick
[[stages]]
# the warm-up
boardsize = 3
"""


@pytest.mark.parametrize(
    "change",
    [
        "boardsize = 7",
        "seed = 3\n[gate]\ngames = 6\n[replay]\nreuse = 2",
        "[[stages]]\nboardsize = 2\n[[stages]]\nboardsize = 3\nweight = 2",
    ],
)
def test_changing_a_setting_keeps_the_comments(tmp_path, change):
    folder, config = RunFolder(tmp_path), config_of(change, COMMENTED)
    folder.config.write_text(COMMENTED)
    folder.save_config(config)
    assert LoopConfig().merged_with_file(folder.config) == config
    assert re.findall("#.*", folder.config.read_text()) == re.findall("#.*", COMMENTED)


def test_any_stages_can_replace_any_others():
    one = "[[stages]]\nboardsize = 3\n"
    texts = ["", "stages = []", one, one * 3, "stages = [{boardsize = 2}, {boardsize = 5}]"]
    for before, after in itertools.product(texts, repeat=2):
        config = config_of(after)
        for text in (before, config_of(before).to_toml()):
            assert config_of(base=config.written_into(text)) == config


def test_someone_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "best.safetensors").write_text("mine")
    with pytest.raises(InputError, match="not a run"):
        advance(tmp_path)
    assert contents(tmp_path) == {tmp_path / "best.safetensors": b"mine"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bordsize = 5", "unknown setting 'bordsize'; did you mean boardsize"),
        ("[gate]\ntreshold = 0.5", r"in \[gate\]: unknown setting 'treshold'"),
        ("[gate]\nthreshold = 55", "threshold must be a number from 0 to 1"),
        ("[selfplay]\nsimulations = 2.5", "simulations must be a whole number"),
        ("[training]\nlearning_rate = nan", "learning_rate must be"),
        ("[stages]\nboardsize = 5", r"\[\[stages\]\]"),
        ("gate = 3", "must be a table"),
        ("[[stages]]\nboardsize = 3\nblocks = 9", "not shrink"),
        ("[[stages]]\nboardsize = 33", "unacceptable size"),
    ],
)
def test_bad_settings_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Schedule.of(config_of(text), None, False)


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.toml")), ids=lambda p: p.name)
def test_shipped_configurations_are_valid_and_survive_saving(path):
    config = LoopConfig().merged_with_file(path)
    assert Schedule.of(config, None, False).steps[-1].game == config.board()
    assert config_of(base=config.to_toml()) == config


def test_the_released_configurations_keep_their_purposes():
    from_scratch, carried_on = (
        LoopConfig().merged_with_file(ROOT / "configs" / f"hex-{name}.toml")
        for name in ("gpu", "hopper")
    )
    steps = Schedule.of(from_scratch, None, False).steps
    assert from_scratch.gate.enabled and steps[0].ends_at > 0
    assert steps[-1].architecture == Architecture(10, 128)
    assert len(Schedule.of(carried_on, Architecture(16, 64), True).mix_at(0)) == 9
