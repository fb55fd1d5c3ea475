"""Every position of a small game, and exact values by dynamic programming."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import jax
import numpy as np

from ...engine.errors import InputError
from ...engine.games import BLACK, WHITE, Game, State
from ...engine.position import Position
from ...engine.support import batches
from .afterstates import afterstates_of_all, keys_of_all

MOST_MOVES = 1_000_000  # positions times actions
TOLERANCE = 1e-12
NO_CHILD = -1

Policy = Literal["perfect", "random"]


class TooLargeError(InputError):
    """The game has too many positions for this."""


@dataclass(frozen=True, eq=False)
class GameGraph:
    """Arrays of [positions, actions] over all unfinished positions. Position 0 is the start."""

    keys: np.ndarray  # of the afterstates
    movers: np.ndarray  # [positions]
    legal: np.ndarray
    children: np.ndarray  # NO_CHILD if the move ends the game
    rewards: np.ndarray  # the mover's, for such a move

    def rewards_for(self, colour: int) -> np.ndarray:
        return np.where(self.movers[:, None] == colour, self.rewards, 1 - self.rewards)

    def move_values(
        self,
        colour: int,
        own: Policy,
        opponent: Policy,
        discount: float = 1.0,
        rewards: np.ndarray | None = None,
        allowed: np.ndarray | None = None,
    ) -> np.ndarray:
        """What `colour` expects after each move, by value iteration. Endless play counts 0.5.

        `rewards` replaces those of `colour`, and `allowed` the legal moves.
        """
        rewards = self.rewards_for(colour) if rewards is None else rewards
        allowed = self.legal if allowed is None else allowed
        is_own, ends = self.movers == colour, self.children == NO_CHILD
        is_random = np.where(is_own, own == "random", opponent == "random")
        fading, sign = (np.where(is_own, *pair)[:, None] for pair in ((discount, 1), (1, -1)))
        values = np.full(len(self.movers), 0.5)
        while True:
            worth = np.where(ends, rewards, fading * values[self.children])
            best = sign[:, 0] * np.max(sign * worth, 1, where=allowed, initial=-np.inf)
            before, values = values, np.where(is_random, np.mean(worth, 1, where=allowed), best)
            if np.abs(values - before).max() < TOLERANCE:
                return np.where(ends, rewards, values[self.children])

    def by_key(self, colour: int, per_move: np.ndarray) -> dict[int, float]:
        """For the afterstates of that colour's moves, but not for those that end the game."""
        chosen = (self.children != NO_CHILD) & (self.movers[:, None] == colour)
        return dict(zip(self.keys[chosen].tolist(), per_move[chosen].tolist(), strict=True))


def exact_values(game: Game, policy: Policy = "perfect", discount: float = 1.0) -> dict[int, float]:
    """The true value of every afterstate if both sides play that way, keyed like a table."""
    graph, values = graph_of(game), {}
    for colour in (BLACK, WHITE):
        values |= graph.by_key(colour, graph.move_values(colour, policy, policy, discount))
    return values


def graph_of(game: Game) -> GameGraph:
    if (graph := _enumerated(game)) is None:
        raise TooLargeError(
            f"{game.name} {game.size_text} has over {MOST_MOVES // game.num_actions:,} positions,"
            " too many to solve by listing them"
        )
    return graph


@cache
def _enumerated(game: Game) -> GameGraph | None:
    """Breadth first."""
    frontier = batches.stack([Position.start(game).state])
    numbers, layers = {_bytes_of(frontier)[0]: 0}, []
    while batches.length(frontier):
        if len(numbers) * game.num_actions > MOST_MOVES:
            return None
        found = afterstates_of_all(game, frontier)
        goes_on, known = found.legal & ~found.over, len(numbers)
        reached = batches.take(found.states, goes_on)
        indices = [numbers.setdefault(state, len(numbers)) for state in _bytes_of(reached)]
        children = np.full(goes_on.shape, NO_CHILD)
        children[goes_on] = indices
        layers.append((frontier, found.movers, found.legal, children, found.rewards.astype(float)))
        distinct, first = np.unique(children[goes_on], return_index=True)
        frontier = batches.take(reached, first[distinct >= known])
    states, *columns = batches.concatenate(layers)
    return GameGraph(keys_of_all(game, states), *columns)


def _bytes_of(states: State) -> list[bytes]:
    arrays = jax.tree.leaves(states)
    columns = [array.reshape(len(array), np.prod(array.shape[1:], dtype=int)) for array in arrays]
    return [row.tobytes() for row in np.hstack([column.view(np.uint8) for column in columns])]
