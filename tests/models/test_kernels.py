"""Each dense kernel and attention against XLA, in registers of every width."""

from functools import partial

import jax
import numpy as np
import pytest
from llvmlite import binding
from support.threads import wait_for_helpers_to_leave

from plyzero.engine.compiler import machine_code
from plyzero.models import layers
from plyzero.models.backends.folding import folded
from plyzero.models.backends.native import matrices, shorts, thread_pool, whole_pass
from plyzero.models.backends.native.lowering import Lowering
from plyzero.models.backends.native.whole_pass import WholePass
from plyzero.models.backends.xla import Computation
from plyzero.models.layers import Activation, Affine, Attention, Convolution, Read, residual

CHANNELS, ROWS, COLUMNS = 20, 3, 6
CELLS = ROWS * COLUMNS
ERRORS = {"": 1e-5, "integer ": 3e-3}  # of the largest output, by the start of a kernel's name

pytestmark = pytest.mark.skipif(not shorts.has_paired_products(), reason="needs AVX2")


def network_of(*chain):
    inputs = (layers.Input("x", CHANNELS, "board"), layers.Input("logits", 4 * CELLS**2, "vector"))
    return layers.Network(inputs, (layers.Part("y", (Read("x"), *chain)),), ("y",))


def convolutions(side):
    first = Convolution("first", CHANNELS, 40, side=side, hexagonal=side > 1)
    second = Convolution("second", 40, CHANNELS, biased=True, side=side)
    return network_of(residual(Affine("norm"), layers.RELU, first, Activation("mish"), second))


def attention(key_heads, key_width, value_width, rotation, *more):
    widths = {"q": 4 * key_width, "k": key_heads * key_width, "v": key_heads * value_width}
    branches = [(Convolution(name, CHANNELS, width, True),) for name, width in widths.items()]
    return network_of(Attention((*branches, *more), 4, key_heads, rotation))


def random_params(network):
    normal, params = partial(np.random.default_rng(0).standard_normal, dtype=np.float32), {}
    for layer in network.layers():
        if isinstance(layer, Convolution):
            kernel = normal((len(layer.cells), layer.inputs, layer.outputs))
            kernel /= (len(layer.cells) * layer.inputs) ** 0.5
            params[layer.name] = {"kernel": kernel, "bias": normal(layer.outputs)}
        elif isinstance(layer, Attention) and layer.rotation:
            pairs = layer.branches[1][0].outputs // layer.key_heads // 2
            params[layer.rotation] = {"frequencies": normal((layer.key_heads, pairs, 2))}
    return params | {"norm": {"scale": normal(CHANNELS), "bias": normal(CHANNELS)}}


def random_inputs(*shape):
    normal = partial(np.random.default_rng(1).standard_normal, dtype=np.float32)
    return {"x": normal((*shape, CHANNELS)), "logits": normal((shape[0], 4 * CELLS**2))}


def plan_of(network, kernel):
    return tuple((each.name, kernel) for each in network.layers() if isinstance(each, Convolution))


def natively(network, params, kernel, inputs):
    """It also checks that sharing a board among threads changes no bit."""
    network, params = folded(network, params)
    whole = WholePass.of(network, params, plan_of(network, kernel))
    run = jax.jit(lambda w: w(inputs, np.ones(len(inputs["x"]), bool))["y"])
    alone = np.asarray(run(whole))
    wait_for_helpers_to_leave()
    for spare in (1, 2, 15):  # feigned, so that the layers are cut however busy the machine is
        machine_code.SHARED[thread_pool.SPARE] += spare
        in_parts = np.asarray(run(whole))
        machine_code.SHARED[thread_pool.SPARE] -= spare
        np.testing.assert_array_equal(in_parts, alone)
    with thread_pool.engaged(16):
        for _ in range(20):
            np.testing.assert_array_equal(run(whole), alone)
    return alone


def assert_agrees(network, params, kernel, inputs, error):
    expected = jax.jit(Computation(network).apply)(params, inputs)["y"]
    found = natively(network, params, kernel, inputs)
    np.testing.assert_allclose(found, expected, atol=error * np.abs(expected).max())


