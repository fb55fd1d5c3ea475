"""Any network as a JAX function: for every device, and for training.

A convolution, its bias, a residual and a ReLU follow each other in that order and in one type,
which is the pattern that XLA's GPU compiler hands to cuDNN as one call.
"""

import math
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Literal, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.support import batches
from .. import layers
from ..layers import RELU, Arrays, Chain, Convolution, Layer, Network, Params, Read, weights_of
from .folding import folded
from .native.convolution import convolve, window_cells
from .native.winograd_training import convolve_block, suits_winograd

ACTIVATIONS = {
    "relu": jax.nn.relu,
    "squared relu": lambda value: jnp.square(jax.nn.relu(value)),
    "selu": jax.nn.selu,
    "mish": jax.nn.mish,
    "silu": jax.nn.silu,
    "sigmoid": jax.nn.sigmoid,
}
TENSOR_CORE_MULTIPLE = 8  # of a convolution's inputs. XLA would pad the kernel at every call


@dataclass(frozen=True)
class Execution:
    """Ways to compute the same function from the same weights; `tuning` finds the fastest."""

    form: Literal["matmul", "convolution", "native", "pallas"] = "matmul"  # of the convolutions
    # Of the trunk's. int16 is for native play alone.
    precision: Literal["float32", "bfloat16", "float16", "int16"] = "float32"
    chunk: int = 0  # positions computed at a time, to stay in a CPU's cache; 0 for all


@dataclass(frozen=True)
class Computation:
    network: Network
    execution: Execution = Execution()

    def apply(self, params: Params, inputs: Arrays, seen: Arrays | None = None) -> Arrays:
        """Differentiable. `seen` gets what each convolution of neighbours has before its ReLU."""
        return self.run(self.laid_out(params), inputs, seen)

    def laid_out(self, params: Params) -> list[Params]:
        """Each part's weights by name, in the shapes and types in which `run` uses them."""
        return [
            _Part(self, index).laid_out(part.layers, params)
            for index, part in enumerate(self.network.parts)
        ]

    def run(self, weights: list[Params], inputs: Arrays, seen: Arrays | None = None) -> Arrays:
        values = {
            name: (
                inputs[name][..., None] >> jnp.arange(count) & 1 if kind == "bits" else inputs[name]
            )
            for name, count, kind in self.network.inputs
        }
        values = {name: value.astype(jnp.float32) for name, value in values.items()}
        first = values[self.network.inputs[0].name]
        for index, (name, chain) in enumerate(self.network.parts):
            values[name] = _Part(self, index, weights[index], values, seen).chain(chain, first)
        return {name: values[name].astype(jnp.float32) for name in self.network.outputs}


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class XlaPass:
    """A network for playing, with its weights laid out once."""

    computation: Computation = field(metadata={"static": True})
    weights: list[Params]
    lacked: tuple[str, ...] = field(default=(), metadata={"static": True})  # as in `Pass`

    @classmethod
    def of(cls, network: Network, params: Params, execution: Execution) -> Self:
        network, params = folded(network, jax.device_get(params))
        computation = Computation(network, execution)
        return cls(computation, jax.device_put(computation.laid_out(params)))

    @property
    def execution(self) -> Execution:
        return self.computation.execution

    def __call__(self, inputs: Arrays, wanted: Array | None = None) -> Arrays:
        """It computes every board, wanted or not."""
        chunks = jax.lax.map(
            lambda chunk: self.computation.run(self.weights, chunk),
            in_chunks(inputs, self.execution.chunk),
        )
        return jax.tree.map(lambda array: array.reshape(-1, *array.shape[2:]), chunks)


