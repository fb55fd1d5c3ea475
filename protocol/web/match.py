"""The game that is being played in a tab."""

from collections.abc import Sequence
from dataclasses import replace

from ...engine.errors import InputError
from ...engine.games import BLACK, WHITE, colour_sign
from ...engine.play.line import SWAP_WORD, Line
from ...engine.play.session import Decision
from ...engine.records.record import GameRecord
from ...engine.search.evaluators import Evaluator
from ...engine.settings import TOP_LEVEL
from ...selfplay.verdicts import Verdict, final_verdict
from .menu import EngineSeat, Menu, Setup
from .sheet import Sheet
from .work import Choose, Prepare, Work


class Match:
    """Every method either succeeds or raises InputError and changes nothing."""

    def __init__(self, menu: Menu, setup: Setup, words: Sequence[str] = ()) -> None:
        self.setup, self._menu = menu.settled(setup, is_strict=not words), menu
        self.is_paused = self.wants_hint = False
        self.hint: Decision | None = None
        game = menu.board(self.setup)
        line = Line.start(game, None if game.default_komi is None else setup.komi)
        for word in words:
            line = line.play_word(word, self.setup.swap)
        self.sheet = Sheet(line)
        self._continue_with(line)

    @property
    def line(self) -> Line:
        return self.sheet.line

    @property
    def seats(self) -> list[EngineSeat | None]:
        """By the colour that each has now."""
        return self.setup.seats()[:: -1 if self.line.has_traded_sides else 1]

    @property
    def has_person(self) -> bool:
        return None in self.seats

    @property
    def awaits_person(self) -> bool:
        return not self.sheet.verdict and self.seats[self.line.last.to_play] is None

    @property
    def network(self) -> str:
        """The one that gives hints and judges territory."""
        return next((seat.network for seat in self.seats if seat), self.setup.black_network)

    @property
    def resigned(self) -> int | None:
        verdict = self.sheet.verdict
        return int(verdict.black_value > 0) if verdict and verdict.ending == "resignation" else None

    @property
    def turns_after_undo(self) -> int | None:
        """Back to the last turn that a person took. None if there is nothing to take back."""
        turns, seats = self.line.turns, self.setup.seats()
        if self.resigned is not None and self.seats[self.resigned] is None:
            return len(turns)
        for index in reversed(range(len(turns))):
            has_traded = self.line.cut(index).has_traded_sides
            if not self.has_person or seats[turns[index].colour ^ has_traded] is None:
                return index
        return None

    def play(self, word: str) -> None:
        if not self.awaits_person:
            raise InputError(
                "the game is over" if self.sheet.verdict else "it is the engine's turn"
            )
        self._continue_with(self.line.play_word(word, self.setup.swap))

    def undo(self) -> None:
        if (turns := self.turns_after_undo) is None:
            raise InputError("there is no move to take back")
        self._continue_with(self.line.cut(turns))
        self.is_paused = not self.has_person

    def resign(self, colour: int | None = None) -> None:
        """None is the person at the board or, of two, the one to move."""
        if self.sheet.verdict or (colour is None and not self.has_person):
            raise InputError("there is no game to resign")
        if colour is None:
            colour = self.line.last.to_play if self.awaits_person else self.seats.index(None)
        verdict = Verdict(-colour_sign(colour), "resignation")
        self.sheet = Sheet(self.line, len(self.line.turns), verdict)
        self.wants_hint, self.hint = False, None

    def ask_for_hint(self) -> None:
        if not self.awaits_person:
            raise InputError("there is no move to suggest now")
        self.wants_hint, self.sheet = True, self.sheet.at(len(self.line.turns))

    def work(self) -> Work | None:
        if self.sheet.verdict:
            return None
        if self.wants_hint:
            return Choose(self.line, self.setup, EngineSeat(TOP_LEVEL, self.network), is_hint=True)
        if seat := self.seats[self.line.last.to_play]:
            return None if self.is_paused else Choose(self.line, self.setup, seat)
        return Prepare(self.line.game, self.network) if any(self.seats) else None

    def take(self, work: Choose, decision: Decision) -> None:
        if work.is_hint:
            self.wants_hint, self.hint = False, decision
        elif decision == "resign":
            self.resign(self.line.last.to_play)
        else:
            looking_at = None if self.sheet.is_at_end else self.sheet.cursor
            self._continue_with(self.line.play(None if decision == SWAP_WORD else decision))
            self.sheet = self.sheet if looking_at is None else self.sheet.at(looking_at)

    def evaluator(self) -> Evaluator:
        return self._menu.networks.load(self.network, self.line.game)

    def record(self) -> GameRecord:
        names = [
            f"plyzero level {seat.level} ({seat.network})" if seat else "human"
            for seat in self.seats
        ]
        record = replace(self.line.record(), black=names[BLACK], white=names[WHITE])
        return self.sheet.verdict.applied_to(record) if self.sheet.verdict else record

    def _continue_with(self, line: Line) -> None:
        verdict = None
        if line.last.is_over:
            verdict = final_verdict(line.last, self.evaluator)
        elif len(line.turns) >= line.game.max_moves + line.has_swap and not self.has_person:
            verdict = Verdict(0.0, "move limit")
        self.sheet = Sheet(line, len(line.turns), verdict)
        self.wants_hint, self.hint = False, None
