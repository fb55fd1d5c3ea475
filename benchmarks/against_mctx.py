"""The search against mctx on pgx, against the bare network, and against itself.

  PJRT_NPROC=1 .venv/bin/python benchmarks/against_mctx.py [GAME [SIZE]]
Everything but the two-core figure uses one thread. A game with no shipped network gets a random
one of the default shape. mctx gets the fastest of its two policies and two sets of XLA options.
"""

import itertools
import json
import sys
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import pgx
from mctx_baseline import POLICIES, Rules, best_actions
from pgx._src.games.hex import Game as PgxHex

from plyzero.engine.compiler.compiling import compiled
from plyzero.engine.games import Game, Hex, make_game
from plyzero.engine.position import Position
from plyzero.engine.runtime import available_cores
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.search.searcher import node_bytes
from plyzero.engine.settings import Settings
from plyzero.engine.support import batches
from plyzero.models.backends.tuning import processor_name
from plyzero.models.catalogue import load_model
from plyzero.selfplay.bench import speed
from plyzero.selfplay.play.stream import SelfPlay, SelfPlayConfig

SECONDS = 2.5
ONE_TREE, MANY_TREES = (1, 4096), (64, 128)  # trees, and simulations in each
CONSTANT_LEAF_BATCH = 16
PGX_NAMES = {
    "hex 11x11": "hex",
    "go 9x9": "go_9x9",
    "go 19x19": "go_19x19",
    "connect4 7x6": "connect_four",
    "tictactoe 3x3": "tic_tac_toe",
}


def environment_rules(name: Any) -> tuple[Rules, Any]:
    """pgx's public interface, as its AlphaZero example uses it, and the first state."""
    environment = pgx.make(name)

    def step(state: Any, action: jax.Array) -> tuple[Any, ...]:
        after = environment.step(state, action)
        return after, after.rewards[state.current_player], after.terminated

    return Rules(lambda state: state.legal_action_mask, step), environment.init(jax.random.key(0))


def bare_hex_rules() -> tuple[Rules, Any]:
    """pgx's private rules, which spare mctx an observation at every step."""
    rules = PgxHex()

    def step(state: Any, action: jax.Array) -> tuple[Any, ...]:
        after = rules.step(state, action)
        return after, rules.rewards(after)[state.color], rules.is_terminal(after)

    return Rules(rules.legal_action_mask, step), rules.init()


def mctx_workload(rules: Rules, start: Any, trees: int, simulations: int) -> speed.Workload:
    states = batches.repeat(jax.tree.map(jnp.asarray, start), trees)

    def know_nothing(states: Any) -> tuple[jax.Array, jax.Array]:
        return jnp.zeros(jax.vmap(rules.legal)(states).shape), jnp.zeros(trees)

    def work(search: Any) -> float:
        search(states).block_until_ready()
        return trees * simulations

    def search(policy: Any) -> Any:
        return lambda states: best_actions(rules, know_nothing, policy, simulations, states)

    forms = {
        f"{name}, {options}": partial(work, compile_(search(policy)))
        for (name, policy), (options, compile_) in itertools.product(
            POLICIES.items(), {"XLA's options": jax.jit, "ours": compiled()}.items()
        )
    }
    tried = speed.rates(forms, seconds=0.3, turns=1)
    for form, rate in tried.items():
        print(f"mctx, {trees} x {simulations}, {form}: {rate:.0f}", file=sys.stderr)
    return forms[max(tried, key=tried.get)]


def constant_workload(game: Game, simulations: int, memory: int = 0) -> speed.Workload:
    """By default the tree has just the room that it needs, as mctx's has."""
    memory = memory or node_bytes(game, Settings()) * (simulations + CONSTANT_LEAF_BATCH)
    changes = {"max_memory": memory, "leaf_batch": CONSTANT_LEAF_BATCH}
    return speed.search_workload(game, ConstantEvaluator(), simulations, **changes)


def many_trees_workload(game: Game, trees: int, simulations: int) -> speed.Workload:
    config = SelfPlayConfig(simulations, "puct", dirichlet_alpha=0, parallel_games=trees)
    stream = SelfPlay(Position.start(game), config, seed=0)

    def work() -> float:
        before = stream.evaluations
        stream.advance(ConstantEvaluator())
        return stream.evaluations - before

    return work


def main(name: str = "hex", size: str | None = None) -> None:
    game = make_game(name, size)
    network = load_model(None, game).evaluator()
    searched = partial(speed.search_workload, game, network, ONE_TREE[1])
    workloads = {
        "one tree": constant_workload(game, ONE_TREE[1]),
        "network": speed.network_workload(game, network, 32),
        "search, evaluations": searched(counted="evaluations", num_threads=1),
        "self-play": speed.selfplay_workload(game, network),
    }
    comparisons = [("search, evaluations", "network"), ("self-play", "network")]
    pgx_name = PGX_NAMES.get(f"{game.name} {game.size_text}")
    rivals = {"pgx": environment_rules(pgx_name)} if pgx_name else {}
    if game == Hex(11, 11):
        rivals["bare rules"] = bare_hex_rules()
        workloads |= {
            "64 trees": many_trees_workload(game, *MANY_TREES),
            "10,000": constant_workload(game, 10_000),
            "1,000,000": constant_workload(game, 1_000_000, Settings().max_memory),
            "search": searched(num_threads=1),
            "search, two cores": searched(num_threads=2),
        }
        comparisons += [("1,000,000", "10,000"), ("search, two cores", "search")]
    for (rival, rules), (ours, shape) in itertools.product(
        rivals.items(), {"one tree": ONE_TREE, "64 trees": MANY_TREES}.items()
    ):
        if ours in workloads:
            workloads[theirs := f"mctx on {rival}, {ours}"] = mctx_workload(*rules, *shape)
            comparisons.append((ours, theirs))
    rates = speed.rates(workloads, SECONDS)
    figures = {
        "processor": processor_name(),
        "cores": available_cores(),
        "per second": {name: round(rate) for name, rate in rates.items()},
        "ratios": {f"{a} / {b}": round(rates[a] / rates[b], 2) for a, b in comparisons},
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main(*sys.argv[1:])
