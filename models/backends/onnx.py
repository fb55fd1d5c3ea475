"""Any network as an ONNX graph in float32, for every size of batch and of board.

Boards go in and out with their channels last, as everywhere in plyzero. Inside, they have them
first, as ONNX's convolution needs, and a vector is a board of one cell.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from ...engine.errors import InputError
from ...engine.version import VERSION
from .. import layers
from ..layers import Chain, Layer, Network, Output, Params, weights_of
from .folding import folded

OPSET, IR_VERSION = 18, 8  # ONNX Runtime 1.14 and later
PLAIN_ACTIVATIONS = {"relu": "Relu", "selu": "Selu", "mish": "Mish", "sigmoid": "Sigmoid"}
CHANNELS_FIRST, CHANNELS_LAST = (0, 3, 1, 2), (0, 2, 3, 1)
TO_THE_END = 2**31 - 1


class _Value(NamedTuple):
    name: str
    channels: int
    is_board: bool

    @property
    def shape(self) -> list[int | str]:
        return ["batch", *["rows", "columns"] * self.is_board, self.channels]


def onnx_model(
    network: Network,
    params: Params,
    inputs: Mapping[str, str],
    outputs: Sequence[Output],
    title: str,
    facts: Mapping[str, str],
) -> onnx.ModelProto:
    """`inputs` says what each means. One of `bits` becomes a board of floats."""
    network, params = folded(network, params)
    graph = _Graph(network, params)
    given = [_declared(name, value, inputs.get(name, "")) for name, value in graph.inputs.items()]
    found = [_declared(each.name, graph.output(each), each.meaning) for each in outputs]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "network", given, found, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="plyzero",
        producer_version=VERSION,
        doc_string=title,
    )
    helper.set_model_props(model, dict(facts))
    return model


def _declared(name: str, value: _Value, meaning: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, value.shape, meaning)


class _Graph:
    def __init__(self, network: Network, params: Params) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._params, self._values = params, dict[str, _Value]()
        self.inputs = {name: _Value(name, n, kind != "vector") for name, n, kind in network.inputs}
        for name, value in self.inputs.items():
            self._values[name] = value._replace(name=self._taken_in(value))
        first = self._values[network.inputs[0].name]
        self._batch, self._rows, self._columns = (self._length(first.name, n) for n in (0, 2, 3))
        self._cells = self._op("Mul", self._rows, self._columns)
        for name, chain in network.parts:
            self._values[name] = self._chain(chain, first)

    def output(self, output: Output) -> _Value:
        value = self._sliced(self._values[output.part], output.channels)
        name = self._op("Tanh", value.name) if output.is_squashed else value.name
        if value.is_board:
            self._op("Transpose", name, perm=CHANNELS_LAST, result=output.name)
        else:
            self._op("Flatten", name, result=output.name)
        return value

    def _op(self, kind: str, *operands: Any, result: str = "", **attributes: Any) -> str:
        """An operand that is no name becomes a constant: int64 if it is a list, or else float32."""
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        result = result or f"{kind}.{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, numbers: Any) -> str:
        array = np.asarray(numbers, np.int64 if isinstance(numbers, list) else np.float32)
        self.constants.append(numpy_helper.from_array(array, f"constant.{len(self.constants)}"))
        return self.constants[-1].name

    def _length(self, name: str, axis: int) -> str:
        return self._op("Shape", name, start=axis, end=axis + 1)

    def _float(self, name: str) -> str:
        return self._op("Cast", name, to=TensorProto.FLOAT)

    def _reshaped(self, name: str, *lengths: int | str) -> str:
        """The batch stays in front."""
        parts = (each if isinstance(each, str) else [each] for each in lengths)
        return self._op("Reshape", name, self._op("Concat", self._batch, *parts, axis=0))

    def _taken_in(self, value: _Value) -> str:
        if value.is_board:
            return self._op("Transpose", value.name, perm=CHANNELS_FIRST)
        return self._op("Unsqueeze", value.name, [2, 3])

    def _sliced(self, value: _Value, channels: slice) -> _Value:
        kept = range(value.channels)[channels]
        if len(kept) == value.channels:
            return value
        name = self._op("Slice", value.name, [kept.start], [kept.stop], [1], [kept.step])
        return _Value(name, len(kept), value.is_board)

    def _chain(self, chain: Chain, value: _Value) -> _Value:
        return reduce(lambda value, layer: self._layer(layer, value), chain, value)

    def _layer(self, layer: Layer, value: _Value) -> _Value:
        op, source = self._op, value.name
        match layer:
            case layers.Read(name):
                return self._values[name]
            case layers.Convolution():
                return _Value(self._convolution(layer, source), layer.outputs, True)
            case layers.Dense(name, inputs, outputs, biased):
                weights = weights_of(self._params, name)
                terms = [weights["kernel"].reshape(inputs, outputs)]
                terms += [weights["bias"]] if biased else []
                result = op("Gemm", op("Reshape", source, [-1, inputs]), *terms)
                channels = value.channels // inputs * outputs
                return _Value(self._reshaped(result, channels, 1, 1), channels, False)
            case layers.Affine(name):
                weights = weights_of(self._params, name)
                scale, bias = (_by_channel(weights[part]) for part in ("scale", "bias"))
                return value._replace(name=op("Add", op("Mul", source, scale), bias))
            case layers.Scale(factor):
                return value._replace(name=op("Mul", source, factor))
            case layers.Activation(function):
                return value._replace(name=self._activation(function, source))
            case layers.Normalise(groups=groups):
                width = value.channels // groups
                runs = (
                    self._sliced(value, np.s_[n * width : (n + 1) * width]) for n in range(groups)
                )
                parts = [self._normalised(layer, run.name) for run in runs]
                return value._replace(name=op("Concat", *parts, axis=1) if parts[1:] else parts[0])
            case layers.Pool(statistics):
                parts = [self._statistic(each, source) for each in statistics]
                return _Value(op("Concat", *parts, axis=1), len(parts) * value.channels, False)
            case layers.Slice(start, stop):
                return self._sliced(value, slice(start, stop))
            case layers.Flatten(cells):
                by_cell, channels = (
                    op("Transpose", source, perm=CHANNELS_LAST),
                    cells * value.channels,
                )
                return _Value(self._reshaped(by_cell, channels, 1, 1), channels, False)
            case layers.Unflatten(cells):
                board = self._reshaped(source, self._rows, self._columns, value.channels // cells)
                found = _Value(board, value.channels // cells, True)
                return found._replace(name=self._taken_in(found))
            case layers.Branching(branches):
                return self._joined(layer, value, [self._chain(each, value) for each in branches])
        raise InputError(f"a layer of the kind {type(layer).__name__} has no form in ONNX")

    def _joined(self, layer: Layer, value: _Value, branches: list[_Value]) -> _Value:
        if isinstance(layer, layers.Attention):
            return self._attention(layer, *branches)
        if isinstance(layer, layers.SqueezeExcitation):
            halves = (np.s_[: value.channels], np.s_[value.channels :])
            gates, offsets = (self._sliced(branches[0], half).name for half in halves)
            gated = self._op("Mul", value.name, self._op("Sigmoid", gates))
            return value._replace(name=self._op("Add", gated, offsets))
        kind = {layers.Sum: "Add", layers.Product: "Mul"}[type(layer)]
        name = reduce(lambda *pair: self._op(kind, *pair), (each.name for each in branches))
        channels = max(each.channels for each in branches)
        return _Value(name, channels, any(each.is_board for each in branches))

    def _convolution(self, layer: layers.Convolution, source: str) -> str:
        weights, side = weights_of(self._params, layer.name), layer.side
        window = np.zeros((side**2, layer.inputs, layer.outputs), np.float32)
        window[layer.cells] = weights["kernel"].reshape(-1, layer.inputs, layer.outputs)
        terms = [window.transpose(2, 1, 0).reshape(layer.outputs, layer.inputs, side, side)]
        terms += [weights["bias"]] if layer.biased else []
        return self._op("Conv", source, *terms, kernel_shape=[side] * 2, pads=[side // 2] * 4)

    def _activation(self, function: str, source: str) -> str:
        if function == "silu":
            return self._op("Mul", source, self._op("Sigmoid", source))
        if function == "squared relu":
            return self._op("Mul", *[self._op("Relu", source)] * 2)
        return self._op(PLAIN_ACTIVATIONS[function], source)

    def _normalised(self, layer: layers.Normalise, source: str) -> str:
        op = self._op

        def mean(name: str) -> str:
            return op("ReduceMean", name, [1, 2, 3] if layer.over_board else [1])

        if layer.measure == "level":
            return op("Div", source, op("Add", mean(op("Relu", source)), layer.epsilon))
        source = op("Sub", source, mean(source)) if layer.measure == "deviation" else source
        variance = op("Add", mean(op("Mul", source, source)), layer.epsilon)
        return op("Div", source, op("Sqrt", variance))

    def _statistic(self, polynomial: tuple[float, ...] | None, source: str) -> str:
        op = self._op
        if polynomial is None:
            return op("GlobalMaxPool", source)
        mean = op("GlobalAveragePool", source)
        if polynomial == layers.MEAN:
            return mean
        side, (*lower, factor) = op("Sqrt", self._float(self._cells)), polynomial
        for constant in reversed(lower):
            factor = op("Add", op("Mul", factor, side), constant)
        return op("Mul", mean, factor)

    def _attention(self, layer: layers.Attention, *branches: _Value) -> _Value:
        """Its arrays are [batch, key heads, heads that share one, channels, cells]."""
        op, shared, swapped = self._op, layer.heads // layer.key_heads, (0, 1, 2, 4, 3)
        queries, keys, values = (
            self._reshaped(board.name, layer.key_heads, heads, -1, self._cells)
            for board, heads in zip(branches, (shared, 1, 1), strict=False)
        )
        if layer.rotation:
            frequencies = weights_of(self._params, layer.rotation)["frequencies"]
            queries, keys = self._rotated(frequencies, queries, keys)
        logits = op("MatMul", op("Transpose", queries, perm=swapped), keys)
        logits = op("Mul", logits, (branches[0].channels // layer.heads) ** -0.5)
        for offsets in branches[3:]:
            logits = op("Add", logits, op("Reshape", offsets.name, op("Shape", logits)))
        shares = op("Transpose", op("Softmax", logits), perm=swapped)
        channels = shared * branches[2].channels
        mixed = self._reshaped(op("MatMul", values, shares), channels, self._rows, self._columns)
        return _Value(mixed, channels, True)

    def _rotated(self, frequencies: np.ndarray, *sources: str) -> list[str]:
        op = self._op
        zero, count, one = (op("Squeeze", each) for each in ([0], self._cells, [1]))
        cells = op("Range", zero, count, one)
        across, down = (
            op("Mul", self._float(op(kind, cells, self._columns)), frequencies[:, None, :, [axis]])
            for axis, kind in enumerate(("Mod", "Div"))
        )
        angles = op("Add", across, down)
        cosine, sine = op("Cos", angles), op("Sin", angles)

        def turned(source: str) -> str:
            first, second = (op("Slice", source, [n], [TO_THE_END], [3], [2]) for n in (0, 1))
            real = op("Sub", op("Mul", first, cosine), op("Mul", second, sine))
            imaginary = op("Add", op("Mul", first, sine), op("Mul", second, cosine))
            return op("Concat", real, imaginary, axis=3)

        return list(map(turned, sources))


def _by_channel(numbers: np.ndarray) -> np.ndarray:
    """[channels] or [rows, columns, channels], with the channels first."""
    return numbers.transpose(2, 0, 1) if numbers.ndim == 3 else numbers.reshape(-1, 1, 1)
