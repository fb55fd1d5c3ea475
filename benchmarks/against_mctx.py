"""The search against mctx on pgx, and against the bare network, on 11x11 Hex.

Run it on one core: taskset -c 0 .venv/bin/python benchmarks/against_mctx.py
"""

import json
from typing import Any

import jax
import jax.numpy as jnp
import mctx
from pgx._src.games.hex import Game as PgxHex

from plyzero.engine.compiling import compiled
from plyzero.engine.games import Hex
from plyzero.engine.runtime import available_cores
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.models.catalogue import load_model
from plyzero.models.tuning import processor_name
from plyzero.selfplay import speed

SIMULATIONS = 4096
SECONDS = 10


def mctx_workload(jit: Any) -> speed.Workload:
    """On pgx's bare rules, which spare mctx the observations of pgx's environment layer."""
    rules = PgxHex()

    def logits(state: Any) -> jax.Array:
        return jnp.where(rules.legal_action_mask(state), 0.0, -1e9)

    def expand(state: Any, action: jax.Array) -> tuple[Any, Any]:
        after = rules.step(state, action)
        discount = jnp.where(rules.is_terminal(after), 0.0, -1.0)
        reward = rules.rewards(after)[state.color]
        return mctx.RecurrentFnOutput(
            reward=reward, discount=discount, prior_logits=logits(after), value=jnp.float32(0)
        ), after

    def search(key: jax.Array) -> jax.Array:
        states = jax.vmap(lambda _: rules.init())(jnp.zeros(1))
        root = mctx.RootFnOutput(
            prior_logits=jax.vmap(logits)(states), value=jnp.zeros(1), embedding=states
        )
        return mctx.muzero_policy(
            None,
            key,
            root,
            lambda _, key, actions, states: jax.vmap(expand)(states, actions),
            SIMULATIONS,
            dirichlet_fraction=0.0,
        ).action

    program = jit(search)

    def work() -> float:
        program(jax.random.key(0)).block_until_ready()
        return SIMULATIONS

    return work


def main() -> None:
    game, constant = Hex(11, 11), ConstantEvaluator()
    network = load_model(None, game).evaluator()
    batch_sizes = (8, 16, 32, 128)
    rates = speed.rates(
        {
            "mctx": mctx_workload(jax.jit),
            "mctx, our compiler options": mctx_workload(compiled()),
            "constant, 4,096": speed.search_workload(game, constant, SIMULATIONS),
            "constant, 100,000": speed.search_workload(game, constant, 100_000),
            **{f"network, {n}": speed.network_workload(game, network, n) for n in batch_sizes},
            "search": speed.search_workload(game, network, SIMULATIONS),
            "self-play": speed.selfplay_workload(game, network),
        },
        SECONDS,
    )
    baseline = max(rates["mctx"], rates["mctx, our compiler options"])
    bare = max(rates[f"network, {size}"] for size in batch_sizes)
    ratios = {
        "against mctx": rates["constant, 4,096"] / baseline,
        "100,000 against 4,096": rates["constant, 100,000"] / rates["constant, 4,096"],
        "search against network": rates["search"] / bare,
        "self-play against network": rates["self-play"] / bare,
    }
    figures = {
        "processor": processor_name(),
        "cores": available_cores(),
        "per second": {name: round(rate) for name, rate in rates.items()},
        "ratios": {name: round(ratio, 2) for name, ratio in ratios.items()},
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
