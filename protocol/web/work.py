"""What a tab may want of the engine, and the thread that does it."""

import ctypes
import gc
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...engine.analysis.costs import second_look
from ...engine.errors import InputError, describe
from ...engine.games import Game
from ...engine.play.chooser import Decision
from ...engine.play.clock import Clock
from ...engine.play.opening_rules import Step
from ...engine.play.pass_resign import as_searched
from ...engine.play.session import Session
from ...engine.position import Position
from ...engine.scoring.territory import judge_territory
from ...engine.search.report import Report
from ...engine.search.searcher import Control
from ...engine.settings import NO_RANK, Settings
from .menu import EngineSeat, Setup
from .networks import Networks
from .proofs import proof_views
from .views import thoughts_view
from .win_rates import WinRates, key_of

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
    position: Position
    opening_step: Step | None
    setup: Setup
    seat: EngineSeat
    clock: Clock | None = None
    is_hint: bool = False


@dataclass(frozen=True)
class Analyse:
    positions: list[Position] = field(compare=False)  # of the line on the board
    keys: list[object]
    cursor: int
    network: str
    overlay: str  # one that needs work of its own, if any
    swap_rule: bool

    @classmethod
    def of(
        cls, line: Iterable[Position], cursor: int, network: str, overlay: str, swap_rule: bool
    ) -> "Analyse":
        positions = list(line)
        keys = [key_of(network, each) for each in positions]
        return cls(positions, keys, cursor, network, overlay, swap_rule)


Work = Prepare | Choose | Analyse


class News(NamedTuple):
    """From the thread. It is out of date unless `work` is None or still the current one."""

    work: Work | None
    message: dict[str, Any] | None = None  # for the page
    decision: Decision | None = None
    seconds: float = 0.0  # that it took, without compiling
    failure: str = ""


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
        self._thread.submit(self._drop_session)
        self._thread.shutdown(wait=False)

    def _drop_session(self) -> None:
        """The collector does not know how large a search tree is, and would leave it for long."""
        self._session = None
        gc.collect()
        with suppress(AttributeError, OSError):  # glibc keeps what each thread has freed
            ctypes.CDLL("libc.so.6").malloc_trim(0)

    def _do(self, work: Work, stop: threading.Event) -> None:
        try:
            if isinstance(work, Prepare):
                if not stop.wait(SHORTEST_MOVE_SECONDS):
                    self._ready(work.game, work.network, {"leave_dead_stones": True})
            elif not stop.is_set():
                self._choose(work, stop) if isinstance(work, Choose) else self._analyse(work, stop)
        except (InputError, OSError) as error:
            self._tell(News(work, failure=describe(error)))
        except Exception as error:
            log.exception("the engine failed")
            self._tell(News(work, failure=f"the engine failed: {error!r}"))

    def _ready(self, game: Game, network: str, changes: dict[str, Any]) -> Session:
        is_new = (game, network) not in self._prepared
        if is_new:
            self._tell(News(None, {"type": "preparing", "isPreparing": True}))
        try:
            evaluator = self._networks.load(network, game)
            if self._session is None:
                self._session = Session(game, evaluator, Settings(seed=secrets.randbits(32)))
            session = self._session
            settings = Settings(seed=session.settings.seed).updated(changes)
            # The solver is not waited for: it joins in once it has compiled. A rank has to
            # wait for its game.
            session.evaluator = evaluator
            session.repertoire.shipped = self._networks.books(network, game)
            session.set_settings(replace(settings, use_solver=False, rank=NO_RANK))
            session.new_game(game)
            session.timekeeper.keeps_max_time = True  # a person chose the seconds
            session.prepare_search()
            session.set_settings(settings)
            self._prepared.add((game, network))
            return session
        finally:
            if is_new:
                self._tell(News(None, {"type": "preparing", "isPreparing": False}))

    def _choose(self, work: Choose, stop: threading.Event) -> None:
        position, setup, started = work.position, work.setup, time.monotonic()
        has_person = None in setup.seats()
        changes = {
            "level": work.seat.level,
            "rank": work.seat.rank,
            "max_time": setup.seconds,
            "leave_dead_stones": has_person,
            "sampled_moves": 0 if has_person else VARIED_MOVES,
        }
        session = self._ready(position.game, work.seat.network, changes)
        if work.clock:
            session.timekeeper.set_clocks({position.to_play: work.clock}, keeps_max_time=False)
        ready = time.monotonic()
        decision = session.decide(position, Control(stop.is_set), step=work.opening_step)
        seconds = time.monotonic() - ready
        if not stop.wait(max(started + SHORTEST_MOVE_SECONDS - time.monotonic(), 0)):
            self._tell(News(work, decision=decision, seconds=seconds))

    def _analyse(self, work: Analyse, stop: threading.Event) -> None:
        """A first look at the position, its overlay, the rest of the graph, then a long look."""
        line, position = work.positions, work.positions[work.cursor]
        changes = {"early_stop": False, "leave_dead_stones": True}
        session = self._ready(position.game, work.network, changes)
        is_over, position = position.is_over, as_searched(position, session.settings)
        opinion = None if is_over else session.raw_evaluation(position)
        deepest, swaps = 0, {"allow_swap": work.swap_rule and work.cursor < 2}

        def graph() -> dict[str, Any]:
            return self._rates.along(work.network, line, work.swap_rule)

        def show(report: Report | None, is_done: bool = False) -> None:
            nonlocal deepest
            message: dict[str, Any] = {"type": "analysis", "isDone": is_done}
            if report and opinion and (report.simulations >= deepest or is_done):
                deepest = report.simulations
                self._rates.note(work.network, report)
                message["thoughts"] = thoughts_view(report, opinion)
            self._tell(News(work, message | graph()))

        control = Control(stop.is_set, show, REPORT_SECONDS)
        if opinion and not stop.is_set():
            report = session.search(position, control, **FIRST_LOOK, **swaps)
            if not stop.is_set():
                show(report)
        if opinion and work.overlay == "solver" and not stop.is_set():
            for proof in proof_views(session.solver(), position, stop.is_set):
                self._tell(News(work, {"type": "proof", "proof": proof}))
        if work.overlay == "territory" and not stop.is_set():
            ownership = judge_territory(position, session.evaluator).ownership
            message = {"type": "ownership", "ownership": ownership.astype(float).round(2).tolist()}
            self._tell(News(work, message))
        shown_at = time.monotonic()
        for _ in self._fill_graph(work, session, stop):
            if time.monotonic() - shown_at > REPORT_SECONDS:
                shown_at = time.monotonic()
                show(None)
        if not stop.is_set():
            report = session.search(position, control, **LONG_LOOK, **swaps) if opinion else None
            show(report, is_done=True)

    def _fill_graph(self, work: Analyse, session: Session, stop: threading.Event) -> Iterator[None]:
        """Pauses after each search. One that was cut short is not kept."""
        rates, network, line = self._rates, work.network, work.positions

        def search(position: Position) -> Report:
            limits = FOR_THE_GRAPH | {"allow_swap": work.swap_rule and position.is_opening}
            searched = as_searched(position, session.settings)
            return session.search(searched, Control(stop.is_set), **limits)

        for position in line:
            if not (rates.finding(network, position) or position.is_over or stop.is_set()):
                report = search(position)
                if not stop.is_set():
                    rates.note(network, report)
                    yield
        while not stop.is_set() and (doubts := rates.doubts(network, line, work.swap_rule)):
            for position in doubts:
                if not stop.is_set() and (found := rates.finding(network, position)):
                    found = second_look(search, position, found)
                    if not stop.is_set():
                        rates.note_second_look(network, position, found)
                        yield
