import json
from copy import deepcopy
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from click.testing import CliRunner
from support import SMALL_BOARD, position_of, tiny_model

from plyzero.cli.train import train
from plyzero.engine.errors import InputError
from plyzero.engine.games import Go, colour_sign
from plyzero.engine.records.record import GameRecord
from plyzero.engine.search.evaluators import Evaluation
from plyzero.engine.support import batches
from plyzero.models.catalogue import load_evaluator
from plyzero.models.resnet.model import Model
from plyzero.selfplay.teaching import Lessons, random_starts, recorded_starts


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class LikesBlackAndLowCells:
    def __call__(self, game, states, key):
        logits = jnp.broadcast_to(-20.0 * jnp.arange(16), states.labels.shape)
        return Evaluation(logits, 0.5 * colour_sign(states.to_play))


def test_examples_hold_the_teachers_opinions_of_mixed_games():
    random, opening = np.random.default_rng(0), position_of(SMALL_BOARD, "d4")
    starts = recorded_starts([GameRecord(SMALL_BOARD, opening.moves)], random)
    lessons = Lessons(SMALL_BOARD, LikesBlackAndLowCells(), starts, 128)
    rows = batches.stack(
        [lessons.next_examples(tiny_model().evaluator(), random) for _ in range(20)]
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


def test_lessons_in_go_have_handicaps_and_even_komi():
    game, random = Go(9, 9), np.random.default_rng(0)
    teacher = load_evaluator(None, game)
    lessons = Lessons(game, teacher, random_starts(game, random), 32)
    rows = batches.stack([lessons.next_examples(teacher, random) for _ in range(12)])
    assert rows.states.placed[..., 2].max() > 3 and len(np.unique(rows.states.rules[0], axis=0)) > 1
    assert np.mean(rows.states.komi[-1] != rows.states.komi[0]) > 0.5


def taught(folder, *more):
    shape = ["--blocks", "1", "--channels", "8", "--batch-size", "16", "--boardsize", "4"]
    arguments = [
        "--teacher",
        folder / "teacher.safetensors",
        *shape,
        "--seed",
        "0",
        "--json",
        *more,
    ]
    result = CliRunner().invoke(train, list(map(str, arguments)), catch_exceptions=False)
    return json.loads(result.stdout)


def test_a_student_comes_to_agree_with_its_teacher(tmp_path):
    teacher = deepcopy(tiny_model(1))
    for layer, factor in (("move_output", 100), ("board_output", 30)):  # for decided opinions
        teacher.params[layer]["kernel"] = factor * teacher.params[layer]["kernel"]
    teacher.save(tmp_path / "teacher.safetensors")
    out = tmp_path / "student.safetensors"
    first, last = (taught(tmp_path, "--out", out, "--steps", steps) for steps in (1, 500))
    assert last["steps"] == 500 and last["value_loss"] < first["value_loss"] / 2
    assert last["policy_accuracy"] > first["policy_accuracy"] + 0.15
    assert Model.load(out, SMALL_BOARD).provenance["teacher"] == "teacher.safetensors"
    with pytest.raises(InputError, match="--minutes or --steps"):
        taught(tmp_path, "--out", out)
    with pytest.raises(InputError, match=r"teacher\.safetensors"):
        taught(tmp_path, "--out", tmp_path / "teacher.safetensors", "--steps", 1)
