"""Makes single layers of a file's flat arrays, whose shapes follow from the biases' lengths."""

from typing import Any

import numpy as np

from ..layers import Affine, Chain, Convolution, Dense, Normalise, Params
from .messages import numbers_of

SIDE, CELLS = 8, 64
BATCH_NORM_EPSILON = 1e-5


class Weights:
    """Gathers the `params` of the layers that it gives. Raises ValueError."""

    def __init__(self) -> None:
        self.params: Params = {}

    def keep(self, **arrays: np.ndarray) -> str:
        """Gives their name."""
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("some of its weights are not finite")
        self.params[name := f"layer{len(self.params)}"] = arrays
        return name

    def convolution(self, message: Any, field: str, inputs: int, side: int = 3) -> Convolution:
        """With its batch normalisation."""
        stored = getattr(message, field)
        kernel = shaped(stored, "kernel", -1, inputs, side, side)
        outputs = len(kernel)

        def vector(name: str, otherwise: float) -> np.ndarray:
            is_there = stored.HasField(name) and getattr(stored, name).data
            return shaped(stored, name, outputs) if is_there else np.full(outputs, otherwise, "f4")

        scale, bias = np.ones(outputs, np.float32), vector("bias", 0)
        if stored.means.data:
            variances = shaped(stored, "variances", outputs) + BATCH_NORM_EPSILON
            scale = vector("scales", 1) / np.sqrt(variances)
            bias = scale * (bias - vector("means", 0)) + vector("offsets", 0)
        name = self.keep(kernel=kernel.transpose(2, 3, 1, 0) * scale, bias=bias)
        return Convolution(name, inputs, outputs, True, side)

    def of_each_cell(self, message: Any, field: str, inputs: int) -> Convolution:
        kernel, bias = matrix_and_bias(message, field, inputs)
        return Convolution(self.keep(kernel=kernel, bias=bias), inputs, len(bias), True)

    def dense(self, message: Any, field: str, inputs: int, by_plane: bool = False) -> Dense:
        """`by_plane`: it takes a flattened board, and the file has that plane by plane."""
        kernel, bias = matrix_and_bias(message, field, inputs)
        if by_plane:
            kernel = kernel.reshape(-1, CELLS, len(bias)).swapaxes(0, 1).reshape(inputs, -1)
        return Dense(self.keep(kernel=kernel, bias=bias), inputs, len(bias), True)

    def norm(self, message: Any, field: str, channels: int, epsilon: float) -> Chain:
        arrays = {part: shaped(message, f"{field}_{part}", channels) for part in ("scale", "bias")}
        return Normalise("deviation", epsilon), Affine(self.keep(**arrays))


def matrix_and_bias(message: Any, field: str, inputs: int) -> tuple[np.ndarray, np.ndarray]:
    bias = shaped(message, f"{field}_bias", -1)
    return shaped(message, f"{field}_kernel", len(bias), inputs).T, bias


def shaped(message: Any, field: str, *shape: int) -> np.ndarray:
    numbers, whole = numbers_of(getattr(message, field)), abs(np.prod(shape))
    if not len(numbers) or (len(numbers) % whole if -1 in shape else len(numbers) != whole):
        title = f"{message.DESCRIPTOR.name}.{field}".lower()
        wanted = f"{'a multiple of ' * (-1 in shape)}{whole}" if whole > 1 else "any"
        raise ValueError(f"an array, {title}, has {len(numbers)} numbers in place of {wanted}")
    return numbers.reshape(shape)


def check_outputs(layer: Convolution | Dense, count: int) -> None:
    if layer.outputs != count:
        raise ValueError(f"a layer has {layer.outputs} outputs, where the next needs {count}")
