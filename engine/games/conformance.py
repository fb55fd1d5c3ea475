"""The test that every game must pass: it plays random games and checks the interface's promises."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .. import batches
from .interface import BLACK, WHITE, Game, State


class ConformanceError(AssertionError):
    """The message says which promise the rules break."""


def check_game(game: Game, games: int = 8, seed: int = 0) -> None:
    _require(hash(game) == hash(type(game)(game.width, game.height)), "equal games must hash alike")
    states, actions, next_states = _random_play(game, games, np.random.default_rng(seed))
    _check_vmap(game, states, actions, next_states)
    _check_turns(game, states)
    _check_network_view(game, states)
    _check_symmetries(game, states, actions, next_states)
    _check_tactics(game, states)
    for index in range(0, len(actions), max(1, len(actions) // 20)):
        _check_text(game, batches.take(states, index))


def _require(condition: Any, promise: str) -> None:
    if not np.all(condition):
        raise ConformanceError(promise)


def _same(first: Any, second: Any) -> bool:
    return all(jax.tree.leaves(jax.tree.map(np.array_equal, first, second)))


def _each(function: Callable[..., Any], *arguments: Any) -> Any:
    return jax.device_get(jax.jit(jax.vmap(function))(*arguments))


def _random_play(game: Game, games: int, random: np.random.Generator) -> tuple[State, Any, State]:
    step, legal, outcome = jax.jit(game.step), jax.jit(game.legal), jax.jit(game.outcome)
    start = jax.device_get(jax.jit(game.start)())
    _require(not outcome(start).over, "a game must not be over at its start")
    _require(game.to_play(start) == BLACK, "Black must move first")
    form = jax.tree.map(lambda array: (array.shape, array.dtype), start)
    moves = []
    for _ in range(games):
        state = start
        for _ in range(game.max_moves):
            over, black_value = outcome(state)
            _require(black_value in ((-1, 0, 1) if over else (0,)), "a value must be -1, 0 or 1")
            if over:
                break
            mask = np.asarray(legal(state))
            _require(mask.shape == (game.num_actions,), "legal must have num_actions entries")
            _require(mask.dtype == bool and mask.any(), "a game that goes on needs a legal move")
            action = np.int32(random.choice(np.flatnonzero(mask)))
            after = jax.device_get(step(state, action))
            same_form = jax.tree.map(lambda array: (array.shape, array.dtype), after) == form
            _require(same_form, "step must keep the shapes and types of the state's arrays")
            moves.append((state, action, after))
            state = after
    return batches.stack(moves)


def _check_vmap(game: Game, states: State, actions: Any, next_states: State) -> None:
    _require(_same(_each(game.step, states, actions), next_states), "vmap must not change step")
    first = batches.take(states, 0)
    eager = game.step(jax.tree.map(jnp.asarray, first), actions[0])
    _require(_same(eager, batches.take(next_states, 0)), "jit must not change step")


def _check_turns(game: Game, states: State) -> None:
    _require(np.isin(_each(game.to_play, states), (BLACK, WHITE)), "to_play must be 0 or 1")
    for colour in (BLACK, WHITE):
        turned = _each(lambda state, c=colour: game.to_play(game.with_turn(state, c)), states)
        _require(turned == colour, "with_turn must give the move to that colour")


def _check_network_view(game: Game, states: State) -> None:
    encoding = game.encoding
    planes, scalars = _each(game.observe, states)
    shapes = (planes.ndim, planes.shape[-1], scalars.shape[1:])
    expected = (4, encoding.input_planes, (encoding.scalar_inputs,))
    _require(shapes == expected, "observe must give the planes and scalars that encoding declares")
    _require(planes.dtype == np.float32 and np.isfinite(planes).all(), "inputs must be float32")
    outputs = np.arange(np.prod(planes.shape[1:3]) * encoding.policy_planes, dtype=np.float32)
    extras = -1.0 - jnp.arange(encoding.extra_actions)
    numbered = jnp.asarray(outputs.reshape(*planes.shape[1:3], -1))
    sources = _each(lambda state: game.per_action(state, numbered, extras), states)
    _require(sources.shape[1:] == (game.num_actions,), "per_action must give num_actions numbers")
    for row, legal in zip(sources, _each(game.legal, states), strict=True):
        _require(len(set(row[legal])) == legal.sum(), "legal moves must not share an output")


def _check_symmetries(game: Game, states: State, actions: Any, next_states: State) -> None:
    def view(state: State) -> Any:
        return game.observe(state), game.legal(state), game.outcome(state), game.to_play(state)

    _require(game.symmetries()[0] == np.arange(game.num_actions), "symmetry 0 must change nothing")
    for symmetry, order in enumerate(game.symmetries()):
        name = f"symmetry {symmetry}"
        _require(np.sort(order) == np.arange(game.num_actions), f"{name} must be a permutation")
        which = np.full(len(actions), symmetry)
        turned = _each(game.transform, states, which)
        follows = _each(game.legal, turned) == _each(game.legal, states)[:, order]
        _require(follows, f"under {name} the legal moves must follow the permutation")
        stepped = _each(game.step, turned, np.argsort(order)[actions])
        turned_after = _each(game.transform, next_states, which)
        outcomes = _each(game.outcome, turned_after)
        _require(_same(outcomes, _each(game.outcome, next_states)), f"{name} must keep the result")
        _require(_same(_each(game.outcome, stepped), outcomes), f"{name} must keep winning moves")
        goes_on = [batches.take(_each(view, s), ~outcomes.over) for s in (stepped, turned_after)]
        _require(_same(*goes_on), f"moving and then applying {name} must equal the reverse")


def _check_tactics(game: Game, states: State) -> None:
    if type(game).tactics is not Game.tactics:
        late = batches.take(states, slice(-100, None))
        by_force = _each(lambda state: Game.tactics(game, state), late)
        _require(_same(_each(game.tactics, late), by_force), "tactics must agree with step")


def _check_text(game: Game, state: State) -> None:
    for action in np.flatnonzero(game.legal(state)).tolist():
        text = game.format_move(state, action)
        _require(text.split() == [text], f"the move {text!r} must be one word")
        _require(game.parse_move(state, text) == action, f"{text!r} must parse back to {action}")
    _require(all(game.draw(state).split("\n")), "a drawn board must have no empty line")
    _require(sorted(game.listing_order()) == list(range(game.num_actions)), "list each action once")
