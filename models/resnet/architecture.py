"""The network's shape and outputs: all that playing needs, with no import of Flax."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.games import Encoding, Game, State
from ...engine.search.evaluators import Evaluation
from ...engine.support import batches
from ...engine.support.declarations import Declared, setting

Params = dict[str, Any]

# The cells of a 3x3 window, row by row, that a kernel covers. A hexagon has no acute corners.
KERNEL_CELLS = {"square": range(9), "hexagonal": range(1, 8)}
CENTRE = range(4, 5)  # a layer that looks at each cell alone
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
    precision: Literal["float32", "bfloat16", "int16"] = "float32"  # int16 is for native play alone
    chunk: int = 0  # positions computed at a time, to stay in a CPU's cache; 0 for all


class Heads(NamedTuple):
    """Before softmax and tanh. Per-move outputs are [..., 0] for p and [..., 1] for q."""

    planes: Array  # [batch, rows, columns, output_planes, 2]
    extras: Array  # [batch, extra_actions, 2]
    value: Array  # [batch]
    ownership: Array | None  # [batch, rows, columns, 1]


def array_shapes(encoding: Encoding, architecture: Architecture) -> dict[str, tuple[int, ...]]:
    """Of the weights that `Network` has, by name."""
    width, cells = architecture.channels, len(KERNEL_CELLS[encoding.grid])
    kernels = {
        "stem": (cells, encoding.input_planes, width),
        "board_pooling": (2, width, 2 * width),
        "board_output": (2 * width, 1 + 2 * encoding.extra_actions),
        "move_hidden": (1, width, width),
        "move_pooling": (2, width, width),
        "move_output": (1, width, 2 * encoding.output_planes + encoding.ownership),
    }
    if encoding.scalar_inputs:
        kernels["scalars"] = (encoding.scalar_inputs, width)
    for index in range(architecture.blocks):
        kernels[f"block{index}/first"] = kernels[f"block{index}/second"] = (cells, width, width)
        if index % 2:
            kernels[f"block{index}/pooling"] = (2, width, width)
    biases = {f"{layer}/bias": shape[-1:] for layer, shape in kernels.items()}
    return biases | {f"{layer}/kernel": shape for layer, shape in kernels.items()}


def heads_of(encoding: Encoding, cells: Array, board: Array) -> Heads:
    """From the outputs of the last layers, which may be padded."""
    first = int(encoding.ownership)
    planes = cells[..., first : first + 2 * encoding.output_planes]
    extras = board[:, 1 : 1 + 2 * encoding.extra_actions]
    return Heads(
        planes=planes.reshape(*cells.shape[:3], encoding.output_planes, 2),
        extras=extras.reshape(len(board), encoding.extra_actions, 2),
        value=board[:, 0],
        ownership=cells[..., :1] if encoding.ownership else None,
    )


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
    count = batches.length(batch)
    size = batches.largest_divisor(count, chunk or count)
    return jax.tree.map(lambda array: array.reshape(count // size, size, *array.shape[1:]), batch)


def operations_per_position(params: Params, cells: int) -> int:
    """Two for each use of a trained weight, on a board of this many cells."""
    once_per_board = ("pooling", "board_output", "scalars")
    return sum(
        2 * np.size(array) * (1 if path[-2].key.endswith(once_per_board) else cells)
        for path, array in jax.tree.leaves_with_path(params)
        if path[-1].key == "kernel"
    )
