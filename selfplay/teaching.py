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
from ..engine.runtime import thread_count
from ..engine.search.batching import evaluate
from ..engine.search.evaluators import Evaluation, Evaluator, on_threads
from ..engine.support import batches
from ..engine.support.compiling import compiled
from ..engine.support.devices import on_cpu
from ..models.resnet.losses import FOR_LESSONS, Examples
from ..models.training import Trainer, TrainingConfig
from .examples import examples_of
from .openings import draw_komi, draw_openings
from .replay import ReplayWindow
from .stream import SelfPlayConfig

WINDOW = 400_000
MOVES_PER_ROUND = 8
TEMPERATURE = 0.8
UNUSUAL_SHARE, HANDICAP_KOMI = 0.25, 0.5
# Neighbouring positions teach nearly the same, and the student's moves cost little.
MOST_MOVES_BETWEEN = 6
LOSS_A_LOGIT, WIDEST_GAP = 0.1, 6
# Games without search are soon lopsided, and a sure result teaches the value head nothing. So in
# this many lessons of a board's worth, the komi changes to one that makes the game nearly even.
EVENINGS = 12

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
    """Games without search on one board. The student makes most moves, so it learns about the
    positions that its own mistakes lead to; where the teacher is asked, it moves."""

    def __init__(self, game: Game, teacher: Evaluator, starts: Starts, lanes: int) -> None:
        self._game, self._teacher, self._starts = game, teacher, starts
        self._states, self._plies = jax.device_get(starts(lanes)), np.zeros(lanes, np.int32)

    def next_examples(self, student: Evaluator, random: np.random.Generator) -> Examples:
        """One from each game, which then goes on by a few moves."""
        game, states, starts = self._game, self._states, self._starts(len(self._plies))
        opinion = _on_all_threads(game, self._teacher, states)
        self._states = self._evened(opinion, random)
        self._play(opinion.logits, starts, random)
        for _ in range(random.integers(MOST_MOVES_BETWEEN + 1)):
            self._play(_on_all_threads(game, student, self._states).logits, starts, random)
        return jax.device_get(_examples(game, states, opinion))

    def _play(self, logits: Any, starts: State, random: np.random.Generator) -> None:
        scores = logits + TEMPERATURE * random.gumbel(size=logits.shape)
        found = _step(self._game, self._states, scores, self._plies, starts)
        self._states, self._plies = jax.device_get(found)

    def _evened(self, opinion: Evaluation, random: np.random.Generator) -> State:
        game, lanes = self._game, len(self._plies)
        if game.default_komi is None or opinion.ownership is None:
            return self._states
        cells = game.width * game.height
        areas = opinion.ownership.sum(1) + random.normal(0, cells**0.5 / 4, lanes)
        return _with_even_komi(game, self._states, areas, random.random(lanes) < EVENINGS / cells)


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

    def next_round(
        self, progress: float, most_steps: float, watch: Callable[[int], None]
    ) -> dict[str, float]:
        """New examples on each board, and the updates that they are due. Gives the losses.

        A large teacher takes many minutes over it, so `watch` hears how many there are so far.
        """
        trainer, random, fresh = self._trainer, self._random, 0
        student = trainer.model().evaluator()
        for game, lessons in self._lessons.items():
            examples: list[Examples] = []
            for _ in range(MOVES_PER_ROUND):
                watch(self.positions + fresh + sum(map(batches.length, examples)))
                examples.append(lessons.next_examples(student, random))
            fresh += self._window.add_examples("", game, batches.concatenate(examples))
        self._window.trim(WINDOW)
        steps = int(min(math.ceil(fresh * self._reuse / trainer.batch_size), most_steps))
        sample = self._window.sample(steps, trainer.batch_size, random, trainer.steps_per_call)
        losses = trainer.train(sample, random, progress, FOR_LESSONS)
        self.positions, self.steps = self.positions + fresh, self.steps + steps
        return losses


def _on_all_threads(game: Game, evaluator: Evaluator, states: State) -> Evaluation:
    with on_threads(evaluator, thread_count()):
        return evaluate(game, evaluator, states)


@compiled(static_argnums=0)
def _examples(game: Game, states: State, opinion: Evaluation) -> Examples:
    legal, q = jax.vmap(game.legal)(states), opinion.action_values
    if q is None:  # the less the teacher likes a move, the more it is taken to lose
        logits = jnp.where(legal, opinion.logits, -jnp.inf)
        gap = jnp.minimum(logits.max(-1, keepdims=True) - logits, WIDEST_GAP)
        q = jnp.tanh(jnp.arctanh(opinion.value.clip(-0.999, 0.999))[:, None] - LOSS_A_LOGIT * gap)
    owners = opinion.ownership if game.encoding.ownership else None
    policy, q = jax.nn.softmax(opinion.logits, where=legal), jnp.where(legal, q, jnp.nan)
    policy, q, owners = jax.tree.map(lambda array: array.astype(jnp.float16), (policy, q, owners))
    return Examples(states, policy, opinion.value, q, owners)


@compiled(static_argnums=0)
def _step(game: Game, states: State, scores: Any, plies: Any, starts: State) -> tuple[State, Array]:
    """Plays the best-scoring moves, and replaces the games that end."""
    action = jnp.argmax(jnp.where(jax.vmap(game.sensible)(states), scores, -jnp.inf), -1)
    after = jax.vmap(game.step)(states, action)
    ends = jax.vmap(game.outcome)(after).over | (plies + 1 >= game.max_moves)
    return batches.select(ends, starts, after), jnp.where(ends, 0, plies + 1)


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
