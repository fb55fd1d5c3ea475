"""A network of your own, with a further head that learns how long the game will last.

plyzero loop runs/own --game connect4 --network examples/network.py:Tower --minutes 10
plyzero play --game connect4 --network examples/network.py:Tower --model runs/own
"""

import flax.linen as nn
import jax.numpy as jnp
import optax
from jax import Array

from plyzero.models.resnet.losses import Examples

USUAL_MOVES = 20


class Tower(nn.Module):
    """AlphaZero's residual tower. Its dense layers tie it to one size of board."""

    num_actions: int
    blocks: int = 3
    channels: int = 32

    @nn.compact
    def __call__(self, planes: Array, scalars: Array, train: bool) -> dict[str, Array]:
        def layer(board: Array, channels: int, side: int) -> Array:
            board = nn.Conv(channels, (side, side), use_bias=False)(board)
            return nn.BatchNorm(use_running_average=not train, momentum=0.9)(board)

        def features(board: Array) -> Array:
            cells = nn.relu(layer(board, 4, 1)).reshape(len(board), -1)
            return jnp.concatenate([cells, scalars], -1)

        board = nn.relu(layer(planes, self.channels, 3))
        for _ in range(self.blocks):
            hidden = nn.relu(layer(board, self.channels, 3))
            board = nn.relu(board + layer(hidden, self.channels, 3))
        summary = nn.relu(nn.Dense(64)(features(board)))
        return {
            "policy": nn.Dense(self.num_actions)(features(board)),
            "value": nn.tanh(nn.Dense(1)(summary))[:, 0],
            "length": nn.softplus(nn.Dense(1)(summary))[:, 0],
        }

    def loss_terms(self, outputs: dict[str, Array], examples: Examples) -> dict[str, Array]:
        is_known = ~jnp.isnan(examples.moves_left)
        target = jnp.nan_to_num(examples.moves_left) / USUAL_MOVES
        return {"length": is_known * optax.huber_loss(outputs["length"], target)}
