"""The network as an evaluator for the search."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Self

import jax
import jax.numpy as jnp
from jax import Array

from ...engine.games import Game, State
from ...engine.search.evaluators import Evaluation
from ...engine.support import batches
from ...engine.support.compiling import in_one_kernel
from ..native import thread_pool
from ..native.integer_pass import suits_integers
from ..native.whole_pass import pack, padded_observation, whole_pass
from .architecture import Architecture, Execution, Params, evaluation_of, in_chunks


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NetworkEvaluator:
    params: Params
    architecture: Architecture = field(metadata={"static": True})
    execution: Execution = field(metadata={"static": True})

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        from .network import Network, evaluate  # Flax is slow to import

        network = Network(game.encoding, self.architecture, self.execution)
        chunks = jax.lax.map(
            lambda chunk: evaluate(network, self.params, game, chunk),
            in_chunks(states, self.execution.chunk),
        )
        return jax.tree.map(lambda array: array.reshape(-1, *array.shape[2:]), chunks)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NativeEvaluator:
    """The same function in one native call on a CPU. It is a `BoardByBoard` evaluator."""

    weights: Array
    architecture: Architecture = field(metadata={"static": True})
    execution: Execution = field(metadata={"static": True})

    @classmethod
    def of(cls, params: Params, architecture: Architecture, in_integers: bool = True) -> Self:
        params = jax.device_get(params)
        precision = "int16" if in_integers and suits_integers(params) else "float32"
        weights = jax.device_put(pack(params, architecture.blocks, precision))
        return cls(weights, architecture, Execution("native", precision, chunk=1))

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        return self.evaluate_only(game, states, jnp.ones(batches.length(states), bool))

    def evaluate_only(self, game: Game, states: State, wanted: Array) -> Evaluation:
        observation = in_one_kernel(
            lambda _, states: padded_observation(jax.vmap(game.observe)(states)), (), states
        )
        flags = wanted.astype(jnp.int32)
        heads = whole_pass(
            game.encoding,
            self.architecture,
            self.weights,
            self.execution.precision,
            observation,
            flags,
        )
        return evaluation_of(game, states, heads)

    def on_threads(self, count: int) -> AbstractContextManager[None]:
        return thread_pool.engaged(count)
