from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
from llvmlite import binding

from plyzero.engine.compiler import machine_code
from plyzero.engine.compiler.assembly import Assembler
from plyzero.engine.compiler.compiling import compiled
from plyzero.engine.games import Go, Hex
from plyzero.engine.position import Position
from plyzero.models.backends.native import fixed_point, whole_pass
from plyzero.models.backends.native.float_pass import Plan
from plyzero.models.backends.native.integer_pass import IntegerPass
from plyzero.models.resnet.architecture import CENTRE, KERNEL_CELLS, Architecture, Execution
from plyzero.models.resnet.evaluator import NativeEvaluator, NetworkEvaluator
from plyzero.models.resnet.model import Model
from plyzero.models.resnet.network import NeighbourConvolution
from plyzero.selfplay.play.openings import draw_openings

NATIVE = Execution("native")
BOARD = Hex(5, 4)


def result_and_gradients(execution, cells, rectifies, kernel, offsets, planes):
    layer = NeighbourConvolution(kernel.shape[-1], cells, execution, rectifies=rectifies)

    def apply(kernel, offsets, planes):
        return layer.apply({"params": {"kernel": kernel, "bias": kernel[0, 0]}}, planes, offsets)

    def everything(*arguments):
        result, pull_back = jax.vjp(apply, *arguments)
        return result, *pull_back(result)[: 2 + rectifies]

    return jax.jit(everything)(kernel, offsets, planes)


@pytest.mark.parametrize(
    ("cells", "shape", "outputs", "rectifies"),
    [
        (KERNEL_CELLS["hexagonal"], (4, 11, 11, 32), 48, True),
        (KERNEL_CELLS["square"], (3, 2, 7, 13), 6, False),
        (KERNEL_CELLS["square"], (1, 1, 1, 4), 4, True),
        (CENTRE, (2, 3, 4, 72), 146, True),
        # By Winograd's method: both sizes of tile, several groups of boards, and a short last one.
        (KERNEL_CELLS["square"], (11, 8, 7, 32), 32, True),
        (KERNEL_CELLS["hexagonal"], (7, 15, 14, 20), 20, True),
    ],
)
def test_a_layer_and_its_gradients_agree_with_xla(cells, shape, outputs, rectifies):
    normal = np.random.default_rng(0).standard_normal
    sizes = ((len(cells), shape[-1], outputs), (shape[0], outputs), shape)
    arguments = (cells, rectifies, *(normal(size, np.float32) for size in sizes))
    expected, found = (result_and_gradients(form, *arguments) for form in (Execution(), NATIVE))
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5 * np.abs(theirs).max())


def test_a_nan_spoils_its_own_board_and_no_other():
    kernel, planes = np.ones((9, 4, 4), np.float32), np.ones((3, 1, 1, 4), np.float32)
    planes *= np.array([-1, np.nan, 2], np.float32)[:, None, None, None]
    result, *_ = result_and_gradients(NATIVE, range(9), True, kernel, 0 * planes[:, 0, 0], planes)
    np.testing.assert_array_equal(result[:, 0, 0, 0], [1, np.nan, 9])


def shaken_model(game, architecture):
    """A fresh network's biases are 0, which would hide their mistakes."""
    normal, model = np.random.default_rng(0).standard_normal, Model.random(game, architecture)
    return jax.tree.map(lambda array: array + 0.1 * normal(array.shape, np.float32), model.params)


def some_states(game, count):
    return draw_openings(Position.start(game), 1, 9, count, np.random.default_rng(0)).states


@compiled(static_argnums=0)
def evaluate(game, evaluator, states):
    return evaluator(game, states, jax.random.key(0))


@pytest.mark.parametrize(("game", "channels"), [(BOARD, 16), (Go(5, 5), 12)], ids=repr)
def test_the_whole_pass_computes_what_the_network_does(game, channels):
    shape, states = Architecture(3, channels), some_states(game, 5)
    params = shaken_model(game, shape)
    expected = evaluate(game, NetworkEvaluator(shape, Execution(), params), states)
    found = evaluate(game, NativeEvaluator.of(params, shape, in_integers=False), states)
    assert np.std(expected.value) > 1e-3
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), found, expected)


def assert_integers_agree_with_floats(params, shape):
    states, rounded = some_states(BOARD, 5), NativeEvaluator.of(params, shape)
    expected = evaluate(BOARD, NativeEvaluator.of(params, shape, in_integers=False), states)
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
    params = shaken_model(BOARD, shape := Architecture(3, 16))
    params["block1"][layer][part] *= factor
    assert_integers_agree_with_floats(params, shape)


@pytest.mark.parametrize(
    ("triple", "features"),
    [("aarch64-linux-gnu", {"neon": True}), ("x86_64-linux-gnu", {"avx2": True, "avx512bw": True})],
)
def test_the_integer_pass_compiles_for_other_processors(triple, features, monkeypatch):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    flags = binding.FeatureMap(features)
    monkeypatch.setattr(machine_code, "features", lambda: flags)
    monkeypatch.setattr(machine_code, "processor", lambda: (triple, "", flags.flatten(), ""))
    monkeypatch.setattr(machine_code, "build", machine_code._compile)
    IntegerPass(code := Assembler(indices=2), Plan(range(9), 2, 32, 32, 64, 8, 0, 8, 8)).write()
    machine = {"aarch64": 183, "x86_64": 62}[triple.partition("-")[0]]
    assert code.compile()[18] == machine  # in ELF's header


def test_the_portable_product_rounds_as_the_processors_own_does(monkeypatch):
    params, shape = shaken_model(BOARD, Architecture(3, 16)), Architecture(3, 16)
    expected = assert_integers_agree_with_floats(params, shape)
    monkeypatch.setattr(fixed_point, "ROUNDED_PRODUCTS", dict.fromkeys((16, 32), ("none", "")))
    monkeypatch.setattr(whole_pass, "_handler", whole_pass._handler.__wrapped__)
    found = jax.jit(lambda s: NativeEvaluator.of(params, shape)(BOARD, s, None))(
        some_states(BOARD, 5)
    )
    np.testing.assert_array_equal(found.logits, expected.logits)


@pytest.fixture(scope="module")
def native():
    return NativeEvaluator.of(shaken_model(BOARD, Architecture(3, 16)), Architecture(3, 16))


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
