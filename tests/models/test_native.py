import jax
import numpy as np
import pytest

from plyzero.models.network import KERNEL_CELLS, Execution, NeighbourConvolution

TOLERANCES = {"float32": 1e-5, "int16": 3e-3}


def result_and_gradients(execution, grid, kernel, planes):
    layer = NeighbourConvolution(kernel.shape[-1], grid, execution)

    def apply(kernel, planes):
        return layer.apply({"params": {"kernel": kernel, "bias": 0 * kernel[0, 0]}}, planes)

    def everything(kernel, planes):
        result, pull_back = jax.vjp(apply, kernel, planes)
        return result, *pull_back(result)

    return jax.jit(everything)(kernel, planes)


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize(
    ("grid", "shape", "outputs"),
    [("hexagonal", (4, 11, 11, 32), 48), ("square", (3, 2, 7, 13), 6), ("square", (1, 1, 1, 4), 4)],
)
@pytest.mark.parametrize("fill", ["random", "largest sums"])
def test_the_kernels_agree_with_xla(precision, grid, shape, outputs, fill):
    make = np.random.default_rng(0).standard_normal if fill == "random" else np.ones
    kernel = make((len(KERNEL_CELLS[grid]), shape[-1], outputs), np.float32)
    arguments = (grid, kernel, make(shape, np.float32))
    expected = result_and_gradients(Execution(), *arguments)
    found = result_and_gradients(Execution("native", precision), *arguments)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=TOLERANCES[precision] * np.abs(theirs).max())


def test_integers_keep_boards_apart_whatever_their_scale():
    kernel, planes = np.ones((9, 4, 4), np.float32), np.ones((4, 1, 1, 4), np.float32)
    planes *= np.array([0, 1e-9, 1e9, np.nan], np.float32)[:, None, None, None]
    result, *_ = result_and_gradients(Execution("native", "int16"), "square", kernel, planes)
    np.testing.assert_allclose(result[:, 0, 0, 0], [0, 4e-9, 4e9, np.nan], rtol=1e-3)
