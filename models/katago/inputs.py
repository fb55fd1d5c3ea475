"""What KataGo's networks see of a game: 22 planes, a bit for each, and 19 scalars."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.games import Game, State
from ..layers import Input

PLANES, SCALARS = 22, 19
HAS_ADVANTAGE, ADVANTAGE = 15, 16  # among the scalars
NETWORK_INPUTS = (Input("planes", PLANES, "bits"), Input("scalars", SCALARS, "vector"))


class Inputs(NamedTuple):
    planes: Array  # [batch, rows, columns] int32
    scalars: Array  # [batch, SCALARS]


class GameInputs(NamedTuple):
    """A game's entry in `games.GAMES`."""

    game: type[Game]
    titles: re.Pattern[str]  # of its networks. A file's header begins with its training run's name
    # Of a game, whether the network assumes suicide, states, and which of them are wanted. The
    # others get inputs that mean nothing.
    make: Callable[[Any, bool, State, Array], Inputs]
    needs_cpu: bool  # to make them
    cell_orders: Callable[[Any], np.ndarray]  # [symmetries, cells] of the planes
    may_be_void: Callable[[State], Any] = lambda _: False  # the game can end with no result
    takes_advantage: bool = False  # KataHex's forks disagree on where that input is


def as_bits(planes: dict[int, Any]) -> Any:
    """With the first plane, which marks the board."""
    return 1 | sum(plane.astype(jnp.int32) << number for number, plane in planes.items())
