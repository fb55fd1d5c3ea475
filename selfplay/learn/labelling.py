"""Games of a student and its teacher, and the teacher's answers along the way."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.compiler.compiling import compiled
from ...engine.games import Game, State, colour_sign
from ...engine.games.territory import territory_of
from ...engine.search.evaluators import Evaluator
from ...engine.support import batches
from .lines import Line, LineTree
from .opinions import UNLISTED, Opinions
from .scores import ScoreCurve, Scores
from .starts import Starts
from .teachers import Answers, Teacher, evaluated, is_label

TEMPERATURE = 0.8
# Neighbouring positions teach nearly the same, and the student's moves cost little.
MOST_MOVES_BETWEEN = 6
RANDOM_MOVE_SHARE = 0.4  # of the batches, with no student
# Games without search are soon lopsided, and a sure result teaches the value head nothing. So in
# this many batches of a board's worth, the komi changes to one that makes the game nearly even.
EVENINGS = 12
# Elsewhere most moves that decide a game are taken back, and a decided game soon ends.
DECIDED, TAKE_BACK_SHARE, GIVE_UP_SHARE = 0.7, 0.75, 0.12
# In this share of its batches a program takes a game over, to show what its scores are worth.
TAKE_OVER_SHARE = 0.01
HELD_OUT_SHARE = 1 / 64  # of the games
STARTS_AT_ONCE = 256
MOST_RESULTS = 20_000


class Labels(NamedTuple):
    lines: list[Line]
    states: State
    answers: Answers
    is_held_out: np.ndarray
    results: np.ndarray  # [any, 2]: a program's score, and how its own game then ended


@dataclass
class _Lane:
    line: Line
    is_held_out: bool
    labels: int = 0
    undecided: tuple[Line, State] | None = None  # where a take-back leads
    scores: list[float] | None = None  # Black's, since the program took over


class Labeller:
    """Games without search on one board. The student makes most moves, so it learns about the
    positions that its own mistakes lead to; where the teacher is asked, it moves."""

    def __init__(
        self,
        game: Game,
        teacher: Teacher,
        starts: Starts,
        random: np.random.Generator,
        labels_per_game: int | None = None,
    ) -> None:
        self._labels_per_game = labels_per_game
        self.game, self._teacher, self._starts, self._random = game, teacher, starts, random
        self._stock: list[tuple[Line, State]] = []
        lines, states = zip(*(self._start() for _ in range(teacher.lanes)), strict=True)
        self._lanes, self._states = list(map(self._lane, lines)), batches.stack(states)
        self._results: list[tuple[float, float]] = []
        self._curve, self._fitted_to = ScoreCurve(), 0

    def opinions(self, answers: Answers) -> Opinions:
        return self._curve.opinions(answers) if isinstance(answers, Scores) else answers

    def next_labels(self, student: Evaluator | None) -> Labels:
        """One from each game, which then goes on by a few moves."""
        game, random, known = self.game, self._random, len(self._results)
        states, lines = self._states, [lane.line for lane in self._lanes]
        is_held_out = np.array([lane.is_held_out for lane in self._lanes])
        answers = self._teacher.answers(game, states, lines)
        rows = np.flatnonzero(answers.actions[:, 0] != UNLISTED)
        self._states = jax.tree.map(np.copy, states)
        self._follow_teacher(rows, batches.take(answers, rows))
        is_led = np.array([lane.scores is None for lane in self._lanes])
        if student is None:
            is_due = is_led & (random.random(len(lines)) < RANDOM_MOVE_SHARE)
            self._play(np.zeros((len(lines), game.num_actions), np.float32), is_due)
        else:
            for _ in range(random.integers(MOST_MOVES_BETWEEN + 1)):
                self._play(evaluated(game, student, self._states).logits, is_led)
        results = np.array(self._results[known:], np.float32).reshape(-1, 2)
        self._refit()
        rows = np.flatnonzero(is_label(answers))
        states, answers = batches.take((states, answers), rows)
        return Labels([lines[row] for row in rows], states, answers, is_held_out[rows], results)

    def _follow_teacher(self, rows: np.ndarray, answers: Answers) -> None:
        """`answers` are for these rows. The others' games end."""
        game, opinions = self.game, self.opinions(answers)
        if has_even_komi := game.territory is not None and opinions.ownership is not None:
            self._even_komi(rows, opinions)
        logits = np.log(opinions.priors.astype(np.float32) + 1e-9)
        ranks = self._drawn(logits, opinions.actions != UNLISTED)
        # Programs leave dead stones, so the rules' own count would not be their result.
        if isinstance(answers, Scores) and not game.territory:
            ranks[self._taken_over(rows, answers)] = 0
        actions = np.zeros(len(self._lanes), np.int32)
        actions[rows] = opinions.actions[np.arange(len(rows)), ranks]
        values = dict(zip(rows.tolist(), opinions.value.tolist(), strict=True))
        after, colours, is_over, black_values = jax.device_get(_played(game, self._states, actions))
        for row, lane in enumerate(self._lanes):
            moved = (
                lane.line.after(int(colours[row]), int(actions[row])),
                batches.take(after, row),
            )
            lane.labels += 1
            if row not in values or lane.labels == self._labels_per_game:
                self._begin_again(row)
            elif is_over[row] or len(moved[0].moves) >= game.max_moves:
                self._results += [(each, black_values[row]) for each in lane.scores or ()]
                self._begin_again(row)
            else:
                self._go_on(row, moved, abs(values[row]) > DECIDED and not has_even_komi)

    def _taken_over(self, rows: np.ndarray, answers: Scores) -> np.ndarray:
        """Which of these rows the program plays alone. Notes their scores."""
        signs = colour_sign(np.asarray(_to_play(self.game, self._states), int))
        is_scored = is_label(answers) & (answers.mates[:, 0] == 0)
        for index, row in enumerate(rows):
            lane = self._lanes[row]
            if lane.scores is None and self._random.random() < TAKE_OVER_SHARE:
                lane.scores = []
            if lane.scores is not None and is_scored[index]:
                lane.scores.append(signs[row] * answers.scores[index, 0])
        return np.array([self._lanes[row].scores is not None for row in rows])

    def _go_on(self, row: int, moved: tuple[Line, State], is_decided: bool) -> None:
        lane, lot = self._lanes[row], self._random.random()
        if not is_decided or lane.scores is not None:
            lane.undecided = moved
        elif lane.undecided and lot < TAKE_BACK_SHARE:
            moved = lane.undecided
        elif not lane.undecided and lot < GIVE_UP_SHARE:
            return self._begin_again(row)
        else:
            lane.undecided = None
        return self._put(row, *moved)

    def _play(self, logits: Any, is_due: np.ndarray) -> None:
        """No move ends a game here, so the teacher sees the last position of each."""
        actions = self._drawn(logits, np.asarray(_sensible(self.game, self._states)))
        after, colours, is_over, _ = jax.device_get(_played(self.game, self._states, actions))
        for row in np.flatnonzero(is_due & ~is_over).tolist():
            line = self._lanes[row].line.after(int(colours[row]), int(actions[row]))
            self._put(row, line, batches.take(after, row))

    def _drawn(self, logits: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        lots = np.full(logits.shape, -np.inf, np.float32)
        lots[allowed] = logits[allowed] + TEMPERATURE * self._random.gumbel(size=allowed.sum())
        return lots.argmax(1).astype(np.int32)

    def _even_komi(self, rows: np.ndarray, opinions: Opinions) -> None:
        game, random = self.game, self._random
        cells, areas = game.width * game.height, np.zeros(len(self._lanes), np.float32)
        areas[rows] = opinions.ownership.sum(1, np.float32)
        areas += random.normal(0, cells**0.5 / 4, len(areas))
        evened, komi = jax.device_get(_with_even_komi(game, self._states, areas))
        for row in rows[random.random(len(rows)) < EVENINGS / cells].tolist():
            line = self._lanes[row].line._replace(komi=float(komi[row]))
            self._put(row, line, batches.take(evened, row))

    def _refit(self) -> None:
        if len(self._results) > 1.2 * self._fitted_to:
            self._results = self._results[-MOST_RESULTS:]
            self._curve = ScoreCurve.fitted(np.array(self._results))
            self._fitted_to = len(self._results)

    def _start(self) -> tuple[Line, State]:
        if not self._stock:
            states = LineTree.of(lines := self._starts(STARTS_AT_ONCE)).states(self.game)
            self._stock = [(line, batches.take(states, row)) for row, line in enumerate(lines)]
        return self._stock.pop()

    def _lane(self, line: Line) -> _Lane:
        return _Lane(line, self._random.random() < HELD_OUT_SHARE)

    def _begin_again(self, row: int) -> None:
        line, state = self._start()
        self._lanes[row] = self._lane(line)
        self._put(row, line, state)

    def _put(self, row: int, line: Line, state: State) -> None:
        self._lanes[row].line = line
        batches.put(self._states, row, state)


@compiled(static_argnums=0)
def _to_play(game: Game, states: State) -> Array:
    return jax.vmap(game.to_play)(states)


@compiled(static_argnums=0)
def _sensible(game: Game, states: State) -> Array:
    return jax.vmap(game.sensible)(states)


@compiled(static_argnums=0)
def _played(game: Game, states: State, actions: Any) -> tuple[State, Array, Array, Array]:
    """The states after the moves, who made them, and their outcomes."""
    after = jax.vmap(game.step)(states, actions)
    is_over, black_values = jax.vmap(game.outcome)(after)
    return after, jax.vmap(game.to_play)(states), is_over, black_values


@compiled(static_argnums=0)
def _with_even_komi(game: Game, states: State, areas: Any) -> tuple[State, Array]:
    """`areas` are the mover's expected leads on the board."""
    territory = territory_of(game)

    def evened(state: State, area: Array) -> tuple[State, Array]:
        given = territory.area_komi(territory.with_komi(state, 0.0))
        komi = jnp.floor(colour_sign(game.to_play(state)) * area - given) + 0.5
        return territory.with_komi(state, komi), komi

    return jax.vmap(evened)(states, areas)
