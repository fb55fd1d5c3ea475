"""The random walk of Sutton and Barto's chapters 6 and 7, and the error of learning its values."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ...engine.errors import InputError, MalformedMoveError
from ...engine.games import BLACK, Encoding, Game
from ...engine.games.interface import Observation, Outcome
from ...models.tabular.exact import NO_CHILD, GameGraph, exact_values, graph_of
from ...models.tabular.table import ValueTable
from .learner import LearnerConfig

MOVE_NAMES = ("l", "r")


class WalkState(NamedTuple):
    place: Array  # int32; -1 and the width are the two ends
    to_play: Array  # int8, always Black


@dataclass(frozen=True)
class RandomWalk(Game):
    """One player steps along `width` states, from the middle. Only the right end rewards it."""

    height: int = 1

    name = "randomwalk"
    encoding = Encoding(input_planes=1, policy_planes=0, extra_actions=len(MOVE_NAMES))
    default_size = 19
    size_range = (2, 100)

    def __post_init__(self) -> None:
        low, high = self.size_range
        if self.height != 1 or not low <= self.width <= high:
            raise InputError(f"a random walk is one row of {low} to {high} states")

    @property
    def max_moves(self) -> int:
        """A fair walk lasts this long once in 10**20 times."""
        return 10 * (self.width + 1) ** 2

    def start(self) -> WalkState:
        return WalkState(jnp.int32(self.width // 2), jnp.int8(BLACK))

    def step(self, state: WalkState, action: ArrayLike) -> WalkState:
        return state._replace(place=state.place + 2 * jnp.asarray(action) - 1)

    def legal(self, state: WalkState) -> Array:
        return jnp.ones(self.num_actions, bool)

    def outcome(self, state: WalkState) -> Outcome:
        value = jnp.float32(state.place >= self.width) - jnp.float32(state.place < 0)
        return Outcome(value != 0, value)

    def observe(self, state: WalkState) -> Observation:
        is_here = jnp.arange(self.width) == state.place
        return Observation(is_here.astype(jnp.float32)[None, :, None], jnp.zeros(0))

    def parse_move(self, state: WalkState, text: str) -> int:
        if text.lower() not in MOVE_NAMES:
            raise MalformedMoveError(f"{text} is not a move: they are {' and '.join(MOVE_NAMES)}")
        return MOVE_NAMES.index(text.lower())

    def format_move(self, state: WalkState, action: int) -> str:
        return MOVE_NAMES[action]

    def draw(self, state: WalkState) -> str:
        return "".join("X" if place == state.place else "." for place in range(self.width))


def errors_by_rate(
    walk: RandomWalk,
    config: LearnerConfig,
    rates: Sequence[float] | np.ndarray,
    episodes: int = 10,
    runs: int = 100,
    seed: int = 0,
) -> np.ndarray:
    """For each learning rate, the RMS error over all states, averaged over episodes and runs.

    A seed gives the same walks whatever the config, so that methods can be compared.
    """
    graph, exact = graph_of(walk), exact_values(walk, "random", config.discount)
    rates, steps = np.asarray(rates, float), random.Random(seed)
    total = np.zeros(len(rates))
    for _ in range(runs):
        table = ValueTable(walk, config.initial_value, config.discount)
        for _ in range(episodes):
            keys, reward = _one_walk(graph, steps)
            episode = config.episode(table, rates)
            for key in keys:
                episode.visit(key)
            episode.finish(reward)
            squares = sum((table[key] - value) ** 2 for key, value in exact.items())
            total += np.sqrt(squares / len(exact))
    return total / (runs * episodes)


def _one_walk(graph: GameGraph, steps: random.Random) -> tuple[list[int], float]:
    """The keys of its afterstates, and its reward."""
    children, keys = graph.children.tolist(), graph.keys.tolist()
    here, visited = 0, []
    while True:
        action = steps.randrange(len(MOVE_NAMES))
        if children[here][action] == NO_CHILD:
            return visited, float(graph.rewards[here, action])
        visited.append(keys[here][action])
        here = children[here][action]
