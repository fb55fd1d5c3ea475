"""A brain for the Gomocup (Piskvork) protocol. It answers at once, and loads in the background."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from ...engine.errors import InputError, printable
from ...engine.play.opening_rules import SWAP2
from ...engine.play.ranks import check_family_rank
from ...engine.runtime import available_cores
from ...engine.settings import MAX_SIMULATIONS, Settings
from ...engine.support.limits import LINE_TOO_LONG, LONGEST_LINE
from ...engine.version import VERSION
from ..line_server import LineServer, explain
from .board import Board, Point, numbers_in
from .limits import ManagerLimits, MoveBudget

if TYPE_CHECKING:
    from .engine import GomokuEngine, Show

ABOUT = f'name="plyzero", version="{VERSION}", author="the plyzero project", country=""'
START_SECONDS = 2.0  # c-gomoku-cli waits three for the answer to START
POLL_SECONDS = 0.01
# Loading holds the interpreter now and then, so a move made without it is begun this much early.
LOADING_MARGIN_SECONDS = 0.5
STOP_WORDS = ("STOP", "YXSTOP")
OFFER_WHILE_LOADING = [Point(0, 0), Point(2, 2), Point(1, 3)]


class Brain(LineServer[str, "GomokuEngine"]):
    def __init__(self, model: str | None, settings: Settings, send: Callable[[str], None]) -> None:
        super().__init__(send)
        self._model, self._settings = model, settings
        self._limits = ManagerLimits()
        self._board: Board | None = None
        self._blocked: frozenset[Point] = frozenset()
        self._wanted: object = None  # the key of the engine that was last asked for
        self._commands: dict[str, Callable[[str], str | None]] = {
            "ABOUT": lambda _: ABOUT,
            "START": self._start_any,
            "RECTSTART": lambda text: self._start(*numbers_in(text, "WIDTH,HEIGHT")),
            "RESTART": lambda _: self._start(self._started().width, self._started().height),
            "INFO": self._info,
            "BEGIN": lambda _: self._move(self._started()),
            "TURN": lambda text: self._move(self._started().with_stone(_point(text), False)),
            "BOARD": self._set_up,
            "TAKEBACK": self._take_back,
            "PLAY": self._play,
            "SWAP2BOARD": self._swap2,
            "YXBOARD": self._set_up_only,
            "YXNBEST": self._best_moves,
            "YXBLOCK": lambda _: self._set_blocked(self._blocked | self._listed_points()),
            "YXBLOCKUNDO": lambda _: self._set_blocked(self._blocked - self._listed_points()),
            "YXBLOCKRESET": lambda _: self._set_blocked(frozenset()),
            "YXSHOWINFO": lambda _: f"MESSAGE INFO MAX_THREAD_NUM {available_cores()}",
            "YXSHOWFORBID": self._show_forbidden,
            **dict.fromkeys((*STOP_WORDS, "YXHASHCLEAR"), lambda _: None),
        }

    def parse(self, line: str) -> str | None:
        if (line := _trimmed(line)).upper() in (*STOP_WORDS, "END"):
            self.interrupt()
        return line or None

    def answer(self, request: str) -> str | None:
        name, text = [*request.split(None, 1), "", ""][:2]
        if (name := name.upper()) == "END":
            return self.stop()
        if len(request) > LONGEST_LINE:
            return f"ERROR {LINE_TOO_LONG}"
        if name not in self._commands:
            return f"UNKNOWN command {printable(name[:40])}"
        self._limits.is_yixin_board |= name.startswith("YX") and name not in STOP_WORDS
        try:
            return self._commands[name](text)
        except Exception as error:
            return f"ERROR {explain(error, name, is_brief=True)}"

    # Commands

    def _start_any(self, text: str) -> str:
        if len(text.split()) != 2:
            return self._start(*numbers_in(text, "SIZE") * 2)
        # Yixin-Board starts anew before each move, after the time left, and names rows first.
        height, width = numbers_in(text, "COLUMNS,ROWS")
        self._limits.is_yixin_board = True
        return self._start(width, height, is_new_game=False)

    def _start(self, width: int, height: int, *, is_new_game: bool = True) -> str:
        board = Board(width, height)
        loading = self._load(board)
        if wait([loading], START_SECONDS).done:
            loading.result()
        self._board = board
        if is_new_game:
            self._limits.new_game()
        return "OK"

    def _info(self, text: str) -> None:
        key, value = [*text.split(None, 1), "", ""][:2]
        if key.lower() in ("level", "rank"):
            self._set_strength(key.lower(), value)
        self._limits.note(key.lower(), value)
        if self._board:
            self._load(self._board)

    def _set_strength(self, name: str, text: str) -> None:
        try:
            settings = self._settings.updated({name: text})
            check_family_rank("gomoku", settings.rank)
        except InputError as error:
            self._limits.complain(name, str(error))
        else:
            self._settings = settings

    def _set_up(self, _: str) -> str:
        return self._move(self._listed_board())

    def _set_up_only(self, _: str) -> None:
        self._board = self._listed_board()

    def _best_moves(self, text: str) -> str:
        (count,), board = numbers_in(text, "COUNT"), self._started()
        with self._thinking(board) as (engine, budget):
            point = self._choose(board, engine, budget._replace(stops_early=False))
        for line in engine.best_moves(count) if engine else ():
            self.send(f"MESSAGE {line}")
        return str(point)

    def _show_forbidden(self, _: str) -> str:
        """While Black is to move. Under Renju the stones come in order, so the first is black."""
        board, points = self._board, []
        if board and board.stones and self._limits.rule.has_fouls and len(board.stones) % 2 == 0:
            points = board.fouls(of_own=next(iter(board.stones.values())))
        return f"FORBID {''.join(f'{x:02}{y:02}' for x, y in points)}."

    def _listed_board(self) -> Board:
        lines = self._block()
        board = self._started().emptied()
        for line in lines:
            board = board.with_field(line)
        return board

    def _listed_points(self) -> frozenset[Point]:
        return frozenset(map(_point, self._block()))

    def _set_blocked(self, points: frozenset[Point]) -> None:
        """They outlast START, which Yixin-Board sends before every move."""
        self._blocked = points

    def _take_back(self, text: str) -> str:
        self._board = self._started().without_stone(_point(text))
        return "OK"

    def _play(self, text: str) -> str:
        self._board = self._started().with_stone(point := _point(text), True)
        return str(point)

    def _swap2(self, _: str) -> str:
        lines = self._block()
        board = self._started().emptied()
        if not (step := SWAP2.steps_by_stones.get(len(lines))):
            raise InputError(f"SWAP2BOARD takes 0, 3 or 5 stones, not {len(lines)}")
        for number, line in enumerate(lines):
            board = board.with_stone(_point(line), is_own=number % 2 == 1)
        with self._thinking(board) as (engine, budget):
            if engine:
                points = engine.swap2(board, budget, self._show)
            else:
                points = OFFER_WHILE_LOADING if step.stones else [self._choose(board, None, budget)]
        if engine and step.choices:
            self.send(f"MESSAGE {engine.report()}")
        if len(points) == 1:
            self._board = board.with_stone(points[0], True)
        return " ".join(map(str, points)) or "SWAP"

    def _move(self, board: Board) -> str:
        with self._thinking(board) as (engine, budget):
            point = self._choose(board, engine, budget)
        self._board = board.with_stone(point, True)
        return str(point)

    # What they share

    @property
    def _show(self) -> "Show":
        return (lambda line: self.send(f"MESSAGE {line}")) if self._limits.shows_detail else None

    def _started(self) -> Board:
        if self._board is None:
            raise InputError("START must come first")
        return self._board

    def _block(self) -> list[str]:
        """The lines up to DONE."""
        lines = []
        while (line := self.next_part()) and line.upper() not in ("DONE", "END"):
            lines.append(line)
        if not line or line.upper() == "END":
            self.stop()
            raise InputError("the list of stones must end with DONE")
        return lines

    def _choose(self, board: Board, engine: "GomokuEngine | None", budget: MoveBudget) -> Point:
        if not board.empty_cells:
            raise InputError("the board is full")
        if engine is None:
            self.send("MESSAGE the engine is still loading, so this move is rule-based")
            return board.quick_move(self._limits.rule, budget.blocked)
        point = engine.move(board, budget, self._show)
        self.send(f"MESSAGE {engine.report()}")
        return point

    @contextmanager
    def _thinking(self, board: Board) -> "Iterator[tuple[GomokuEngine | None, MoveBudget]]":
        """The engine is None if it cannot be loaded in time for this move."""
        self._limits.check()
        self.ignore_interrupts_so_far()  # so that a script's last line does not hurry all its moves
        started, loading = self.received_at, self._load(board)
        allowed = self._limits.allowance(board.empty_cells)
        patience = started + allowed[0] - LOADING_MARGIN_SECONDS if allowed else math.inf
        while not loading.done() and time.perf_counter() < patience and not self.interrupted():
            time.sleep(POLL_SECONDS)
        simulations = self._limits.simulations
        deadlines = allowed and (started + allowed[0], started + allowed[1])
        if not allowed and simulations == MAX_SIMULATIONS:
            deadlines = (end := time.perf_counter() + self._settings.max_time, end)
        try:
            engine = loading.result() if loading.done() else None
            budget = MoveBudget(simulations, deadlines, self.interrupted)
            yield engine, budget._replace(blocked=self._blocked)
        finally:
            self._limits.charge(time.perf_counter() - started)

    def _load(self, board: Board) -> "Future[GomokuEngine]":
        """A new rule, size or memory limit needs a new engine."""
        game, size = self._limits.rule.game, f"{board.width}x{board.height}"
        settings = replace(self._settings, max_memory=self._limits.tree_bytes, max_time=0)
        settings = replace(settings, num_threads=self._limits.threads or settings.num_threads)
        self._wanted = key = game, size, settings

        def make() -> "GomokuEngine":
            from .engine import GomokuEngine

            return GomokuEngine(game, size, self._model, settings, lambda: self._wanted == key)

        return self.load(make, key)


def _trimmed(line: str) -> str:
    """One that is too long must stay so."""
    return line if len(line) > LONGEST_LINE else line.strip("\ufeff\x00").strip()


def _point(text: str) -> Point:
    return Point(*numbers_in(text, "X,Y"))
