"""The three-head network. No layer depends on the board's size, so one file plays them all."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.games import Encoding, Game, State
from ...engine.games.interface import Observation
from ...engine.search.evaluators import Evaluation
from ...engine.support.declarations import Declared, setting
from ..native.convolution import convolve

Params = dict[str, Any]

# The cells of a 3x3 window, row by row, that a kernel covers. A hexagon has no acute corners.
KERNEL_CELLS = {"square": range(9), "hexagonal": range(1, 8)}
CENTRE = range(4, 5)  # a layer that looks at each cell alone
# With no normalisation, a block must start close to the identity for the trunk to train.
SECOND_CONVOLUTION_SCALE = 0.2
OUTPUT_SCALE = 0.07
POOLED_SCALE = 0.25  # the standard deviation of pooled features; larger ones kill ReLUs
BLOCK_POOLING_SCALE = 0.3
HEAD_LEVEL = 0.2  # the mean of the move head's inputs
SMALLEST_SPREAD = 0.01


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
    precision: Literal["float32", "bfloat16"] = "float32"  # the native form has only the first
    chunk: int = 0  # positions computed at a time, to stay in a CPU's cache; 0 for all


class Heads(NamedTuple):
    """Before softmax and tanh. Per-move outputs are [..., 0] for p and [..., 1] for q."""

    planes: Array  # [batch, rows, columns, policy_planes, 2]
    extras: Array  # [batch, extra_actions, 2]
    value: Array  # [batch]
    ownership: Array | None  # [batch, rows, columns, 1]


class NeighbourConvolution(nn.Module):
    """A ReLU, unless it is the first layer, then a kernel over `cells`, then a bias."""

    features: int
    cells: range
    execution: Execution
    scale: float = 1.0
    rectifies: bool = True

    @nn.compact
    def __call__(self, planes: Array, offsets: Array | float = 0.0) -> Array:
        """`offsets` [batch, features] are a further bias for each board."""
        initial = nn.initializers.variance_scaling(2 * self.scale**2, "fan_in", "normal")
        kernel = self.param("kernel", initial, (len(self.cells), planes.shape[-1], self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        offsets = jnp.broadcast_to(bias + offsets, (len(planes), self.features))
        if self.execution.form == "native":
            return convolve(planes, kernel, offsets, self.cells, self.rectifies)
        planes = nn.relu(planes) if self.rectifies else planes
        return self._through_xla(planes, kernel) + offsets[:, None, None]

    def _through_xla(self, planes: Array, kernel: Array) -> Array:
        cells, (_, rows, columns, channels) = self.cells, planes.shape
        if cells == CENTRE:
            return planes @ kernel[0]
        planes, kernel = (array.astype(self.execution.precision) for array in (planes, kernel))
        if self.execution.form == "convolution":
            window = jnp.pad(kernel, ((cells.start, 9 - cells.stop), (0, 0), (0, 0)))
            window = window.reshape(3, 3, channels, self.features)
            layout = ("NHWC", "HWIO", "NHWC")
            return jax.lax.conv_general_dilated(
                planes, window, (1, 1), "SAME", dimension_numbers=layout
            )
        padded = jnp.pad(planes, ((0, 0), (1, 1), (1, 1), (0, 0)))
        shifted = [padded[:, cell // 3 :, cell % 3 :][:, :rows, :columns] for cell in cells]
        patches = jnp.concatenate(shifted, -1).reshape(-1, len(cells) * channels)
        result = jnp.matmul(
            patches, kernel.reshape(-1, self.features), preferred_element_type=jnp.float32
        )
        return result.reshape(-1, rows, columns, self.features)


def pooled(planes: Array) -> Array:
    """[batch, 2, channels]: each channel's mean and maximum over the board, after a ReLU."""
    cells = planes.reshape(len(planes), -1, planes.shape[-1])
    return jnp.stack([nn.relu(cells).mean(1), nn.relu(_maximum(cells))], 1)


@jax.custom_vjp
def _maximum(cells: Array) -> Array:
    """Over axis 1. Cells that tie each get the whole gradient, which saves counting them."""
    return cells.max(1)


_maximum.defvjp(
    lambda cells: (top := cells.max(1), (cells, top)),
    lambda saved, gradient: (jnp.where(saved[0] == saved[1][:, None], gradient[:, None], 0),),
)


