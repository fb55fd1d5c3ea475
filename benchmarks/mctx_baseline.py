"""mctx's searches over any rules, as the other benchmarks use them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mctx

POLICIES = {
    "muzero": partial(mctx.muzero_policy, dirichlet_fraction=0.0, temperature=0.0),
    "gumbel": partial(mctx.gumbel_muzero_policy, gumbel_scale=0.0),
}


class Rules(NamedTuple):
    """For one state. The players take turns."""

    legal: Callable[[Any], jax.Array]
    step: Callable[[Any, jax.Array], tuple[Any, ...]]  # the next state, mover's reward, is it over


def best_actions(
    rules: Rules,
    evaluate: Callable[[Any], tuple[jax.Array, jax.Array]],
    policy: Callable[..., Any],
    simulations: int,
    states: Any,
) -> jax.Array:
    """`evaluate` gives the logits and values of a batch of states."""

    def opinion(states: Any) -> tuple[jax.Array, jax.Array]:
        logits, values = evaluate(states)
        return jnp.where(jax.vmap(rules.legal)(states), logits, -1e9), values

    def expand(_: None, key: jax.Array, actions: jax.Array, states: Any) -> tuple[Any, Any]:
        after, reward, is_over = jax.vmap(rules.step)(states, actions)
        logits, values = opinion(after)
        output = mctx.RecurrentFnOutput(
            reward=reward,
            discount=jnp.where(is_over, 0.0, -1.0),
            prior_logits=logits,
            value=jnp.where(is_over, 0.0, values),
        )
        return output, after

    logits, values = opinion(states)
    root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states)
    illegal = ~jax.vmap(rules.legal)(states)
    return policy(None, jax.random.key(0), root, expand, simulations, illegal).action
