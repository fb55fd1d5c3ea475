"""Positions that are the same but for a turn or a reflection get the same figures."""

from typing import Protocol, runtime_checkable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..games import Game, State
from .evaluators import Evaluation, Evaluator


@runtime_checkable
class Orienting(Protocol):
    """An evaluator that looks at each position through its `canonical_symmetry`."""

    def unoriented(self) -> Evaluator:
        """Takes boards as they come, and so has a slightly different opinion of each view."""
        ...


def unoriented(evaluator: Evaluator) -> Evaluator:
    return evaluator.unoriented() if isinstance(evaluator, Orienting) else evaluator


def canonical_symmetry(game: Game, state: State) -> Array:
    """It turns all views of a board into the same one. Which one is as good as random, so a
    network's errors along a line do not add up."""
    cells, views = game.width * game.height, np.arange(len(game.symmetries()))
    sizes = [np.size(array) for array in jax.tree.leaves(state)]
    if len(views) == 1 or cells not in sizes:
        return jnp.int32(0)
    factors = np.random.default_rng(0).integers(2**31, size=cells, dtype=np.int32)

    def key_of(view: Array) -> Array:
        board = jax.tree.leaves(game.transform(state, view))[sizes.index(cells)]
        return jnp.sum(jnp.sign(board.astype(jnp.int32)).ravel() * factors)

    return jnp.argmin(jax.vmap(key_of)(jnp.asarray(views, jnp.int32))).astype(jnp.int32)


def oriented(game: Game, state: State) -> tuple[State, Array]:
    """The canonical view, and [num_actions] what each of the state's actions is in it."""
    symmetry = canonical_symmetry(game, state)
    back = jnp.asarray(np.argsort(game.symmetries()), jnp.int32)
    return game.transform(state, symmetry), back[symmetry]


def turned_back(evaluation: Evaluation, actions: Array) -> Evaluation:
    """From the canonical views, given what `oriented` says of their actions."""

    def back(array: Array | None) -> Array | None:
        if array is None:
            return None
        return jnp.take_along_axis(array, actions[:, : array.shape[1]], 1, mode="promise_in_bounds")

    names = ("logits", "action_values", "ownership")
    return evaluation._replace(**{name: back(getattr(evaluation, name)) for name in names})  # pyright: ignore[reportArgumentType]


def representatives(game: Game, state: State, allowed: Array) -> Array:
    """[num_actions] for each move, the first of those that the position makes equal to it."""
    orders = jnp.asarray(game.symmetries(), jnp.int32)
    if len(orders) == 1:
        return orders[0]
    plain = game.observe(state)

    def equals(symmetry: Array) -> Array:
        seen, order = game.observe(game.transform(state, symmetry)), orders[symmetry]
        is_same = jnp.all(seen.planes == plain.planes) & jnp.all(allowed[order] == allowed)
        return jnp.where(is_same, order, orders[0])

    return jax.lax.map(equals, jnp.arange(len(orders))).min(0)
