"""Gumbel root selection, which improves the policy even at a handful of simulations.

Danihelka et al., "Policy improvement by planning with Gumbel", ICLR 2022.
"""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from .tree import WIN_SCORE, Edges

VISIT_OFFSET = 50  # the paper's c_visit
# A proven result counts for more than a confident guess, so the policy learns to finish games.
PROOF_BONUS = 0.2


class Gumbel(NamedTuple):
    noise: Array  # [B, A] drawn once per move; zeros for the strongest play
    inherited: Array  # [B, A] visits that the root's children had before this move
    schedule: Array  # from `halving_schedule`
    value_scale: float
    # Above 1 the old policy fades from the target. Without that it sharpens until a search
    # never tries the moves that it has once dismissed.
    prior_temperature: float = 1.0


def halving_schedule(simulations: int, candidates: int) -> np.ndarray:
    """[candidates + 1, simulations]: the visits that the next move to be tried has so far.

    Row m is sequential halving among m moves, for positions with fewer than `candidates`.
    """
    table = np.zeros((candidates + 1, simulations), np.int32)
    for moves in range(1, candidates + 1):
        phases = max(1, math.ceil(math.log2(moves)))
        row: list[int] = []
        survivors, visits = moves, 0
        while len(row) < simulations:
            for _ in range(max(1, simulations // (phases * survivors))):
                row += [visits] * survivors
                visits += 1
            survivors = max(min(2, moves), survivors // 2)
        table[moves] = row[:simulations]
    return table


def improved_logits(edges: Edges, gumbel: Gumbel) -> Array:
    """[B, A] of log p + sigma(completed Q); its softmax is the policy target."""
    visited = edges.visits > 0
    weights = jnp.where(visited, jnp.maximum(edges.prior, 1e-12), 0)
    visits = edges.visits.sum(-1, keepdims=True)
    visited_value = jnp.sum(weights * edges.values, -1, keepdims=True) / jnp.maximum(
        weights.sum(-1, keepdims=True), 1e-12
    )
    completion = (edges.own_value + visits * visited_value) / (1 + visits)
    is_decided = jnp.abs(edges.proof) > 0
    values = jnp.where(visited, edges.values * (1 + PROOF_BONUS * is_decided), completion)
    scale = (VISIT_OFFSET + edges.visits.max(-1, keepdims=True)) * gumbel.value_scale
    logits = jnp.log(jnp.maximum(edges.prior, 1e-12)) / gumbel.prior_temperature
    return jnp.where(edges.allowed, logits + scale * (values - completion), -jnp.inf)


def halving_scores(edges: Edges, gumbel: Gumbel) -> Array:
    """[B, A], highest for the root move that the next simulation tries."""
    visits = edges.visits - gumbel.inherited
    moves = jnp.minimum(edges.allowed.sum(-1), gumbel.schedule.shape[0] - 1)
    due = gumbel.schedule[moves, jnp.minimum(visits.sum(-1), gumbel.schedule.shape[1] - 1)]
    score = gumbel.noise + improved_logits(edges, gumbel)
    return jnp.where(visits == due[:, None], score, -jnp.inf)


def chosen_action(edges: Edges, gumbel: Gumbel) -> Array:
    """[B]: the best of the moves that survived the halving, unless a proof says otherwise."""
    visits = edges.visits - gumbel.inherited
    # The budget may end between two finalists' turns.
    survived = visits >= jnp.maximum(visits.max(-1, keepdims=True) - 1, 1)
    score = gumbel.noise + improved_logits(edges, gumbel) - WIN_SCORE / 2 * ~survived
    score = jnp.where(jnp.abs(edges.proof) > 0, edges.proof, score)
    return jnp.argmax(score, -1)
