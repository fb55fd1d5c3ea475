"""Gumbel root selection, which improves the policy even at a handful of simulations.

Danihelka et al., "Policy improvement by planning with Gumbel", ICLR 2022.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .tree import WIN_SCORE, Edges, listed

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
    """[B, M] of log p + sigma(completed Q)."""
    visited = edges.visits > 0
    weights = jnp.where(visited, jnp.maximum(edges.prior, 1e-12), 0)
    visits = edges.visits.sum(-1, keepdims=True)
    visited_value = jnp.sum(weights * edges.values, -1, keepdims=True) / jnp.maximum(
        weights.sum(-1, keepdims=True), 1e-12
    )
    completion = (edges.own_value + visits * visited_value) / (1 + visits)
    advantages = jnp.where(visited, _values(edges) - completion, 0)
    return _prior_logits(edges, gumbel) + _scale(edges, gumbel) * advantages


def policy_target(edges: Edges, gumbel: Gumbel) -> Array:
    """[B, A]: an estimate of softmax(log p + sigma(Q)), had every move been tried.

    The paper gives untried moves the value of the likely ones. Most of them are far worse, so a
    large board's prior would stay nearly flat. Here they get the lowest value that was found, and
    what a tried move has beyond that is divided by its chance of being drawn.

    Once a win is proven, the target is the prior among the moves that are proven to win.
    """
    visited, values, logits = edges.visits > 0, _values(edges), _prior_logits(edges, gumbel)
    lowest = jnp.where(visited, values, jnp.inf).min(-1, keepdims=True)
    advantages = _scale(edges, gumbel) * jnp.where(visited, values - lowest, 0)
    # Kool et al., "Stochastic beams and where to find them", ICML 2019.
    bar = jnp.where(visited, -jnp.inf, logits + gumbel.noise).max(-1, keepdims=True)
    is_drawn = (logits + gumbel.noise > bar) & (gumbel.inherited == 0)
    chance = jnp.where(is_drawn, -jnp.expm1(-jnp.exp(logits - bar)), 1)
    # log(1 + (exp(advantage) - 1) / chance), in a form that cannot overflow.
    gains = advantages + jnp.log1p((1 - 1 / chance) * jnp.expm1(-advantages))
    wins = edges.proof > 0
    among_wins = jnp.where(wins, logits, -jnp.inf)
    return jax.nn.softmax(jnp.where(wins.any(-1, keepdims=True), among_wins, logits + gains))


def _prior_logits(edges: Edges, gumbel: Gumbel) -> Array:
    logits = jnp.log(jnp.maximum(edges.prior, 1e-12)) / gumbel.prior_temperature
    return jnp.where(edges.allowed, logits, -jnp.inf)


def _values(edges: Edges) -> Array:
    return edges.values * (1 + PROOF_BONUS * (jnp.abs(edges.proof) > 0))


def _scale(edges: Edges, gumbel: Gumbel) -> Array:
    return (VISIT_OFFSET + edges.visits.max(-1, keepdims=True)) * gumbel.value_scale


def halving_scores(edges: Edges, gumbel: Gumbel) -> Array:
    """[B, M], highest for the root move that the next simulation tries."""
    visits = edges.visits + edges.in_flight - listed(gumbel.inherited, edges.moves)
    moves = jnp.minimum(edges.allowed.sum(-1), gumbel.schedule.shape[0] - 1)
    due = gumbel.schedule[moves, jnp.minimum(visits.sum(-1), gumbel.schedule.shape[1] - 1)]
    # A batch in which descents met may have left no move with just that many.
    due = jnp.where(edges.allowed & (visits <= due[:, None]), visits, 0).max(-1)
    score = listed(gumbel.noise, edges.moves) + improved_logits(edges, gumbel)
    return jnp.where((visits == due[:, None]) & ~edges.awaits_evaluation, score, -jnp.inf)


def chosen_action(edges: Edges, gumbel: Gumbel) -> Array:
    """[B]: the best of the moves that survived the halving, unless a proof says otherwise."""
    visits = edges.visits - gumbel.inherited
    # The budget may end between two finalists' turns.
    survived = visits >= jnp.maximum(visits.max(-1, keepdims=True) - 1, 1)
    score = gumbel.noise + improved_logits(edges, gumbel) - WIN_SCORE / 2 * ~survived
    score = jnp.where(jnp.abs(edges.proof) > 0, edges.proof, score)
    return jnp.argmax(score, -1)
