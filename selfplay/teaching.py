"""Fits a network to a teacher's policy, value and ownership, on positions from the play of both."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..engine.games import Game, State, colour_sign
from ..engine.position import Position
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

WINDOW = 200_000
MOVES_PER_ROUND = 8

# That many positions from which to begin games.
Starts = Callable[[int], State]


def random_starts(game: Game, random: np.random.Generator) -> Starts:
    """Like those of self-play."""
    start, usual = Position.start(game), SelfPlayConfig()

    def draw(count: int) -> State:
        states = draw_openings(start, 0, usual.random_moves, count, random).states
        return _with_komi(game, states, draw_komi(start, usual.komi_spread, count, random))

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
        scores = logits + random.gumbel(size=logits.shape)
        found = _step(game, states, scores, opinion.logits, self._plies, self._starts(lanes))
        self._states, self._plies, action, policy, result = jax.device_get(found)
        self._opinion = evaluate(game, self._teacher, self._states)
        return _examples(game, states, opinion, policy, action, self._value_after(states, result))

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
