import json
import shutil
import sys

import numpy as np
import pytest
import safetensors.numpy
from click.testing import CliRunner
from support import ROOT, SMALL_BOARD, tiny_model

from plyzero.cli.label import label
from plyzero.cli.train import train
from plyzero.engine.errors import ForfeitError, InputError
from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.engine.search.batching import evaluate
from plyzero.engine.support import batches
from plyzero.engine.support.files import exclusive_folder
from plyzero.engine.support.tensors import HEADER_KEY, header_of
from plyzero.models.resnet.model import Model
from plyzero.selfplay.learn import label_files, scores, sources
from plyzero.selfplay.learn.label_set import LabelSet
from plyzero.selfplay.learn.labelling import Labeller
from plyzero.selfplay.learn.opinions import UNLISTED, Labelled, examples_from
from plyzero.selfplay.learn.scores import ScoreCurve, Scores
from plyzero.selfplay.learn.starts import random_starts
from plyzero.selfplay.learn.teachers import ProgramTeacher

STOCKFISH = shutil.which("stockfish") or shutil.which("stockfish", path="/usr/games")
TINY = ("--blocks", 1, "--channels", 8, "--batch-size", 16)


def figures(command, *arguments):
    words = [*map(str, arguments), "--seed", "0", "--cores", "1", "--json"]
    return json.loads(CliRunner().invoke(command, words, catch_exceptions=False).stdout)


@pytest.fixture
def labelled(tmp_path, monkeypatch):
    monkeypatch.setattr(label_files, "LABELS_A_FILE", 512)
    tiny_model(1).save(teacher := tmp_path / "teacher.safetensors")
    flags = (
        "--teacher",
        teacher,
        "--model",
        teacher,
        "--boardsize",
        4,
        "--out",
        tmp_path / "labels",
    )
    return lambda positions, *more: figures(label, *flags, "--positions", positions, *more)


def everything_in(folder, held_out=False):
    files = LabelSet([folder]).files
    return batches.concatenate([file.read(ScoreCurve(), held_out) for file in files])


def test_files_hold_the_teachers_answers_and_the_same_command_adds_others(labelled, tmp_path):
    assert labelled(1024)["new"] == 1024
    first = everything_in(folder := tmp_path / "labels")
    states, opinions = batches.take(first, slice(-128, None))
    expected = evaluate(SMALL_BOARD, tiny_model(1).evaluator(), states)
    np.testing.assert_allclose(opinions.value, expected.value, atol=1e-6)
    best = np.where(states.labels == 0, expected.logits, -np.inf).argmax(1)
    np.testing.assert_array_equal(opinions.actions[:, 0], best)

    assert labelled(1024)["new"] == 0 and labelled(2048)["new"] == 1024
    both, held_out = everything_in(folder), everything_in(folder, held_out=True)
    assert batches.length(both) + batches.length(held_out) == 2048 > batches.length(both)
    later = both.states.labels[batches.length(first) :]
    assert (later[:500] != first.states.labels[:500]).any(1).mean() > 0.5
    with exclusive_folder(folder), pytest.raises(InputError, match="in use"):
        labelled(4096)
    with pytest.raises(InputError, match="labels for hex, not for go"):
        figures(label, "--teacher", "go", "--game", "go", "--out", folder)


