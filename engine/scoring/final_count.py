"""The final count of a game of territory, with its dead stones found by playing on and reading."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..compiler.compiling import compiled, in_one_kernel
from ..games import Game, State, colour_sign
from ..games.grid import parts_of, with_neighbours
from ..games.interface import Cell
from ..games.territory import territory_of
from ..position import Position
from ..search.evaluators import BoardByBoard, Evaluator
from ..search.forecast import Forecaster, forecast_of
from ..support import batches
from .territory import area_komi, area_without, chains_of, judge_territory

PLAYOUTS = 8  # each side begins half of them
TEMPERATURE = 0.3
PLAYOUT_SHARE = 0.5  # of the ownership; the rest is the first look's
# A chain's mean ownership for its own colour. One that is shut in with no territory needs more.
DEAD_BELOW, SHUT_IN_DEAD_BELOW = -0.1, 0.6


class Count(NamedTuple):
    dead: frozenset[Cell]
    seki: frozenset[Cell]
    margin: float  # Black's, by the position's rules and with the komi
    area: np.ndarray  # [height, width]: the sign of whoever each point counts for


def final_count(position: Position, evaluator: Evaluator) -> Count:
    territory, state = territory_of(position.game), position.state
    stones = position.game.stones(state)
    assert stones is not None
    if position.is_over and position.must_capture:
        count = count_without(position, np.zeros(stones.shape, bool))
        return count._replace(margin=position.margin)
    dead = territory.dead_by_reading(state, presumed_dead(position, evaluator))
    return count_without(position, dead)


def presumed_dead(position: Position, evaluator: Evaluator) -> np.ndarray:
    """[height, width], by the evaluator's opinion."""
    territory, state = territory_of(position.game), position.state
    stones = position.game.stones(state)
    assert stones is not None
    sure, doubtful = territory.sure_owners(state), _ownership(position, evaluator)
    life = np.zeros(stones.shape)
    for chain in chains_of(stones):
        life[chain] = np.mean((stones * np.where(sure, sure, doubtful))[chain])
    dead = (stones != 0) & (life < DEAD_BELOW)
    area = area_without(position, dead)
    is_shut_in = _shut_in(stones * ~dead, area) & ~territory.seki(state, dead, area).stones
    dead |= is_shut_in & (life < SHUT_IN_DEAD_BELOW)
    return dead & ~_can_connect(stones, dead)


def count_without(position: Position, dead: np.ndarray) -> Count:
    area = area_without(position, dead)
    seki = territory_of(position.game).seki(position.state, dead, area)
    area = area * ~seki.uncounted
    margin = float(area.sum()) - seki.group_tax - area_komi(position)
    return Count(_cells(dead), _cells(seki.stones), margin, area)


def _cells(mask: np.ndarray) -> frozenset[Cell]:
    return frozenset((row, column) for row, column in np.argwhere(mask).tolist())


def _shut_in(stones: np.ndarray, area: np.ndarray) -> np.ndarray:
    """The stones that the opponent has walled into a lesser part of the board, with no eye."""
    found = np.zeros(stones.shape, bool)
    for sign in (1, -1):
        for part in parts_of(stones != -sign):
            if 2 * part.sum() < part.size and not (part & (stones == 0) & (area == sign)).any():
                found |= part & (stones == sign)
    return found


def _can_connect(stones: np.ndarray, dead: np.ndarray) -> np.ndarray:
    """The `dead` chains among dame that one move joins to a living chain, out of atari.

    Playouts often lose them for a bigger move, but they are in nobody's territory.
    """
    found, empty, living = np.zeros(stones.shape, bool), stones == 0, stones * ~dead
    dame = np.zeros(stones.shape, bool)
    for part in parts_of(living == 0):
        dame |= part & with_neighbours(living != 0)[part].all()
    for sign in (1, -1):
        links = (
            empty & dame & with_neighbours(living == sign) & with_neighbours(stones * dead == sign)
        )
        for link in np.argwhere(links):
            own = stones == sign
            own[*link] = True
            joined = next(chain for chain in parts_of(own) if chain[*link])
            if (with_neighbours(joined) & empty & ~joined).sum() > 1:
                found |= joined & dead
    return found


def _ownership(position: Position, evaluator: Evaluator) -> np.ndarray:
    """Black's. A network that predicts the score is slow, and has no need to play on."""
    game, shape = position.game, (position.game.height, position.game.width)
    if isinstance(evaluator, Forecaster):
        views = range(len(game.symmetries()))
        seen = [forecast_of(position.reopened(), evaluator, view).ownership for view in views]
        return colour_sign(position.to_play) * np.mean(np.array(seen), 0).reshape(shape)
    look = judge_territory(position, evaluator).ownership
    if not jax.tree.leaves(evaluator):  # no network
        return look
    ends = np.asarray(_played_out(game, evaluator, position.state, area_komi(position)))
    return PLAYOUT_SHARE * ends.reshape(shape) + (1 - PLAYOUT_SHARE) * look


@compiled(static_argnums=0)
def _played_out(game: Game, evaluator: Evaluator, state: State, komi: float) -> Array:
    """Black's mean ownership once the network has played on, by area, where capturing is free."""
    territory, key = territory_of(game), jax.random.key(0)
    start = territory.with_rules(territory.reopened(state), np.array(territory.default_rules))
    start = territory.with_komi(start, komi)

    def are_open(states: State) -> Array:
        return ~jax.vmap(game.outcome)(states).over

    def step(state: State, scores: Array) -> State:
        # Passing must stay possible, or a seki would be broken.
        moves = game.sensible(state) | (jnp.arange(game.num_actions) == (game.pass_action or -1))
        return game.step(state, jnp.argmax(jnp.where(moves, scores, -jnp.inf)))

    def move(_: object, states: State, scores: Array, is_open: Array) -> tuple[State, Array]:
        after = batches.select(is_open, jax.vmap(step)(states, scores), states)
        return after, are_open(after)

    def play(carry: tuple[State, Array, Array]) -> tuple[State, Array, Array]:
        states, is_open, ply = carry
        if isinstance(evaluator, BoardByBoard):
            logits = evaluator.evaluate_only(game, states, is_open).logits
        else:
            logits = evaluator(game, states, key).logits
        noise = TEMPERATURE * jax.random.gumbel(jax.random.fold_in(key, ply), logits.shape)
        return *in_one_kernel(move, (), states, logits + noise, is_open), ply + 1

    states = jax.vmap(game.with_turn, (None, 0))(start, jnp.arange(PLAYOUTS) % 2)
    longest = game.width * game.height // 2 + 20
    states, *_ = jax.lax.while_loop(
        lambda carry: carry[1].any() & (carry[2] < longest),
        play,
        (states, are_open(states), jnp.int32(0)),
    )
    seen = evaluator(game, jax.vmap(territory.reopened)(states), key).ownership
    if seen is None:
        return territory.ownership(state)
    return (colour_sign(jax.vmap(game.to_play)(states))[:, None] * seen).mean(0)
