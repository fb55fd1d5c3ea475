"""Both players' clocks as the engine knows them, and the deadlines that they set."""

from collections.abc import Mapping

from ..games import BLACK, WHITE
from .clock import Clock
from .task import Task


class Timekeeper:
    def __init__(self) -> None:
        self.time_control: Clock | None = None  # each player's clock at the start of a game
        self.clocks: dict[int, Clock] = {}
        self.keeps_max_time = False  # otherwise a clock replaces it

    def start(self, time_control: Clock | None) -> None:
        self.time_control = time_control
        self.clocks = dict.fromkeys((BLACK, WHITE), time_control) if time_control else {}

    def set_clocks(self, clocks: Mapping[int, Clock], keeps_max_time: bool | None = None) -> None:
        """As a client states them."""
        self.clocks = dict(clocks)
        if keeps_max_time is not None:
            self.keeps_max_time = keeps_max_time

    def charge(self, colour: int, seconds: float) -> None:
        if colour in self.clocks:
            self.clocks[colour] = self.clocks[colour].after_move(seconds)

    def share_lower_clock(self) -> None:
        """After a swap it is not yet known which player has which colour."""
        if self.clocks:
            lower = min(self.clocks.values(), key=lambda clock: clock.main)
            self.clocks = dict.fromkeys(self.clocks, lower)

    def on_the_clock(self, task: Task, started: float) -> Task:
        """With the deadlines of the mover's clock, if there is one, which has run since then."""
        position, settings = task.position, task.settings
        if not (clock := self.clocks.get(position.to_play)):
            return task
        plies = position.game.plies_to_plan_for(len(position.legal_actions))
        usual, hard = clock.allowance(plies, settings.lag_margin)
        if task.keeps_max_time and (limit := settings.max_time):
            usual, hard = min(usual, limit), min(hard, limit)
        return task.with_deadlines((started + usual, started + hard))
