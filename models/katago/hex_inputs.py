"""What KataHex's networks see of Hex."""

import re
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.compiler.compiling import in_one_kernel
from ...engine.games import WHITE, Hex, State
from .inputs import SCALARS, GameInputs, Inputs, as_bits


def _inputs_of(game: Hex, assumes_suicide: bool, states: State, wanted: Array) -> Inputs:
    return in_one_kernel(lambda _, states: jax.vmap(partial(_of_one, game))(states), (), states)


def _of_one(game: Hex, state: State) -> Inputs:
    """Like ours, they see the board transposed for White."""
    own, opposing = (game.observe(state).planes[..., side] for side in range(2))
    is_white = (jnp.arange(SCALARS) == 0) & (game.to_play(state) == WHITE)
    return Inputs(as_bits({1: own, 2: opposing}), is_white.astype(jnp.float32))


def _cell_orders(game: Hex) -> np.ndarray:
    """An oblong board is squared."""
    cells = np.arange(max(game.width, game.height) ** 2)
    return np.stack([cells, cells[::-1]])


INPUTS = GameInputs(Hex, re.compile(r"(kata)?hex"), _inputs_of, False, _cell_orders)
