"""Chooses a move: by the opening rule, the book, the search and the level. Or it resigns."""

from dataclasses import replace
from typing import Literal

import numpy as np

from ..search.report import Report
from .analyst import Analyst
from .levels import LEVELS, sampled, sampled_by_prior
from .opener import Opener
from .opening_rules import Choice, Step
from .pass_resign import pass_resign_of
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
        self._random = random

    def decide(self, task: Task, step: Step | None) -> Decision:
        if (position := task.position).is_over:
            return "resign"
        permitted = task.control.permitted(position)
        if (known := self._without_thought(task, step)) is not None:
            return known
        task, can_search = self._preparation.wait_for_search(task)
        pass_resign = pass_resign_of(position, task.evaluator, task.settings)
        if pass_resign.due is not None and pass_resign.due in permitted:
            return pass_resign.due
        task = replace(task, control=task.control.discouraging(pass_resign.excluded))
        if step and step.stones:
            return self.opener.stone(task, step, can_search)
        report = self._analyst.analyse(task) if can_search else self._analyst.glance(task)
        if step and self.opener.swaps(task, report):
            return "swap"
        may_resign = pass_resign.may_resign and not task.control.has_bans
        if (1 + report.value) / 2 < task.settings.resign_below and may_resign:
            return "resign"
        return self._move_in(report, task)

    def _without_thought(self, task: Task, step: Step | None) -> Decision | None:
        if step and step.stones:
            return self.opener.known_stone(task, step)
        return "swap" if step and self.opener.swaps(task) else self._repertoire.best_move(task)

    def _move_in(self, report: Report, task: Task) -> int:
        if (level := LEVELS[task.settings.level]).temperature:
            return sampled_by_prior(report, level, self._random)
        if task.position.ply < task.settings.sampled_moves:
            return sampled(report, [move.share for move in report.candidates], self._random)
        return report.best.action
