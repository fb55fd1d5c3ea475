"""A convolutional network's trunk in OpenVINO, quantised to 8 bits by NNCF."""

import logging
import os
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # or importing it reports to its makers

import nncf
import openvino
import openvino.opset13 as ops

from plyzero.models import layers
from plyzero.models.backends.folding import folded
from plyzero.models.layers import Arrays, Chain, Layer, Network, Params, weights_of

CALIBRATION_BOARDS = 8

nncf.set_log_level(logging.ERROR)


def workload(network: Network, params: Params, inputs: Arrays, batch: int) -> Callable[[], float]:
    """It evaluates one batch."""
    arrays = channels_first(network, inputs)
    starts = range(0, max(CALIBRATION_BOARDS, batch), batch)
    samples = [{name: array[k : k + batch] for name, array in arrays.items()} for k in starts]
    model = trunk_of(network, params, samples[0])
    # Its accuracy is not compared, so the slow correction of biases is left out.
    quick = nncf.AdvancedQuantizationParameters(disable_bias_correction=True)
    model = nncf.quantize(
        model,
        nncf.Dataset([list(each.values()) for each in samples]),
        subset_size=len(samples),
        advanced_parameters=quick,
    )
    options = {"INFERENCE_NUM_THREADS": 1, "PERFORMANCE_HINT": "LATENCY"}
    request = openvino.compile_model(model, "CPU", options).create_infer_request()
    given = list(samples[0].values())

    def work() -> float:
        request.infer(given, share_inputs=True, share_outputs=True)
        return batch

    return work


def channels_first(network: Network, inputs: Arrays) -> Arrays:
    """A vector becomes a board of one cell."""
    arrays = {}
    for name, channels, kind in network.inputs:
        given = np.asarray(inputs[name])
        array = given[..., None] >> np.arange(channels) & 1 if kind == "bits" else given
        array = array[:, None, None] if kind == "vector" else array
        arrays[name] = np.ascontiguousarray(array.transpose(0, 3, 1, 2), np.float32)
    return arrays


def trunk_of(network: Network, params: Params, sample: Arrays) -> Any:
    network, params = folded(network, params)
    inputs = {name: ops.parameter(a.shape, np.float32, name) for name, a in sample.items()}

    def chain(steps: Chain, value: Any) -> Any:
        return reduce(applied, steps, value)

    def applied(value: Any, layer: Layer) -> Any:
        def each_channel(part: str) -> np.ndarray:
            assert isinstance(layer, layers.Weighted)
            return np.array(weights_of(params, layer.name)[part], np.float32).reshape(1, -1, 1, 1)

        match layer:
            case layers.Read(source):
                return inputs[source]
            case layers.Linear():
                result = _convolved(layer, weights_of(params, layer.name)["kernel"], value)
                return ops.add(result, each_channel("bias")) if layer.biased else result
            case layers.Affine():
                return ops.add(ops.multiply(value, each_channel("scale")), each_channel("bias"))
            case layers.Scale(factor):
                return ops.multiply(value, np.float32(factor))
            case layers.Activation(function):
                return {"relu": ops.relu, "mish": ops.mish, "silu": ops.swish}[function](value)
            case layers.Normalise("deviation", epsilon, False, groups):
                runs = ops.reshape(value, [0, groups, -1], True)
                return ops.reshape(
                    ops.mvn(runs, [2], True, epsilon, "inside_sqrt"), [0, -1, 1, 1], True
                )
            case layers.Pool(statistics):
                side, mean = (
                    np.sqrt(np.prod(list(value.shape)[2:])),
                    ops.reduce_mean(value, [2, 3], True),
                )
                found = [
                    ops.multiply(mean, np.float32(np.polyval(each[::-1], side)))
                    if each
                    else ops.reduce_max(value, [2, 3], True)
                    for each in statistics
                ]
                return ops.concat(found, 1)
            case layers.Slice(start, stop):
                return ops.slice(value, [start], [stop], [1], [1])
            case layers.Sum(branches):
                return reduce(ops.add, (chain(each, value) for each in reversed(branches)))
        raise NotImplementedError(layer)

    return openvino.Model([chain(network.parts[0].layers, None)], list(inputs.values()))


def _convolved(layer: layers.Linear, kernel: np.ndarray, value: Any) -> Any:
    side, cells = (layer.side, layer.cells) if isinstance(layer, layers.Convolution) else (1, [0])
    window = np.zeros((layer.outputs, layer.inputs, side**2), np.float32)
    window[..., cells] = np.reshape(kernel, (-1, layer.inputs, layer.outputs)).T
    border = [side // 2] * 2
    weights = window.reshape(*window.shape[:2], side, side)
    return ops.convolution(value, weights, [1, 1], border, border, [1, 1])
