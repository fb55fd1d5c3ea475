"""Turns game records into training examples, and samples batches from the newest of them."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from ..engine import batches
from ..engine.compiling import compiled
from ..engine.games import Game, State, colour_sign
from ..engine.records.record import GameRecord
from ..models.losses import Examples
from ..models.training import TrainingConfig

REPLAYED_AT_ONCE = 32


def by_game(records: Iterable[GameRecord]) -> dict[Game, list[GameRecord]]:
    groups: dict[Game, list[GameRecord]] = defaultdict(list)
    for record in records:
        groups[record.game].append(record)
    return groups


def lambda_returns(record: GameRecord, config: TrainingConfig) -> np.ndarray:
    """Each move's value for its player: the searched values to come, fading into the result."""
    assert record.black_value is not None
    searched, share = record.searched_values(), 1 - config.return_lambda
    returns = np.zeros(len(record.moves), np.float32)
    ahead = record.black_value
    for index, (colour, action) in reversed(list(enumerate(record.moves))):
        value = colour_sign(colour) * float(searched[index, action])
        if not np.isnan(value):
            ahead += share * (value - ahead)
        returns[index] = colour_sign(colour) * ahead
        ahead *= config.discount
    return returns


def examples_of(records: Sequence[GameRecord], config: TrainingConfig) -> Examples:
    """The positions to be learned from finished games, all on one board."""
    game, parts = records[0].game, []
    longest = max(game.max_moves, *(len(record.moves) for record in records))
    for first in range(0, len(records), REPLAYED_AT_ONCE):
        group = records[first : first + REPLAYED_AT_ONCE]
        moves = np.zeros((REPLAYED_AT_ONCE, longest, 2), np.int32)
        for index, record in enumerate(group):
            moves[index, : len(record.moves)] = np.reshape(record.moves, (-1, 2))
        states = jax.device_get(_states_before(game, moves))
        for index, record in enumerate(group):
            policy, value = record.learned_policies(), lambda_returns(record, config)
            action_values = record.searched_values().copy()
            action_values[np.arange(len(value)), moves[index, : len(value), 1]] = value
            learned = np.flatnonzero(policy.any(-1))
            columns: Any = (batches.take(states, index), policy, value, action_values)
            parts.append(batches.take(Examples(*columns), learned))
    return batches.concatenate(parts)


@compiled(static_argnums=0)
def _states_before(game: Game, moves: Any) -> State:
    """[games, moves, ...] from (colour, action) pairs [games, moves, 2]."""

    def play(state: State, move: jax.Array) -> tuple[State, State]:
        state = game.with_turn(state, move[0])
        return game.step(state, move[1]), state

    return jax.vmap(lambda line: jax.lax.scan(play, game.start(), line)[1])(moves)


class Part(NamedTuple):
    name: str
    game: Game
    examples: Examples

    @property
    def size(self) -> int:
        return len(self.examples.value)


class ReplayWindow:
    """Examples in the order of their arrival, in named parts of one board size each."""

    def __init__(self) -> None:
        self.parts: deque[Part] = deque()

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def add(self, name: str, records: Sequence[GameRecord], config: TrainingConfig) -> int:
        """Returns the number of new examples."""
        self.parts.append(Part(name, records[0].game, examples_of(records, config)))
        return self.parts[-1].size

    def trim(self, size: int) -> None:
        """Drop the oldest parts, as long as `size` examples are left."""
        excess = self.size - size
        while len(self.parts) > 1 and self.parts[0].size <= excess:
            excess -= self.parts.popleft().size

    def sample(
        self, count: int, batch_size: int, random: np.random.Generator
    ) -> Iterator[tuple[Game, Examples]]:
        """`count` batches of one board size each; every example is equally likely."""
        if not self.size:
            return
        sizes = np.array([part.size for part in self.parts])
        games = [
            self.parts[i].game for i in random.choice(len(sizes), count, p=sizes / sizes.sum())
        ]
        drawn = {
            game: self._draw(game, games.count(game) * batch_size, random)
            for game in dict.fromkeys(games)
        }
        used = dict.fromkeys(drawn, 0)
        for game in games:
            yield game, batches.take(drawn[game], slice(used[game], used[game] + batch_size))
            used[game] += batch_size

    def _draw(self, game: Game, count: int, random: np.random.Generator) -> Examples:
        parts = [part for part in self.parts if part.game == game and part.size]
        sizes = np.array([part.size for part in parts])
        shares = random.multinomial(count, sizes / sizes.sum())
        rows = [
            batches.take(part.examples, random.integers(part.size, size=share))
            for part, share in zip(parts, shares, strict=True)
        ]
        return batches.take(batches.concatenate(rows), random.permutation(count))
