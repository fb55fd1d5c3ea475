"""The three-head network. No layer depends on the board's size, so one file plays them all."""

from functools import cache, partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.games import Encoding, Game, State
from ...engine.search.evaluators import Evaluation
from ..layers import (
    MAXIMUM,
    MEAN,
    RELU,
    Arrays,
    Convolution,
    Dense,
    Input,
    Linear,
    Network,
    Normalise,
    Params,
    Part,
    Pool,
    Read,
    Scale,
    Sum,
)
from .architecture import Architecture

POOLED_SCALE = 0.25  # the standard deviation of pooled features; larger ones kill ReLUs
BLOCK_POOLING_SCALE = 0.3
HEAD_LEVEL = 0.2  # the mean of the move head's inputs
SMALLEST_SPREAD = 0.01
# With no normalisation, a block must start close to the identity for the trunk to train.
INITIAL_SCALES = {"second": 0.2, "board_output": 0.07, "move_output": 0.07}
# Raw, pooled features are large and all positive, so one update can push a ReLU behind them below
# zero on every board, from where it never returns.
SUMMARY = (
    RELU,
    Pool((MEAN, MAXIMUM)),
    Normalise("deviation", SMALLEST_SPREAD**2, groups=2),
    Scale(POOLED_SCALE),
)


@cache
def describe(encoding: Encoding, architecture: Architecture) -> Network:
    """It takes `Game.observe`. `evaluation_of` says what its outputs mean."""
    width, is_hexagonal = architecture.channels, encoding.grid == "hexagonal"
    dense, each_cell = partial(Dense, biased=True), partial(Convolution, biased=True)
    neighbours = partial(each_cell, outputs=width, side=3, hexagonal=is_hexagonal)

    def block(index: int) -> Sum:
        first, second = (neighbours(f"block{index}/{name}", width) for name in ("first", "second"))
        # Pooled features go to the trunk. Added to the hidden layer, they end up silencing it.
        pooling = dense(f"block{index}/pooling", 2 * width, width)
        pooled = [(*SUMMARY, pooling, Scale(BLOCK_POOLING_SCALE))] * (index % 2)
        return Sum(((), *pooled, (RELU, first, RELU, second)))

    inputs = [Input("planes", encoding.input_planes, "board")]
    stem = (Read("planes"), neighbours("stem", encoding.input_planes))
    if count := encoding.scalar_inputs:
        inputs.append(Input("scalars", count, "vector"))
        stem = (Sum(((Read("scalars"), dense("scalars", count, width)), stem)),)
    board = (
        Read("summary"),
        dense("board_pooling", 2 * width, 2 * width),
        RELU,
        dense("board_output", 2 * width, 1 + 2 * encoding.extra_actions),
    )
    # The trunk's values grow as it trains, and would magnify the noise of the head's updates.
    levelled = (Read("trunk"), Normalise("level", SMALLEST_SPREAD, True), Scale(HEAD_LEVEL))
    hidden = (
        (Read("summary"), dense("move_pooling", 2 * width, width)),
        (*levelled, RELU, each_cell("move_hidden", width, width)),
    )
    last = each_cell("move_output", width, 2 * encoding.output_planes + encoding.ownership)
    parts = (
        Part("trunk", (*stem, *map(block, range(architecture.blocks)))),
        Part("summary", (Read("trunk"), *SUMMARY)),
        Part("board", board),
        Part("cells", (Sum(hidden), RELU, last)),
    )
    return Network(tuple(inputs), parts, ("board", "cells"))


def inputs_of(game: Game, states: State) -> Arrays:
    planes, scalars = (array.astype(jnp.float32) for array in jax.vmap(game.observe)(states))
    return {"planes": planes} | ({"scalars": scalars} if game.encoding.scalar_inputs else {})


def win_rates(outputs: Arrays) -> np.ndarray:
    return (1 + np.tanh(outputs["board"][:, 0])) / 2


def evaluation_of(game: Game, states: State, outputs: Arrays) -> Evaluation:
    """p, v and q. Each move has two outputs: its logit, and how q differs from v before tanh."""
    board, cells, first = outputs["board"], outputs["cells"], int(game.encoding.ownership)
    by_head = jax.vmap(jax.vmap(game.per_action), (None, -1, -1))
    pairs = (
        a.reshape(*a.shape[:-1], a.shape[-1] // 2, 2) for a in (cells[..., first:], board[:, 1:])
    )
    logits, advantage = by_head(states, *pairs)
    owners = jnp.tanh(cells[..., 0]).reshape(len(cells), -1) if first else None
    q = jnp.tanh(board[:, :1] + advantage)
    return Evaluation(logits, jnp.tanh(board[:, 0]), q, ownership=owners)


def array_shapes(encoding: Encoding, architecture: Architecture) -> dict[str, tuple[int, ...]]:
    """Of the weights, by name, as files have them."""
    shapes: dict[str, tuple[int, ...]] = {}
    for layer in describe(encoding, architecture).layers():
        if isinstance(layer, Linear):
            shapes[f"{layer.name}/kernel"] = _kernel_shape(layer)
            shapes[f"{layer.name}/bias"] = (layer.outputs,)
    return shapes


def _kernel_shape(layer: Linear) -> tuple[int, ...]:
    if isinstance(layer, Convolution):
        return len(layer.cells), layer.inputs, layer.outputs
    inputs = (2, layer.inputs // 2) if layer.name.endswith("pooling") else (layer.inputs,)
    return *inputs, layer.outputs


def initial_params(encoding: Encoding, architecture: Architecture, key: Array) -> Params:
    import flax.core  # slow to import

    def create(root: Any) -> None:
        for layer in describe(encoding, architecture).layers():
            if isinstance(layer, Linear):
                *groups, name = layer.name.split("/")
                scope = reduce(lambda outer, group: outer.push(group, reuse=True), groups, root)
                scope = scope.push(name)
                scope.param("kernel", _initialiser(name), _kernel_shape(layer))
                scope.param("bias", jax.nn.initializers.zeros, (layer.outputs,))

    return dict(flax.core.init(create)(key)[1]["params"])


def _initialiser(name: str) -> Any:
    if name == "scalars":
        return jax.nn.initializers.lecun_normal()
    usual = 2 * INITIAL_SCALES.get(name, 1.0) ** 2
    variance = 0.25 / POOLED_SCALE**2 if name.endswith("pooling") else usual
    return jax.nn.initializers.variance_scaling(variance, "fan_in", "normal")
