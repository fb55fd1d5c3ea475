"""Networks that no reader makes: the back ends must agree on any description."""

import gzip
from dataclasses import dataclass, replace

import flax.linen as nn
import jax
import numpy as np
import pytest
from support import SMALL_BOARD
from support.katago import random_network

from plyzero.engine.errors import InputError
from plyzero.engine.games import make_game
from plyzero.models import layers
from plyzero.models.backends.native import planning
from plyzero.models.backends.native.kernels import KERNELS
from plyzero.models.backends.native.lowering import lowered
from plyzero.models.backends.native.whole_pass import WholePass
from plyzero.models.backends.passes import EXACT_NATIVE, NATIVE, NativePass, pass_of
from plyzero.models.backends.xla import Computation, Execution
from plyzero.models.catalogue import architecture_of, load_evaluator
from plyzero.models.layers import (
    MEAN,
    RELU,
    Affine,
    Convolution,
    Dense,
    Input,
    Network,
    Normalise,
    Part,
    Pool,
    Read,
    residual,
)
from plyzero.models.resnet.evaluator import NetworkEvaluator
from plyzero.selfplay.bench.paths import search_path

BOARD, WIDTH = (5, 4), 16
PLANES = {"planes": np.random.default_rng(0).normal(size=(4, *BOARD, 3)).astype(np.float32)}
STEM = (Read("planes"), Convolution("stem", 3, WIDTH, True, side=3))


def convolution(name, width=WIDTH):
    return Convolution(name, width, width, True, side=3)


def network_of(*trunk, head=(), stem=STEM):
    parts = (Part("trunk", (*stem, *trunk)), Part("head", (Read("trunk"), *head)))
    return Network((Input("planes", 3, "board"),), parts, ("head",))


def random_params(network):
    random, params = np.random.default_rng(0), {}

    def normal(*shape):
        return random.standard_normal(shape, np.float32)

    for layer in network.layers():
        if isinstance(layer, layers.Linear):
            rows = layer.inputs * (len(layer.cells) if isinstance(layer, Convolution) else 1)
            kernel = normal(rows, layer.outputs) / rows**0.5
            params[layer.name] = {"kernel": kernel, "bias": normal(layer.outputs) / 4}
        elif isinstance(layer, Affine):
            params[layer.name] = {"scale": 1 + normal(WIDTH) / 4, "bias": normal(WIDTH) / 4}
    return params


def head_of(forward, inputs=PLANES):
    wanted = np.ones(len(inputs["planes"]), bool)
    return np.asarray(jax.jit(lambda forward: forward(inputs, wanted)["head"])(forward))


def plainly(network, params):
    return np.asarray(jax.jit(Computation(network).apply)(params, PLANES)["head"])


def test_squeeze_and_excitation_gates_and_shifts_a_board_in_both_back_ends():
    branch = (Pool((MEAN,)), Dense("in", WIDTH, 5, True), RELU, Dense("out", 5, 2 * WIDTH, True))
    network = network_of(residual(convolution("first"), layers.SqueezeExcitation((branch,))), RELU)
    params = random_params(network)
    trunk, board = (plainly(network_of(*each), params) for each in ((), (convolution("first"),)))
    hidden = np.maximum(board.mean((1, 2)) @ params["in"]["kernel"] + params["in"]["bias"], 0)
    both = (hidden @ params["out"]["kernel"] + params["out"]["bias"])[:, None, None]
    expected = np.maximum(trunk + board / (1 + np.exp(-both[..., :WIDTH])) + both[..., WIDTH:], 0)
    for execution in (Execution("convolution"), EXACT_NATIVE):
        forward = pass_of(network, params, execution, BOARD)
        assert forward.execution == execution and not forward.lacked
        np.testing.assert_allclose(head_of(forward), expected, atol=1e-4)


