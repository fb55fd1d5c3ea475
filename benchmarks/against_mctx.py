"""The search against mctx on pgx, and against the bare network, in any game.

Run it on one core: taskset -c 0 .venv/bin/python benchmarks/against_mctx.py [GAME [SIZE]]
A game with no shipped network gets a random one of the default shape.
"""

import json
import sys
from typing import Any

import jax
import jax.numpy as jnp
import mctx
import pgx
from pgx._src.games.hex import Game as PgxHex

from plyzero.engine.games import Hex, make_game
from plyzero.engine.runtime import available_cores
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.models.catalogue import load_model
from plyzero.models.tuning import processor_name
from plyzero.selfplay import speed

SIMULATIONS = 4096
SECONDS = 3
PGX_NAMES = {
    "hex 11x11": "hex",
    "go 9x9": "go_9x9",
    "go 19x19": "go_19x19",
    "connect4 7x6": "connect_four",
    "tictactoe 3x3": "tic_tac_toe",
}


def mctx_workload(init: Any, legal: Any, step: Any) -> speed.Workload:
    """`step` gives the next state, the mover's reward and whether the game is over."""

    def logits(state: Any) -> jax.Array:
        return jnp.where(legal(state), 0.0, -1e9)

    def expand(state: Any, action: jax.Array) -> tuple[Any, Any]:
        after, reward, is_over = step(state, action)
        output = mctx.RecurrentFnOutput(
            reward=reward,
            discount=jnp.where(is_over, 0.0, -1.0),
            prior_logits=logits(after),
            value=jnp.float32(0),
        )
        return output, after

    @jax.jit
    def search(key: jax.Array) -> jax.Array:
        states = jax.vmap(init)(key[None])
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

    def work() -> float:
        search(jax.random.key(0)).block_until_ready()
        return SIMULATIONS

    return work


def mctx_on_environment(name: Any) -> speed.Workload:
    """pgx's public interface, as its AlphaZero example uses it."""
    environment = pgx.make(name)

    def step(state: Any, action: jax.Array) -> tuple[Any, ...]:
        after = environment.step(state, action)
        return after, after.rewards[state.current_player], after.terminated

    return mctx_workload(environment.init, lambda state: state.legal_action_mask, step)


def mctx_on_bare_rules() -> speed.Workload:
    """pgx's private rules, which spare mctx an observation at every step."""
    rules = PgxHex()

    def step(state: Any, action: jax.Array) -> tuple[Any, ...]:
        after = rules.step(state, action)
        return after, rules.rewards(after)[state.color], rules.is_terminal(after)

    return mctx_workload(lambda _: rules.init(), rules.legal_action_mask, step)


def main(name: str = "hex", size: str | None = None) -> None:
    game, constant = make_game(name, size), ConstantEvaluator()
    network, batch_sizes, rivals = load_model(None, game).evaluator(), (8, 32), {}
    if pgx_name := PGX_NAMES.get(f"{game.name} {game.size_text}"):
        rivals["mctx on pgx"] = mctx_on_environment(pgx_name)
    if game == Hex(11, 11):
        rivals["mctx on bare rules"] = mctx_on_bare_rules()
    rates = speed.rates(
        {
            **rivals,
            "constant, 4,096": speed.search_workload(game, constant, SIMULATIONS),
            "constant, 100,000": speed.search_workload(game, constant, 100_000),
            **{f"network, {n}": speed.network_workload(game, network, n) for n in batch_sizes},
            "search": speed.search_workload(game, network, SIMULATIONS),
            "self-play": speed.selfplay_workload(game, network),
        },
        SECONDS,
    )
    bare = max(rates[f"network, {size}"] for size in batch_sizes)
    ratios = {
        **{f"against {rival}": rates["constant, 4,096"] / rates[rival] for rival in rivals},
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
    main(*sys.argv[1:])
