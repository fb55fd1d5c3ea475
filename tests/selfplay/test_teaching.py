import json
import signal
from copy import deepcopy
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from click.testing import CliRunner
from support import SMALL_BOARD, position_of, running, tiny_model, wait_until

from plyzero.cli.train import train
from plyzero.engine.errors import InputError
from plyzero.engine.games import Go, colour_sign
from plyzero.engine.position import Position
from plyzero.engine.records.formats import write_records
from plyzero.engine.records.record import GameRecord
from plyzero.engine.search.evaluators import Evaluation
from plyzero.engine.search.scores import scores_of
from plyzero.engine.support import batches
from plyzero.engine.support.files import exclusive_file
from plyzero.models.catalogue import load_evaluator
from plyzero.models.resnet.model import Model
from plyzero.models.training import Trainer
from plyzero.selfplay.learn.labelling import Labeller
from plyzero.selfplay.learn.lines import LineTree
from plyzero.selfplay.learn.opinions import Labelled, examples_from, opinions_of
from plyzero.selfplay.learn.starts import random_starts, recorded_starts
from plyzero.selfplay.learn.teachers import NetworkTeacher

SHAPE = ["--blocks", "1", "--channels", "8", "--batch-size", "16", "--boardsize", "4"]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class LikesBlackAndLowCells:
    def __call__(self, game, states, key):
        logits = jnp.broadcast_to(-20.0 * jnp.arange(16), states.labels.shape)
        return Evaluation(logits, 0.5 * colour_sign(states.to_play))


def test_examples_hold_the_teachers_opinions_of_mixed_games():
    random, opening = np.random.default_rng(0), position_of(SMALL_BOARD, "d4")
    starts = recorded_starts([GameRecord(SMALL_BOARD, opening.moves)], random)
    labeller = Labeller(SMALL_BOARD, NetworkTeacher(LikesBlackAndLowCells()), starts, random)
    labels = [labeller.next_labels(tiny_model().evaluator()) for _ in range(20)]
    rows = batches.stack(
        [examples_from(SMALL_BOARD, Labelled(each.states, each.answers), 0.0) for each in labels]
    )
    sign, is_empty = colour_sign(rows.states.to_play), rows.states.labels == 0
    np.testing.assert_array_equal(rows.policy.argmax(-1), is_empty.argmax(-1))
    np.testing.assert_array_equal(rows.value, 0.5 * sign)
    q = np.where(is_empty, rows.action_values, -2)
    np.testing.assert_allclose(q.max(-1), 0.5 * sign, atol=1e-3)
    assert (
        np.all(np.sort(q)[..., -2] < q.max(-1) - 0.2)
        and np.isnan(rows.action_values[~is_empty]).all()
    )
    # The teacher fills the cells in order, and the student does not. Finished games begin again.
    assert (~is_empty[..., 1:] & is_empty[..., :-1]).any(-1).mean() > 0.5
    assert (np.diff(is_empty.sum(-1), axis=0) > 0).any() and not rows.states.black_value.any()


def test_lessons_in_go_have_handicaps_and_even_komi_and_their_lines_lead_to_them():
    game, random = Go(9, 9), np.random.default_rng(0)
    network = load_evaluator(None, game)
    labeller = Labeller(game, NetworkTeacher(network), random_starts(game, random), random)
    labels = [labeller.next_labels(network) for _ in range(12)]
    states = batches.stack([each.states for each in labels])
    assert states.placed[..., 2].max() > 3 and len(np.unique(states.rules[0], axis=0)) > 1
    assert np.mean(states.komi[-1] != states.komi[0]) > 0.5
    replayed = LineTree.of(labels[-1].lines).states(game)
    jax.tree.map(np.testing.assert_array_equal, replayed, labels[-1].states)
    roots = [line.root for line in labels[0].lines]
    assert any(len({stone.colour for stone in root.stones}) == 2 for root in roots)  # a fight
    assert any(root.stones and root.rules for root in roots)


def test_a_game_may_end_after_a_few_labels():
    game, random = Go(9, 9), np.random.default_rng(0)
    network, starts = load_evaluator(None, game), random_starts(game, random, 0)
    labeller = Labeller(game, NetworkTeacher(network), starts, random, labels_per_game=3)
    longest = [max(len(line.moves) for line in labeller.next_labels(None).lines) for _ in range(7)]
    assert longest == [0, 2, 4, 1, 3, 5, 1]


def test_a_labels_ownership_adds_up_to_the_teachers_lead_and_spares_settled_points():
    game = Go(9, 9)
    states = batches.stack([Position.start(game, 7.5).state] * 2)
    owners = np.tile(np.repeat(np.float32([0.99, -0.99, 0]), 27), (2, 1))
    lead, nothing = np.float32([-5, 100]), np.zeros(2, np.float32)
    scores = scores_of(game, nothing, lead, lead, lead**2, nothing)
    found = Evaluation(np.zeros((2, 82), np.float32), nothing, ownership=owners, scores=scores)
    taught = np.asarray(opinions_of(game, states, found).ownership, np.float32)
    assert taught[0].sum() - 7.5 == pytest.approx(-5, abs=0.05)
    assert np.abs(taught - owners)[:, :54].max() < 0.01 and taught[1, 54:].max() < 0.25


