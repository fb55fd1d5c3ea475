"""plyzero against mctx on pgx's games: the speed of the search, and what each loop learns."""

import itertools
import json
import subprocess
import tempfile
import time
from functools import partial
from typing import Any

import click
import flax.linen as nn
import jax
import jax.numpy as jnp
import mctx
import numpy as np
import optax
import psutil

from plyzero.engine.games import make_game
from plyzero.engine.runtime import available_cores, limit_threads
from plyzero.engine.search import mcts
from plyzero.engine.support import batches
from plyzero.models.catalogue import load_evaluator
from plyzero.selfplay.bench.speed import rates
from plyzero.selfplay.match.ratings import HeadToHead, Result

from .shared import peers
from .shared.tables import Table
from .shared.timing import on_cpu_time

OPENING_MOVES = 4  # random ones, before a timed search or a game of the match
SIMULATIONS = 32  # as in pgx's AlphaZero example
SEARCHES_IN_A_CALL = 16  # at least
ROOTS = {
    "gumbel": (mcts.GumbelRoot(), mctx.gumbel_muzero_policy),
    "puct": (mcts.PuctRoot(0.3), mctx.muzero_policy),
}


class ResNet(nn.Module):
    """Pre-activation blocks with batch normalisation, and AlphaGo Zero's two heads."""

    actions: int
    blocks: int
    channels: int

    @nn.compact
    def __call__(self, planes: jax.Array, learns: bool = False) -> tuple[jax.Array, jax.Array]:
        def activated(x: jax.Array) -> jax.Array:
            return nn.relu(nn.BatchNorm(not learns, momentum=0.9)(x))

        def head(width: int) -> jax.Array:
            return activated(nn.Conv(width, (1, 1))(trunk)).reshape(len(trunk), -1)

        convolution = partial(nn.Conv, self.channels, (3, 3))
        trunk = convolution()(planes.astype(jnp.float32))
        for _ in range(self.blocks):
            trunk += convolution()(activated(convolution()(activated(trunk))))
        trunk = activated(trunk)
        value = nn.Dense(1)(nn.relu(nn.Dense(self.channels)(head(1))))
        return nn.Dense(self.actions)(head(2)), jnp.tanh(value[:, 0])

    def evaluate(self, params: Any, states: Any) -> Any:
        return self.apply(params, states.observation)


def constant(params: Any, states: Any) -> tuple[jax.Array, jax.Array]:
    return jnp.zeros(states.legal_action_mask.shape), jnp.zeros(states.terminated.shape)


def mctx_search(
    environment: Any, evaluate: Any, policy: Any, simulations: int, params: Any, key: Any, at: Any
) -> Any:
    def expand(params: Any, _: Any, actions: jax.Array, states: Any) -> tuple[Any, Any]:
        after = jax.vmap(environment.step)(states, actions)
        logits, value = evaluate(params, after)
        found = mctx.RecurrentFnOutput(
            reward=after.rewards[jnp.arange(len(actions)), states.current_player],
            discount=jnp.where(after.terminated, 0.0, -1.0),
            prior_logits=jnp.where(after.legal_action_mask, logits, -1e9),
            value=jnp.where(after.terminated, 0.0, value),
        )
        return found, after

    logits, value = evaluate(params, at)
    root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=at)
    found = policy(params, key, root, expand, simulations, ~at.legal_action_mask)
    return found.action, found.action_weights


def our_search(
    game: Any,
    evaluate: Any,
    root: Any,
    simulations: int,
    params: Any,
    key: Any,
    at: Any,
    **more: Any,
) -> Any:
    """mctx does not count the root's evaluation as a simulation."""
    return mcts.search(game, evaluate, params, key, at, simulations + 1, root, **more)[:2]


def starts(game: Any, count: int) -> Any:
    return batches.repeat(game.exported(game.start()), count)


@partial(jax.jit, static_argnums=(0, 1))
def openings(game: Any, count: int) -> Any:
    def move(states: Any, key: jax.Array) -> tuple[Any, None]:
        actions = jax.random.categorical(key, jnp.log(states.legal_action_mask))
        return jax.vmap(game.environment.step)(states, actions), None

    keys = jax.random.split(jax.random.key(0), OPENING_MOVES)
    return jax.lax.scan(move, starts(game, count), keys)[0]


