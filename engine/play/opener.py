"""The engine's decisions under an opening rule: it offers even games, and takes the better side.

It never adds stones of its own accord. By its own judgement a choice of colour is worth at least an
even game, and handing the choice back at most that.
"""

import time
from dataclasses import replace

import numpy as np

from ..position import Move, Position
from ..search.control import Control
from ..search.report import Report
from ..search.searcher import deadlines_of
from ..settings import MAX_SIMULATIONS
from .analyst import Analyst
from .opening_rules import SWAP_RULE, Step
from .repertoire import Repertoire
from .task import Task

OPENINGS_SEEN = 6  # where there is no search
OFFERS_DRAFTED, DRAFTING_SHARE = 96, 0.25  # of the move's time, at most
OFFERS_SEARCHED = (8, 4, 2)  # in rounds that take equal times
OFFER_SPREAD = 2  # cells from an offer's middle


class Opener:
    def __init__(
        self, analyst: Analyst, repertoire: Repertoire, random: np.random.Generator
    ) -> None:
        self._analyst, self._repertoire, self._random = analyst, repertoire, random
        self._offer: tuple[Move, ...] = ()  # the game's moves, to the end of its own last offer

    def new_game(self) -> None:
        self._offer = ()

    def step_under_swap_rule(self, position: Position) -> Step | None:
        """For a client that only turns the rule on. HexGui does not report a swap of sides: being
        asked to answer its own opening is the only sign of one."""
        may_swap = position.answers_opening and position.moves != self._offer
        return SWAP_RULE.steps_by_stones[position.ply] if may_swap or position.is_opening else None

    def known_stone(self, task: Task, step: Step) -> int | None:
        """The next of the offer that it has planned, or the book's for an offer's last."""
        position, ply = task.position, task.position.ply
        is_planned = 0 < ply == len(self._offer) - step.stones
        if is_planned and self._offer[:ply] == position.moves:
            action = self._offer[ply].action
            return action if action in task.control.permitted(position) else None
        action = self._repertoire.even_move(task) if step.stones == 1 else None
        return None if action is None else self._offered(position, position.play(action))

    def stone(self, task: Task, step: Step, can_search: bool) -> int:
        """Plans the rest of an offer, and gives its next stone."""
        position = task.position
        if step.stones > 1 or not position.is_opening:
            return self._offered(position, self._most_even_offer(task, step.stones, can_search))
        # The search itself seeks the most even first move.
        task = task.with_settings(allow_swap=True)
        report = self._analyst.analyse(task) if can_search else self._analyst.glance(task)
        action = report.best.action if report.simulations > 1 else _even_at_a_look(task)
        return self._offered(position, position.play(action))

    def swaps(self, task: Task, report: Report | None = None) -> bool:
        """The book decides where it can. Elsewhere it takes a search, and there is no swap yet."""
        if (value := self._repertoire.value(task)) is not None:
            return value < 0
        return report is not None and report.value < 0 and not task.control.must_move

    def _offered(self, position: Position, offer: Position) -> int:
        self._offer = offer.moves
        return offer.moves[position.ply].action

    def _most_even_offer(self, task: Task, stones: int, can_search: bool) -> Position:
        """The evaluator picks some of many random ones, and ever longer searches halve those."""
        began = time.perf_counter()
        end, _ = task.control.deadlines or deadlines_of(task.settings, began)
        leans: dict[Position, float] = {}
        for _ in range(OFFERS_DRAFTED):
            offer = self._random_offer(task, stones)
            leans[offer] = 1 if offer.is_over else abs(task.raw_evaluation(offer).value)
            if time.perf_counter() > began + DRAFTING_SHARE * (end - began):
                break
        for number, count in enumerate(OFFERS_SEARCHED if can_search else ()):
            offers = sorted(leans, key=leans.__getitem__)[:count]
            rounds_left, leans = len(OFFERS_SEARCHED) - number, {}
            for done, offer in enumerate(offers):
                share = 1 / (rounds_left * len(offers) - done)
                deadline = (now := time.perf_counter()) + share * (end - now)
                if leans and now > end:
                    break
                leans[offer] = self._lean(task, offer, deadline, count)
        return min(leans, key=leans.__getitem__)

    def _lean(self, task: Task, offer: Position, deadline: float, rivals: int) -> float:
        """How far from even a search finds it. The rivals share a round's simulations."""
        if offer.is_over:
            return 1
        if (most := task.settings.max_simulations) < MAX_SIMULATIONS:
            task = task.with_settings(max_simulations=max(most // rivals, 1))
        control = Control(task.control.interrupted, deadlines=(deadline, deadline))
        # It is the value that is wanted, however plain the best move.
        task = replace(task, position=offer, control=control).with_settings(early_stop=False)
        return abs(self._analyst.search(task).value)

    def _random_offer(self, task: Task, stones: int) -> Position:
        """Close together: near the last stone or, on an empty board, anywhere."""
        position, game = task.position, task.position.game
        middle = position.last_action if position.ply else None
        if middle is None:
            middle = int(self._random.choice(position.legal_actions))
        centre = game.cell_of(position.state, middle)

        def is_near(action: int) -> bool:
            cell = game.cell_of(position.state, action)
            return bool(centre and cell and abs(np.subtract(cell, centre)).max() <= OFFER_SPREAD)

        for _ in range(stones):
            if not position.is_over:
                permitted = task.control.permitted(position)
                near = list(filter(is_near, permitted)) or permitted
                position = position.play(int(self._random.choice(near)))
        return position


def _even_at_a_look(task: Task) -> int:
    def lean(action: int) -> float:
        return abs(task.raw_evaluation(task.position.play(action)).value)

    q = task.raw_evaluation(task.position).action_values
    moves = sorted(task.control.permitted(task.position), key=lambda action: abs(q[action]))
    return min(moves[:OPENINGS_SEEN], key=lean)
