"""The part of the Gomocup brain that needs JAX: it turns a list of stones into a move."""

import itertools
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ...engine.errors import InputError
from ...engine.games import BLACK, WHITE, Game, make_game
from ...engine.play.session import Session
from ...engine.position import Move, Position
from ...engine.search.report import Report
from ...engine.search.searcher import Control
from ...engine.settings import Settings
from ...models.catalogue import load_evaluator
from .board import Board, Point
from .limits import MoveBudget

ORDERS_TRIED = 200
OPENINGS_COMPARED = 6
OPENING_SPREAD = 2  # cells from the first stone


class GomokuEngine:
    """Plays one rule on one size of board, and keeps its tree from move to move."""

    def __init__(self, game: str, size: str, model: str | None, settings: Settings) -> None:
        board = make_game(game, size)
        self._session = Session(board, load_evaluator(model, board), settings)
        self._random = random.Random(settings.seed)
        self._start = Position.start(board)
        self._start.with_turn(WHITE).play(0)  # compiles what replaying a board needs
        self._session.prepare_search()

    def move(self, board: Board, budget: MoveBudget, show: Callable[[str], None] | None) -> Point:
        """`show` gets Yixin-Board's live messages."""
        position = self._position(board)
        if position.is_over:
            raise InputError("the game is over")
        self._session.configure({"max_simulations": budget.simulations})
        game, watch = position.game, show and partial(_show_live, show)
        blocked = [a for a in position.legal_actions if _point_of(game, a) in budget.blocked]
        control = replace(_control(budget), watch=watch, excluded=blocked)
        action = self._session.decide(position, control, early_stop=budget.stops_early)
        assert isinstance(action, int)  # it neither resigns nor swaps
        return _point_of(game, action)

    def report(self) -> str:
        """One line on the last search, with the protocol's coordinates."""
        if (report := self._session.last_report) is None:
            return "no search"
        points = (_point_of(report.position.game, action) for action in report.best.line)
        return (
            f"{report.simulations} simulations in {report.seconds:.2f} s,"
            f" win rate {(report.value + 1) / 2:.1%}, best line {' '.join(map(str, points))}"
        )

    def best_moves(self, count: int) -> list[str]:
        """A line on each, from the last search."""
        if (report := self._session.last_report) is None:
            return []
        moves = [move for move in report.candidates if move.visits][: max(count, 1)]
        return [
            f"({rank}) win rate {(move.value + 1) / 2:.1%}, {move.visits} visits,"
            f" {' '.join(report.line_text(move.line))}"
            for rank, move in enumerate(moves, 1)
        ]

    @property
    def is_behind(self) -> bool:
        """In the position of the last move."""
        return self._session.last_report is not None and self._session.last_report.value < 0

    def even_opening(self, budget: MoveBudget) -> list[Point]:
        """For Swap2: of a few random openings of three stones, the one that searches most even."""
        game, imbalances = self._session.game, {}
        for left in range(OPENINGS_COMPARED, 0, -1):
            cells = self._random_opening(game)
            position = self._start.play(cells[0]).play(cells[1]).play(cells[2])
            control = _control(budget, share=1 / left)
            report = self._session.search(position, control, max_simulations=budget.simulations)
            imbalances[tuple(cells)] = abs(report.value)
        return [_point_of(game, cell) for cell in min(imbalances, key=imbalances.__getitem__)]

    def _random_opening(self, game: Game) -> list[int]:
        spans = []
        for side in (game.height, game.width):
            middle = self._random.randrange(side)
            spans.append(
                range(max(middle - OPENING_SPREAD, 0), min(middle + OPENING_SPREAD + 1, side))
            )
        cells = [row * game.width + column for row, column in itertools.product(*spans)]
        return self._random.sample(cells, 3)

    def _position(self, board: Board) -> Position:
        """No command names colours: with as many stones as the opponent, the brain is Black."""
        own_count, game = sum(board.stones.values()), self._session.game
        own = BLACK if 2 * own_count >= len(board.stones) else WHITE
        moves = [
            Move(own if is_own else 1 - own, point.y * game.width + point.x)
            for point, is_own in board.stones.items()
        ]
        position = self._replayed(moves)
        # Stones may come in any order, in which a row of six can pass through exactly five.
        for _ in range(ORDERS_TRIED):
            if not position.black_value or game.winning_line(position.state):
                break
            position = self._replayed(self._random.sample(moves, len(moves)))
        return position.with_turn(own)

    def _replayed(self, moves: Sequence[Move]) -> Position:
        self._session.live.follow(moves)
        return self._session.live.position


def _show_live(show: Callable[[str], None], report: Report) -> None:
    game = report.position.game
    show(f"REALTIME BEST {_point_of(game, report.best.action)}")
    show(f"REALTIME VAL {round(1000 * report.value)}")
    show(f"REALTIME PV {' '.join(report.line_text(report.best.line))}")
    for move in report.candidates:
        if move.is_proven and move.value < 0:
            show(f"REALTIME LOSE {_point_of(game, move.action)}")


def _control(budget: MoveBudget, share: float = 1.0) -> Control:
    """For this share of the time that is left."""
    if budget.deadlines is None:
        return Control(budget.interrupted)
    now = time.perf_counter()
    usual, hard = (now + share * (deadline - now) for deadline in budget.deadlines)
    return Control(budget.interrupted, deadlines=(usual, hard if share == 1 else usual))


def _point_of(game: Game, action: int) -> Point:
    return Point(action % game.width, action // game.width)
