"""A table of afterstate values as an evaluator for the search."""

from dataclasses import dataclass
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.games import Game, State
from ...engine.search.evaluators import Evaluation
from .afterstates import afterstates
from .table import ValueTable

LOGITS_PER_VALUE = 3.0  # a sure win gets twenty times the prior of a draw


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class TableEvaluator:
    """A position is worth its best afterstate. One that the table lacks has the initial value."""

    keys: Array  # [entries, 2] in order, padded to a power of two with the largest key
    values: Array  # [entries]
    initial_value: Array
    discount: Array

    @classmethod
    def of(cls, table: ValueTable) -> Self:
        keys, values = table.arrays()
        padding = (0, 2 ** len(keys).bit_length() - len(keys))
        keys = np.pad(keys, padding, constant_values=np.iinfo(np.uint64).max)
        arrays = (
            (keys[:, None] >> np.array([32, 0], np.uint64)).astype(np.uint32),
            np.pad(values, padding, constant_values=table.initial_value).astype(np.float32),
            np.float32(table.initial_value),
            np.float32(table.discount),
        )
        return cls(*jax.device_put(arrays))

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        found = jax.vmap(lambda state: afterstates(game, state))(states)
        worth = jnp.where(found.over, found.rewards, self.discount * self._looked_up(found.keys))
        action_values = jnp.clip(2 * worth - 1, -1, 1)
        value = jnp.where(found.legal, action_values, -1).max(-1)
        return Evaluation(LOGITS_PER_VALUE * action_values, value, action_values)

    def _looked_up(self, keys: Array) -> Array:
        """A binary search on pairs of words, since JAX has no 64-bit integers by default."""
        high, low = keys[..., 0], keys[..., 1]

        def narrow(level: Array, index: Array) -> Array:
            probe = index + (len(self.values) >> (level + 1))
            before = self.keys[probe - 1]
            is_lower = (before[..., 0] < high) | ((before[..., 0] == high) & (before[..., 1] < low))
            return jnp.where(is_lower, probe, index)

        levels = len(self.values).bit_length() - 1
        index = jax.lax.fori_loop(0, levels, narrow, jnp.zeros(high.shape, jnp.int32))
        is_known = jnp.all(self.keys[index] == keys, -1)
        return jnp.where(is_known, self.values[index], self.initial_value)
