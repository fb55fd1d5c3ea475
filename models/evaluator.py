"""The network as an evaluator for the search."""

from dataclasses import dataclass, field

import jax
from jax import Array

from ..engine.games import Game, State
from ..engine.search.evaluators import Evaluation
from .network import Architecture, Execution, Network, Params, evaluate, in_chunks


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NetworkEvaluator:
    params: Params
    architecture: Architecture = field(metadata={"static": True})
    execution: Execution = field(metadata={"static": True})

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        network = Network(game.encoding, self.architecture, self.execution)
        chunks = jax.lax.map(
            lambda chunk: evaluate(network, self.params, game, chunk),
            in_chunks(states, self.execution.chunk),
        )
        return jax.tree.map(lambda array: array.reshape(-1, *array.shape[2:]), chunks)
