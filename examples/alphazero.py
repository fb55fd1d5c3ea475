"""AlphaZero on plyzero's search: python examples/alphazero.py [GAME [ROUNDS]]"""

import sys
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from plyzero.engine.games import colour_sign, make_game
from plyzero.engine.search.mcts import GumbelRoot, advance, new_trees, restart, search

GAMES, MOVES, SIMULATIONS, BATCH = 64, 48, 16, 128
ROOT = GumbelRoot(value_scale=0.1, prior_temperature=2.0)  # soft enough for games to stay varied


class Network(nn.Module):
    actions: int

    @nn.compact
    def __call__(self, planes: jax.Array) -> tuple[jax.Array, jax.Array]:
        x = nn.relu(nn.Dense(128)(planes.reshape(len(planes), -1)))
        x += nn.relu(nn.Dense(128)(x))
        return nn.Dense(self.actions)(x), jnp.tanh(nn.Dense(1)(x))[:, 0]


def learn(name: str = "pgx:tic_tac_toe", rounds: int | str = 30) -> tuple[Any, Any]:
    game = make_game(name)
    network, optimiser = Network(game.num_actions), optax.adam(3e-3)
    starts = jax.vmap(lambda _: game.start())(jnp.arange(GAMES))

    def evaluate(params: Any, states: Any) -> Any:
        return network.apply(params, jax.vmap(game.observe)(states).planes)

    def play(params: Any, trees: Any, key: jax.Array) -> Any:
        def move(trees: Any, key: jax.Array) -> Any:
            states = trees.root_states
            found = search(game, evaluate, params, key, trees, SIMULATIONS, ROOT)
            trees = advance(game, found.trees, found.action)
            over, result = jax.vmap(game.outcome)(trees.root_states)
            return restart(game, trees, over, starts), (states, found[:3], over, result)

        def back(later: jax.Array, step: Any) -> Any:
            return (jnp.where(*step, later),) * 2

        trees, steps = jax.lax.scan(move, trees, jax.random.split(key, MOVES))
        states, (_, policies, values), over, results = steps
        signs = colour_sign(jax.vmap(jax.vmap(game.to_play))(states))
        # A game that goes on into the next round takes its last search's value as its result.
        _, results = jax.lax.scan(back, signs[-1] * values[-1], (over, results * 1.0), reverse=True)
        return trees, (states, policies, signs * results)

    def loss(params: Any, states: Any, policies: jax.Array, results: jax.Array) -> jax.Array:
        logits, values = evaluate(params, states)
        return jnp.mean(optax.softmax_cross_entropy(logits, policies) + (values - results) ** 2)

    def update(learner: Any, batch: Any) -> Any:
        params, moments = learner
        error, gradients = jax.value_and_grad(loss)(params, *batch)
        changes, moments = optimiser.update(gradients, moments)
        return (optax.apply_updates(params, changes), moments), error

    @jax.jit
    def one_round(learner: Any, trees: Any, key: jax.Array) -> Any:
        playing, shuffling = jax.random.split(key)
        trees, examples = play(learner[0], trees, playing)
        order = jax.random.permutation(shuffling, MOVES * GAMES).reshape(-1, BATCH)
        batches = jax.tree.map(lambda array: array[order // GAMES, order % GAMES], examples)
        learner, errors = jax.lax.scan(update, learner, batches)
        return learner, trees, errors.mean()

    params = jax.jit(network.init)(jax.random.key(0), jax.vmap(game.observe)(starts).planes)
    learner, trees = (params, optimiser.init(params)), new_trees(game, starts, 3 * SIMULATIONS)
    for number in range(1, int(rounds) + 1):
        learner, trees, error = one_round(learner, trees, jax.random.key(number))
        print(f"round {number}: loss {error:.3f}")
    return evaluate, learner[0]


if __name__ == "__main__":
    learn(*sys.argv[1:])
