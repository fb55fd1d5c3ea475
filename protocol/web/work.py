"""What a tab may want of the engine, and the thread that does it."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...engine.errors import InputError, describe
from ...engine.games import Game, colour_sign
from ...engine.play.history import History
from ...engine.play.line import Line
from ...engine.play.pass_resign import as_searched
from ...engine.play.session import Decision, Session
from ...engine.position import Position
from ...engine.search.report import Report
from ...engine.search.searcher import Control
from ...engine.settings import Settings
from ...selfplay.review import steadied
from .menu import EngineSeat, Setup
from .networks import Networks
from .views import thoughts_view

log = logging.getLogger(__name__)

SHORTEST_MOVE_SECONDS = 0.35  # a quicker answer is hard to follow
VARIED_MOVES = 4  # or two engines would play the same game every time
REPORT_SECONDS = 0.3
FIRST_LOOK = {"max_simulations": 2000, "max_time": 0.4}
FOR_THE_GRAPH = {"max_simulations": 128, "max_time": 0.5}
LONG_LOOK = {"max_simulations": 1_000_000, "max_time": 0}


@dataclass(frozen=True)
class Prepare:
    """Compile while the person thinks."""

    game: Game
    network: str


@dataclass(frozen=True)
class Choose:
    line: Line
    setup: Setup
    seat: EngineSeat
    is_hint: bool = False


@dataclass(frozen=True)
class Analyse:
    line: Line
    cursor: int
    network: str


Work = Prepare | Choose | Analyse


class News(NamedTuple):
    """From the thread. It is out of date unless `work` is None or still the current one."""

    work: Work | None
    message: dict[str, Any] | None = None  # for the page
    decision: Decision | None = None
    failure: str = ""


class WinRates:
    """Black's, for the graph. A longer search of a position replaces a shorter one."""

    def __init__(self) -> None:
        self._known: dict[object, tuple[int, float]] = {}

    def note(self, network: str, report: Report) -> None:
        position, value = report.position, report.value
        if np.isnan(report.proof):
            values, visits = np.array([(c.value, c.visits) for c in report.candidates]).T
            value = steadied(value, values, visits)
        rate = (1 + colour_sign(position.to_play) * value) / 2
        if report.simulations >= self._known.get(key := _key(network, position), (0,))[0]:
            self._known[key] = (report.simulations, round(rate, 4))

    def along(self, network: str, line: Line) -> list[float | None]:
        return [self._known.get(_key(network, p), (0, None))[1] for p in line.positions]


def _key(network: str, position: Position) -> object:
    return hash((network, position.game, position.komi, position.trail.digest, position.to_play))


class Worker:
    """Does one piece of work at a time; taking on another stops it."""

    def __init__(self, networks: Networks, rates: WinRates, tell: Callable[[News], None]) -> None:
        self.work: Work | None = None
        self._networks, self._rates, self._tell = networks, rates, tell
        self._stop = threading.Event()
        self._thread = ThreadPoolExecutor(1, "tab-worker")
        self._session: Session | None = None
        self._prepared: set[tuple[Game, str]] = set()

    def take_on(self, work: Work | None) -> None:
        if work != self.work:
            self._stop.set()
            self.work, self._stop = work, threading.Event()
            if work:
                self._thread.submit(self._do, work, self._stop)

    def close(self) -> None:
        self.take_on(None)
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _do(self, work: Work, stop: threading.Event) -> None:
        try:
            if isinstance(work, Prepare):
                if not stop.wait(SHORTEST_MOVE_SECONDS):
                    self._ready(
                        Position.start(work.game), work.network, {"leave_dead_stones": True}
                    )
            elif not stop.is_set():
                self._choose(work, stop) if isinstance(work, Choose) else self._analyse(work, stop)
        except (InputError, OSError) as error:
            self._tell(News(work, failure=describe(error)))
        except Exception as error:
            log.exception("the engine failed")
            self._tell(News(work, failure=f"the engine failed: {error!r}"))

    def _ready(self, position: Position, network: str, changes: dict[str, Any]) -> Session:
        game = position.game
        is_new = (game, network) not in self._prepared
        if is_new:
            self._tell(News(None, {"type": "preparing", "isPreparing": True}))
        try:
            evaluator = self._networks.load(network, game)
            if self._session is None:
                self._session = Session(game, evaluator, Settings(seed=secrets.randbits(32)))
            session = self._session
            settings = Settings().updated(changes)
            # The solver is not waited for: it joins in once it has compiled.
            session.evaluator, session.settings = evaluator, replace(settings, use_solver=False)
            session.new_game(game, History(position))
            session.prepare_search()
            session.settings = settings
            self._prepared.add((game, network))
            return session
        finally:
            if is_new:
                self._tell(News(None, {"type": "preparing", "isPreparing": False}))

    def _choose(self, work: Choose, stop: threading.Event) -> None:
        line, setup, started = work.line, work.setup, time.monotonic()
        has_person = None in setup.seats()
        changes = {
            "level": work.seat.level,
            "max_time": setup.seconds,
            "allow_swap": setup.swap,
            "leave_dead_stones": has_person,
            "sampled_moves": 0 if has_person else VARIED_MOVES,
        }
        session = self._ready(line.last, work.seat.network, changes)
        session.new_game(line.game, line.history())
        decision = session.decide(line.last, Control(stop.is_set))
        if not stop.wait(max(started + SHORTEST_MOVE_SECONDS - time.monotonic(), 0)):
            self._tell(News(work, decision=decision))

    def _analyse(self, work: Analyse, stop: threading.Event) -> None:
        """A first look at the position, then the rest of the graph, then a long look."""
        line, position = work.line, work.line.positions[work.cursor]
        changes = {"early_stop": False, "leave_dead_stones": True}
        session = self._ready(position, work.network, changes)
        is_over, position = position.is_over, as_searched(position, session.settings)
        opinion = None if is_over else session.raw_evaluation(position)
        deepest = 0

        def show(report: Report | None, is_done: bool = False) -> None:
            nonlocal deepest
            message: dict[str, Any] = {"type": "analysis", "isDone": is_done}
            if report and opinion and (report.simulations >= deepest or is_done):
                deepest = report.simulations
                self._rates.note(work.network, report)
                message["thoughts"] = thoughts_view(report, opinion)
            self._tell(News(work, message | {"rates": self._rates.along(work.network, line)}))

        control = Control(stop.is_set, show, REPORT_SECONDS)
        if opinion and not stop.is_set():
            report = session.search(position, control, **FIRST_LOOK)
            if not stop.is_set():
                show(report)
        shown_at = time.monotonic()
        for other, rate in zip(line.positions, self._rates.along(work.network, line), strict=True):
            if rate is None and not other.is_over and not stop.is_set():
                searched = as_searched(other, session.settings)
                report = session.search(searched, Control(stop.is_set), **FOR_THE_GRAPH)
                if not stop.is_set():
                    self._rates.note(work.network, report)
                if time.monotonic() - shown_at > REPORT_SECONDS:
                    shown_at = time.monotonic()
                    show(None)
        if not stop.is_set():
            show(session.search(position, control, **LONG_LOOK) if opinion else None, is_done=True)
