"""Players that neither search a tree nor learn: fixed opponents to measure others against."""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.compiler.compiling import compiled
from ...engine.games import BLACK, WHITE, Game, State, colour_sign
from ...engine.position import Position
from ...models.tabular.afterstates import Snapshot, options_at
from ...models.tabular.exact import TooLargeError, exact_values, graph_of
from .players import SeededPlayer

# Moves this close in their chance of beating a random player are alike to the expert.
# In tic-tac-toe that lets it open in a corner or the centre, but not on an edge.
SIMILAR_CHANCE = 0.006
DEFAULT_DEPTH = 3
MOST_LINES = 200_000


class ExpertPlayer(SeededPlayer):
    """Perfect in any game small enough to list, such as tic-tac-toe.

    Of the perfect moves it prefers those after which a careless opponent loses most often.
    """

    def __init__(self, game: Game, seed: int = 0) -> None:
        self._values, self._chances = _expertise(game)
        super().__init__(seed)

    def choose(self, position: Position) -> int:
        return self._random.choice(self.best_moves(position))

    def best_moves(self, position: Position) -> list[int]:
        options = options_at(Snapshot(position.game, position.state))
        if wins := [option.action for option in options if option.reward == 1]:
            return wins
        ranks = {
            action: (self._values.get(key, 0.5), self._chances.get(key, 0.0))
            if reward is None
            else (reward, 0.0)
            for action, key, reward in options
        }
        value, chance = max(ranks.values())
        return [
            action for action, rank in ranks.items() if rank >= (value, chance - SIMILAR_CHANCE)
        ]


@cache
def _expertise(game: Game) -> tuple[dict[int, float], dict[int, float]]:
    """By afterstate: the value, and the chance that perfect moves then beat random ones."""
    graph, chances = graph_of(game), {}
    for colour in (BLACK, WHITE):
        values = np.where(graph.legal, graph.move_values(colour, "perfect", "perfect"), -1)
        is_perfect = values == values.max(1, keepdims=True)
        allowed = np.where(graph.movers[:, None] == colour, is_perfect, graph.legal)
        wins = graph.rewards_for(colour) == 1
        chances |= graph.by_key(
            colour, graph.move_values(colour, "perfect", "random", rewards=wins, allowed=allowed)
        )
    return exact_values(game), chances


class LookaheadPlayer(SeededPlayer):
    """Opens in the centre, then sees every win and loss within `depth` moves, and nothing else.

    It was made for Connect Four, and plays any game with few enough moves.
    """

    def __init__(self, game: Game, seed: int = 0, depth: int = DEFAULT_DEPTH) -> None:
        if depth > (deepest := deepest_lookahead(game)):
            raise TooLargeError(
                f"lookahead takes a depth of at most {deepest} in {game.name} {game.size_text}"
            )
        super().__init__(seed)
        self._depth = depth

    def choose(self, position: Position) -> int:
        game, actions = position.game, position.legal_actions
        values = colour_sign(position.to_play) * np.asarray(
            _black_values(game, self._depth, position.state)
        )
        actions = [action for action in actions if values[action] == values[actions].max()]
        if not position.moves:
            offsets = {action: _distance_from_centre(position, action) for action in actions}
            actions = [action for action in actions if offsets[action] == min(offsets.values())]
        return self._random.choice(actions)


def deepest_lookahead(game: Game) -> int:
    return max(1, int(np.log(MOST_LINES) / np.log(max(game.num_actions, 2))))


def _distance_from_centre(position: Position, action: int) -> float:
    game = position.game
    if (cell := game.cell_of(position.state, action)) is None:
        return np.inf
    return abs(2 * cell[0] + 1 - game.height) + abs(2 * cell[1] + 1 - game.width)


@compiled(static_argnums=(0, 1), on_host=True)
def _black_values(game: Game, depth: int, state: State) -> Array:
    """[num_actions] by minimax. An earlier end counts for more, and an open game for 0."""

    def value(action: Array) -> Array:
        after = game.step(state, action)
        over, black_value = game.outcome(after)
        if depth == 1:
            return black_value
        sign = colour_sign(game.to_play(after))
        replies = jnp.where(game.legal(after), sign * _black_values(game, depth - 1, after), -depth)
        return jnp.where(over, depth * black_value, sign * replies.max())

    return jax.vmap(value)(jnp.arange(game.num_actions))
