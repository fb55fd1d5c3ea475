"""The programs of a search whose tree is walked while other threads evaluate earlier leaves.

Each step sends a batch and takes in the oldest. That order is fixed, so the result depends neither
on timing nor on how the search is cut into slices.
"""

import math
from functools import partial
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..compiler.compiling import compiled
from ..games import Game
from .evaluators import Overlapping
from .selection import Selection
from .simulate import Batch, take_in
from .slices import Progress, Quota, Root, gather_leaves, progress
from .tree import NO_NODE, Tree

VISITS_PER_LEAF = 8  # that is out: a small tree has few leaves worth evaluating at once


class Pipeline(NamedTuple):
    """A batch grows with the tree, from the `fewest` leaves to the `most`."""

    fewest: int
    most: int
    depth: int  # batches that are out at once

    @classmethod
    def of(cls, leaves_per_thread: int, threads: int) -> Self:
        """Two batches give each thread its leaves. A third keeps several helpers busy while the
        tree's thread finishes a board of its own, or a slow core holds the oldest batch up."""
        # A short search would be weakened by more leaves at once, whatever cores could take them.
        fewest = leaves_per_thread * min(math.ceil(threads / 8), 2)
        return cls(fewest, leaves_per_thread * math.ceil(threads / 2), 2 if threads == 2 else 3)

    @property
    def lanes(self) -> int:
        """A lone descent would leave no virtual loss."""
        return max(self.most, 2)


class Flight(NamedTuple):
    batch: Batch
    sent: Any


Flights = tuple[Flight, ...]  # the oldest first


@compiled(static_argnums=(0, 1), on_host=True)
def no_flights(
    game: Game, pipeline: Pipeline, tree: Tree, evaluator: Overlapping, root: Root, rule: Selection
) -> Flights:
    _, shapes = jax.eval_shape(partial(_send, game, pipeline), tree, evaluator, root, rule, 0)
    batch, sent = jax.tree.map(lambda each: jnp.zeros(each.shape, each.dtype), shapes)
    leaves = batch.leaves._replace(node=jnp.full(pipeline.lanes, NO_NODE, jnp.int32))
    return (Flight(batch._replace(leaves=leaves), sent),) * (pipeline.depth - 1)


@compiled(static_argnums=(0, 1), donate_argnums=(2, 3), on_host=True)
def run_slice(
    game: Game,
    pipeline: Pipeline,
    tree: Tree,
    flights: Flights,
    evaluator: Overlapping,
    root: Root,
    rule: Selection,
    quota: Quota,
) -> tuple[Tree, Flights, Progress]:
    """The threads work on after it returns. A quota of no simulations takes in all that is out."""

    def step(carry: tuple[Tree, Flights, Progress, Array]) -> tuple[Tree, Flights, Progress, Array]:
        tree, flights, before, count = carry
        visits, out = before.simulations, _leaves_in(flights)
        size = jnp.clip(
            visits // (VISITS_PER_LEAF * pipeline.depth), pipeline.fewest, pipeline.most
        )
        # Nothing lies below the root until it has been evaluated.
        target = jnp.where(visits > 0, visits + out + size, out == 0)
        tree, newest = _send(
            game, pipeline, tree, evaluator, root, rule, jnp.minimum(target, quota.simulations)
        )
        oldest, *others = flights
        states, moves = oldest.batch.states, oldest.batch.moves
        evaluation = evaluator.collect(game, states, moves, oldest.sent, newest.sent)
        tree = take_in(tree, rule, oldest.batch, evaluation)
        count += _leaves_in((oldest,)) > 0  # an empty one says nothing of the pace
        return tree, (*others, newest), progress(tree, root, quota, pipeline.lanes), count

    def goes_on(carry: tuple[Tree, Flights, Progress, Array]) -> Array:
        _, flights, so_far, count = carry
        is_open = ~so_far.is_settled & ~so_far.is_full & (count < quota.batches)
        return jnp.where(quota.simulations > 0, is_open, _leaves_in(flights) > 0)

    start = (tree, flights, progress(tree, root, quota, pipeline.lanes), jnp.int32(0))
    return jax.lax.while_loop(goes_on, step, start)[:3]


def _send(
    game: Game,
    pipeline: Pipeline,
    tree: Tree,
    evaluator: Overlapping,
    root: Root,
    rule: Selection,
    target: Any,
) -> tuple[Tree, Flight]:
    tree, batch = gather_leaves(game, pipeline.lanes, tree, root, rule, target)
    return tree, Flight(batch, evaluator.send(game, batch.states, batch.wanted))


def are_empty(flights: Flights) -> bool:
    return all((np.asarray(flight.batch.leaves.node) == NO_NODE).all() for flight in flights)


def _leaves_in(flights: Flights) -> Array:
    return jnp.sum(jnp.stack([flight.batch.leaves.node for flight in flights]) != NO_NODE)
