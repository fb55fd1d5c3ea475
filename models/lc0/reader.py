"""Reads lc0's network files, gzipped or not, into layers."""

import gzip
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from ...engine.errors import InputError
from ...engine.support.limits import LARGEST_LC0_NETWORK, MOST_BLOCKS, MOST_CHANNELS
from ...engine.support.memory import device_bytes
from ..interface import unpacked
from ..layers import (
    MEAN,
    RELU,
    Affine,
    Attention,
    Chain,
    Convolution,
    Dense,
    Flatten,
    Input,
    Network,
    Params,
    Part,
    Pool,
    Read,
    Scale,
    Slice,
    SqueezeExcitation,
    Sum,
    Unflatten,
    residual,
)
from .chess_inputs import PIECE_PLANES, PLANES
from .chess_moves import DENSE_MOVES, POLICY_PLANES, REACHES
from .design import SELU, Design, design_of
from .messages import MAGIC, file_message
from .weights import CELLS, SIDE, Weights, check_outputs, matrix_and_bias, shaped

MEMORY_PER_BYTE = 15  # of a file: as read, and as a back end may lay it out
WIDE_EPSILON, NARROW_EPSILON = 1e-3, 1e-6  # of layer norms


class Contents(NamedTuple):
    shape: str  # in words
    design: Design
    network: Network
    params: Params


