"""What KataGo's keys change in a game over GTP: the playout advantage, and playing like people."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ...engine.errors import InputError
from ...engine.play.chooser import Decision
from ...engine.play.session import Session
from ...engine.position import Position
from ...engine.search.blends import conditioned
from ...engine.search.control import Control
from ...engine.search.evaluators import Evaluator, hints_of
from ...engine.search.forecast import forecast_of, priors_of
from ..katago_config import OF_HUMAN_PLAY, PER_POINT, Configuration, name_once, say_once
from ..katago_human import human_chances, human_in_use, without_input
from .go_handicap import DynamicAdvantage


class KataPlay:
    def __init__(self, session: Session) -> None:
        self.configuration = Configuration()
        self.human: Evaluator | None = None
        self._session = session
        self._dynamic, self._dynamic_game = DynamicAdvantage(), session.live
        self._last_move: dict[str, Any] = {}  # its changes to the settings

    def warn_of_idle_keys(self, given: Iterable[str] = ()) -> None:
        session = self._session
        settings = session.settings.updated(self._fixed(session.live.position))
        for sentence in without_input(settings, session.evaluator, self.human, session.game):
            say_once(sentence)
        idle = [*[PER_POINT] * (not self._has_advantage), *OF_HUMAN_PLAY * (not self._plays_human)]
        name_once(key for key in given if key in idle)

    def for_analysis(self, position: Position) -> dict[str, Any]:
        """The changes to the settings."""
        noise = self.configuration.options.analysisWideRootNoise
        return self._fixed(position) | ({"wide_root_noise": noise} if noise else {})

    def network_for(self, position: Position, is_human: bool = False) -> Evaluator:
        """With the inputs that the keys give it."""
        session = self._session
        if is_human and not self.human:
            raise InputError("no human network was given with -human-model")
        if not (network := self._human if is_human else session.evaluator):
            raise InputError("humanSLProfile is not set")
        return conditioned(network, session.settings.updated(self._fixed(position)))

    def decide(
        self, position: Position, control: Control, started: float, **changes: Any
    ) -> Decision:
        session, before, priors = self._session, self._session.last_report, None
        # Dead stones must be captured when the caller says so, which people do not do.
        if self._plays_human and changes.get("leave_dead_stones", True):
            # First, so that the search gets only the time that is left.
            priors = priors_of(position, forecast_of(position, self.network_for(position, True)))
        self._last_move = self._for_move(position)
        decision = session.decide(position, control, started, **changes | self._last_move)
        if not (report := session.last_report) or report is before:
            return decision
        self._dynamic.note(position.to_play, report.value)
        if priors is None or not isinstance(decision, int):
            return decision
        permitted, options = control.permitted(position), self.configuration.options
        chances = human_chances(report, decision, priors, permitted, options)
        return int(session.random.choice(np.arange(len(chances)), p=chances))

    def ponder(self, position: Position, interrupted: Callable[[], bool]) -> None:
        """With the last move's advantage, or the next could not keep the tree."""
        self._session.ponder(position, interrupted, **self._last_move)

    def _fixed(self, position: Position) -> dict[str, Any]:
        return self.configuration.options.advantage_with(position.to_play)

    def _for_move(self, position: Position) -> dict[str, Any]:
        session, advantage = self._session, None
        if self._dynamic_game is not session.live:
            self._dynamic, self._dynamic_game = DynamicAdvantage(), session.live
        if self._has_advantage and not session.settings.playout_advantage:
            per_point = self.configuration.options.dynamicPlayoutDoublingAdvantageCapPerOppLead
            advantage = self._dynamic.for_black(position, per_point)
        return self._fixed(position) if advantage is None else {"playout_advantage": advantage}

    @property
    def _has_advantage(self) -> bool:
        return "playout_advantage" in hints_of(self._session.evaluator, self._session.game).heeds

    @property
    def _human(self) -> Evaluator | None:
        return human_in_use(self.human, self._session.game, self._session.settings)

    @property
    def _plays_human(self) -> bool:
        return bool(self._human and self.configuration.options.humanSLChosenMoveProp)
