"""Who will own each cell, as a mean over a tree.

A node keeps only its own evaluation's, a byte a cell, so a backup carries nothing more. The mean
is taken when someone asks for it.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from .tree import NO_NODE, Tree

WHOLE = 127  # a cell that is surely Black's
MOST_NODES = 1024  # beside the root's children. Each also stands for the less visited ones below it


class Ownership(NamedTuple):
    """[A + 1, cells] in -1..1 for the side to move: after each move, and then over the whole tree.

    A move that no evaluation lies below has the whole tree's.
    """

    mean: np.ndarray
    deviation: np.ndarray


def as_stored(ownership: Array, sign: Array) -> Array:
    """[L, cells] from the mover's. A `sign` of 0 gives zeros, which stand for no evaluation."""
    return jnp.round(WHOLE * sign[:, None] * jnp.clip(ownership, -1, 1)).astype(jnp.int8)


def ownership_of(tree: Tree, firsts: np.ndarray, symmetries: np.ndarray) -> Ownership | None:
    """On the host, of the first tree. `firsts` [A] were searched in place of the moves that the
    root's `symmetries` make equal to them."""
    if tree.ownership is None:
        return None
    nodes, weights, moves = _weighted_nodes(tree)
    looks = np.asarray(tree.ownership)[0, nodes]
    if not (weights := weights * looks.any(1)).any():
        return None
    looks = looks * (np.asarray(tree.sign)[0, np.asarray(tree.root)[0]] / WHOLE)
    starts, cells = np.flatnonzero(np.diff(moves, prepend=-1)), looks.shape[1]
    counts, sums = np.zeros(len(firsts) + 1), np.zeros((len(firsts) + 1, 2, cells), np.float32)
    counts[moves[starts]] = np.add.reduceat(weights, starts)
    weighted = looks * weights[:, None].astype(np.float32)
    for moment, terms in enumerate((weighted, weighted * looks)):
        sums[moves[starts], moment] = np.add.reduceat(terms, starts)

    whole = sums.sum(0)[:, symmetries[:, :cells]].mean(1) / counts.sum()
    means, is_known = np.tile(whole, (len(counts), 1, 1)), counts[:-1] > 0
    for order in symmetries[::-1]:  # the first that leads to a move wins, as it does for its line
        searched = np.flatnonzero(is_known & (firsts == np.arange(len(firsts))))
        turned = sums[searched][..., np.argsort(order[:cells])]
        means[order[searched]] = turned / counts[searched, None, None]
    return Ownership(means[:, 0], np.sqrt(np.maximum(means[:, 1] - means[:, 0] ** 2, 0)))


def _weighted_nodes(tree: Tree) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The most visited, the simulations that each stands for, and the root's move above each, by
    which they are sorted. The root itself comes last, with the move A."""
    visits, parents, actions = (np.asarray(a)[0] for a in (tree.visits, tree.parent, tree.action))
    root, nodes = np.asarray(tree.root)[0], np.flatnonzero(visits)
    if len(nodes) > MOST_NODES:
        least = np.partition(visits[nodes], -MOST_NODES)[-MOST_NODES]
        nodes = nodes[(visits[nodes] > least) | (parents[nodes] == root) | (nodes == root)]
    places, is_below = np.arange(len(nodes)), parents[nodes] != NO_NODE
    above = np.searchsorted(nodes, parents[nodes])
    weights = visits[nodes] - np.bincount(above[is_below], visits[nodes][is_below], len(nodes))
    tops = np.where(is_below & (parents[nodes] != root), above, places)
    for _ in range(len(nodes).bit_length()):
        tops = tops[tops]
    moves = np.where(is_below, actions[nodes[tops]], tree.num_actions)
    order = np.argsort(moves)
    return nodes[order], weights[order], moves[order]
