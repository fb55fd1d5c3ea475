"""A user's network as pure functions of its variables: to begin, to evaluate and to learn."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ...engine.games import Game, State
from ...engine.games.core import Observation
from ...engine.search.evaluators import Evaluation
from ...engine.support import batches
from ...engine.support.tensors import UnusableError
from ..layers import Arrays, Params
from ..resnet.losses import FOR_GAMES, Examples, Losses, LossWeights, loss_of_heads
from . import flax_modules, heads
from .flax_modules import LEARNED, blamed_on

TRIAL_BATCH = 37  # unlike any side of a board, so that no mix-up of axes passes


class Trial(NamedTuple):
    """What tracing a network on a board has shown."""

    variables: Params  # their shapes and types
    has_ownership: bool


@dataclass(frozen=True)
class OwnComputation:
    module: type
    sizes: tuple[tuple[str, int], ...]  # arguments of the class

    def initial(self, game: Game, key: Array) -> Params:
        seen = observed(game, batches.repeat(game.start(), TRIAL_BATCH))
        with blamed_on(self.module):
            return flax_modules.initial_variables(self._built(game, seen, key), seen, key)

    def evaluate(self, params: Params, game: Game, states: State, seen: Observation) -> Evaluation:
        """Values beyond the range that the search expects are cut off."""
        found = self._forward(params, game, states, seen, None)[0]
        limited = jax.tree.map(lambda array: jnp.clip(array, -1, 1), found)
        return limited._replace(logits=found.logits)

    def loss(
        self, params: Params, game: Game, examples: Examples, weights: LossWeights, seed: Any = None
    ) -> tuple[Array, tuple[Losses, Params]]:
        """With the figures and the new statistics. It is in training if there is a `seed`."""
        seen = observed(game, examples.states)
        found, outputs, module, statistics = self._forward(
            params, game, examples.states, seen, seed
        )
        total, losses = loss_of_heads(game, found, examples, weights)
        terms = self._own_terms(module, outputs, examples)
        return total + weights.own * sum(terms.values()), (losses | terms, statistics)

    def gradient(
        self, params: Params, game: Game, examples: Examples, weights: LossWeights, seed: Array
    ) -> tuple[Params, Losses]:
        """In the place of statistics it has their new values, to be averaged over devices too."""

        def loss(learned: Params) -> tuple[Array, tuple[Losses, Params]]:
            return self.loss(params | {LEARNED: learned}, game, examples, weights, seed)

        gradient, (losses, statistics) = jax.grad(loss, has_aux=True)(params[LEARNED])
        return statistics | {LEARNED: gradient}, losses

    def _built(self, game: Game, seen: Observation, key: Array) -> Any:
        count = heads.policy_size(game, *seen.planes.shape[1:3])
        offered = {"game": game, "num_actions": count, **dict(self.sizes)}
        return flax_modules.built(self.module, offered, key)

    def _forward(
        self, params: Params, game: Game, states: State, seen: Observation, seed: Any
    ) -> tuple[Evaluation, Arrays, Any, Params]:
        key, name = jax.random.key(0 if seed is None else seed, impl="rbg"), self.module.__name__
        with blamed_on(self.module):
            module = self._built(game, seen, key)
            outputs, statistics = flax_modules.applied(module, params, seen, key, seed is not None)
        outputs = heads.by_name(name, outputs)
        found = heads.evaluation_of(name, game, states, outputs, seen.planes.shape[:3])
        return found, outputs, module, statistics

    def _own_terms(self, module: Any, outputs: Arrays, examples: Examples) -> Losses:
        name, count = self.module.__name__, len(examples.value)
        if not hasattr(module, "loss_terms"):
            if idle := [head for head in outputs if head not in heads.HEADS]:
                raise UnusableError(
                    f"{name} has the head {idle[0]!r}, but no method loss_terms to train it."
                    f" plyzero trains {', '.join(heads.HEADS)}"
                )
            return {}
        with blamed_on(self.module):
            terms = module.loss_terms(outputs, _as_users_get_them(examples))
        return heads.checked_terms(name, terms, count)


def observed(game: Game, states: State) -> Observation:
    return Observation(*(array.astype(jnp.float32) for array in jax.vmap(game.observe)(states)))


@cache
def variables_of(network: OwnComputation, game: Game) -> Params:
    """Their shapes and types on this board. Nothing is compiled."""
    variables = jax.eval_shape(lambda: network.initial(game, jax.random.key(0, impl="rbg")))
    name = network.module.__name__
    if not jax.tree.leaves(variables.get(LEARNED)):
        raise UnusableError(f"{name} has no parameters to learn")
    for path, array in jax.tree.leaves_with_path(variables):
        if array.dtype != jnp.float32:
            place = jax.tree_util.keystr(path, simple=True, separator="/")
            raise UnusableError(f"{name} must keep {place} in float32, not in {array.dtype}")
    return variables


@cache
def trial_in_play(network: OwnComputation, game: Game) -> Trial:
    """Raises InputError unless the network's heads suit this board. Nothing is compiled."""

    def evaluate(params: Params) -> Evaluation:
        states = batches.repeat(game.start(), TRIAL_BATCH)
        return network.evaluate(params, game, states, observed(game, states))

    variables = variables_of(network, game)
    return Trial(variables, jax.eval_shape(evaluate, variables).ownership is not None)


@cache
def trial_in_training(network: OwnComputation, game: Game) -> None:
    """The same for its loss."""

    def loss(params: Params) -> Any:
        zeros = partial(jnp.zeros, dtype=jnp.float32)
        moves, cells = (
            zeros((TRIAL_BATCH, n)) for n in (game.num_actions, game.width * game.height)
        )
        states, owners = batches.repeat(game.start(), TRIAL_BATCH), game.encoding.ownership
        examples = Examples(states, moves, zeros(TRIAL_BATCH), moves, cells if owners else None)
        return network.loss(params, game, examples, FOR_GAMES, 0)

    jax.eval_shape(loss, trial_in_play(network, game).variables)


def _as_users_get_them(examples: Examples) -> Examples:
    """In float32, and with NaN for what a teacher does not tell."""
    unknown = jnp.full(len(examples.value), jnp.nan)
    lacking = {
        name: unknown for name in ("result", "moves_left") if getattr(examples, name) is None
    }
    targets = examples._replace(states=None, **lacking)
    targets = jax.tree.map(lambda array: array.astype(jnp.float32), targets)
    return targets._replace(states=examples.states)