@pytest.mark.parametrize("kernel", sorted(KERNELS.keys() - {"bit planes"}))
def test_every_kernel_serves_blocks_of_any_style(kernel):
    """Some branches read what a sum is about to overwrite."""
    network = network_of(
        residual(Affine("a"), RELU, convolution("b"), RELU, convolution("c")),
        residual(RELU, convolution("d")),
        RELU,
        residual(convolution("e"), RELU, convolution("f")),
        residual(RELU, Convolution("g", WIDTH, WIDTH)),
        layers.Sum(((RELU,), (), (layers.Scale(0.5),), (RELU, convolution("h")))),
        Normalise("deviation", 1e-3),
        head=(layers.Product(((), (Normalise("rms", 1e-3, over_board=True),))),),
    )
    sites = [site for site in lowered(network).sites if KERNELS[kernel].suits(site)]
    assert sites
    params, plan = random_params(network), tuple((site.layer.name, kernel) for site in sites)
    tolerance = 2e-4 if KERNELS[kernel].is_exact else 0.05
    found = head_of(WholePass.of(network, params, plan))
    np.testing.assert_allclose(found, plainly(network, params), atol=tolerance)


class Doubling(nn.Module):
    @nn.compact
    def __call__(self, board, planes):
        return self.param("factor", nn.initializers.ones, ()) * board + planes[..., :1]


@pytest.mark.parametrize("in_trunk", [False, True])
def test_what_the_native_code_lacks_falls_to_xla_and_is_named(in_trunk):
    own = (layers.Module("own", Doubling(), reads=("planes",)),)
    network = network_of(*own) if in_trunk else network_of(head=own)
    params = random_params(network) | {"own": {"factor": np.float32(2)}}
    forward = pass_of(network, params, NATIVE, BOARD)
    expected = 2 * plainly(network_of(), params) + PLANES["planes"][..., :1]
    np.testing.assert_allclose(head_of(forward), expected, atol=1e-4)
    assert isinstance(forward, NativePass) != in_trunk
    assert "Module layers" in search_path(SMALL_BOARD, NetworkEvaluator(forward))


@dataclass
class Block:
    """One of 64 channels, whose biases decide how many of its inputs are active."""

    bias: float
    magnification: float = 1e-3  # from its outputs to a win rate
    probed: int = 0

    def kernels(self, execution=NATIVE):
        stem = (STEM[0], replace(STEM[1], outputs=64))
        block = residual(RELU, convolution("first", 64), RELU, convolution("second", 64))
        params = random_params(network := network_of(block, stem=stem))
        params["stem"]["bias"][:], params["first"]["bias"][:] = self.bias, self.bias / 4
        probe = planning.Probe(self.inputs, lambda found: self.magnification * found["head"])
        return dict(pass_of(network, params, execution, (10, 10), probe).whole.plan)["first"]

    def inputs(self):
        self.probed += 1
        return PLANES


def test_kernels_follow_the_activity_and_error_that_are_measured_once(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYZERO_CACHE", str(tmp_path))
    sparse = Block(bias=-1)
    assert [sparse.kernels(each) for each in (NATIVE, EXACT_NATIVE)] == [
        "sparse integers",
        "sparse",
    ]
    assert sparse.probed == 1
    assert "Winograd" in Block(bias=9).kernels()
    assert Block(bias=-1.01, magnification=1e3).kernels() == "sparse"


@pytest.mark.parametrize("name", ["hex", "go", "gomoku"])
def test_shipped_networks_keep_their_blocks_in_sparse_integers(name):
    plan = load_evaluator(None, make_game(name)).forward.whole.plan
    assert {kernel for layer, kernel in plan if layer.startswith("block")} == {"sparse integers"}


def test_the_content_decides_the_reader(tmp_path):
    for name, content in (("a.safetensors", random_network(15)), ("b", random_network(9, False))):
        (tmp_path / name).write_bytes(content)
        assert architecture_of(tmp_path / name).name == "katago"
    (path := tmp_path / "games.gz").write_bytes(gzip.compress(b"(;GM[1] SZ[19])"))
    with pytest.raises(InputError, match=r"games\.gz .* not a plyzero weights file or a .* katago"):
        architecture_of(path)
