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
from ..interface import unpacked
from ..layers import (
    MAXIMUM,
    MEAN,
    Activation,
    Affine,
    Attention,
    Chain,
    Convolution,
    Dense,
    Input,
    Layer,
    Network,
    Normalise,
    Params,
    Part,
    Pool,
    Product,
    Read,
    Slice,
    Sum,
    residual,
)
from .inputs import NETWORK_INPUTS, PLANES, SCALARS
from .profiles import PROFILE_INPUTS
from .words import CUT_SHORT, Words

VERSIONS = range(8, 18)
DEEPEST_NESTING = 4
BYTES_PER_WEIGHT = 26  # as read, and as a back end may lay it out
ACTIVATIONS = ("identity", "relu", "mish", "silu")
# With d = (side - 14) / 10, pooling gives the mean times d, and in the value head times d² - 0.1.
POOLING = Pool((MEAN, (-1.4, 0.1), MAXIMUM))
VALUE_POOLING = Pool((MEAN, (-1.4, 0.1), (1.86, -0.28, 0.01)))
# For the side to move, before any softmax or scaling. `results` are win, loss and no result, and
# `scores` are the mean, deviation and lead, and then the forecast's own errors.
OUTPUTS = ("policy", "pass", "results", "scores", "ownership")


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
    """What it takes to make a network's inputs and to read its outputs."""

    version: int
    blocks: int
    channels: int
    multipliers: Multipliers
    assumes_suicide: bool  # in its plane of pass-alive area, whatever the rules
    imitates: bool  # people, whose profile is among its inputs


class Contents(NamedTuple):
    title: str
    design: Design
    network: Network
    params: Params