def in_chunks(batch: Any, chunk: int) -> Any:
    """Split the leading axis into [chunks, size], with a size of at most `chunk` (0: no limit)."""
    count = batches.length(batch)
    size = batches.largest_divisor(count, chunk or count)
    return jax.tree.map(lambda array: array.reshape(count // size, size, *array.shape[1:]), batch)


class _Part:
    """Interprets the layers of one part. Vectors are always float32."""

    def __init__(
        self,
        computation: Computation,
        index: int,
        weights: Any = None,
        values: Any = None,
        seen: Arrays | None = None,
    ) -> None:
        self.weights, self.values, self.seen = weights, values, seen
        self.inputs = [each.name for each in computation.network.inputs]
        self.form = computation.execution.form
        self.precision = jnp.dtype("float32" if index else computation.execution.precision)
        # Boards stay narrow between layers, since moving them is half of an accelerator's work.
        # In float16 their sums could overflow.
        self.board_type = jnp.dtype("float32") if self.precision == "float16" else self.precision

    def laid_out(self, chain: Chain, params: Params) -> Params:
        found = {}
        for layer in layers.all_layers(chain):
            if isinstance(layer, Convolution):
                found[layer.name] = self._for_convolution(layer, weights_of(params, layer.name))
            elif isinstance(layer, layers.Weighted):
                found[layer.name] = weights_of(params, layer.name)
            elif isinstance(layer, layers.Attention) and layer.rotation:
                found[layer.rotation] = weights_of(params, layer.rotation)
        return found

    def _for_convolution(self, layer: Convolution, weights: Params) -> Params:
        kernel = weights["kernel"].reshape(len(layer.cells), layer.inputs, layer.outputs)
        if self.form == "convolution" and layer.side > 1:
            pad = np.pad if isinstance(kernel, np.ndarray) else jnp.pad
            corners, more = layer.cells.start, -layer.inputs % TENSOR_CORE_MULTIPLE
            kernel = pad(kernel, ((corners, corners), (0, more), (0, 0)))
            kernel = kernel.reshape(layer.side, layer.side, -1, layer.outputs).transpose(3, 0, 1, 2)
        bias = {"bias": weights["bias"].astype(self.board_type)} if layer.biased else {}
        return {"kernel": kernel.astype(self.precision), **bias}

    def chain(self, chain: Chain, value: Array, others: tuple[Array, ...] = ()) -> Array:
        """`others` are added to the result."""
        before, earlier = None, value
        for index, layer in enumerate(chain):
            if isinstance(layer, Convolution) and before == RELU and layer.side > 1:
                (self.seen if self.seen is not None else {})[layer.name] = earlier
            if isinstance(layer, Convolution) and self._trains_natively(layer, before):
                offsets = [each for each in others if each.ndim == 2 and index == len(chain) - 1]
                others = tuple(each for each in others if each.ndim > 2) if offsets else others
                source = earlier if before == RELU else value
                result = self._native_convolution(layer, source, before == RELU, offsets)
            else:
                result = self._layer(layer, value)
            before, earlier, value = layer, value, result
        # A board goes into the convolution's call, and a vector into the pass of the next ReLU.
        return reduce(_added, sorted(others, key=lambda each: -each.ndim), value)

    def _layer(self, layer: Layer, value: Array) -> Array:
        match layer:
            case Read(source):
                return self.values[source]
            case Convolution():
                return self._convolution(layer, value)
            case layers.Dense(name, inputs, outputs, biased):
                result = value.reshape(-1, inputs) @ self.weights[name]["kernel"].reshape(
                    -1, outputs
                )
                result = result + self.weights[name]["bias"] if biased else result
                return result.reshape(len(value), -1)
            case layers.Affine(name):
                result = value * self.weights[name]["scale"] + self.weights[name]["bias"]
                return result.astype(value.dtype)
            case layers.Module(name, module, reads):
                others = (self.values[source] for source in reads)
                return module.apply({"params": self.weights[name]}, value, *others)
            case layers.Scale(factor):
                return factor * value
            case layers.Activation(function):
                return ACTIVATIONS[function](value)
            case layers.Normalise():
                return _normalised(layer, value).astype(self.board_type if value.ndim > 2 else "f4")
            case layers.Pool(statistics):
                return jnp.concatenate([_statistic(each, value) for each in statistics], -1)
            case layers.Slice(start, stop):
                return value[..., start:stop]
            case layers.Flatten():
                return value.reshape(len(value), -1).astype(jnp.float32)
            case layers.Unflatten():
                return value.reshape(*self.values[self.inputs[0]].shape[:3], -1)
            case layers.Sum((*others, last)):
                return self.chain(last, value, tuple(self.chain(each, value) for each in others))
            case layers.Branching(branches):
                return self._joined(layer, value, [self.chain(each, value) for each in branches])
        raise NotImplementedError(layer)

    def _joined(self, layer: Layer, value: Array, branches: list[Array]) -> Array:
        match layer:
            case layers.Product():
                return reduce(lambda *pair: _combined(jnp.multiply, *pair), branches)
            case layers.SqueezeExcitation():
                gates, offsets = jnp.split(branches[0], 2, -1)
                return _added(_combined(jnp.multiply, value, jax.nn.sigmoid(gates)), offsets)
            case layers.Attention(rotation=rotation):
                frequencies = self.weights[rotation]["frequencies"] if rotation else None
                return _attention(layer, frequencies, *branches)
        raise NotImplementedError(layer)

    def _convolution(self, layer: Convolution, board: Array) -> Array:
        weights, (_, rows, columns, _), side = self.weights[layer.name], board.shape, layer.side
        board, kernel = board.astype(self.precision), weights["kernel"]
        if self.form == "convolution" and side > 1:
            board = jnp.pad(board, [(0, 0)] * 3 + [(0, kernel.shape[-1] - layer.inputs)])
            layout = ("NHWC", "OHWI", "NHWC")
            result = jax.lax.conv_general_dilated(
                board, kernel, (1, 1), "SAME", dimension_numbers=layout
            )
        else:
            padded = jnp.pad(board, ((0, 0), *[(side // 2, side // 2)] * 2, (0, 0)))
            shifted = [padded[:, k // side :, k % side :][:, :rows, :columns] for k in layer.cells]
            patches = jnp.concatenate(shifted, -1).reshape(-1, len(layer.cells) * layer.inputs)
            result = jnp.matmul(
                patches, kernel.reshape(-1, layer.outputs), preferred_element_type=jnp.float32
            ).reshape(-1, rows, columns, layer.outputs)
        result = result.astype(self.board_type)
        return result + weights["bias"] if layer.biased else result

    def _trains_natively(self, layer: Convolution, before: Layer | None) -> bool:
        """That code gives a gradient only to what has passed a ReLU, and an input needs none."""
        is_first = isinstance(before, Read) and before.source in self.inputs
        return self.form == "native" and layer.side <= 3 and (before == RELU or is_first)

    def _native_convolution(
        self, layer: Convolution, board: Array, rectifies: bool, offsets: list[Array]
    ) -> Array:
        weights, (count, rows, columns, _) = self.weights[layer.name], board.shape
        total = jnp.broadcast_to(sum(offsets, weights.get("bias", 0.0)), (count, layer.outputs))
        cells = window_cells(layer)
        if rectifies and layer.inputs == layer.outputs and suits_winograd(rows, columns, cells):
            return convolve_block(board, weights["kernel"], total, cells)
        return convolve(board, weights["kernel"], total, cells, rectifies)


def _combined(operation: Any, first: Array, second: Array) -> Array:
    """A vector counts for every cell of a board, and takes its type."""
    board, other = (first, second) if first.ndim >= second.ndim else (second, first)
    other = other[:, None, None] if other.ndim < board.ndim else other
    return operation(board, other.astype(board.dtype))


def _added(first: Array, second: Array) -> Array:
    return _combined(jnp.add, first, second)


def _statistic(polynomial: tuple[float, ...] | None, board: Array) -> Array:
    cells = board.reshape(len(board), -1, board.shape[-1])
    if polynomial is None:  # the maximum
        return _maximum(cells).astype(jnp.float32)
    side = math.sqrt(cells.shape[1])
    return cells.mean(1, jnp.float32) * sum(c * side**power for power, c in enumerate(polynomial))


@jax.custom_vjp
def _maximum(cells: Array) -> Array:
    """Over axis 1. Cells that tie each get the whole gradient, which saves counting them."""
    return cells.max(1)


_maximum.defvjp(
    lambda cells: (top := cells.max(1), (cells, top)),
    lambda saved, gradient: (jnp.where(saved[0] == saved[1][:, None], gradient[:, None], 0),),
)


def _normalised(layer: layers.Normalise, value: Array) -> Array:
    def mean(numbers: Array) -> Array:
        """Beside each of the channels that it is of."""
        numbers = _statistic(layers.MEAN, numbers)[:, None, None] if layer.over_board else numbers
        runs = numbers.reshape(*numbers.shape[:-1], layer.groups, -1)
        return jnp.broadcast_to(runs.mean(-1, keepdims=True), runs.shape).reshape(numbers.shape)

    value = value.astype(jnp.float32)
    if layer.measure == "level":
        return value * (1 / (mean(jax.nn.relu(value)) + layer.epsilon))
    value = value - mean(value) if layer.measure == "deviation" else value
    return value / jnp.sqrt(mean(jnp.square(value)) + layer.epsilon)


def _attention(layer: layers.Attention, frequencies: Array | None, *branches: Array) -> Array:
    count, rows, columns, _ = branches[0].shape
    cells, shared = rows * columns, layer.heads // layer.key_heads
    queries, keys, values = (
        board.reshape(count, cells, layer.key_heads, heads, -1)
        for board, heads in zip(branches, (shared, 1, 1), strict=False)
    )
    if frequencies is not None:
        y, x = np.divmod(np.arange(cells)[:, None, None], columns)
        angles = (x * frequencies[..., 0] + y * frequencies[..., 1])[:, :, None]
        queries, keys = (_rotated(each, angles) for each in (queries, keys))
    logits = jnp.einsum("bqhgw,bkhw->bhgqk", queries, keys[:, :, :, 0]) / keys.shape[-1] ** 0.5
    logits = sum((offsets.reshape(logits.shape) for offsets in branches[3:]), logits)
    mixed = jnp.einsum("bhgqk,bkhw->bqhgw", jax.nn.softmax(logits), values[:, :, :, 0])
    return mixed.reshape(count, rows, columns, -1)


def _rotated(channels: Array, angles: Any) -> Array:
    first, second = channels[..., ::2], channels[..., 1::2]
    cosine, sine = jnp.cos(angles), jnp.sin(angles)
    return jnp.concatenate([first * cosine - second * sine, first * sine + second * cosine], -1)
