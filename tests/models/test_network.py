import json
import pickle
import subprocess
import sys
from dataclasses import replace

import jax
import numpy as np
import pytest
import safetensors.numpy
from support import SMALL_BOARD, TINY, evaluate, position_of, tiny_model
from support.toy_games import Noughts

from plyzero.engine.errors import InputError
from plyzero.engine.games import Hex
from plyzero.engine.support import batches
from plyzero.models.backends import tuning
from plyzero.models.backends.passes import EXACT_NATIVE, NATIVE
from plyzero.models.backends.xla import Execution
from plyzero.models.catalogue import load_evaluator, load_model
from plyzero.models.layers import operations_per_position
from plyzero.models.resnet.architecture import Architecture
from plyzero.models.resnet.model import Model, named_arrays


def evaluation(evaluator, game=SMALL_BOARD):
    states = batches.stack([position_of(game, "a1", to_play=colour).state for colour in (0, 1)])
    return evaluate(game, evaluator, states)


def assert_close(first, second, tolerance):
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=tolerance), first, second)


@pytest.mark.parametrize("game", [Hex(1, 1), Hex(6, 3), Hex(19, 19)], ids=repr)
def test_one_file_plays_every_size(game):
    logits, value, q, *_ = evaluation(tiny_model().evaluator(), game)
    assert (logits.shape, value.shape, q.shape) == ((2, game.num_actions), (2,), logits.shape)
    assert np.isfinite(logits).all()


def test_every_execution_computes_the_same_function():
    model = load_model(None, SMALL_BOARD)
    first, *others = tuning.candidates()
    expected = evaluation(model.evaluator(first))
    assert_close(evaluation(model.evaluator(EXACT_NATIVE)), expected, 1e-3)
    assert_close(evaluation(model.evaluator(NATIVE)), expected, 0.1)
    for execution in others:
        tolerance = {"float32": 1e-3, "bfloat16": 0.4}[execution.precision]
        assert_close(evaluation(model.evaluator(execution)), expected, tolerance)


def test_the_fastest_execution_is_measured_once_and_survives_a_damaged_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYZERO_CACHE", str(tmp_path))
    measure = lambda: tuning.fastest_through_xla.__wrapped__("hexagonal", 8, "any")  # noqa: E731
    measure()
    for entry in tmp_path.glob("compiled/*"):
        entry.write_text("{")
    chosen = measure()
    monkeypatch.setattr(tuning, "calls_per_second", None)
    assert measure() == chosen


def test_operations_count_each_use_of_a_weight():
    per_cell = 7 * 13 * 8 + 2 * 7 * 8 * 8 + 8 * 8 + 8 * 2
    per_board = 2 * 8 * 8 + 2 * 8 * 16 + 16
    assert operations_per_position(tiny_model().network, 121) == 2 * (121 * per_cell + per_board)


def test_a_grown_network_computes_the_same_function():
    small = Model.random(SMALL_BOARD, Architecture(2, 8))
    large, between = (small.grown(Architecture(4, channels)) for channels in (16, 12))
    models = (small, large, between)
    old, new, near = (evaluation(m.evaluator(Execution())) for m in models)
    assert_close(new, old, 1e-5)
    assert np.corrcoef(near.logits.ravel(), old.logits.ravel())[0, 1] > 0.95
    with pytest.raises(InputError, match="not shrink"):
        large.grown(TINY)


def test_weights_survive_their_file(tmp_path):
    replace(tiny_model(), provenance={"games": 7}).save(tmp_path / "best.safetensors")
    loaded = load_model(str(tmp_path), Hex(9, 9))
    assert (loaded.architecture, loaded.provenance) == (TINY, {"games": 7})
    assert_close(loaded.params, tiny_model().params, 0)
    with pytest.raises(InputError, match="a network for hex, not for noughts"):
        Model.load(tmp_path / "best.safetensors", Noughts(3, 3))


def weight_file(header=(), arrays=()):
    sound = {"kind": "weights", "version": 2, "game": "hex", "provenance": {}}
    text = json.dumps({**sound, "architecture": TINY.values(), **dict(header)})
    tensors = named_arrays(tiny_model().params) | dict(arrays)
    return safetensors.numpy.save(tensors, {"plyzero": text})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "damaged"),
        (lambda: pickle.dumps({"weights": 1}), "damaged"),
        (lambda: weight_file()[:-10], "damaged"),
        (lambda: safetensors.numpy.save({"a": np.zeros(1)}), "no plyzero header"),
        (lambda: weight_file({"version": 3}), "format version 3.*upgrade"),
        (lambda: weight_file({"version": 1}), "predates the first release"),
        (lambda: weight_file({"network": "oracle"}), "unknown kind, 'oracle'; upgrade"),
        (lambda: weight_file({"kind": "games"}), "it is a games file"),
        (lambda: weight_file({"architecture": {"blocks": 10**6}}), "blocks must be"),
        (lambda: weight_file({"architecture": {"blocks": 2, "channels": 8}}), "block1.* missing"),
        (lambda: weight_file(arrays={"stem/bias": np.zeros(3)}), "stem/bias has the shape"),
        (lambda: weight_file(arrays={"stem/bias": np.full(8, np.nan)}), "not finite"),
    ],
)
def test_bad_weight_files_are_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "w.safetensors").write_bytes(content())
    with pytest.raises(InputError, match=cause):
        load_evaluator(str(tmp_path / "w.safetensors"), SMALL_BOARD)


def test_loading_a_network_imports_nothing_that_only_training_needs():
    program = """
import sys
from plyzero.engine.scoring import territory
from plyzero.engine.games import Hex
from plyzero.models.catalogue import load_evaluator
load_evaluator(None, Hex(5, 5))
print(*{"flax", "optax", "scipy", "numba"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-P", "-c", program]).split() == []


def test_a_form_that_fails_on_this_machine_is_not_chosen(monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("no such processor")

    monkeypatch.setattr("jax.lax.conv_general_dilated", refuse)
    assert {execution.form for execution in tuning._working_calls("hexagonal", 8)} == {"matmul"}
