"""Reads KataGo's network files: text or binary, gzipped or not."""

import gzip
import math
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...engine.errors import InputError
from ...engine.support.limits import MOST_BLOCKS, MOST_CHANNELS
from ...engine.support.memory import device_bytes
from ..backends.native.winograd import GROWTH
from .heads import Heads
from .inputs import PLANES, SCALARS
from .layers import (
    ACTIVATIONS,
    Attention,
    Convolution,
    FeedForward,
    Layer,
    Norm,
    Params,
    Pooling,
    Residual,
    RmsNorm,
    Trunk,
)
from .words import CUT_SHORT, Words

VERSIONS = range(8, 18)
DEEPEST_NESTING = 4
GZIP_MARK = b"\x1f\x8b"
BYTES_PER_WEIGHT = 4 * (1 + GROWTH)  # as read, and as the native pass wants it


class Multipliers(NamedTuple):
    """From the outputs to points. Files have their own since version 13."""

    td_score: float = 20
    score: float = 20
    deviation: float = 20
    lead: float = 20
    time_left: float = 40
    value_error: float = 0.25
    score_error: float = 30


@dataclass(frozen=True)
class Design:
    """All of a network but its weights."""

    version: int
    trunk: Trunk
    heads: Heads
    multipliers: Multipliers
    assumes_suicide: bool  # in its plane of pass-alive area, whatever the rules


class Contents(NamedTuple):
    title: str
    design: Design
    trunk: Params
    heads: Params


