"""The positions that a position's moves lead to, with the keys under which tables store them."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.compiler.compiling import compiled
from ...engine.games import Game, State, colour_sign
from ...engine.support import batches

REMEMBERED_POSITIONS = 50_000
MOVES_AT_ONCE = 2048
HALF_SALTS = np.array([0x9E3779B9, 0x7F4A7C15], np.uint32)


class Afterstates(NamedTuple):
    """One entry for each action; those of illegal moves mean nothing."""

    movers: Array  # one for the position: whose moves these are
    legal: Array
    states: State
    keys: Array  # [num_actions, 2] uint32: the high and low half
    over: Array
    rewards: Array  # the mover's, if the game is over


class Option(NamedTuple):
    """A legal move, on the host."""

    action: int
    key: int
    reward: float | None  # the mover's, if the move ends the game


def reward_of(colour: Any, black_value: Any) -> Any:
    """1 for a win, 0.5 for a draw and 0 for a loss."""
    return (1 + colour_sign(colour) * black_value) / 2


def afterstates(game: Game, state: State) -> Afterstates:
    mover = game.to_play(state)
    states = jax.vmap(game.step, (None, 0))(state, jnp.arange(game.num_actions))
    over, black_value = jax.vmap(game.outcome)(states)
    keys = jax.vmap(lambda after: _key(game, after, mover))(states)
    return Afterstates(mover, game.legal(state), states, keys, over, reward_of(mover, black_value))


def joined_keys(halves: Any) -> np.ndarray:
    wide = np.asarray(halves, np.uint64)
    return wide[..., 0] << np.uint64(32) | wide[..., 1]


class Snapshot:
    """A state as a dictionary key."""

    def __init__(self, game: Game, state: State) -> None:
        self.game, self.state = game, state
        self._bytes = b"".join([array.tobytes() for array in jax.tree.leaves(state)])

    def __hash__(self) -> int:
        return hash(self._bytes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snapshot) and (self._bytes, self.game) == (
            other._bytes,
            other.game,
        )


@lru_cache(REMEMBERED_POSITIONS)
def options_at(snapshot: Snapshot) -> tuple[Option, ...]:
    """Remembered, because a call into JAX costs far more than a learner's whole move."""
    legal, keys, over, rewards = map(np.asarray, _without_states(snapshot.game, snapshot.state))
    columns = (joined_keys(keys).tolist(), over.tolist(), rewards.tolist())
    return tuple(
        Option(action, key, reward if ends else None)
        for action, (key, ends, reward) in enumerate(zip(*columns, strict=True))
        if legal[action]
    )


def afterstates_of_all(game: Game, states: State) -> Afterstates:
    """For a batch on the host, without the keys, which cost most."""
    return _in_chunks(_without_keys, game, states)


def keys_of_all(game: Game, states: State) -> np.ndarray:
    return joined_keys(_in_chunks(_only_keys, game, states))


def _in_chunks(function: Callable[[Game, State], Any], game: Game, states: State) -> Any:
    """So that one compiled program serves any number of states."""
    count, chunk = batches.length(states), max(1, MOVES_AT_ONCE // game.num_actions)
    indices = np.minimum(np.arange(-(-count // chunk) * chunk), count - 1).reshape(-1, chunk)
    parts = [jax.device_get(function(game, batches.take(states, rows))) for rows in indices]
    return batches.take(batches.concatenate(parts), slice(count))


@compiled(static_argnums=0, on_host=True)
def _without_states(game: Game, state: State) -> tuple[Array, ...]:
    found = afterstates(game, state)
    return found.legal, found.keys, found.over, found.rewards


@compiled(static_argnums=0, on_host=True)
def _without_keys(game: Game, states: State) -> Afterstates:
    return jax.vmap(partial(afterstates, game))(states)._replace(keys=None)


@compiled(static_argnums=0, on_host=True)
def _only_keys(game: Game, states: State) -> Array:
    return jax.vmap(partial(afterstates, game))(states).keys


def _key(game: Game, after: State, mover: Array) -> Array:
    """A 64-bit hash of what a network would see, summed over the game's symmetries.

    So neither the order of the moves matters, nor which way round the board is.
    """
    symmetries = jnp.arange(len(game.symmetries()))
    hashes = jax.vmap(lambda which: _hash(game, game.transform(after, which), mover))(symmetries)
    return _mixed(hashes).sum(0, dtype=jnp.uint32)


def _hash(game: Game, after: State, mover: Array) -> Array:
    planes, scalars = game.observe(after)
    moves_again = game.to_play(after) == mover
    numbers = jnp.concatenate([planes.reshape(-1), scalars, moves_again[None]])
    # Rounded, since a fraction's last bits may differ between two compiled programs.
    words = jnp.round(numbers * 4096).astype(jnp.int32).astype(jnp.uint32)
    places = np.arange(1, len(words) + 1, dtype=np.uint32) * HALF_SALTS[:, None]
    return _mixed(_mixed(places) ^ words).sum(-1, dtype=jnp.uint32)


def _mixed(words: Any) -> Any:
    """The finaliser of MurmurHash3."""
    words = (words ^ words >> 16) * np.uint32(0x85EBCA6B)
    words = (words ^ words >> 13) * np.uint32(0xC2B2AE35)
    return words ^ words >> 16
