"""The part of the engine that needs JAX: positions, searches and their `info` lines."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from operator import eq
from typing import Any, ClassVar

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.play.clock import Clock
from ...engine.play.live_game import LiveGame
from ...engine.play.session import Session
from ...engine.position import Position
from ...engine.records.record import start_of
from ...engine.search.report import Candidate, Report
from ...engine.search.searcher import Control
from ...engine.settings import ENDLESS, Settings
from ...engine.support.memory import check_fits
from ...models.catalogue import load_evaluator
from .go_command import GoCommand
from .options import settings_of

# The search has no depth to stop at, so each ply that is asked for doubles the simulations.
SIMULATIONS_AT_DEPTH_0, DEEPEST = 25, 12


class UniversalEngine(ABC):
    diagram_word: ClassVar[str]  # in `position`
    first_diagram: ClassVar[str]

    def __init__(self, game: Game, options: dict[str, Any], send: Callable[[str], None]) -> None:
        self._game, self._options, self._send = game, dict(options), send
        evaluator = load_evaluator(options["Model"], self._game)
        self._session = Session(self._game, evaluator, settings_of(options))
        self._live: LiveGame | None = LiveGame.start(self._game)
        self._start_words: list[str] = []
        self._moves: list[str] = []

    # What each protocol supplies

    @abstractmethod
    def clocks(self, numbers: dict[str, int]) -> dict[int, Clock]:
        """By colour, from those of `go`."""

    @abstractmethod
    def centipawns(self, value: float) -> int: ...

    @abstractmethod
    def mate_count(self, plies: int) -> int: ...

    def line_text(self, report: Report, line: tuple[int, ...]) -> list[str]:
        return report.line_text(line, self.name_of)

    def name_of(self, position: Position, action: int) -> str:
        return position.format(action)

    def usual_name(self, position: Position, word: str) -> str:
        """Of a move that the GUI has sent."""
        return word

    def steered(self, position: Position, control: Control) -> Control:
        """Called once before each search."""
        return control

    def figures(self, report: Report, move: Candidate, depth: int, rank: int) -> str:
        """The start of an `info` line."""
        return f"depth {depth} multipv {rank} score {self.score(report, move)}"

    def value(self, report: Report, move: Candidate) -> float:
        return move.value if move.visits else report.value

    def score(self, report: Report, move: Candidate) -> str:
        if move is report.best and (plies := report.plies_to_end):
            return f"mate {'-' * (plies < 0)}{self.mate_count(abs(plies))}"
        return f"cp {self.centipawns(self.value(report, move))}"

    # What the server calls

    def configure(self, options: dict[str, Any]) -> None:
        check_fits(settings_of(options).max_memory, "Hash")
        if options["Model"] != self._options["Model"]:
            self._session.evaluator = load_evaluator(options["Model"], self._game)
        self._session.set_settings(settings_of(options))
        self._options = dict(options)

    def prepare(self) -> None:
        self._session.prepare_search()
        # Reading a diagram compiles too, which the first move's clock must not pay for.
        start = start_of(self._game, None, self.first_diagram)
        start.play(start.legal_actions[0])

    def set_position(self, words: list[str]) -> None:
        """After an error there is no position, so that no move is made in the wrong one."""
        live, self._live = self._live, None
        end = words.index("moves") if "moves" in words else len(words)
        match words[:end]:
            case ["startpos"]:
                position = Position.start(self._game)
            case [self.diagram_word, *fields] if fields:
                position = start_of(self._game, None, " ".join(fields))
            case _:
                word = self.diagram_word
                raise InputError(f"usage: position startpos|{word} {word.upper()} [moves MOVE...]")
        if live is None or words[:end] != self._start_words:
            live, self._moves = LiveGame.after(position), []
        # A GUI sends the whole game each time, and to play it all again would cost the clock.
        moves = words[end + 1 :]
        kept = sum(takewhile(bool, map(eq, moves, self._moves)))
        for _ in self._moves[kept:]:
            live.undo()
        for word in moves[kept:]:
            live.play(live.parse(self.usual_name(live.position, word)), live.position.to_play)
        self._live, self._start_words, self._moves = live, words[:end], moves

    def search(self, go: GoCommand) -> str | None:
        """What follows `bestmove`; None if there is no legal move."""
        if self._live is None:
            raise InputError("there is no position to search: the last one was refused")
        position = self._live.position
        if position.is_over:  # a draw by repetition or fifty moves may go unclaimed
            position = position.without_history()
        words = (self.usual_name(position, word) for word in go.moves)
        wanted = {self._game.parse_move(position.state, word) for word in words}
        excluded = set(position.legal_actions) - wanted if wanted else ()
        control = Control(go.stopped.is_set, self._inform, excluded=excluded)
        if position.is_over:
            moves = position.legal_actions and control.permitted(position)
            return self.name_of(position, moves[0]) if moves else None
        session, settings = self._session, self._session.settings
        control = self.steered(position, control)
        if "ponder" in go.flags:
            session.search(position, replace(control, interrupted=go.released.is_set), **ENDLESS)
            go.released.wait()
        if "infinite" in go.flags:
            action = session.search(position, control, **ENDLESS).best.action
        else:
            clocks = self.clocks(go.numbers)
            limits = _limits(settings, go, clocks.get(position.to_play))
            session.timekeeper.set_clocks(clocks, keeps_max_time="movetime" in go.numbers)
            if "movetime" in go.numbers and not clocks:
                control = replace(control, deadlines=(go.started + limits["max_time"],) * 2)
            action = session.decide(position, control, go.started, **limits)
        report = session.last_report
        assert report is not None
        self._inform(report)
        if action == "resign":
            return "resign"
        line = next(move.line for move in report.candidates if move.action == action)
        return " ponder ".join(self.line_text(report, line[:2]))

    def _inform(self, report: Report) -> None:
        totals = (
            f"nodes {report.simulations} nps {report.rate:.0f} time {report.seconds * 1000:.0f}"
        )
        for rank, move in enumerate(report.candidates[: self._options["MultiPV"]], 1):
            line = self.line_text(report, move.line)
            figures = self.figures(report, move, len(line), rank)
            self._send(f"info {figures} {totals} pv {' '.join(line)}")


def _limits(settings: Settings, go: GoCommand, clock: Clock | None) -> dict[str, Any]:
    numbers, counts = go.numbers, [settings.max_simulations]
    counts += [max(numbers["nodes"], 1)] if "nodes" in numbers else []
    counts += (
        [SIMULATIONS_AT_DEPTH_0 << min(numbers["depth"], DEEPEST)] if "depth" in numbers else []
    )
    seconds = 0 if len(counts) > 1 else settings.max_time
    if "movetime" in numbers:
        seconds = min(max(numbers["movetime"], 1) / 1000, 1e7)
    # Time that is saved is of use only on a clock, and not in byo-yomi.
    stops_early = settings.early_stop and clock is not None and clock.main > 0
    return {"max_simulations": min(counts), "max_time": seconds, "early_stop": stops_early}