@pytest.fixture(params=[8, 16])
def lanes(request, monkeypatch):
    """LLVM cuts wider registers to the processor's, and the products take the portable way."""
    if request.param != matrices.lanes():
        monkeypatch.setattr(matrices, "has_wide_registers", lambda: request.param == 16)
        monkeypatch.setattr(whole_pass, "lowered", Lowering)
        monkeypatch.setattr(shorts, "has_paired_products", lambda: True)
        monkeypatch.setattr(
            "plyzero.models.backends.native.kernels.has_paired_products", lambda: True
        )


@pytest.mark.parametrize("kind", ERRORS)
@pytest.mark.parametrize(("kernel", "side"), [("product", 1), ("Winograd 4", 3), ("Winograd 5", 3)])
def test_a_convolution_agrees_with_xla(lanes, kind, kernel, side):
    network = convolutions(side)
    for shape in ((4, 1, 7), (1, 13, 11)):
        inputs = random_inputs(*shape)
        assert_agrees(network, random_params(network), kind + kernel, inputs, ERRORS[kind])


@pytest.mark.parametrize("kind", ERRORS)
@pytest.mark.parametrize(
    "network",
    [attention(2, 6, 5, "turns"), attention(4, 32, 16, None, (Read("logits"),))],
    ids=["rotated with shared keys", "with a bias"],
)
def test_attention_agrees_with_xla(lanes, kind, network):
    inputs = random_inputs(2, ROWS, COLUMNS)
    assert_agrees(network, random_params(network), kind + "product", inputs, ERRORS[kind])


def test_integers_hold_numbers_of_any_size_and_channels_in_any_units():
    network, inputs = convolutions(3), random_inputs(4, 1, 7)
    params, units = random_params(network), np.logspace(-6, 6, CHANNELS, dtype=np.float32)
    params["norm"] = {part: array * units for part, array in params["norm"].items()}
    params["first"]["kernel"] /= units[:, None]
    for size in (1e-20, 1e9):
        scaled = inputs | {"x": size * inputs["x"]}
        assert_agrees(network, params, "integer Winograd 5", scaled, ERRORS["integer "])


def test_sums_do_not_overflow_when_inputs_and_weights_are_parallel():
    network, inputs = convolutions(1), random_inputs(4, 1, 7)
    params = jax.tree.map(np.ones_like, random_params(network))
    inputs["x"][:] = 1
    assert_agrees(network, params, "integer product", inputs, ERRORS["integer "])


@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_integers_do_not_hide_what_is_not_finite(number):
    network, inputs = convolutions(3), random_inputs(4, 1, 7)
    params = random_params(network)
    inputs["x"][2, 0, 3] = number
    found = natively(network, params, "integer Winograd 5", inputs)
    assert np.isfinite(found[:, 0, 4]).all(-1).tolist() == [True, True, False, True]


@pytest.mark.parametrize(
    ("triple", "features", "kind", "instruction"),
    [
        ("aarch64-linux-gnu", ["neon"], "", "fmla"),
        ("x86_64-linux-gnu", ["avx2", "avxvnni"], "integer ", "vpdpwssd"),
        ("x86_64-linux-gnu", ["avx2", "avx512bw"], "integer ", "vpmaddwd"),
        ("x86_64-linux-gnu", ["avx2", "avx512bw", "avx512vnni"], "integer ", "vpdpwssd"),
    ],
)
def test_other_processors_get_their_own_instruction(
    triple, features, kind, instruction, monkeypatch
):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    flags = binding.FeatureMap(dict.fromkeys(features, True))
    monkeypatch.setattr(machine_code, "features", lambda: flags)
    monkeypatch.setattr(machine_code, "processor", lambda: (triple, "", flags.flatten(), ""))
    monkeypatch.setattr(machine_code, "build", machine_code._compile)
    monkeypatch.setattr(binding.TargetMachine, "emit_object", binding.TargetMachine.emit_assembly)
    network = attention(2, 6, 5, "turns")
    code = Lowering(network, plan_of(network, kind + "product")).program.write(2, 1).handler()
    assert instruction in code.compile()
