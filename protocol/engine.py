"""The part of the GTP engine that needs JAX: a session, its network, and moves as words."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from ..engine.errors import IllegalMoveError, InputError, MalformedMoveError
from ..engine.files import write_atomically
from ..engine.games import colour_sign, make_game
from ..engine.history import History
from ..engine.position import Position
from ..engine.records import sgf
from ..engine.records.formats import read_sgf_game
from ..engine.search.evaluators import PlayoutEvaluator
from ..engine.search.report import Report
from ..engine.search.searcher import Control, node_bytes
from ..engine.session import Decision, Session
from ..engine.settings import MAX_SIMULATIONS, Settings
from ..models.catalogue import find_model, load_evaluator, shipped_names
from ..selfplay.from_session import play_from_session
from .reports import uct_graphics

log = logging.getLogger(__name__)

Watch = Callable[[Report], None]

DEFAULT_GAME_TIME = 1800.0
IDLE_SECONDS = 0.01


class Engine:
    def __init__(self, game: str, size: str | None, model: str | None, settings: Settings) -> None:
        self.session = Session(make_game(game, size), PlayoutEvaluator(), settings)
        self.network_name = "none (random playouts)"
        self.game_time = DEFAULT_GAME_TIME
        self.idle_parameters: dict[str, Any] = {}  # MoHex's, which have no effect
        self._resignation: tuple[Position, int] | None = None
        if model or game in self.shipped_networks():
            self.load_network(model or game)
        else:
            log.warning(f"no network ships for {game}, so the search uses random playouts")

    def resize(self, size: str) -> None:
        self.session.new_game(make_game(self.session.game.name, size))

    def node_bytes(self) -> int:
        return node_bytes(self.session.game, self.session.settings)

    def shipped_networks(self) -> list[str]:
        return shipped_names(self.session.game)

    def load_network(self, name: str) -> None:
        path = find_model(name, self.session.game)
        self.session.evaluator = load_evaluator(str(path), self.session.game)
        self.network_name = str(path)

    # Moves

    def play(self, history: History, colour: int, word: str) -> None:
        settings, position = self.session.settings, history.position_for(colour)
        if word.lower() == "resign":
            self._resignation = (history.position, colour)
        elif word.lower() in ("swap-pieces", self._swap_word()):
            if not settings.allow_swap:
                raise IllegalMoveError("illegal move: the swap rule is off; see allow_swap")
            history.swap()
            self.session.share_lower_clock()
        else:
            try:
                history.play(colour, position.game.parse_move(position.state, word))
            except MalformedMoveError as error:
                raise IllegalMoveError(f"illegal move: {error}") from error

    def play_game(self, words: Sequence[str]) -> None:
        game = self.session.game
        history = History(Position.start(game, self.session.history.position.komi))
        for word in words:
            self.play(history, history.position.to_play, word)
        self.session.new_game(game, history)

    def generate_move(
        self,
        colour: int,
        started: float,
        interrupted: Callable[[], bool],
        watch: Watch | None,
        watch_seconds: float = Control.watch_seconds,
        excluded: Collection[int] = (),
    ) -> str:
        control = Control(interrupted, watch, watch_seconds, excluded=excluded)
        word = self._decide(colour, control, started)
        self.session.charge(colour, time.perf_counter() - started)
        self.play(self.session.history, colour, word)
        return word

    def suggest_move(self, colour: int, interrupted: Callable[[], bool]) -> str:
        self.session.reseed()
        return self._decide(colour, Control(interrupted), time.perf_counter())

    def result(self) -> float | None:
        """Black's. A resignation stands until the position changes, and never against a win."""
        position = self.session.history.position
        if position.is_over:
            return position.black_value
        if self._resignation and self._resignation[0] is position:
            return -colour_sign(self._resignation[1])
        return None

    def _decide(self, colour: int, control: Control, started: float) -> str:
        session = self.session
        position, before = session.history.position_for(colour), session.last_report
        decision: Decision = session.decide(position, control, started)
        if session.last_report and session.last_report is not before:
            log.info(session.last_report.summary())
        if decision == "swap":
            return self._swap_word()
        return position.format(decision) if isinstance(decision, int) else decision

    def _swap_word(self) -> str:
        if self.session.settings.on_little_golem:
            return "swap"
        return "swap-sides" if self.session.game.colour_swapped(0) is None else "swap-pieces"

    # Analysis

    def live_graphics(self, send: Callable[[str], None]) -> Watch | None:
        is_on = self.session.settings.live_graphics
        return (lambda report: send(uct_graphics(report))) if is_on else None

    def analyse(
        self, colour: int, interrupted: Callable[[], bool], send: Callable[[str], None]
    ) -> Report:
        control = Control(interrupted, self.live_graphics(send))
        return self.session.search(self.session.history.position_for(colour), control)

    def analyse_until(
        self,
        stopped: Callable[[], bool],
        colour: int | None,
        watch: Watch,
        watch_seconds: float,
        excluded: Collection[int] = (),
        waits: bool = True,
    ) -> Report | None:
        """With no limits. With `waits` it returns only once stopped, even if all is proven."""
        position, report = self.session.history.position_for(colour), None
        if not position.is_over:
            control = Control(stopped, watch, watch_seconds, excluded=excluded)
            endless = {"max_simulations": MAX_SIMULATIONS, "max_time": 0, "early_stop": False}
            watch(report := self.session.search(position, control, **endless))
        while waits and not stopped():
            time.sleep(IDLE_SECONDS)
        return report

    # Records

    def load_sgf(self, path: Path, moves: int | None) -> None:
        try:
            record = read_sgf_game(path, moves)
        except InputError as error:
            raise InputError(f"cannot load file: {error}") from error
        if record.game.name != self.session.game.name:
            raise InputError(f"cannot load file: {path} is a game of {record.game.name}")
        history = History.of_record(record, self.session.history.position.komi)
        self.session.new_game(record.game, history)

    def print_sgf(self, path: Path | None) -> str:
        text = sgf.dumps(self.session.history.record())
        if path:
            write_atomically(path, text)
        return "" if path else text

    def self_play(
        self, colour: int | None, count: int, path: Path, interrupted: Callable[[], bool]
    ) -> list[float | None]:
        start = self.session.history.position_for(colour)
        return play_from_session(self.session, start, count, path, interrupted)