def read_network(path: Path) -> Contents:
    try:
        with path.open("rb") as file:
            is_packed = file.peek(2).startswith(GZIP_MARK)
            return _Reader(Words(gzip.GzipFile(fileobj=file) if is_packed else file)).network()
    except InputError as error:
        raise InputError(f"{path} {error}") from error
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        cause = CUT_SHORT if isinstance(error, EOFError) else error
        raise InputError(f"{path} is damaged, or is not a KataGo network: {cause}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


class _Reader:
    """Each method reads one part of the file, and checks that it takes so many `inputs`."""

    def __init__(self, words: Words) -> None:
        self._words = words
        self._params: Params = {}
        self._version = self._weights = self._blocks = 0

    def network(self) -> Contents:
        words = self._words
        title = "".join(filter(str.isprintable, words.word()))
        self._version = version = words.count("the model version", 0, 10**6)
        if version not in VERSIONS:
            known = f"{VERSIONS[0]} to {VERSIONS[-1]}"
            raise InputError(f"has KataGo's model version {version}; plyzero reads {known}")
        words.count("the number of input planes", PLANES, PLANES)
        words.count("the number of global inputs", SCALARS, SCALARS)
        multipliers = Multipliers(*words.array(7).tolist()) if version >= 13 else Multipliers()
        assumes_suicide = False
        if version >= 15:
            if words.count("the metadata version", 0, 10**6):
                raise InputError("is a network that imitates people, which plyzero cannot run")
            assumes_suicide = self._flag()
            self._unused(6)
        stem, layers = self._trunk()
        trunk, self._params = self._params, {}
        heads, entrances = self._heads(stem.outputs)
        words.finish()
        last = self._joined(trunk, "heads", entrances)
        design = Design(version, Trunk(stem, (*layers, last)), heads, multipliers, assumes_suicide)
        return Contents(title, design, trunk, self._params)

    def _trunk(self) -> tuple[Convolution, list[Layer]]:
        self._words.word()
        blocks = self._words.count("the number of blocks", 1, MOST_BLOCKS)
        channels = self._channels()
        self._words.array(4)  # widths that the blocks state again
        has_rms_norm = self._version >= 15 and self._flag()
        self._unused(5 * (self._version >= 15))
        stem = self._joined(self._params, "stem", [self._kernel(PLANES, channels, widest=9)])
        self._linear("scalars", SCALARS, channels)
        layers: list[Layer] = []
        for index in range(blocks):
            layers.append(self._block(channels, depth=0))
            self._check_memory(self._weights * blocks / (index + 1))
        return stem, [*layers, (self._last_rms_norm if has_rms_norm else self._norm)(channels)]

    def _block(self, channels: int, depth: int) -> Layer:
        self._blocks += 1
        if self._blocks > MOST_BLOCKS or depth > DEEPEST_NESTING:
            raise ValueError(f"the limits are {MOST_BLOCKS} blocks, {DEEPEST_NESTING} deep")
        kind, _ = self._words.word(), self._words.word()
        layers: list[Layer]
        if kind == "transformer_attention_block":
            return self._attention(channels)
        if kind == "transformer_ffn_block":
            return self._feed_forward(channels)
        if kind == "ordinary_block":
            layers = [self._norm(channels), first := self._convolution(channels)]
            inner = first.outputs
        elif kind == "gpool_block":
            layers = [self._norm(channels)]
            kernels = [self._kernel(channels), self._kernel(channels)]
            inner, pooled = (kernel.shape[-1] for kernel in kernels)
            layers.append(self._joined(self._params, self._name(), kernels))
            norm = self._norm(pooled)
            self._linear(name := self._name(), 3 * pooled, inner)
            layers.append(Pooling(name, inner, norm))
        elif kind == "nested_bottleneck_block":
            count = self._words.count("the number of nested blocks", 1, MOST_BLOCKS)
            layers = [self._norm(channels), first := self._convolution(channels)]
            inner = first.outputs
            layers += [self._block(inner, depth + 1) for _ in range(count)]
        else:
            raise InputError(f"has a kind of block that plyzero cannot run, {kind!a:.40}")
        return Residual((*layers, self._norm(inner), self._convolution(inner, channels)))

    def _attention(self, channels: int) -> Layer:
        heads, key_heads, key_width, value_width = (self._channels() for _ in range(4))
        rotates, is_learned, norm, name = (
            self._flag(),
            self._flag(),
            self._rms_norm(channels),
            self._name(),
        )
        if heads % key_heads or key_width % 2:
            raise ValueError("its attention heads do not divide evenly")
        self._linear(f"{name}_query", channels, heads * key_width)
        self._linear(f"{name}_key", channels, key_heads * key_width)
        self._linear(f"{name}_value", channels, key_heads * value_width)
        self._linear(f"{name}_out", heads * value_width, channels)
        # For each pair of a head's channels, the angle for a step across and for one down.
        frequencies = np.zeros((key_heads, pairs := key_width // 2, 2), np.float32)
        if rotates:
            self._words.word()
        if rotates and is_learned:
            frequencies = self._array(*map(self._channels, frequencies.shape))
        elif rotates:
            base, half = self._positive(), pairs // 2
            frequencies[:, :half, 1] = base ** (-2 * np.arange(half) / pairs)
            frequencies[:, half:, 0] = base ** (-2 * np.arange(pairs - half) / pairs)
        self._params[f"{name}_rotation"] = frequencies
        return Residual((norm, Attention(name, heads, key_heads, key_width, value_width)))

    def _feed_forward(self, channels: int) -> Layer:
        self._channels(channels)
        hidden = self._channels()
        if not self._flag():
            raise InputError("has a transformer_ffn_block with no gate, which plyzero cannot run")
        norm, name = self._rms_norm(channels), self._name()
        self._linear(f"{name}_in", channels, hidden)
        self._linear(f"{name}_gate", channels, hidden)
        self._linear(f"{name}_out", hidden, channels)
        return Residual((norm, FeedForward(name, hidden)))

    def _rms_norm(self, channels: int) -> RmsNorm:
        self._words.word()
        self._channels(channels)
        epsilon, scale = self._positive(), self._array(channels)
        self._params[name := self._name()] = {"scale": scale, "bias": 0 * scale}
        return RmsNorm(Norm(name, "identity"), epsilon, over_board=False)

    def _last_rms_norm(self, channels: int) -> RmsNorm:
        self._words.word()
        self._channels(channels)
        epsilon, over_board = self._positive(), self._flag()
        self._unused(1)
        scale, bias = self._array(channels), self._array(channels)
        self._params[name := self._name()] = {"scale": scale, "bias": bias}
        return RmsNorm(Norm(name, self._activation()), epsilon, over_board)

    def _heads(self, channels: int) -> tuple[Heads, list[np.ndarray]]:
        """With their first kernels, which the trunk will apply in one go."""
        words, version = self._words, self._version
        words.word()
        if version >= 17:
            words.count("the number of policies", 1, MOST_CHANNELS)
            self._unused(3)
        kernels = [self._kernel(channels, widest=1) for _ in range(2)]
        moves, pooled = (kernel.shape[-1] for kernel in kernels)
        pooling = self._norm(pooled)
        self._linear("policy_pooling", 3 * pooled, moves)
        policy = self._norm(moves)
        # Later channels are variants of the policy, which this search has no use for.
        self._params["policy"] = {"kernel": self._kernel(moves, widest=1)[0, 0, :, :1]}
        hidden, pass_activation = self._linear("pass", 3 * pooled, biased=version >= 15), None
        if version >= 15:
            pass_activation = self._activation()
            self._linear("pass_output", hidden)

        words.word()
        if version >= 17:
            self._unused(3)
        kernels.append(self._kernel(channels, widest=1))
        value = self._norm(cells := kernels[-1].shape[-1])
        hidden, activation = self._linear("value", 3 * cells, biased=True), self._activation()
        self._linear("results", hidden, 3, biased=True)
        self._linear("scores", hidden, 6 if version >= 9 else 4, biased=True)
        self._params["ownership"] = {"kernel": self._kernel(cells, 1, widest=1)[0, 0]}
        return Heads(policy, pooling, value, pass_activation, activation), kernels

    def _convolution(self, inputs: int, outputs: int | None = None) -> Convolution:
        return self._joined(self._params, self._name(), [self._kernel(inputs, outputs)])

    def _joined(self, params: Params, name: str, kernels: list[np.ndarray]) -> Convolution:
        if len({len(kernel) for kernel in kernels}) > 1:
            raise ValueError("a block's kernels differ in size")
        params[name] = {"kernel": (kernel := np.concatenate(kernels, -1))}
        return Convolution(name, len(kernel), kernel.shape[-1])

    def _kernel(self, inputs: int, outputs: int | None = None, widest: int = 3) -> np.ndarray:
        self._words.word()
        side = self._words.count("a kernel's height", 1, widest)
        self._words.count("a kernel's width", side | 1, side | 1)
        if side % 2 == 0:
            raise ValueError("a kernel's height must be odd")
        shape = (side, side, self._channels(inputs), self._channels(outputs))
        for _ in range(2):
            self._words.count("a kernel's dilation", 1, 1)
        return self._array(*shape)

    def _linear(
        self, name: str, inputs: int, outputs: int | None = None, biased: bool = False
    ) -> int:
        """Gives the number of outputs."""
        self._words.word()
        kernel = self._array(self._channels(inputs), outputs := self._channels(outputs))
        self._params[name] = {"kernel": kernel}
        if biased:
            self._words.word()
            self._params[name]["bias"] = self._array(self._channels(outputs))
        return outputs

    def _norm(self, channels: int) -> Norm:
        """A batch norm, folded, and its activation."""
        words = self._words
        words.word()
        self._channels(channels)
        epsilon = words.number()
        has_scale, has_bias = self._flag(), self._flag()
        mean, variance = self._array(channels), self._array(channels) + epsilon
        if (variance <= 0).any():
            raise ValueError("a variance is not positive")
        scale = (self._array(channels) if has_scale else 1) / np.sqrt(variance)
        bias = (self._array(channels) if has_bias else 0) - scale * mean
        self._params[name := self._name()] = {"scale": scale, "bias": bias}
        return Norm(name, self._activation())

    def _activation(self) -> str:
        self._words.word()
        word = self._words.word() if self._version >= 11 else "relu"
        if (name := word.lower().removeprefix("activation_")) not in ACTIVATIONS:
            raise InputError(f"has an activation that plyzero cannot run, {word!a:.40}")
        return name

    def _channels(self, expected: int | None = None) -> int:
        return self._words.count("a number of channels", expected or 1, expected or MOST_CHANNELS)

    def _flag(self) -> bool:
        return bool(self._words.count("a flag", 0, 1))

    def _positive(self) -> float:
        if (number := self._words.number()) <= 0:
            raise ValueError(f"{number} stands where a positive number belongs")
        return number

    def _unused(self, count: int) -> None:
        if any(self._words.number() for _ in range(count)):
            raise InputError("uses an option of KataGo's that plyzero does not know")

    def _array(self, *shape: int) -> np.ndarray:
        self._weights += math.prod(shape)
        self._check_memory(self._weights)
        return self._words.array(*shape)

    def _check_memory(self, weights: float) -> None:
        if (needed := weights * BYTES_PER_WEIGHT) > device_bytes():
            raise InputError(
                f"needs about {needed / 1e9:,.1f} GB of memory, and the device has"
                f" {device_bytes() / 1e9:,.1f} GB; choose a smaller network"
            )

    def _name(self) -> str:
        return f"layer{len(self._params)}"
