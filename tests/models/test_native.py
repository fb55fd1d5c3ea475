from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import jax
import numpy as np
import pytest
from llvmlite import binding
from support import evaluate

from plyzero.engine.compiler import machine_code
from plyzero.engine.compiler.compiling import compiled
from plyzero.engine.games import Go, Hex
from plyzero.engine.position import Position
from plyzero.models.backends.native import fixed_point, whole_pass
from plyzero.models.backends.native.lowering import Lowering
from plyzero.models.backends.native.matrices import lanes
from plyzero.models.backends.passes import EXACT_NATIVE
from plyzero.models.backends.xla import Computation, Execution
from plyzero.models.layers import RELU, Convolution, Input, Network, Part, Read, Sum
from plyzero.models.resnet.architecture import Architecture
from plyzero.models.resnet.model import Model
from plyzero.selfplay.play.openings import draw_openings

BOARD = Hex(5, 4)
FOR_INTEGERS = Architecture(3, 2 * lanes())  # narrower ones are quicker in floats


def result_and_gradients(execution, cells, rectifies, kernel, offsets, planes):
    _, inputs, outputs = kernel.shape
    layer = Convolution("layer", inputs, outputs, True, 3 if cells > 1 else 1, cells == 7)
    total = Sum(((Read("offsets"),), (Read("planes"), *[RELU] * rectifies, layer)))
    given = (Input("planes", inputs, "board"), Input("offsets", outputs, "vector"))
    network = Computation(Network(given, (Part("sum", (total,)),), ("sum",)), execution)

    def apply(kernel, offsets, planes):
        params = {"layer": {"kernel": kernel, "bias": kernel[0, 0]}}
        return network.apply(params, {"planes": planes, "offsets": offsets})["sum"]

    def everything(*arguments):
        result, pull_back = jax.vjp(apply, *arguments)
        return result, *pull_back(result)[: 2 + rectifies]

    return jax.jit(everything)(kernel, offsets, planes)


@pytest.mark.parametrize(
    ("cells", "shape", "outputs", "rectifies"),
    [
        (7, (4, 11, 11, 32), 48, True),
        (9, (3, 2, 7, 13), 6, False),
        (9, (1, 1, 1, 4), 4, True),
        (1, (2, 3, 4, 72), 146, True),
        # By Winograd's method: both sizes of tile, several groups of boards, and a short last one.
        (9, (11, 8, 7, 32), 32, True),
        (7, (7, 15, 14, 20), 20, True),
    ],
)
def test_a_layer_and_its_gradients_agree_with_xla(cells, shape, outputs, rectifies):
    normal = np.random.default_rng(0).standard_normal
    sizes = ((cells, shape[-1], outputs), (shape[0], outputs), shape)
    arguments = (cells, rectifies, *(normal(size, np.float32) for size in sizes))
    expected, found = (
        result_and_gradients(form, *arguments) for form in (Execution(), EXACT_NATIVE)
    )
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5 * np.abs(theirs).max())


def test_a_nan_spoils_its_own_board_and_no_other():
    kernel, planes = np.ones((9, 4, 4), np.float32), np.ones((3, 1, 1, 4), np.float32)
    planes *= np.array([-1, np.nan, 2], np.float32)[:, None, None, None]
    result, *_ = result_and_gradients(EXACT_NATIVE, 9, True, kernel, 0 * planes[:, 0, 0], planes)
    np.testing.assert_array_equal(result[:, 0, 0, 0], [1, np.nan, 9])


def shaken_model(game, architecture):
    """A fresh network's biases are 0, which would hide their mistakes."""
    normal, model = np.random.default_rng(0).standard_normal, Model.random(game, architecture)
    params = jax.tree.map(lambda array: array + 0.1 * normal(array.shape, np.float32), model.params)
    return replace(model, params=params)


def some_states(game, count):
    return draw_openings(Position.start(game), 1, 9, count, np.random.default_rng(0)).states


