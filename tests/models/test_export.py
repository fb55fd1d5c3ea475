import json
import re

import jax
import numpy as np
import onnx
import onnxruntime
import pytest
from support import ROOT, call_plyzero, figures_of
from support.katago import random_network
from support.lc0 import GAME, KINDS, random_message, write

from plyzero.engine.compiler.compiling import compiled
from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.engine.support import batches
from plyzero.models.backends.xla import Computation, Execution
from plyzero.models.catalogue import SHIPPED_FOLDER, load_model, load_weights
from plyzero.models.export import onnx_of
from plyzero.models.resnet.network import evaluation_of, inputs_of


def run(model, inputs):
    onnx.checker.check_model(model, full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
    found = session.run(None, {name: np.asarray(array) for name, array in inputs.items()})
    for declared, array in zip(session.get_outputs(), found, strict=True):
        assert (len(declared.shape), declared.shape[-1]) == (array.ndim, array.shape[-1])
    return {output.name: array for output, array in zip(session.get_outputs(), found, strict=True)}


@compiled(static_argnums=0)
def through_xla(network, params, inputs):
    return Computation(network, Execution("convolution")).apply(params, inputs)


@compiled(static_argnums=0)
def observed(game, states):
    return inputs_of(game, states)


@compiled(static_argnums=0)
def both_evaluations(game, states, ours, theirs):
    """ONNX's outputs are read as their descriptions say."""

    def per_action(name):
        extras = theirs.get(f"extra_{name}", np.zeros((len(theirs[name]), 0), np.float32))
        return jax.vmap(game.per_action)(states, theirs[name], extras)

    value, found = theirs["value"], evaluation_of(game, states, ours)
    q = jax.numpy.tanh(jax.numpy.arctanh(value) + per_action("advantage"))
    owners = theirs["ownership"].reshape(len(value), -1) if "ownership" in theirs else None
    return (*found[:3], found.ownership), (per_action("policy"), value[:, 0], q, owners)


@pytest.mark.parametrize("name", sorted(path.stem for path in SHIPPED_FOLDER.iterdir()))
def test_onnx_runtime_gives_a_shipped_networks_outputs(name, tmp_path):
    game, random = make_game(name), np.random.default_rng(0)
    described = figures_of("export", tmp_path / "net.onnx", "--game", name)
    assert all(each["meaning"] for each in described["inputs"] + described["outputs"])
    line = [Position.start(game)]
    while len(line) < 8 and not line[-1].is_over:
        line.append(line[-1].play(int(random.choice(line[-1].legal_actions))))
    states, model = batches.stack([each.state for each in line[:-1]]), load_model(None, game)
    inputs = observed(game, states)
    theirs = run(onnx.load(tmp_path / "net.onnx"), inputs)
    ours = through_xla(model.network, model.params, inputs)
    expected, found = map(jax.tree.leaves, both_evaluations(game, states, ours, theirs))
    errors = [np.abs(np.subtract(*pair)).max() for pair in zip(expected, found, strict=True)]
    assert max(errors) < 1e-3


def check_other_programs(weights, game, rows, columns):
    network, params, random = (
        weights.contents.network,
        weights.contents.params,
        np.random.default_rng(0),
    )
    floats, ours = {}, {}
    for name, count, kind in network.inputs:
        shape = (2, count) if kind == "vector" else (2, rows, columns, count)
        floats[name] = ours[name] = (random.random(shape) < 0.3).astype(np.float32)
        if kind == "bits":
            ours[name] = (floats[name].astype(int) << np.arange(count)).sum(-1, np.int32)
    found, expected = run(onnx_of(weights, game), floats), through_xla(network, params, ours)
    assert found.keys() == expected.keys()
    for name, array in found.items():
        np.testing.assert_allclose(array, expected[name], atol=1e-3, err_msg=name)


def test_every_kind_of_katagos_blocks_is_exported(tmp_path):
    (path := tmp_path / "net.bin.gz").write_bytes(random_network(17))
    weights = load_weights(str(path), game := make_game("go"))
    check_other_programs(weights, game, 5, 7)
    facts = {fact.key: fact.value for fact in onnx_of(weights, game).metadata_props}
    assert facts["game"] == "go" and json.loads(facts["multipliers"])["lead"] > 0


@pytest.mark.parametrize("kind", ["plain-1", "se-4-format-132", "attention-7", "attention-134"])
def test_lc0s_networks_are_exported(kind, tmp_path):
    path = write(tmp_path / "net.pb.gz", random_message(KINDS[kind]))
    check_other_programs(load_weights(str(path), GAME), GAME, 8, 8)


def test_the_manuals_example_finds_a_central_move(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs" / "own-network.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    figures_of("export", "hex.onnx")
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[-1], {})
    assert re.fullmatch(r"[b-f][2-6] \+0\.\d\d\n|[b-f][2-6] \+1\.00\n", capsys.readouterr().out)


def test_export_replaces_only_its_own_files(tmp_path):
    for _ in range(2):
        assert (
            "input planes [batch, rows, columns, 13]"
            in call_plyzero("export", tmp_path / "a").stdout
        )
    (tmp_path / "notes").write_text("mine")
    assert "would destroy a text file" in call_plyzero("export", tmp_path / "notes").stderr
    table = ROOT / "tests" / "stored" / "tictactoe-1.table"
    assert "is a table" in call_plyzero("export", tmp_path / "b", "--model", table).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "notes"]
