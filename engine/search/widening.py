"""KataGo's wide root noise, which spreads an analysis over more of the root's moves."""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .tree import Edges

DRAWS, STRIDE = 4096, 1597  # each descent reads the bonuses from another place on


class Widening(NamedTuple):
    power: float  # to which the priors are raised
    bonuses: Any  # [DRAWS + A] half of them 0, and the others the size of a normal draw

    @classmethod
    def drawn(cls, noise: float, actions: int, random: np.random.Generator) -> Self:
        bonuses = noise * np.maximum(random.normal(size=DRAWS + actions), 0)
        return cls(1 / (4 * noise + 1), bonuses.astype(np.float32))

    def added_scores(self, edges: Edges, exploration: float) -> Array:
        """[1, M], to the root's `selection_scores`."""
        prior = jnp.maximum(edges.prior, 1e-30)
        gain = (jnp.exp(self.power * jnp.log(prior)) - prior) / (edges.visits + edges.in_flight + 1)
        descent = edges.node_visits[0, 0] + edges.in_flight.sum()
        start = (descent & DRAWS - 1) * STRIDE & DRAWS - 1
        bonuses = jax.lax.dynamic_slice(self.bonuses, (start,), prior.shape[1:])
        return exploration * jnp.sqrt(edges.node_visits) * gain + bonuses