def test_training_passes_labels_through_a_window_that_is_smaller(labelled, tmp_path, monkeypatch):
    labelled(4096)
    monkeypatch.setattr(sources, "WINDOW_BYTES", 250_000)
    monkeypatch.setattr(sources, "LABELS_A_ROUND", 256)
    sizes, sample = [], sources.ReplayWindow.sample
    monkeypatch.setattr(
        sources.ReplayWindow, "sample", lambda *a: sizes.append(a[0].size) or sample(*a)
    )
    command = (tmp_path / "labels", *TINY, "--out", out := tmp_path / "student.safetensors")
    first, last = figures(train, *command, "--steps", 1), figures(train, *command, "--epochs", 2)
    assert last["steps"] == -(-2 * last["positions"] // 16) and 512 < max(sizes) < 2048
    assert last["held_out_q_loss"] < first["held_out_q_loss"] / 2
    again = figures(train, *command, "--epochs", 2)
    assert again["held_out_policy_loss"] == last["held_out_policy_loss"]
    assert Model.load(out, SMALL_BOARD).provenance["teacher"] == "teacher.safetensors"


def test_labels_that_come_during_training_are_found(labelled, tmp_path):
    labelled(512)
    labels, random = LabelSet([tmp_path / "labels"]), np.random.default_rng(0)
    labels.next_file(random)
    labelled(1536)
    assert (
        sum(batches.length(labels.next_file(random)[1]) for _ in range(3))
        == labels.positions
        > 1024
    )


@pytest.mark.parametrize(
    ("name", "number"),
    [("parents", 30_000), ("moves", 99), ("ends", -1), ("actions", 16), ("value", np.nan)],
)
def test_a_damaged_file_is_named(labelled, tmp_path, name, number):
    labelled(128)
    (path,) = (tmp_path / "labels").glob("*.labels")
    arrays, header = safetensors.numpy.load_file(path), json.dumps(header_of(path))
    arrays[name][5] = number
    safetensors.numpy.save_file(arrays, path, {HEADER_KEY: header})
    with pytest.raises(InputError, match=rf"{path.name} is damaged.*out of range"):
        everything_in(path)


def test_the_curve_is_fitted_to_results():
    random = np.random.default_rng(0)
    leads = random.normal(0, 500, 20_000)
    results = np.where(random.uniform(-1, 1, len(leads)) < np.tanh(leads / 350), 1, -1)
    assert ScoreCurve.fitted(np.stack([leads, results], 1)).scale == pytest.approx(350, rel=0.08)
    assert ScoreCurve.fitted(np.zeros((0, 2))) == ScoreCurve()


def test_scores_become_targets():
    actions = np.array([[3, 1, 2], [5, 6, 7], [0, UNLISTED, UNLISTED]])
    points = np.array([[100.0, 80, -200], [30_000, 30_000, 9000], [-30_000, 0, 0]])
    mates = np.array([[0, 0, 0], [1, 7, 0], [-2, 0, 0]])
    opinions = ScoreCurve(200).opinions(Scores(actions, points, mates))
    shown = np.interp(opinions.value[0], np.linspace(0, 1, 11), scores.calibration())
    assert shown == pytest.approx(np.tanh(0.5), abs=0.005) and opinions.value[2] < -0.95
    assert np.all(np.diff(opinions.action_values[:2, :3]) < 0)  # a nearer mate is better still
    states = batches.stack([Position.start(SMALL_BOARD).state] * 3)
    examples = examples_from(SMALL_BOARD, Labelled(states, opinions), 0.0)
    np.testing.assert_allclose(examples.policy.sum(1), 1, atol=1e-3)
    np.testing.assert_array_equal(examples.policy.argmax(1), [3, 5, 0])
    assert examples.policy[0, 1] == pytest.approx(0.29, abs=0.01) and examples.policy[2, 0] == 1
    unlisted = np.delete(examples.action_values[0], actions[0])
    assert (
        2 <= np.isfinite(unlisted).sum() <= 5 and np.nanmax(unlisted) < examples.action_values[0, 2]
    )


class Unreliable:
    """Plays the first empty cell. It leaves some moves unscored, resigns, and crashes: now and
    then, and always after one opening."""

    calls = 0

    def advise(self, position, lines, nodes):
        self.calls += 1
        if self.calls % 61 == 0 or position.moves[:1] == ((0, 5),):
            raise ForfeitError("exited")
        score = np.nan if position.ply == 3 else 10.0 * position.ply
        return [] if position.ply > 9 else [(position.legal_actions[0], score, 0)]


def test_only_scored_moves_become_labels_and_a_crash_ends_only_its_game():
    random, teacher = np.random.default_rng(0), ProgramTeacher([Unreliable()], "it", 2, 1)
    labeller = Labeller(SMALL_BOARD, teacher, random_starts(SMALL_BOARD, random), random)
    labels = [labeller.next_labels(None) for _ in range(12)]
    plies = np.array([len(line.moves) for each in labels for line in each.lines])
    assert set(plies) == {0, 1, 2, 4, 5, 6, 7, 8, 9}
    scored = np.concatenate([each.answers.scores[:, 0] for each in labels])
    np.testing.assert_array_equal(scored, 10 * plies)


def test_a_folder_that_has_no_labels_yet_says_so(tmp_path):
    with exclusive_folder(folder := tmp_path / "labels"), pytest.raises(InputError, match="yet"):
        figures(train, folder, "--minutes", 1, "--out", tmp_path / "student.safetensors")


@pytest.mark.skipif(not STOCKFISH, reason="needs Stockfish")
def test_stockfish_labels_and_teaches(tmp_path):
    teacher = (
        "--teacher",
        f"uci:{STOCKFISH},name=Fish",
        "--game",
        "chess",
        "--nodes",
        300,
        "--lines",
        3,
    )
    figures(label, *teacher, "--out", folder := tmp_path / "labels", "--positions", 1600)
    states, opinions = everything_in(folder)
    worth = np.array([0, 1, 3, 3, 5, 9, 0])[np.abs(states.board)]
    assert np.corrcoef((np.sign(states.board) * worth).sum(1), opinions.value)[0, 1] > 0.3
    out = tmp_path / "student.safetensors"
    first, last = (
        figures(train, folder, *TINY, "--out", out, "--steps", n, "--force") for n in (1, 200)
    )
    assert last["policy_loss"] < first["policy_loss"] - 0.1
    assert figures(train, *teacher, *TINY, "--out", out, "--steps", 201)["steps"] == 201
    model = Model.load(out, make_game("chess"))
    assert model.provenance["teacher"] == "Fish, 3 lines at 300 nodes" and model.calibration


@pytest.mark.parametrize(
    ("program", "game", "cause"),
    [
        ("uci:no-such-program", "chess", "program that can be run"),
        (f"uci:{sys.executable} -c pass", "chess", "does not start"),
        (f"gomocup:{sys.executable} -c pass", "hex", "not for hex"),
        (f"gtp:{sys.executable} {ROOT}/tests/support/fake_program.py", "hex", "no scores"),
    ],
)
def test_a_program_that_cannot_teach_gets_one_line(tmp_path, program, game, cause):
    size = ["--boardsize", 4] * (game == "hex")
    with pytest.raises(InputError, match=cause):
        figures(label, "--teacher", program, "--game", game, *size, "--out", tmp_path / "labels")
    assert not list(tmp_path.glob("labels/*.labels"))


def test_a_silent_teacher_is_waited_for_as_long_as_asked(tmp_path):
    silent = f"uci:{sys.executable} -c input(input())"
    with pytest.raises(InputError, match=r"no reply to `uci` within 0\.5 s"):
        figures(label, "--teacher", silent, "--game", "chess", "--timeout", 0.5, "--out", tmp_path)