def trained(*arguments):
    words = [*map(str, arguments), *SHAPE, "--seed", "0", "--json"]
    return json.loads(CliRunner().invoke(train, words, catch_exceptions=False).stdout)


@pytest.fixture
def teacher(tmp_path):
    model = deepcopy(tiny_model(1))
    for layer, factor in (("move_output", 100), ("board_output", 30)):  # for decided opinions
        model.params[layer]["kernel"] = factor * model.params[layer]["kernel"]
    model.save(path := tmp_path / "teacher.safetensors")
    return "--teacher", path


def test_a_student_comes_to_agree_with_its_teacher(teacher, tmp_path):
    out = tmp_path / "student.safetensors"
    first, last = (trained(*teacher, "--out", out, "--steps", n, "--force") for n in (1, 500))
    assert last["steps"] == 500 and last["value_loss"] < first["value_loss"] / 2
    assert last["policy_accuracy"] > first["policy_accuracy"] + 0.15
    assert Model.load(out, SMALL_BOARD).provenance["teacher"] == "teacher.safetensors"
    with pytest.raises(InputError, match="--minutes or --steps"):
        trained(*teacher, "--out", out)
    with pytest.raises(InputError, match=r"teacher\.safetensors"):
        trained(*teacher, "--out", teacher[1], "--steps", 1)


def stop_at(monkeypatch, calls):
    original, left = Trainer.train, iter(range(calls))

    def interrupted(*arguments):
        if next(left, None) is None:
            monkeypatch.undo()
            raise InputError("stopped")
        return original(*arguments)

    monkeypatch.setattr(Trainer, "train", interrupted)
    return pytest.raises(InputError, match="stopped")


def distance(first, second):
    return max(jax.tree.leaves(jax.tree.map(lambda a, b: abs(a - b).max(), first, second)))


def test_the_same_command_goes_on_and_then_leaves_its_result_alone(teacher, tmp_path, monkeypatch):
    command = (*teacher, "--out", out := tmp_path / "student.safetensors", "--steps", 386)
    with stop_at(monkeypatch, 2):
        trained(*command)
    stopped = Model.load(out, SMALL_BOARD)
    assert (
        stopped.provenance["steps"] == 384 and distance(stopped.params, tiny_model().params) > 0.1
    )
    figures = trained(*command)
    assert (figures["steps"], figures["positions"]) == (386, 3 * 1024)
    assert 0 < distance(stopped.params, Model.load(out, SMALL_BOARD).params) < 0.001
    finished = out.read_bytes()
    assert trained(*command)["steps"] == 386 and out.read_bytes() == finished


def test_other_weights_are_replaced_only_by_force(teacher, tmp_path):
    command = (*teacher, "--out", out := tmp_path / "student.safetensors", "--steps", 1)
    tiny_model(2).save(out)
    with pytest.raises(InputError, match=r"another way.*--force"):
        trained(*command)
    trained(*command, "--force")
    taught = out.read_bytes()
    with pytest.raises(InputError, match="another --model"):
        trained(*command, "--model", "hex")
    with pytest.raises(InputError, match="--force"):
        trained(games_file(tmp_path), "--out", out)
    (link := tmp_path / "link.safetensors").symlink_to(out)
    with exclusive_file(link), pytest.raises(InputError, match="in use"):
        trained(*command)
    assert out.read_bytes() == taught


def games_file(folder):
    moves = position_of(SMALL_BOARD, "a1 a2 a3 a4").moves
    write_records(path := folder / "games.sgf", [GameRecord(SMALL_BOARD, moves, 1.0)])
    return path


def test_a_fit_to_games_goes_on_and_replaces_nothing_until_it_is_done(tmp_path, monkeypatch):
    tiny_model(2).save(out := tmp_path / "student.safetensors")
    command = (games_file(tmp_path), "--out", out, "--steps", 50)
    with pytest.raises(InputError, match="--force"):
        trained(*command)
    trained(*command[:-1], 1, "--force")
    before = out.read_bytes()
    with stop_at(monkeypatch, 2):
        trained(*command)
    assert out.read_bytes() == before
    with stop_at(monkeypatch, 1):  # which would be too few to begin again
        assert trained(*command)["steps"] == 50
        raise InputError("stopped")
    assert Model.load(out, SMALL_BOARD).provenance["steps"] == 50
    assert sorted(path.name for path in tmp_path.iterdir()) == ["games.sgf", out.name]


def test_a_signal_keeps_the_weights(teacher, tmp_path):
    out = tmp_path / "student.safetensors"
    with running("train", *teacher, *SHAPE, "--out", out, "--minutes", 10) as process:
        wait_until(lambda: "policy loss" in process.stderr.readline(), process)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 130
    assert Model.load(out, SMALL_BOARD).provenance["minutes"] > 0