def read_network(path: Path) -> Contents:
    most = min(LARGEST_LC0_NETWORK, device_bytes() // MEMORY_PER_BYTE)
    try:
        with path.open("rb") as file:
            data = unpacked(file).read(most + 1)
        if len(data) > most:
            raise InputError(f"is too large: it unpacks to more than {most / 1e6:,.0f} MB")
        if data.startswith((b"1\n", b"2\n")):
            raise InputError("is in lc0's old text format; convert it to a .pb.gz file")
        if (message := file_message().FromString(data)).magic != MAGIC:
            raise ValueError("it lacks lc0's mark")
        with np.errstate(all="ignore"):  # what is not finite is refused
            return _Reader(message).contents()
    except InputError as error:
        raise InputError(f"{path} {error}") from error
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile, DecodeError) as error:
        causes = {EOFError: "it is cut short", DecodeError: "it cannot be parsed"}
        cause = causes.get(type(error), error)
        raise InputError(f"{path} is damaged, or is not an lc0 network: {cause}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


class _Reader:
    """Of several named heads it takes those that lc0 plays with."""

    def __init__(self, file: Any) -> None:
        self._design, self._body = design_of(file)
        self._file, self._weights = file.weights, Weights()
        self._smolgen: tuple[str, int] | None = None  # the matrix that all layers share

    def contents(self) -> Contents:
        file, design, body = self._file, self._design, self._body
        if len(file.blocks) + len(file.encoders) > MOST_BLOCKS:
            raise InputError(f"has more than {MOST_BLOCKS:,} blocks")
        trunk, channels, shape = (Read("planes"),), PLANES, []
        if file.blocks or not body.has_attention:
            trunk, channels = self._residual_tower()
            gated = " with SE" * any(block.HasField("gate") for block in file.blocks)
            shape.append(f"{len(file.blocks)} blocks of {channels} channels{gated}")
        if body.has_attention:
            encoders, channels = self._attention_body(channels)
            trunk += encoders
            shape.append(f"{len(file.encoders)} attention layers of {channels} channels")
        value = file.value_heads.winner if file.HasField("value_heads") else file
        heads = [Part("value", self._summary(value, "value", channels, 1 + 2 * design.has_draws))]
        if design.has_moves_left:
            heads.append(
                Part("moves_left", (*self._summary(file, "moves_left", channels, 1), RELU))
            )
        heads += self._policy(channels)
        outputs = tuple(part.name for part in heads if part.name != "embedded")
        network = Network(
            (Input("planes", PLANES, "board"),), (Part("trunk", trunk), *heads), outputs
        )
        if any(isinstance(k, Convolution) and k.outputs > MOST_CHANNELS for k in network.layers()):
            raise InputError(f"has a layer of more than {MOST_CHANNELS:,} channels")
        return Contents(" and ".join(shape), design, network, self._weights.params)

    def _residual_tower(self) -> tuple[Chain, int]:
        weights, activation = self._weights, self._body.activation
        first = weights.convolution(self._file, "first", PLANES)
        chain, channels = (Read("planes"), first, activation), first.outputs
        for block in self._file.blocks:
            inner = weights.convolution(block, "first", channels)
            check_outputs(outer := weights.convolution(block, "second", inner.outputs), channels)
            branch: Chain = (inner, activation, outer)
            if block.HasField("gate"):
                squeeze = weights.dense(block.gate, "first", channels)
                excite = weights.dense(block.gate, "second", squeeze.outputs)
                check_outputs(excite, 2 * channels)
                branch += (SqueezeExcitation(((Pool((MEAN,)), squeeze, activation, excite),)),)
            chain += (residual(*branch), activation)
        return chain, channels

    def _attention_body(self, inputs: int) -> tuple[Chain, int]:
        file, weights, body = self._file, self._weights, self._body
        if not file.encoders:
            raise ValueError("its attention body has no layers")
        chain, channels = self._embedding(inputs)
        chain += (body.activation,)
        if body.has_dense_embedding:
            chain += weights.norm(file, "embedding_norm", channels, WIDE_EPSILON)
        if file.gate_scale.data:
            parts = {k: shaped(file, f"gate_{k}", channels, SIDE, SIDE) for k in ("scale", "bias")}
            gate = weights.keep(**{k: array.transpose(1, 2, 0) for k, array in parts.items()})
            chain += (Affine(gate, CELLS),)
        scale, activation = (2 * len(file.encoders)) ** -0.25, body.feed_forward_activation
        if body.has_dense_embedding:
            chain += (self._feed_forward(file.feed_forward, channels, activation, scale),)
            chain += weights.norm(file, "feed_forward_norm", channels, WIDE_EPSILON)
        terms = (activation, scale, WIDE_EPSILON if body.has_dense_embedding else NARROW_EPSILON)
        for encoder in file.encoders:
            chain += self._encoder(encoder, channels, file.attention_heads, *terms)
        return chain, channels

    def _embedding(self, inputs: int) -> tuple[Chain, int]:
        """Unless convolutions come first, more channels tell each cell where it is."""
        file, weights = self._file, self._weights
        if file.blocks:
            return (layer := weights.of_each_cell(file, "embedding", inputs),), layer.outputs
        places = None
        if self._body.has_dense_embedding:
            places = weights.dense(file, "places", CELLS * PIECE_PLANES)
            check_outputs(places, places.outputs + -places.outputs % CELLS)
        added = places.outputs // CELLS if places else CELLS
        kernel, bias = matrix_and_bias(file, "embedding", PLANES + added)
        channels = len(bias)
        own = Convolution(weights.keep(kernel=kernel[:PLANES], bias=bias), PLANES, channels, True)
        if places:
            of_places = Convolution(weights.keep(kernel=kernel[PLANES:]), added, channels)
            pieces = (Slice(0, PIECE_PLANES), Flatten(CELLS), places, Unflatten(CELLS), of_places)
            return (Sum(((own,), pieces)),), channels
        # Each cell is given those that a queen or a knight would reach, and itself as -1.
        reach = REACHES - np.eye(CELLS, dtype=np.float32)
        offsets = (reach @ kernel[PLANES:]).reshape(SIDE, SIDE, channels)
        return (
            own,
            Affine(weights.keep(scale=np.ones_like(offsets), bias=offsets), CELLS),
        ), channels

    def _encoder(
        self,
        stored: Any,
        channels: int,
        heads: int,
        activation: Chain,
        scale: float,
        epsilon: float,
    ) -> Chain:
        weights, attention = self._weights, stored.attention
        names = ("queries", "keys", "values")
        if any(attention.HasField(f"relative_{name}") for name in names):
            raise InputError("has relative position encodings, which plyzero does not know")
        projections = [weights.of_each_cell(attention, name, channels) for name in names]
        width = projections[0].outputs
        if not heads or width % heads:
            raise ValueError(f"{width} channels cannot be shared among {heads} heads")
        output = weights.of_each_cell(attention, "output", width)
        for layer in (*projections, output):
            check_outputs(layer, channels if layer is output else width)
        branches: list[Chain] = [(layer,) for layer in projections]
        if attention.HasField("smolgen"):
            branches.append(self._smolgen_branch(attention.smolgen, channels, heads))
        return (
            residual(Attention(tuple(branches), heads, heads), output, Scale(scale)),
            *weights.norm(stored, "first_norm", channels, epsilon),
            self._feed_forward(stored.feed_forward, channels, activation, scale),
            *weights.norm(stored, "second_norm", channels, epsilon),
        )

    def _feed_forward(self, stored: Any, channels: int, activation: Chain, scale: float) -> Sum:
        first = self._weights.of_each_cell(stored, "first", channels)
        check_outputs(
            second := self._weights.of_each_cell(stored, "second", first.outputs), channels
        )
        return residual(first, *activation, second, Scale(scale))

    def _smolgen_branch(self, stored: Any, channels: int, heads: int) -> Chain:
        """From the whole board, a logit for each head and each pair of cells."""
        weights, compression = self._weights, shaped(stored, "compression", -1, channels).T
        if self._smolgen is None:
            shared = shaped(self._file, "smolgen", CELLS**2, -1).T
            self._smolgen = weights.keep(kernel=shared), len(shared)
        chain: Chain = (
            Convolution(weights.keep(kernel=compression), *compression.shape),
            Flatten(CELLS),
        )
        first = weights.dense(stored, "first", CELLS * compression.shape[1])
        check_outputs(
            second := weights.dense(stored, "second", first.outputs), heads * self._smolgen[1]
        )
        for layer, norm in ((first, "first_norm"), (second, "second_norm")):
            chain += (layer, *self._body.smolgen_activation)
            chain += weights.norm(stored, norm, layer.outputs, WIDE_EPSILON)
        return (*chain, Dense(*self._smolgen, CELLS**2, groups=heads))

    def _summary(self, stored: Any, name: str, channels: int, outputs: int) -> Chain:
        """The heads of value and of moves left are alike."""
        weights, activation, by_plane = (
            self._weights,
            self._body.activation,
            not self._body.has_attention,
        )
        if by_plane:
            first = weights.convolution(stored, f"{name}_convolution", channels, side=1)
        else:
            first = weights.of_each_cell(stored, f"{name}_embedding", channels)
        hidden = weights.dense(stored, f"{name}_hidden", CELLS * first.outputs, by_plane)
        check_outputs(last := weights.dense(stored, name, hidden.outputs), outputs)
        return Read("trunk"), first, activation, Flatten(CELLS), hidden, activation, last

    def _policy(self, channels: int) -> list[Part]:
        file, weights, activation = self._file, self._weights, self._body.activation
        head = file.policy_heads.vanilla if file.HasField("policy_heads") else file
        # Named heads may share their first layer.
        owners = (each for each in (head, file.policy_heads) if each.policy_kernel.data)
        owner = next(owners, file)
        if self._design.policy == "attention":
            return self._attention_policy(head, weights.of_each_cell(owner, "policy", channels))
        if self._design.policy == "dense":
            first = weights.convolution(head, "policy_convolution", channels, side=1)
            last = weights.dense(owner, "policy", CELLS * first.outputs, by_plane=True)
            check_outputs(last, DENSE_MOVES)
            return [Part("policy", (Read("trunk"), first, activation, Flatten(CELLS), last))]
        first = weights.convolution(head, "policy_hidden", channels)
        last = weights.convolution(head, "policy_convolution", first.outputs)
        check_outputs(last, max(last.outputs, POLICY_PLANES))
        return [Part("policy", (Read("trunk"), first, activation, last))]

    def _attention_policy(self, head: Any, embedding: Convolution) -> list[Part]:
        """A move's logit is the product of its origin's query and its target's key."""
        weights, body, channels = self._weights, self._body, embedding.outputs
        chain: Chain = (Read("trunk"), embedding, body.activation if body.has_attention else SELU)
        terms = (body.feed_forward_activation if body.has_attention else (SELU,), 1, NARROW_EPSILON)
        if len(head.policy_encoders) > MOST_BLOCKS:
            raise InputError(f"has more than {MOST_BLOCKS:,} blocks")
        for encoder in head.policy_encoders:
            chain += self._encoder(encoder, channels, head.policy_attention_heads, *terms)
        queries, keys = (weights.of_each_cell(head, k, channels) for k in ("queries", "keys"))
        check_outputs(keys, width := queries.outputs)
        *pieces, shared = shaped(head, "promotions", 4, width)
        promotions = Convolution(weights.keep(kernel=(pieces + shared).T), width, len(pieces))
        return [
            Part("embedded", chain),
            Part("queries", (Read("embedded"), queries, Scale(width**-0.5))),
            Part("keys", (Read("embedded"), keys)),
            Part("promotions", (Read("keys"), promotions)),
        ]