def in_a_loop(search: Any) -> Any:
    """As self-play calls a search. One call of JAX's takes as long as a small search."""
    return jax.jit(lambda params, keys, at: jax.lax.map(lambda key: search(params, key, at), keys))


@click.group(help=__doc__)
def main() -> None: ...


@main.command()
@click.argument("names", nargs=-1)
@click.option("--trees", "sizes", multiple=True, default=(1, 256))
@click.option("--simulations", default=SIMULATIONS)
@click.option("--root", type=click.Choice(list(ROOTS)), default="gumbel")
@click.option("--blocks", default=2, help="Of the network, with 32 channels. 0 leaves it out.")
@click.option("--seconds", default=0.5, help="For each figure.")
def speed(
    names: tuple[str, ...], sizes: Any, simulations: int, root: str, blocks: int, seconds: float
) -> None:
    """Simulations a second of one core's time, with the same game, function and simulations."""
    limit_threads(1)
    key, table = jax.random.key(0), Table("Game", "Evaluator", "Trees", "plyzero", "mctx", "Ratio")

    def work(search: Any, params: Any, keys: jax.Array, states: Any) -> float:
        jax.block_until_ready(search(params, keys, states))
        return len(keys) * batches.length(states) * simulations

    for name in names or ("hex", "connect_four", "othello"):
        game = make_game(f"pgx:{name}")
        evaluators, positions = {"constant": (constant, None)}, openings(game, max(sizes))
        if blocks:
            network = ResNet(game.num_actions, blocks, 32)
            params = jax.jit(network.init)(key, positions.observation[:1])
            evaluators["network"] = (network.evaluate, params)
        for (kind, (evaluate, params)), trees in itertools.product(evaluators.items(), sizes):
            searches = {
                "plyzero": partial(our_search, game, evaluate, ROOTS[root][0], simulations),
                "mctx": partial(
                    mctx_search, game.environment, evaluate, ROOTS[root][1], simulations
                ),
            }
            states = jax.device_put(batches.take(jax.device_get(positions), slice(trees)))
            given = (params, jax.random.split(key, -(-SEARCHES_IN_A_CALL // trees)), states)
            works = {by: partial(work, in_a_loop(f), *given) for by, f in searches.items()}
            with on_cpu_time():
                ours, theirs = rates(works, seconds, turns=3).values()
            table.row(name, kind, trees, ours, theirs, ours / theirs)


def rival_rounds(game: Any, network: ResNet, games: int, moves: int, batch_size: int) -> Any:
    """The weights after each round of a loop with the design of pgx's AlphaZero example: new games
    by Gumbel search, then one pass of Adam over their positions, with results as value targets."""
    environment, adam, fresh = game.environment, optax.adam(1e-3), starts(game, games)
    search = partial(mctx_search, environment, network.evaluate, ROOTS["gumbel"][1], SIMULATIONS)

    @jax.jit
    def play(variables: Any, key: jax.Array) -> Any:
        def move(states: Any, key: jax.Array) -> tuple[Any, Any]:
            actions, policy = search(variables, key, states)
            after = jax.vmap(environment.step)(states, actions)
            reward = after.rewards[jnp.arange(games), states.current_player]
            seen = (states.observation, policy, reward, after.terminated)
            return batches.select(after.terminated, fresh, after), seen

        def back(later: Any, now: Any) -> tuple[Any, Any]:
            target = (jnp.where(now[1], now[0], -later[0]), now[1] | later[1])
            return target, target

        planes, policies, *ends = jax.lax.scan(move, fresh, jax.random.split(key, moves))[1]
        unknown = (jnp.zeros(games), jnp.zeros(games, bool))
        examples = (planes, policies, *jax.lax.scan(back, unknown, ends, reverse=True)[1])
        return [array.reshape(-1, *array.shape[2:]) for array in examples]

    @jax.jit
    def update(variables: Any, state: Any, planes: Any, policy: Any, *targets: Any) -> Any:
        def loss(params: Any) -> Any:
            given = variables | {"params": params}
            (logits, value), means = network.apply(given, planes, True, mutable="batch_stats")
            errors = optax.l2_loss(value, targets[0]) * targets[1]
            return (optax.softmax_cross_entropy(logits, policy) + errors).mean(), means

        gradients, means = jax.grad(loss, has_aux=True)(variables["params"])
        changes, state = adam.update(gradients, state)
        return means | {"params": optax.apply_updates(variables["params"], changes)}, state

    variables = jax.jit(network.init)(jax.random.key(0), fresh.observation)
    state, random = jax.jit(adam.init)(variables["params"]), np.random.default_rng(0)
    for number in itertools.count(1):
        examples = jax.device_get(play(variables, jax.random.key(number)))
        for rows in np.array_split(random.permutation(games * moves), games * moves // batch_size):
            variables, state = update(variables, state, *batches.take(examples, rows))
        yield jax.block_until_ready(variables)


def match(game: Any, evaluator: Any, network: ResNet, variables: Any, pairs: int) -> HeadToHead:
    """Each side has its own search, with no noise. Each opening is played with both colours."""
    ours = partial(our_search, game, None, mcts.GumbelRoot(), SIMULATIONS, explores=False)
    policy = partial(mctx.gumbel_muzero_policy, gumbel_scale=0.0)
    theirs = partial(mctx_search, game.environment, network.evaluate, policy, SIMULATIONS)
    players = [("plyzero", jax.jit(ours), evaluator), ("mctx", jax.jit(theirs), variables)]
    step, results = jax.jit(jax.vmap(game.environment.step)), []
    for order, seats in enumerate((players, players[::-1])):
        states, black_values = openings(game, pairs), np.zeros(pairs)
        for _, search, params in itertools.cycle(seats):  # a pass is a move, so turns alternate
            states = step(states, search(params, jax.random.key(0), states)[0])
            black_values += np.asarray(states.rewards)[:, 0]
            if np.all(np.asarray(states.terminated)):
                break
        names = [name for name, *_ in seats]
        results += [Result(2 * k + order, *names, value) for k, value in enumerate(black_values)]
    return HeadToHead.of(sorted(results), "plyzero", "mctx")


@main.command()
@click.option("--minutes", default=10.0, help="For each loop, compiling included.")
@click.option("--pairs", default=100, help="Of games in the match.")
@click.option("--blocks", default=4, help="Of the rival's network.")
@click.option("--channels", default=32)
@click.option("--games", default=64, help="That the rival plays at once.")
@click.option("--moves", default=64, help="In each of them in a round.")
@click.option("--batch-size", default=128, help="Of the rival's updates.")
def othello(minutes: float, pairs: int, blocks: int, channels: int, **sizes: int) -> None:
    """`plyzero loop` with its defaults, then a loop on mctx, then a match at equal simulations.

    The sizes in pgx's example are for GPUs: with them a CPU would not finish one round. The rival
    goes on until it has had as much time as plyzero took, by the clock and of the processor.
    """
    game = make_game("pgx:othello")
    with tempfile.TemporaryDirectory() as folder:
        command = ["loop", folder, "--game", game.name, "--minutes", str(minutes), "--json"]
        started = time.monotonic()
        printed = subprocess.check_output([*peers.PLYZERO, *command])
        seconds, core_seconds = time.monotonic() - started, sum(psutil.Process().cpu_times()[2:4])
        limit_threads(available_cores())
        evaluator = load_evaluator(folder, game)
    ours = {"positions": json.loads(printed)["positions"], "seconds": seconds, "cpu": core_seconds}
    network = ResNet(game.num_actions, blocks, channels)
    started, used, rival = (
        time.monotonic(),
        time.process_time(),
        rival_rounds(game, network, **sizes),
    )
    variables, theirs = None, {"positions": 0, "seconds": 0.0, "cpu": 0.0}
    while theirs["seconds"] < seconds or theirs["cpu"] < core_seconds:
        variables = next(rival)
        theirs["positions"] += sizes["games"] * sizes["moves"]
        theirs |= {"seconds": time.monotonic() - started, "cpu": time.process_time() - used}
    score = match(game, evaluator, network, variables, pairs)
    low, high = score.score_interval()
    table = Table("Loop", "Positions", "Seconds", "Core-seconds", "Score")
    verdict = f"{score.score:.1%} of {2 * pairs} ({low:.0%} to {high:.0%})"
    table.row("plyzero", *map(round, ours.values()), verdict)
    table.row("mctx", *map(round, theirs.values()))
