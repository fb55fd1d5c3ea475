"""The three-head network. No layer depends on the board's size, so one file plays them all."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..engine.declarations import Declared, setting
from ..engine.games import Encoding, Game, State
from ..engine.games.interface import Observation
from ..engine.search.evaluators import Evaluation
from .native.convolution import convolve

Params = dict[str, Any]

# The cells of a 3x3 window, row by row, that a kernel covers. A hexagon has no acute corners.
KERNEL_CELLS = {"square": range(9), "hexagonal": range(1, 8)}
# With no normalisation, a block must start close to the identity for the trunk to train.
SECOND_CONVOLUTION_SCALE = 0.2


@dataclass(frozen=True)
class Architecture(Declared):
    blocks: int = setting(6, "Residual blocks, of two convolutions each.", 1, 64)
    channels: int = setting(32, "Channels in the trunk.", 4, 1024)

    def __str__(self) -> str:
        return f"{self.blocks} blocks of {self.channels} channels"

    def contains(self, other: "Architecture") -> bool:
        return self.blocks >= other.blocks and self.channels >= other.channels


@dataclass(frozen=True)
class Execution:
    """Ways to compute the same function from the same weights; `tuning` finds the fastest."""

    form: Literal["matmul", "convolution", "native"] = "matmul"
    precision: Literal["float32", "bfloat16", "int16"] = "float32"  # int16 is native only
    chunk: int = 0  # positions computed at a time, to stay in a CPU's cache; 0 for all


class Heads(NamedTuple):
    """Before softmax and tanh. Per-move outputs are [..., 0] for p and [..., 1] for q."""

    planes: Array  # [batch, rows, columns, policy_planes, 2]
    extras: Array  # [batch, extra_actions, 2]
    value: Array  # [batch]
    ownership: Array | None  # [batch, rows, columns, 1]


class NeighbourConvolution(nn.Module):
    features: int
    grid: str
    execution: Execution
    scale: float = 1.0

    @nn.compact
    def __call__(self, planes: Array) -> Array:
        cells = KERNEL_CELLS[self.grid]
        _, rows, columns, channels = planes.shape
        initial = nn.initializers.variance_scaling(2 * self.scale**2, "fan_in", "normal")
        kernel = self.param("kernel", initial, (len(cells), channels, self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        if self.execution.form == "native":
            return convolve(planes, kernel, cells, self.execution.precision == "int16") + bias
        planes, kernel = (array.astype(self.execution.precision) for array in (planes, kernel))
        if self.execution.form == "convolution":
            window = jnp.pad(kernel, ((cells.start, 9 - cells.stop), (0, 0), (0, 0)))
            window = window.reshape(3, 3, channels, self.features)
            layout = ("NHWC", "HWIO", "NHWC")
            result = jax.lax.conv_general_dilated(
                planes, window, (1, 1), "SAME", dimension_numbers=layout
            )
            return result + bias
        padded = jnp.pad(planes, ((0, 0), (1, 1), (1, 1), (0, 0)))
        shifted = [padded[:, cell // 3 :, cell % 3 :][:, :rows, :columns] for cell in cells]
        patches = jnp.concatenate(shifted, -1).reshape(-1, len(cells) * channels)
        result = jnp.matmul(
            patches, kernel.reshape(-1, self.features), preferred_element_type=jnp.float32
        )
        return result.reshape(-1, rows, columns, self.features) + bias


class GlobalPooling(nn.Module):
    """A linear function of each channel's mean and maximum over the board: [batch, features]."""

    features: int

    @nn.compact
    def __call__(self, planes: Array) -> Array:
        pooled = jnp.stack([planes.mean((1, 2)), planes.max((1, 2))], 1)
        initial = nn.initializers.variance_scaling(0.25, "fan_in", "normal")
        kernel = self.param("kernel", initial, (2, planes.shape[-1], self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        return pooled.reshape(len(planes), -1) @ kernel.reshape(-1, self.features) + bias


class Block(nn.Module):
    grid: str
    execution: Execution
    pools: bool

    @nn.compact
    def __call__(self, trunk: Array) -> Array:
        shape = (trunk.shape[-1], self.grid, self.execution)
        active = nn.relu(trunk)
        hidden = NeighbourConvolution(*shape, name="first")(active)
        if self.pools:
            hidden += GlobalPooling(trunk.shape[-1], name="pooling")(active)[:, None, None]
        second = NeighbourConvolution(*shape, scale=SECOND_CONVOLUTION_SCALE, name="second")
        return trunk + second(nn.relu(hidden))


class Network(nn.Module):
    encoding: Encoding
    architecture: Architecture
    execution: Execution = Execution()

    @nn.compact
    def __call__(self, observation: Observation) -> Heads:
        encoding, channels = self.encoding, self.architecture.channels
        stem = NeighbourConvolution(channels, encoding.grid, self.execution, name="stem")
        trunk = stem(observation.planes)
        if encoding.scalar_inputs:
            trunk += nn.Dense(channels, name="scalars")(observation.scalars)[:, None, None]
        for index in range(self.architecture.blocks):
            trunk = Block(encoding.grid, self.execution, index % 2 == 1, name=f"block{index}")(
                trunk
            )
        trunk = nn.relu(trunk)

        def output(features: int, name: str) -> nn.Dense:
            small = nn.initializers.variance_scaling(0.01, "fan_in", "normal")
            return nn.Dense(features, kernel_init=small, name=name)

        cells = nn.Dense(channels, name="move_hidden")(trunk)
        cells = nn.relu(cells + GlobalPooling(channels, name="move_pooling")(trunk)[:, None, None])
        planes = output(2 * encoding.policy_planes, "move_output")(cells)
        board = nn.relu(GlobalPooling(2 * channels, name="board_pooling")(trunk))
        board = output(1 + 2 * encoding.extra_actions, "board_output")(board)
        return Heads(
            planes=planes.reshape(*planes.shape[:3], encoding.policy_planes, 2),
            extras=board[:, 1:].reshape(len(board), encoding.extra_actions, 2),
            value=board[:, 0],
            ownership=output(1, "ownership_output")(cells) if encoding.ownership else None,
        )


def initial_params(encoding: Encoding, architecture: Architecture, key: Array) -> Params:
    blank = Observation(
        jnp.zeros((1, 3, 3, encoding.input_planes)), jnp.zeros((1, encoding.scalar_inputs))
    )
    return dict(Network(encoding, architecture).init(key, blank)["params"])


def evaluate(network: Network, params: Params, game: Game, states: State) -> Evaluation:
    """p, v and q for a batch of states. q is v corrected for each move, for the same player."""
    heads: Any = network.apply({"params": params}, jax.vmap(game.observe)(states))
    logits, advantage = (
        jax.vmap(game.per_action)(states, heads.planes[..., head], heads.extras[..., head])
        for head in range(2)
    )
    owners = None if heads.ownership is None else jnp.tanh(heads.ownership).reshape(len(logits), -1)
    q = jnp.tanh(heads.value[:, None] + advantage)
    return Evaluation(logits, jnp.tanh(heads.value), q, ownership=owners)


def in_chunks(batch: Any, chunk: int) -> Any:
    """Split the leading axis into [chunks, size], with a size of at most `chunk` (0: no limit)."""
    count = len(jax.tree.leaves(batch)[0])
    size = max(size for size in range(1, (chunk or count) + 1) if count % size == 0)
    return jax.tree.map(lambda array: array.reshape(count // size, size, *array.shape[1:]), batch)


def operations_per_position(params: Params, cells: int) -> int:
    """Two for each use of a trained weight, on a board of this many cells."""
    once_per_board = ("pooling", "board_output", "scalars")
    return sum(
        2 * np.size(array) * (1 if path[-2].key.endswith(once_per_board) else cells)
        for path, array in jax.tree.leaves_with_path(params)
        if path[-1].key == "kernel"
    )