def read_network(path: Path) -> Contents:
    try:
        with path.open("rb") as file:
            return _Reader(Words(unpacked(file))).network()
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
        assumes_suicide = imitates = False
        if version >= 15:
            imitates = bool(words.count("the metadata version", 0, 1))
            assumes_suicide = self._flag()
            self._unused(6)
        words.word()
        blocks, channels = words.count("the number of blocks", 1, MOST_BLOCKS), self._channels()
        trunk = self._trunk(blocks, channels, imitates)
        entrance, heads = self._heads(channels)
        words.finish()
        inputs = NETWORK_INPUTS + (Input("profile", PROFILE_INPUTS, "vector"),) * imitates
        network = Network(inputs, (Part("trunk", (*trunk, entrance)), *heads), OUTPUTS)
        design = Design(version, blocks, channels, multipliers, assumes_suicide, imitates)
        return Contents(title, design, network, self._params)

    def _trunk(self, blocks: int, channels: int, imitates: bool) -> Chain:
        self._words.array(4)  # widths that the blocks state again
        has_rms_norm = self._version >= 15 and self._flag()
        self._unused(5 * (self._version >= 15))
        stem = (Read("planes"), self._joined([self._kernel(PLANES, channels, widest=9)]))
        offsets: list[Chain] = [(Read("scalars"), self._dense(SCALARS, channels))]
        offsets += [self._profile_encoder(channels)] if imitates else []
        layers: list[Layer] = [Sum((*offsets, stem))]
        for index in range(blocks):
            layers.append(self._block(channels, depth=0))
            self._check_memory(self._weights * blocks / (index + 1))
        return *layers, *(self._last_rms_norm if has_rms_norm else self._norm)(channels)

    def _profile_encoder(self, channels: int) -> Chain:
        self._words.word()
        layers, width = [Read("profile")], self._channels(PROFILE_INPUTS)
        for _ in range(2):
            layers = [*layers, hidden := self._dense(width, biased=True), *self._activation()]
            width = hidden.outputs
        return *layers, self._dense(width, channels)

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
            layers = [*self._norm(channels), first := self._convolution(channels)]
            inner = first.outputs
        elif kind == "gpool_block":
            layers = [*self._norm(channels)]
            kernels = [self._kernel(channels), self._kernel(channels)]
            inner, pooled = (kernel.shape[-1] for kernel in kernels)
            summary = (Slice(inner, inner + pooled), *self._norm(pooled), POOLING)
            offsets = (*summary, self._dense(3 * pooled, inner))
            layers += [self._joined(kernels), Sum((offsets, (Slice(0, inner),)))]
        elif kind == "nested_bottleneck_block":
            count = self._words.count("the number of nested blocks", 1, MOST_BLOCKS)
            layers = [*self._norm(channels), first := self._convolution(channels)]
            inner = first.outputs
            layers += [self._block(inner, depth + 1) for _ in range(count)]
        else:
            raise InputError(f"has a kind of block that plyzero cannot run, {kind!a:.40}")
        return residual(*layers, *self._norm(inner), self._convolution(inner, channels))

    def _attention(self, channels: int) -> Layer:
        heads, key_heads, key_width, value_width = (self._channels() for _ in range(4))
        rotates, is_learned, norm = self._flag(), self._flag(), self._rms_norm(channels)
        if heads % key_heads or key_width % 2:
            raise ValueError("its attention heads do not divide evenly")
        widths = (heads * key_width, key_heads * key_width, key_heads * value_width)
        branches = tuple((self._of_each_cell(channels, width),) for width in widths)
        last = self._of_each_cell(heads * value_width, channels)
        rotation = self._rotation(key_heads, key_width // 2, is_learned) if rotates else None
        return residual(*norm, Attention(branches, heads, key_heads, rotation), last)

    def _rotation(self, key_heads: int, pairs: int, is_learned: bool) -> str:
        self._words.word()
        frequencies = np.zeros((key_heads, pairs, 2), np.float32)
        if is_learned:
            frequencies = self._array(*map(self._channels, frequencies.shape))
        else:
            base, half = self._positive(), pairs // 2
            frequencies[:, :half, 1] = base ** (-2 * np.arange(half) / pairs)
            frequencies[:, half:, 0] = base ** (-2 * np.arange(pairs - half) / pairs)
        return self._named(frequencies=frequencies)

    def _feed_forward(self, channels: int) -> Layer:
        """A SwiGLU."""
        self._channels(channels)
        hidden = self._channels()
        if not self._flag():
            raise InputError("has a transformer_ffn_block with no gate, which plyzero cannot run")
        norm = self._rms_norm(channels)
        first, gate = (self._of_each_cell(channels, hidden) for _ in range(2))
        gated = Product(((first, Activation("silu")), (gate,)))
        return residual(*norm, gated, self._of_each_cell(hidden, channels))

    def _rms_norm(self, channels: int) -> Chain:
        self._words.word()
        self._channels(channels)
        epsilon, scale = self._positive(), self._array(channels)
        return Normalise("rms", epsilon), Affine(self._named(scale=scale, bias=0 * scale))

    def _last_rms_norm(self, channels: int) -> Chain:
        self._words.word()
        self._channels(channels)
        epsilon, over_board = self._positive(), self._flag()
        self._unused(1)
        name = self._named(scale=self._array(channels), bias=self._array(channels))
        return Normalise("rms", epsilon, over_board), Affine(name), *self._activation()

    def _heads(self, channels: int) -> tuple[Convolution, list[Part]]:
        """With their first convolutions as one, which ends the trunk."""
        words, version = self._words, self._version
        words.word()
        if version >= 17:
            words.count("the number of policies", 1, MOST_CHANNELS)
            self._unused(3)
        kernels = [self._kernel(channels, widest=1) for _ in range(2)]
        moves, pooled = (kernel.shape[-1] for kernel in kernels)
        summary = (Read("trunk"), Slice(moves, moves + pooled), *self._norm(pooled), POOLING)
        offsets = (Read("summary"), self._dense(3 * pooled, moves))
        policy = (Sum((offsets, (Read("trunk"), Slice(0, moves)))), *self._norm(moves))
        # Later channels are variants of the policy, which this search has no use for.
        policy += (self._joined([self._kernel(moves, widest=1)[..., :1]]),)
        passing = (Read("summary"), hidden := self._dense(3 * pooled, biased=version >= 15))
        if version >= 15:
            passing += (*self._activation(), self._dense(hidden.outputs))

        words.word()
        if version >= 17:
            self._unused(3)
        kernels.append(self._kernel(channels, widest=1))
        first, width = moves + pooled, kernels[-1].shape[-1]
        cells = (Read("trunk"), Slice(first, first + width), *self._norm(width))
        board = (Read("cells"), VALUE_POOLING, hidden := self._dense(3 * width, biased=True))
        scores = 6 if version >= 9 else 4
        parts = {
            "summary": summary,
            "policy": policy,
            "pass": (*passing, Slice(0, 1)),
            "cells": cells,
            "board": (*board, *self._activation()),
            "results": (Read("board"), self._dense(hidden.outputs, 3, biased=True)),
            "scores": (Read("board"), self._dense(hidden.outputs, scores, biased=True)),
            "ownership": (Read("cells"), self._joined([self._kernel(width, 1, widest=1)])),
        }
        return self._joined(kernels), [Part(*part) for part in parts.items()]

    def _convolution(self, inputs: int, outputs: int | None = None) -> Convolution:
        return self._joined([self._kernel(inputs, outputs)])

    def _joined(self, kernels: list[np.ndarray]) -> Convolution:
        if len({len(kernel) for kernel in kernels}) > 1:
            raise ValueError("a block's kernels differ in size")
        side, _, inputs, outputs = (kernel := np.concatenate(kernels, -1)).shape
        return Convolution(self._named(kernel=kernel), inputs, outputs, side=side)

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

    def _dense(self, inputs: int, outputs: int | None = None, biased: bool = False) -> Dense:
        self._words.word()
        weights = {
            "kernel": self._array(self._channels(inputs), outputs := self._channels(outputs))
        }
        if biased:
            self._words.word()
            weights["bias"] = self._array(self._channels(outputs))
        return Dense(self._named(**weights), inputs, outputs, biased)

    def _of_each_cell(self, inputs: int, outputs: int) -> Convolution:
        return Convolution(self._dense(inputs, outputs).name, inputs, outputs)

    def _norm(self, channels: int) -> Chain:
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
        return Affine(self._named(scale=scale, bias=bias)), *self._activation()

    def _activation(self) -> Chain:
        self._words.word()
        word = self._words.word() if self._version >= 11 else "relu"
        if (name := word.lower().removeprefix("activation_")) not in ACTIVATIONS:
            raise InputError(f"has an activation that plyzero cannot run, {word!a:.40}")
        return () if name == "identity" else (Activation(name),)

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

    def _named(self, **weights: np.ndarray) -> str:
        self._params[name := f"layer{len(self._params)}"] = weights
        return name
