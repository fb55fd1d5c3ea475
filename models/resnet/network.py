"""The three-head network. No layer depends on the board's size, so one file plays them all."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from ...engine.games import Encoding, Game, State
from ...engine.games.interface import Observation
from ...engine.search.evaluators import Evaluation
from ..backends.native.convolution import convolve
from ..backends.native.winograd_training import convolve_block, suits_winograd
from .architecture import (
    BLOCK_POOLING_SCALE,
    CENTRE,
    HEAD_LEVEL,
    KERNEL_CELLS,
    POOLED_SCALE,
    SMALLEST_SPREAD,
    Architecture,
    Execution,
    Heads,
    Params,
    evaluation_of,
    heads_of,
)

# With no normalisation, a block must start close to the identity for the trunk to train.
SECOND_CONVOLUTION_SCALE = 0.2
OUTPUT_SCALE = 0.07
DENSITIES = "densities"  # the collection in which each block leaves its `density`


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
            _, rows, columns, inputs = planes.shape
            is_in_block = self.rectifies and inputs == self.features
            if is_in_block and suits_winograd(rows, columns, self.cells):
                return convolve_block(planes, kernel, offsets, self.cells)
            return convolve(planes, kernel, offsets, self.cells, self.rectifies)
        planes = nn.relu(planes) if self.rectifies else planes
        result = self._through_xla(planes, kernel) + offsets[:, None, None]
        # The trunk stays narrow between layers: moving it is half of an accelerator's work.
        return result if self.cells == CENTRE else result.astype(self.execution.precision)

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
    top = nn.relu(_maximum(cells)).astype(jnp.float32)
    return jnp.stack([nn.relu(cells).mean(1, jnp.float32), top], 1)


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


def density(planes: Array) -> Array:
    """A smooth stand-in for the share of units above zero, which no change of scale can lower.

    It is Hoyer's measure, of one board in sixteen: that is sample enough, and quicker.
    """
    active = nn.relu(planes[: -(-len(planes) // 16)]).astype(jnp.float32)
    return jnp.square(active.mean()) / (jnp.square(active).mean() + 1e-9)


class Block(nn.Module):
    grid: str
    execution: Execution
    pools: bool

    @nn.compact
    def __call__(self, trunk: Array) -> Array:
        shape = (trunk.shape[-1], KERNEL_CELLS[self.grid], self.execution)
        hidden = NeighbourConvolution(*shape, name="first")(trunk)
        self.sow(DENSITIES, "mean", (density(trunk) + density(hidden)) / 2)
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
        outputs = 2 * encoding.output_planes + encoding.ownership
        last = NeighbourConvolution(outputs, CENTRE, execution, OUTPUT_SCALE, name="move_output")
        return heads_of(encoding, last(cells), board)


def initial_params(encoding: Encoding, architecture: Architecture, key: Array) -> Params:
    blank = Observation(
        jnp.zeros((1, 3, 3, encoding.input_planes)), jnp.zeros((1, encoding.scalar_inputs))
    )
    return dict(Network(encoding, architecture).init(key, blank)["params"])


def evaluate(network: Network, params: Params, game: Game, states: State) -> Evaluation:
    """p, v and q for a batch of states. q is v corrected for each move, for the same player."""
    heads: Any = network.apply({"params": params}, jax.vmap(game.observe)(states))
    return evaluation_of(game, states, heads)
