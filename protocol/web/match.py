"""The game that is being played in a tab."""

from collections.abc import Sequence
from typing import Any

from ...engine.errors import InputError
from ...engine.games import BLACK, WHITE
from ...engine.play.chooser import Decision
from ...engine.play.clock import Clock
from ...engine.play.live_game import LiveGame, Play
from ...engine.play.opening_rules import OPENING_RULES
from ...engine.records.record import Ending
from ...engine.settings import TOP_LEVEL
from .clocks import Clocks
from .menu import EngineSeat, Menu, Setup
from .notation import parse
from .study import Study
from .work import Choose, Prepare, Work


class Match:
    """Every method either succeeds or raises InputError and changes nothing.

    The game has a tree of its own, which no edit can reach. The study's tree follows it.
    """

    def __init__(self, menu: Menu, setup: Setup, is_new: bool = True) -> None:
        self.setup = setup = menu.settled(setup, is_strict=is_new)
        self.is_paused = self.wants_hint = False
        self.hint: Decision | None = None
        self.clocks = Clocks(Clock.parse(setup.clock)) if setup.clock else None
        self._toggled: list[int] = []  # the cells that were clicked in the count
        self._undone: list[list[str]] = []  # the moves of each undo, until another is played
        game, rule = menu.board(setup), OPENING_RULES.get(setup.opening)

        def live_game(has_move_limit: bool) -> LiveGame:
            tree = menu.empty_tree(setup)
            return LiveGame(
                tree,
                tree.root,
                rule,
                has_move_limit,
                lambda: menu.networks.load(self.network, game),
            )

        self.live, self.study = live_game(not self.has_person), Study(live_game(False))
        self._moved()

    @classmethod
    def resumed(
        cls, menu: Menu, setup: Setup, words: Sequence[str], kept: dict[str, Any]
    ) -> "Match":
        """From what `state` gave."""
        match = cls(menu, setup, is_new=False)
        for word in words:
            match.live.play(match.live.parse(word))
        if "sgf" in kept:
            match.study.take_text(str(kept["sgf"]))
        match kept.get("loss"):
            case [0 | 1 as colour, "resignation" | "time" as ending]:
                match.live.lose(int(colour), ending)
        match._moved()
        match._restore(kept)
        return match

    def state(self) -> dict[str, Any]:
        return {
            "setup": self.setup.values(),
            "moves": self.live.words(),
            "loss": self._loss,
            "toggled": self._toggled.copy(),
            "undone": self._undone.copy(),
            "times": self.clocks and self.clocks.turns.copy(),
            "isPaused": self.is_paused,
        }

    @property
    def seats(self) -> list[EngineSeat | None]:
        """By the colour that each has now."""
        return self.setup.seats()[:: -1 if self.live.has_traded else 1]

    @property
    def has_person(self) -> bool:
        return None in self.setup.seats()

    @property
    def awaits_person(self) -> bool:
        return not self.live.verdict and self.seats[self.live.position.to_play] is None

    @property
    def network(self) -> str:
        """The one that gives hints and judges territory."""
        return next((seat.network for seat in self.seats if seat), self.setup.black_network)

    @property
    def turns_after_undo(self) -> int | None:
        """Back to the last turn that a person took. None if there is nothing to take back."""
        if (loss := self._loss) and self.seats[loss[0]] is None:
            return len(self.live.turns)
        return self.live.last_turn_of([not (s and self.has_person) for s in self.setup.seats()])

    @property
    def can_redo(self) -> bool:
        return bool(self._undone) and not self.live.verdict

    @property
    def is_timed(self) -> bool:
        """The clocks start with the first move."""
        is_on = bool(self.clocks and self.live.turns) and not self.is_paused
        return is_on and not self.live.verdict

    def play(self, word: str) -> None:
        if not self.awaits_person:
            raise InputError("the game is over" if self.live.verdict else "it is the engine's turn")
        if self.study.live.node is not self.study.game_line[-1]:
            raise InputError("you are looking back; go to the end to play on, or undo")
        self._take_turn(parse(self.live, word), self.clocks.spent if self.clocks else 0)
        self.is_paused = False

    def undo(self) -> None:
        if (turns := self.turns_after_undo) is None:
            raise InputError("there is no move to take back")
        self._undone += filter(None, [self.live.words()[turns:]])
        self.live.resume()
        while len(self.live.turns) > turns:
            self.live.undo()
        self.is_paused = not self.has_person
        self._moved()

    def redo(self) -> None:
        if not self.can_redo:
            raise InputError("no move has been taken back")
        try:
            for word in self._undone.pop():
                self.live.play(self.live.parse(word))
        finally:
            self._moved()

    def resign(self) -> None:
        """The person at the board or, of two, the one to move."""
        if self.live.verdict or not self.has_person:
            raise InputError("there is no game to resign")
        colour = self.live.position.to_play if self.awaits_person else self.seats.index(None)
        self.live.lose(colour, "resignation")
        self._moved()

    def toggle_dead(self, cell: int) -> None:
        game = self.live.game
        if not 0 <= cell < game.width * game.height:
            raise InputError("there is no such cell")
        self.live.toggle_dead(divmod(cell, game.width))
        self._toggled.append(cell)
        self.study.follow(self.live)

    def ask_for_hint(self) -> None:
        if not self.awaits_person:
            raise InputError("there is no move to suggest now")
        self.wants_hint = True
        self.study.go_to(self.study.game_line[-1], forgets_line=True)

    def keep_time(self, is_watched: bool) -> None:
        """Runs or stops a person's clock, and sees if it has fallen. An engine times itself."""
        if self.clocks:
            self.clocks.run(is_running := is_watched and self.is_timed and self.awaits_person)
            if is_running:
                self._falls_after(self.clocks.spent)

    def clock_views(self) -> list[dict[str, Any]] | None:
        """By colour."""
        turns, mover = len(self.live.turns), self.live.position.to_play
        return self.clocks and [
            self.clocks.view(turns, colour ^ self.live.has_traded, colour == mover)
            for colour in (BLACK, WHITE)
        ]

    def work(self) -> Work | None:
        live, position = self.live, self.live.position
        if live.verdict:
            return None
        if self.wants_hint:
            seat = EngineSeat(TOP_LEVEL, self.network)
            return Choose(position, live.opening_step, self.setup, seat, is_hint=True)
        if seat := self.seats[position.to_play]:
            choice = Choose(position, live.opening_step, self.setup, seat, self._clock)
            return None if self.is_paused else choice
        return Prepare(live.game, self.network) if any(self.seats) else None

    def take(self, work: Choose, decision: Decision, seconds: float = 0.0) -> None:
        if work.is_hint:
            self.wants_hint, self.hint = False, decision
            return
        looking_at = self.study.live.node
        is_looking_back = looking_at is not self.study.game_line[-1] and decision != "resign"
        if not self._falls_after(seconds):
            self._take_turn(decision, seconds)
        if is_looking_back:
            self.study.go_to(looking_at)

    @property
    def _loss(self) -> tuple[int, Ending] | None:
        """That the board does not show."""
        if (verdict := self.live.verdict) and verdict.ending in ("resignation", "time"):
            return int(verdict.black_value > 0), verdict.ending
        return None

    @property
    def _player(self) -> int:
        return self.live.position.to_play ^ self.live.has_traded

    @property
    def _clock(self) -> Clock | None:
        return self.clocks and self.clocks.after(len(self.live.turns), self._player)

    def _falls_after(self, seconds: float) -> bool:
        if not (self.clocks and (clock := self._clock)) or seconds <= clock.time_for_move:
            return False
        self.live.lose(self.live.position.to_play, "time")
        self._moved()
        self.clocks.restart(clock.time_for_move)
        return True

    def _take_turn(self, move: Play, seconds: float) -> None:
        turn, player = len(self.live.turns), self._player
        self.live.play(move)
        if self.clocks:
            self.clocks.charge(turn, player, seconds)
        self._undone = []
        self._moved()

    def _restore(self, kept: dict[str, Any]) -> None:
        match kept:
            case {"toggled": list(cells), "undone": list(undone), "isPaused": bool(is_paused)}:
                for cell in cells:
                    self.toggle_dead(cell if isinstance(cell, int) else -1)
                self._undone = [list(map(str, each)) for each in undone if isinstance(each, list)]
                self.is_paused = is_paused
        for turn, taken in enumerate(times if isinstance(times := kept.get("times"), list) else ()):
            match taken:
                case [int(player), int(seconds) | float(seconds)] if self.clocks:
                    self.clocks.charge(turn, player, seconds)
        if self.clocks and (clock := self._clock) and (loss := self._loss) and loss[1] == "time":
            self.clocks.restart(clock.time_for_move)

    def _moved(self) -> None:
        for name, seat in zip(("PB", "PW"), self.seats, strict=True):
            player = f"plyzero {seat.strength} ({seat.network})" if seat else "human"
            self.live.tree.root.set_text(name, player)
        self.study.go_to(self.study.follow(self.live), forgets_line=True)
        self.study.is_own |= bool(self.live.turns)
        self.wants_hint, self.hint, self._toggled = False, None, []
        if self.clocks:
            self.clocks.restart()