@pytest.mark.parametrize(("game", "channels"), [(BOARD, 16), (Go(5, 5), 12)], ids=repr)
def test_the_whole_pass_computes_what_the_network_does(game, channels):
    model, states = shaken_model(game, Architecture(3, channels)), some_states(game, 5)
    expected, found = (
        evaluate(game, model.evaluator(each), states) for each in (Execution(), EXACT_NATIVE)
    )
    assert np.std(expected.value) > 1e-3
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), found, expected)


def assert_integers_agree_with_floats(model):
    states, rounded = some_states(BOARD, 5), model.evaluator()
    expected = evaluate(BOARD, model.evaluator(EXACT_NATIVE), states)
    found = evaluate(BOARD, rounded, states)
    assert rounded.execution.precision == "int16"
    # A twentieth of what tells one move from another.
    tolerance = np.ptp(expected.logits) / 20
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=tolerance), found, expected)
    return found


@pytest.mark.parametrize(
    ("layer", "part", "factor"),
    [
        ("first", "kernel", 1),
        ("first", "kernel", 2.5),
        ("second", "kernel", 2.5),
        ("second", "bias", 900),
        ("first", "kernel", 8),
        ("second", "kernel", 80),
    ],
    ids=["usual", "weights above 1", "a growing trunk", "large biases", "a gain", "a huge gain"],
)
def test_integers_give_nearly_what_floats_do(layer, part, factor):
    model = shaken_model(BOARD, FOR_INTEGERS)
    model.params["block1"][layer][part] *= factor
    assert_integers_agree_with_floats(model)


@pytest.mark.parametrize(
    ("triple", "features"),
    [("aarch64-linux-gnu", {"neon": True}), ("x86_64-linux-gnu", {"avx2": True, "avx512bw": True})],
)
def test_the_integer_pass_compiles_for_other_processors(triple, features, monkeypatch):
    whole = Model.random(BOARD, Architecture(2, 32)).evaluator().forward.whole
    assert not whole.is_exact
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    flags = binding.FeatureMap(features)
    monkeypatch.setattr(machine_code, "features", lambda: flags)
    monkeypatch.setattr(machine_code, "processor", lambda: (triple, "", flags.flatten(), ""))
    monkeypatch.setattr(machine_code, "build", machine_code._compile)
    code = Lowering(whole.network, whole.plan).program.write(inputs=1, outputs=2).handler()
    machine = {"aarch64": 183, "x86_64": 62}[triple.partition("-")[0]]
    assert code.compile()[18] == machine  # in ELF's header


def test_the_portable_product_rounds_as_the_processors_own_does(monkeypatch):
    model = shaken_model(BOARD, FOR_INTEGERS)
    expected = assert_integers_agree_with_floats(model)
    monkeypatch.setattr(fixed_point, "ROUNDED_PRODUCTS", dict.fromkeys((16, 32), ("none", "")))
    monkeypatch.setattr(whole_pass, "_handler", whole_pass._handler.__wrapped__)
    states = some_states(BOARD, 5)
    found = jax.jit(lambda each: each(BOARD, states, None))(model.evaluator())
    np.testing.assert_array_equal(found.logits, expected.logits)


@pytest.fixture(scope="module")
def native():
    return shaken_model(BOARD, Architecture(3, 16)).evaluator()


def test_boards_that_are_not_wanted_are_skipped(native):
    states, wanted = some_states(BOARD, 5), np.array([1, 0, 0, 1, 1], bool)
    some = compiled()(lambda states: native.evaluate_only(BOARD, states, wanted))(states)
    np.testing.assert_array_equal(some.value, evaluate(BOARD, native, states).value * wanted)


def test_threads_and_callers_at_the_same_time_change_no_result(native):
    states = some_states(BOARD, 64)
    alone = evaluate(BOARD, native, states).logits

    def always_agrees(threads):
        with native.on_threads(threads):
            return all((evaluate(BOARD, native, states).logits == alone).all() for _ in range(100))

    with ThreadPoolExecutor(3) as callers:
        assert list(callers.map(always_agrees, (1, 2, 4))) == [True] * 3
