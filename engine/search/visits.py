"""Root noise, and the choice of a move from visit counts."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .tree import EXCLUDED, WIN_SCORE, Edges, listed

NOISE_SHARE = 0.25
# A move with less than this share of the leader's visits has too rough a value to be compared.
CONTENDER_SHARE = 0.1


def noise_of(log_gammas: Array, alpha: Array | float, allowed: Array) -> Array:
    """Dirichlet(alpha) over the allowed moves, times its share of the prior; none if alpha is 0."""
    return jnp.where(alpha > 0, NOISE_SHARE, 0) * jax.nn.softmax(log_gammas, where=allowed)


def draw_log_gammas(random: np.random.Generator, alpha: float, shape: Any) -> np.ndarray:
    """On the host, since JAX's sampler takes seconds to compile. Small gammas would underflow."""
    logs = np.log(random.gamma(alpha + 1, size=shape)) - random.exponential(size=shape) / max(
        alpha, 1e-9
    )
    return logs.astype(np.float32)


def draw_noise(key: Array, alpha: Array | float, allowed: Array) -> Array:
    def drawn() -> Array:
        return noise_of(jax.random.loggamma(key, alpha, allowed.shape), alpha, allowed)

    # Drawing takes as long as several hundred simulations.
    return jax.lax.cond(alpha > 0, drawn, lambda: jnp.zeros(allowed.shape))


def with_noise(edges: Edges, noise: Array, alpha: Array | float) -> Edges:
    mixed = jnp.where(alpha > 0, 1 - NOISE_SHARE, 1) * edges.prior + listed(noise, edges.moves)
    return edges._replace(prior=jnp.where(edges.allowed, mixed, EXCLUDED))


def move_ranks(edges: Edges) -> Array:
    """[B, M], highest for the move to play.

    The quickest proven win comes first and the quickest proven loss last. Between them moves
    go by visits, then by value, and unvisited moves by prior.
    """
    tie_break = jnp.where(edges.visits > 0, (edges.values + 1) / 4, edges.prior / 2)
    visited_most = jnp.max(edges.visits, -1, keepdims=True)
    by_visits = (edges.visits + tie_break) / (visited_most + 1)
    is_decided = jnp.abs(edges.proof) > WIN_SCORE / 2
    rank = jnp.where(is_decided, edges.proof + edges.prior / 2, by_visits)
    return jnp.where(edges.allowed, rank, -jnp.inf)


def ranks_with_lcb(edges: Edges, margin: Array | float) -> Array:
    """`move_ranks`, but first among the unproven is the best lower confidence bound.

    A move that was found late is better long before it has the most visits.
    """
    ranks = move_ranks(edges)
    visits = jnp.where(jnp.abs(ranks) <= 1, edges.visits, 0)
    contends = visits >= jnp.maximum(CONTENDER_SHARE * visits.max(-1, keepdims=True), 1)
    doubt = jnp.where(jnp.isnan(edges.proof), margin / jnp.sqrt(jnp.maximum(visits, 1)), 0)
    bounds = jnp.where(contends, edges.values - doubt, -jnp.inf)
    is_best = contends & (bounds == bounds.max(-1, keepdims=True)) & (margin > 0)
    return jnp.where(is_best, 1 + ranks, ranks)


def visit_shares(edges: Edges) -> Array:
    """[B, M] in proportion to visits, but never a proven loss while there is another move."""
    best = jax.nn.one_hot(jnp.argmax(move_ranks(edges), -1), edges.prior.shape[-1])
    counts = jnp.where(edges.proof < 0, 0, edges.visits)
    total = counts.sum(-1, keepdims=True)
    is_clear = jnp.any(edges.proof > 0, -1, keepdims=True) | (total == 0)
    return jnp.where(is_clear, best, counts / jnp.maximum(total, 1))
