"""Turns game records into training examples."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import jax
import numpy as np

from ...engine.compiler.compiling import compiled
from ...engine.games import Game, State, colour_sign
from ...engine.games.territory import with_komi
from ...engine.records.record import GameRecord
from ...engine.support import batches
from ...models.resnet.losses import Examples
from ...models.training import TrainingConfig
from ..play.openings import NO_MOVE

# In games of territory this share of a result depends on the margin, or a decided game would
# give no reason to play well. The scale is a share of the board.
MARGIN_WEIGHT, MARGIN_SCALE = 0.15, 0.15
REPLAYED_AT_ONCE = 32  # games


def by_game(records: Iterable[GameRecord]) -> dict[Game, list[GameRecord]]:
    groups: dict[Game, list[GameRecord]] = defaultdict(list)
    for record in records:
        groups[record.game].append(record)
    return groups


def is_cut_off(record: GameRecord, config: TrainingConfig) -> bool:
    return record.ending == "move limit" and not config.cut_off_is_draw


def can_be_learned(record: GameRecord, config: TrainingConfig) -> bool:
    """A game needs a result or, if it was cut off, a search's opinion of how it stood."""
    if is_cut_off(record, config):
        return not np.isnan(record.searched_values()[-1:]).all()
    return record.black_value is not None


def lambda_returns(record: GameRecord, config: TrainingConfig, worth: float = 1.0) -> np.ndarray:
    """Each move's value for its player: the searched values to come, fading into the result."""
    assert record.black_value is not None
    colours, actions = _move_array(record).T
    signs, share = colour_sign(colours), 1 - config.return_lambda
    searched = (signs * record.searched_values()[np.arange(len(actions)), actions]).tolist()
    ahead, returns = worth * record.black_value, []
    if is_cut_off(record, config):
        ahead = float(np.nan_to_num(searched[-1]))
    for value in reversed(searched):
        if not math.isnan(value):
            ahead += share * (value - ahead)
        returns.append(ahead)
        ahead *= config.discount
    return (signs * returns[::-1]).astype(np.float32)


def examples_of(records: Sequence[GameRecord], config: TrainingConfig) -> Examples:
    """The positions to be learned from finished games, all on one board."""
    game, parts = records[0].game, []
    cells, at_once = game.width * game.height, REPLAYED_AT_ONCE
    for first in range(0, len(records), at_once):
        group = records[first : first + at_once]
        # Few lengths mean few programs to compile.
        most_moves = max(cells, *(len(record.moves) - record.setup for record in group))
        longest = cells * 2 ** math.ceil(math.log2(most_moves / cells))
        moves = np.full((at_once, longest, 2), NO_MOVE, np.int32)
        komi = np.zeros(at_once, np.float32)
        for index, record in enumerate(group):
            played = _move_array(record)[record.setup :]
            moves[index, : len(played)] = played
            komi[index] = record.komi_or_default
        # Without their komi, which self-play varies, most games share one start.
        starts = batches.stack([replace(each, komi=None).after_set_up().state for each in group])
        starts = batches.take(starts, np.arange(at_once) % len(group))
        states, counts = jax.device_get(_replayed(game, starts, komi, moves))
        for index, record in enumerate(group):
            parts.append(_learned(record, *batches.take((states, counts), index), config))
    return batches.concatenate(parts)


def _move_array(record: GameRecord) -> np.ndarray:
    """[moves, 2]. `np.array` takes many times as long over named tuples."""
    return np.fromiter(chain.from_iterable(record.moves), int).reshape(-1, 2)


def _learned(record: GameRecord, states: State, count: Any, config: TrainingConfig) -> Examples:
    """`states` begin after the set-up stones."""
    colours, actions = _move_array(record).T
    ownership, worth = None, 1.0
    if count is not None:
        owners, margin = count
        # People's games end with dead stones on the board, which the rules would count.
        is_counted = record.ending == "rules" and not np.isnan(record.searched_values()).all()
        ownership = np.outer(colour_sign(colours), owners if is_counted else owners * np.nan)
        ownership = ownership.astype(np.float16)
        if is_counted:
            worth -= MARGIN_WEIGHT * (1 - np.tanh(abs(margin) / (MARGIN_SCALE * len(owners))))
    policy, value = record.learned_policies(), lambda_returns(record, config, worth)
    action_values = record.searched_values().copy()
    action_values[np.arange(len(value)), actions] = value
    plies = np.flatnonzero(policy[record.setup :].any(-1))
    is_known = np.nan if is_cut_off(record, config) else 1
    ends = (colour_sign(colours) * record.black_value, len(value) - np.arange(len(value)))
    columns = (policy, value, action_values, ownership, *(np.float32(is_known * e) for e in ends))
    targets: Any = batches.take(columns, record.setup + plies)
    return Examples(batches.take(states, plies), *targets)


@compiled(static_argnums=0, on_host=True)
def _replayed(game: Game, starts: State, komi: Any, moves: Any) -> tuple[State, Any]:
    """The states [games, moves, ...] before (colour, action) pairs [games, moves, 2], and each
    game's final ownership and margin, if it has them. An accelerator has better things to do."""

    def play(state: State, move: jax.Array) -> tuple[State, State]:
        before = game.with_turn(state, move[0])
        return batches.select(move[1] == NO_MOVE, state, game.step(before, move[1])), before

    def replay(start: State, komi: jax.Array, line: jax.Array) -> tuple[State, Any]:
        final, states = jax.lax.scan(play, with_komi(game, start, komi), line)
        territory = game.territory
        return states, (territory.ownership(final), territory.margin(final)) if territory else None

    return jax.vmap(replay)(starts, komi, moves)
