"""The network as an evaluator for the search."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import Array

from ...engine.compiler.compiling import in_one_kernel
from ...engine.games import Game, State, colour_sign
from ...engine.games.interface import Observation
from ...engine.search.evaluators import Evaluation, Hints
from ...engine.search.scores import scores_of
from ...engine.search.symmetry import oriented, turned_back
from ...engine.support import batches
from ..backends.native import thread_pool
from ..backends.native.integer_pass import suits_integers
from ..backends.native.whole_pass import pack, padded_observation, whole_pass
from .architecture import Architecture, Execution, Params, evaluation_of, in_chunks


class _Views(NamedTuple):
    """Positions as the network gets to see them."""

    states: State
    actions: Array | None  # as `oriented` gives them
    komi: Array | None  # what the opponent adds to its area

    def completed(self, game: Game, found: Evaluation) -> Evaluation:
        if found.ownership is not None and self.komi is not None:
            lead = found.ownership.sum(-1) - self.komi
            found = found._replace(
                scores=scores_of(game, found.value, lead, lead, lead**2, 0 * lead)
            )
        return found if self.actions is None else turned_back(found, self.actions)


@dataclass(frozen=True)
class _Orienting:
    architecture: Architecture = field(metadata={"static": True})
    execution: Execution = field(metadata={"static": True})
    orients: bool = field(default=True, kw_only=True, metadata={"static": True})
    calibration: Any = field(default=None, kw_only=True)  # an array, so that it compiles nothing

    def unoriented(self) -> Self:
        return replace(self, orients=False)

    def hints(self, game: Game) -> Hints:
        return Hints(
            has_scores=game.encoding.ownership,
            is_symmetric=self.orients,
            overlooks_ladders=True,
            calibration=self.calibration,
        )

    def _views(self, game: Game, states: State) -> _Views:
        actions = komi = None
        if self.orients and len(game.symmetries()) > 1:
            states, actions = jax.vmap(partial(oriented, game))(states)
        if territory := game.territory:
            signs = colour_sign(jax.vmap(game.to_play)(states))
            komi = signs * jax.vmap(territory.area_komi)(states)
        return _Views(states, actions, komi)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NetworkEvaluator(_Orienting):
    params: Params

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        from .network import Network, evaluate  # Flax is slow to import

        network = Network(game.encoding, self.architecture, self.execution)
        views = self._views(game, states)
        chunks = jax.lax.map(
            lambda chunk: evaluate(network, self.params, game, chunk),
            in_chunks(views.states, self.execution.chunk),
        )
        found = jax.tree.map(lambda array: array.reshape(-1, *array.shape[2:]), chunks)
        return views.completed(game, found)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NativeEvaluator(_Orienting):
    """The same function in one native call on a CPU. It is a `BoardByBoard` evaluator."""

    weights: Array

    @classmethod
    def of(cls, params: Params, architecture: Architecture, in_integers: bool = True) -> Self:
        params = jax.device_get(params)
        precision = "int16" if in_integers and suits_integers(architecture.channels) else "float32"
        weights = jax.device_put(pack(params, architecture.blocks, precision))
        return cls(architecture, Execution("native", precision, chunk=1), weights)

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        return self.evaluate_only(game, states, jnp.ones(batches.length(states), bool))

    def evaluate_only(self, game: Game, states: State, wanted: Array) -> Evaluation:
        def observe(_: object, states: State) -> tuple[_Views, Observation]:
            views = self._views(game, states)
            return views, padded_observation(jax.vmap(game.observe)(views.states))

        views, observation = in_one_kernel(observe, (), states)
        flags = wanted.astype(jnp.int32)
        heads = whole_pass(
            game.encoding,
            self.architecture,
            self.weights,
            self.execution.precision,
            observation,
            flags,
        )
        return views.completed(game, evaluation_of(game, views.states, heads))

    def on_threads(self, count: int) -> AbstractContextManager[None]:
        return thread_pool.engaged(count)
