"""lc0's networks, on files of random weights, against the figures that lc0 itself gave for them."""

import gzip
import json
from functools import cache

import numpy as np
import pytest
from support import lc0
from support.lc0 import GAME, KINDS, random_message, write

from plyzero.engine.errors import InputError
from plyzero.engine.games import make_game
from plyzero.engine.play.session import Session
from plyzero.engine.search.control import Control
from plyzero.engine.search.raw_evaluation import raw_evaluation_of
from plyzero.engine.settings import Settings
from plyzero.models.backends.xla import Execution
from plyzero.models.catalogue import load_evaluator, load_model, load_weights
from plyzero.models.lc0 import reader
from plyzero.models.lc0.messages import FLOAT32

RESIDUAL, ATTENTION = "plain-3-format-3", "attention-7"


@cache
def positions():
    return list(map(lc0.position_of, lc0.POSITIONS))


def file_of(folder, name, change=lambda message: None):
    change(message := random_message(KINDS[name]))
    return str(write(folder / "network.pb.gz", message))


def assert_agrees(evaluator, name):
    rows = map(json.loads, lc0.RECORDED.read_text().splitlines())
    expected = [lc0.Figures(*figures) for kind, *figures in rows if kind == name]
    errors = lc0.largest_errors(lc0.figures_of(evaluator, positions()), expected)
    np.testing.assert_array_less(errors, lc0.TOLERANCES)


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_says_what_lc0_said(tmp_path, name):
    evaluator = load_weights(file_of(tmp_path, name), GAME).evaluator()
    assert_agrees(evaluator, name)
    assert not evaluator.hints(GAME).left_to_xla


@pytest.mark.parametrize("name", ["se-4-format-133", "attention-4", ATTENTION])
def test_xla_says_the_same(tmp_path, name):
    model = load_weights(file_of(tmp_path, name), GAME)
    assert_agrees(model.evaluator(Execution("convolution")), name)


def test_a_search_finds_a_mate_that_one_simulation_leaves_to_the_policy(tmp_path):
    evaluator = load_evaluator(file_of(tmp_path, RESIDUAL), GAME)
    session = Session(GAME, evaluator, Settings(max_simulations=40, max_memory=2**22))
    position = lc0.position_of("startpos moves f2f3 e7e5 g2g4")
    favourite = session.raw_evaluation(position).priors.argmax()
    assert position.format(favourite) != "d8h4"
    assert session.decide(position, Control(), max_simulations=1) == favourite
    assert session.last_report.best.draw == session.raw_evaluation(position).draw > 0
    assert position.format(session.decide(position, Control())) == "d8h4"
    report = session.search(positions()[0], Control(), early_stop=False)
    assert report.simulations == 40 and 0 < report.best.draw < 1


def test_a_session_flattens_the_priors_by_its_temperature(tmp_path):
    evaluator, start = load_evaluator(file_of(tmp_path, RESIDUAL), GAME), positions()[0]
    roots = np.sqrt(raw_evaluation_of(start, evaluator).priors)
    session = Session(GAME, evaluator, Settings(policy_temperature=2))
    np.testing.assert_allclose(session.raw_evaluation(start).priors, roots / roots.sum(), atol=1e-6)


def test_the_content_tells_a_file_whatever_its_name(tmp_path):
    data = random_message(KINDS[ATTENTION]).SerializeToString()
    for name, content in (("plain.pb", data), ("weights_run1", gzip.compress(data, 1))):
        (tmp_path / name).write_bytes(content)
        assert load_weights(str(tmp_path / name), GAME).describe() == (
            "2 attention layers of 32 channels; attention policy, WDL, moves left;"
            " lc0's input format 1"
        )


def setting(path, value):
    def change(message):
        *steps, last = path.split(".")
        for step in steps:
            message = message[int(step)] if step.isdigit() else getattr(message, step)
        setattr(message, last, value)

    return change


@pytest.mark.parametrize(
    ("name", "path", "value", "cause"),
    [
        (RESIDUAL, "onnx", b"model", "holds an ONNX model"),
        (RESIDUAL, "magic", 1, "lacks lc0's mark"),
        (RESIDUAL, "format.design.structure", 8, "lc0's structure 8, which plyzero does not"),
        (RESIDUAL, "format.design.inputs", 6, "input format 6"),
        (RESIDUAL, "format.design.value", 3, "value head 3"),
        (RESIDUAL, "format.design.value", 1, "has 3 outputs, where the next needs 1"),
        (RESIDUAL, "format.design.structure", 6, "its attention body has no layers"),
        (RESIDUAL, "format.design.policy", 3, "policy_bias, has 0 numbers"),
        (RESIDUAL, "weights.first.kernel.data", b"1234", "2 numbers in place of a multiple of"),
        (RESIDUAL, "weights.first.kernel.data", b"123", "is damaged"),
        (RESIDUAL, "weights.first.kernel.encoding", 9, "unknown encoding, 9"),
        (RESIDUAL, "weights.blocks.1.first.means.encoding", FLOAT32, "16 numbers in place of 32"),
        ("plain-1", "weights.first.variances.low", -9.0, "not finite"),
        (ATTENTION, "weights.smolgen.high", float("inf"), "not finite"),
        (ATTENTION, "weights.attention_heads", 5, "cannot be shared among 5 heads"),
        (ATTENTION, "format.design.feed_forward_activation", 9, "activation 9"),
        (ATTENTION, "weights.encoders.0.attention.relative_keys.data", b"12", "relative position"),
    ],
)
def test_an_unknown_or_unsound_network_gets_one_line(tmp_path, name, path, value, cause):
    with pytest.raises(InputError, match=rf"^\S*network\.pb\.gz .*{cause}.*$"):
        load_weights(file_of(tmp_path, name, setting(path, value)), GAME)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: gzip.compress(data, 1)[:-900], "it is cut short"),
        (lambda data: data[:-900], "it cannot be parsed"),
        (lambda data: b"", "lacks lc0's mark"),
        (lambda data: b"<html>Not found</html>", "is not an lc0 network"),
        (lambda data: gzip.compress(b"2\n0.25 -0.5\n"), "old text format"),
        (lambda data: gzip.compress(data + bytes(10**6), 1), "is too large"),
    ],
)
def test_a_damaged_file_gets_one_line(tmp_path, monkeypatch, damage, cause):
    monkeypatch.setattr(reader, "device_bytes", lambda: 10**6 * reader.MEMORY_PER_BYTE)
    path = tmp_path / "network.pb.gz"
    path.write_bytes(damage(random_message(KINDS[RESIDUAL]).SerializeToString()))
    with pytest.raises(InputError, match=rf"^\S*network\.pb\.gz .*{cause}.*$"):
        load_weights(str(path), GAME)


@pytest.mark.parametrize("game", ["hex", "gardner-chess"])
def test_it_plays_no_other_game(tmp_path, game):
    with pytest.raises(InputError, match=f"lc0's networks play chess, not {game}"):
        load_evaluator(file_of(tmp_path, RESIDUAL), make_game(game))


def test_it_cannot_be_trained(tmp_path):
    with pytest.raises(InputError, match="this needs one of plyzero's own"):
        load_model(file_of(tmp_path, RESIDUAL), GAME)