class GlobalFeatures(nn.Module):
    """A linear function of `pooled` channels, which it first standardises: [batch, features].

    Raw, they are large and all positive, so one update can push a ReLU behind them below zero on
    every board, from where it never returns.
    """

    features: int

    @nn.compact
    def __call__(self, summary: Array) -> Array:
        centred = summary - summary.mean(-1, keepdims=True)
        spread = jnp.sqrt(jnp.square(centred).mean(-1, keepdims=True) + SMALLEST_SPREAD**2)
        inputs = (POOLED_SCALE * centred / spread).reshape(len(summary), -1)
        initial = nn.initializers.variance_scaling(0.25 / POOLED_SCALE**2, "fan_in", "normal")
        kernel = self.param("kernel", initial, (2, summary.shape[-1], self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        return inputs @ kernel.reshape(-1, self.features) + bias


class Block(nn.Module):
    grid: str
    execution: Execution
    pools: bool

    @nn.compact
    def __call__(self, trunk: Array) -> Array:
        shape = (trunk.shape[-1], KERNEL_CELLS[self.grid], self.execution)
        hidden = NeighbourConvolution(*shape, name="first")(trunk)
        # Pooled features go to the trunk. Added to the hidden layer, they end up silencing it.
        offsets = GlobalFeatures(shape[0], name="pooling")(pooled(trunk)) if self.pools else 0.0
        second = NeighbourConvolution(*shape, SECOND_CONVOLUTION_SCALE, name="second")
        return trunk + second(hidden, BLOCK_POOLING_SCALE * offsets)


class Network(nn.Module):
    encoding: Encoding
    architecture: Architecture
    execution: Execution = Execution()

    @nn.compact
    def __call__(self, observation: Observation) -> Heads:
        encoding, channels, execution = self.encoding, self.architecture.channels, self.execution
        has_scalars = encoding.scalar_inputs > 0
        offsets = nn.Dense(channels, name="scalars")(observation.scalars) if has_scalars else 0.0
        trunk = NeighbourConvolution(
            channels, KERNEL_CELLS[encoding.grid], execution, rectifies=False, name="stem"
        )(observation.planes, offsets)
        for index in range(self.architecture.blocks):
            trunk = Block(encoding.grid, execution, index % 2 == 1, name=f"block{index}")(trunk)
        summary = pooled(trunk)

        board = nn.relu(GlobalFeatures(2 * channels, name="board_pooling")(summary))
        small = nn.initializers.variance_scaling(2 * OUTPUT_SCALE**2, "fan_in", "normal")
        outputs = 1 + 2 * encoding.extra_actions
        board = nn.Dense(outputs, kernel_init=small, name="board_output")(board)

        # The trunk's values grow as it trains, and would magnify the noise of the head's updates.
        level = summary[:, 0].mean(-1) + SMALLEST_SPREAD
        cells = NeighbourConvolution(channels, CENTRE, execution, name="move_hidden")(
            trunk * (HEAD_LEVEL / level)[:, None, None, None],
            GlobalFeatures(channels, name="move_pooling")(summary),
        )
        outputs = 2 * encoding.policy_planes + encoding.ownership
        last = NeighbourConvolution(outputs, CENTRE, execution, OUTPUT_SCALE, name="move_output")
        return heads_of(encoding, last(cells), board)


def heads_of(encoding: Encoding, cells: Array, board: Array) -> Heads:
    """From the outputs of the last layers, which may be padded."""
    first = int(encoding.ownership)
    planes = cells[..., first : first + 2 * encoding.policy_planes]
    extras = board[:, 1 : 1 + 2 * encoding.extra_actions]
    return Heads(
        planes=planes.reshape(*cells.shape[:3], encoding.policy_planes, 2),
        extras=extras.reshape(len(board), encoding.extra_actions, 2),
        value=board[:, 0],
        ownership=cells[..., :1] if encoding.ownership else None,
    )


def initial_params(encoding: Encoding, architecture: Architecture, key: Array) -> Params:
    blank = Observation(
        jnp.zeros((1, 3, 3, encoding.input_planes)), jnp.zeros((1, encoding.scalar_inputs))
    )
    return dict(Network(encoding, architecture).init(key, blank)["params"])


def evaluate(network: Network, params: Params, game: Game, states: State) -> Evaluation:
    """p, v and q for a batch of states. q is v corrected for each move, for the same player."""
    heads: Any = network.apply({"params": params}, jax.vmap(game.observe)(states))
    return evaluation_of(game, states, heads)


def evaluation_of(game: Game, states: State, heads: Heads) -> Evaluation:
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
