"""Chooses a move: by the opening rule, the book, the search and the level. Or it resigns."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Literal

import numpy as np

from ..search.report import Candidate, Report, unsearched_report
from .analyst import Analyst
from .levels import level_of, sampled, sampled_by_prior
from .opener import Opener
from .opening_rules import Choice, Step
from .oversight import noticed_move, sees_threats
from .pass_resign import Resigner, passing_of
from .preparation import Preparation
from .repertoire import Repertoire
from .task import Task

Decision = int | Choice | Literal["resign"]


class Chooser:
    def __init__(
        self,
        analyst: Analyst,
        preparation: Preparation,
        repertoire: Repertoire,
        random: np.random.Generator,
    ) -> None:
        self.opener = Opener(analyst, repertoire, random)
        self._analyst, self._preparation, self._repertoire = analyst, preparation, repertoire
        self._random, self._resigner = random, Resigner()

    def new_game(self) -> None:
        self.opener.new_game()
        self._resigner.new_game()

    def decide(self, task: Task, step: Step | None) -> Decision:
        if (position := task.position).is_over:
            return "resign"
        permitted = task.control.permitted(position)
        if (known := self._without_thought(task, step)) is not None:
            return known
        task, can_search = self._preparation.wait_for_search(task)
        passing = passing_of(position, task.evaluator, task.settings)
        if passing.due is not None and passing.due in permitted:
            return passing.due
        task = replace(task, control=task.control.discouraging(passing.excluded))
        if step and step.stones:
            return self.opener.stone(task, step, can_search)
        report = self._analyst.analyse(task) if can_search else self._analyst.glance(task)
        if step and self.opener.swaps(task, report):
            return "swap"
        return "resign" if self._resigner.resigns(task, report) else self._move_in(report, task)

    def _without_thought(self, task: Task, step: Step | None) -> Decision | None:
        if step and step.stones:
            return self.opener.known_stone(task, step)
        return "swap" if step and self.opener.swaps(task) else self._repertoire.best_move(task)

    def _move_in(self, report: Report, task: Task) -> int:
        level, position, random = level_of(task), task.position, self._random
        if level.temperature:
            return sampled_by_prior(_before_pass(report), level, random)
        if level.attention < math.inf and not report.proof > 0:
            # Where stones are captured, the moves that a search leaves out fill one's own eyes.
            if level.simulations == 1 and not position.game.territory:
                report = report if sees_threats(level.attention, random) else self._unwary(task)
            return noticed_move(position, _before_pass(report), level.attention, random)
        if position.ply < task.settings.sampled_moves:
            return sampled(report.candidates, [move.share for move in report.candidates], random)
        return report.best.action

    def _unwary(self, task: Task) -> Report:
        """With the moves that lose in one too."""
        position, moves = task.position, task.control.permitted(task.position)
        report = unsearched_report(position, task.raw_evaluation(position), moves)
        self._analyst.last_report = replace(report, simulations=1, evaluations=1)
        return report


def _before_pass(report: Report) -> Sequence[Candidate]:
    """Nobody passes by oversight, or plays on when all is done."""
    passing = report.position.game.pass_action
    better = [*takewhile(lambda move: move.action != passing, report.candidates)]
    return better or report.candidates[:1]
