"""Fits a network to a teacher's policy, value and ownership, on positions from the play of both."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..engine.games import BLACK, Game, State, colour_sign
from ..engine.games.go.rule_sets import RULE_SETS
from ..engine.position import Move, Position
from ..engine.records.record import GameRecord
from ..engine.search.batching import evaluate
from ..engine.search.evaluators import Evaluation, Evaluator
from ..engine.support import batches
from ..engine.support.compiling import compiled
from ..engine.support.devices import on_cpu
from ..models.resnet.losses import Examples
from ..models.training import Trainer, TrainingConfig
from .examples import examples_of
from .openings import draw_komi, draw_openings
from .replay import ReplayWindow
from .stream import SelfPlayConfig

WINDOW = 400_000
MOVES_PER_ROUND = 8
TEMPERATURE = 0.8
UNUSUAL_SHARE, HANDICAP_KOMI = 0.25, 0.5
# Games without search are soon lopsided, and a sure result teaches the value head nothing. So
# in this many moves of a board's worth, the komi changes to one that makes the game nearly even.
EVENINGS = 4

# That many positions from which to begin games.
Starts = Callable[[int], State]


def random_starts(game: Game, random: np.random.Generator) -> Starts:
    """Like those of self-play, and some with a handicap or under other rules."""
    start, usual = Position.start(game), SelfPlayConfig()
    lines = [tuple(Move(BLACK, action) for action in stones) for stones in game.handicaps()]
    others = [start.with_komi(HANDICAP_KOMI).replay(line)[-1].state for line in lines]
    others += [start.with_rules(rules).state for rules in RULE_SETS.values() if game.has_rule_sets]

    def draw(count: int) -> State:
        states = draw_openings(start, 0, usual.random_moves, count, random).states
        states = _with_komi(game, states, draw_komi(start, usual.komi_spread, count, random))
        if not others:
            return states
        unusual = batches.take(batches.stack(others), random.integers(len(others), size=count))
        return batches.select(random.random(count) < UNUSUAL_SHARE, unusual, states)

    return draw


def recorded_starts(records: Sequence[GameRecord], random: np.random.Generator) -> Starts:
    """Any position before a move of these games, which are on one board and need no result."""
    bare = {"black_value": 0.0, "ending": "rules", "policies": None, "action_values": None}
    states = examples_of([replace(record, **bare) for record in records], TrainingConfig()).states
    return lambda count: batches.take(states, random.integers(batches.length(states), size=count))


class Lessons:
    """Games without search on one board: the teacher plays half of them, and the student the rest,
    so that it also learns about the positions that its own mistakes lead to."""

    def __init__(self, game: Game, teacher: Evaluator, starts: Starts, lanes: int) -> None:
        self._game, self._teacher, self._starts = game, teacher, starts
        self._states, self._plies = jax.device_get(starts(lanes)), np.zeros(lanes, np.int32)
        self._opinion = evaluate(game, teacher, self._states)

    def next_examples(self, student: Evaluator, random: np.random.Generator) -> Examples:
        """One from each game, which then goes on by a move."""
        game, states, opinion, lanes = self._game, self._states, self._opinion, len(self._plies)
        guess = evaluate(game, student, batches.take(states, slice(lanes // 2)))
        logits = np.concatenate([guess.logits, opinion.logits[lanes // 2 :]])
        scores = logits + TEMPERATURE * random.gumbel(size=logits.shape)
        before, is_evened = self._evened(random)
        found = _step(game, before, scores, opinion.logits, self._plies, self._starts(lanes))
        self._states, self._plies, action, policy, result = jax.device_get(found)
        self._opinion = evaluate(game, self._teacher, self._states)
        value_after = np.where(is_evened, np.nan, self._value_after(states, result))
        return _examples(game, states, opinion, policy, action, value_after)

    def _evened(self, random: np.random.Generator) -> tuple[State, np.ndarray]:
        game, owners, lanes = self._game, self._opinion.ownership, len(self._plies)
        if game.default_komi is None or owners is None:
            return self._states, np.zeros(lanes, bool)
        cells = game.width * game.height
        misses = random.normal(0, cells**0.5 / 4, lanes)
        is_due = random.random(lanes) < EVENINGS / cells
        return _with_even_komi(game, self._states, owners.sum(1) + misses, is_due), is_due

    def _value_after(self, before: State, result: np.ndarray) -> np.ndarray:
        """Of the last move for its player; NaN where the game was cut off."""
        signs = [colour_sign(np.asarray(_turns(self._game, s))) for s in (before, self._states)]
        return signs[0] * np.where(self._plies, signs[1] * self._opinion.value, result)


class Course:
    def __init__(
        self,
        trainer: Trainer,
        teachers: Mapping[Game, tuple[Evaluator, Starts]],
        reuse: float,
        random: np.random.Generator,
    ) -> None:
        lanes = 128 if on_cpu() else 1024
        self._lessons = {game: Lessons(game, *given, lanes) for game, given in teachers.items()}
        self._trainer, self._reuse, self._random = trainer, reuse, random
        self._window = ReplayWindow()
        self.positions = self.steps = 0

    def next_round(self, progress: float, most_steps: float = math.inf) -> dict[str, float]:
        """New examples on each board, and the updates that they are due. Gives the losses."""
        trainer, random, fresh = self._trainer, self._random, 0
        student = trainer.model().evaluator()
        for game, lessons in self._lessons.items():
            examples = [lessons.next_examples(student, random) for _ in range(MOVES_PER_ROUND)]
            fresh += self._window.add_examples("", game, batches.concatenate(examples))
        self._window.trim(WINDOW)
        steps = int(min(math.ceil(fresh * self._reuse / trainer.batch_size), most_steps))
        sample = self._window.sample(steps, trainer.batch_size, random, trainer.steps_per_call)
        losses = trainer.train(sample, random, progress)
        self.positions, self.steps = self.positions + fresh, self.steps + steps
        return losses


def _examples(
    game: Game,
    states: State,
    opinion: Evaluation,
    policy: np.ndarray,
    action: np.ndarray,
    value_after: np.ndarray,
) -> Examples:
    """A teacher with no q head still has a value for the position after the move."""
    q = np.nan if opinion.action_values is None else opinion.action_values
    action_values = np.where(policy > 0, q, np.nan).astype(np.float16)
    action_values[np.arange(len(action)), action] = value_after
    owners = None
    if game.encoding.ownership and opinion.ownership is not None:
        owners = opinion.ownership.astype(np.float16)
    columns: Any = (states, policy, opinion.value, action_values, owners)
    return Examples(*columns)


@compiled(static_argnums=0)
def _step(
    game: Game, states: State, scores: Any, logits: Any, plies: Any, starts: State
) -> tuple[State, Array, Array, Array, Array]:
    """Plays the best-scoring moves, and replaces the games that end. Gives the states, their plies,
    the moves, the policy of `logits`, and Black's results or NaN."""
    allowed = jax.vmap(game.sensible)(states)
    action = jnp.argmax(jnp.where(allowed, scores, -jnp.inf), -1)
    after = jax.vmap(game.step)(states, action)
    over, black_value = jax.vmap(game.outcome)(after)
    ends = over | (plies + 1 >= game.max_moves)
    policy = jax.nn.softmax(logits, where=jax.vmap(game.legal)(states)).astype(jnp.float16)
    states, plies = batches.select(ends, starts, after), jnp.where(ends, 0, plies + 1)
    return states, plies, action, policy, jnp.where(over, black_value, jnp.nan)


@compiled(static_argnums=0)
def _turns(game: Game, states: State) -> Array:
    return jax.vmap(game.to_play)(states)


@compiled(static_argnums=0)
def _with_komi(game: Game, states: State, komi: Any) -> State:
    return jax.vmap(game.with_komi)(states, komi)


@compiled(static_argnums=0)
def _with_even_komi(game: Game, states: State, areas: Any, is_due: Any) -> State:
    """`areas` are the mover's expected leads on the board."""

    def evened(state: State, area: Array) -> State:
        given = game.area_komi(game.with_komi(state, 0.0))
        return game.with_komi(
            state, jnp.floor(colour_sign(game.to_play(state)) * area - given) + 0.5
        )

    return batches.select(is_due, jax.vmap(evened)(states, areas), states)
