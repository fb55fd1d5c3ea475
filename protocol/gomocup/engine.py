"""The part of the Gomocup brain that needs JAX: it turns a list of stones into a move."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ...engine.errors import IllegalMoveError, InputError
from ...engine.games import BLACK, WHITE, Game, make_game
from ...engine.play.chooser import Decision
from ...engine.play.live_game import LiveGame
from ...engine.play.opening_rules import SWAP2, Step
from ...engine.play.session import Session
from ...engine.position import Move, Position
from ...engine.search.report import Report
from ...engine.search.searcher import Control
from ...engine.settings import Settings
from ...engine.support.memory import release_compilers
from ...models.catalogue import load_evaluator
from .board import Board, Point
from .limits import MoveBudget

Show = Callable[[str], None] | None  # gets Yixin-Board's live messages


class GomokuEngine:
    """Plays one rule on one size of board, and keeps its tree from move to move."""

    def __init__(
        self,
        game: str,
        size: str,
        model: str | None,
        settings: Settings,
        is_wanted: Callable[[], bool],
    ) -> None:
        board = make_game(game, size)
        self._session = Session(board, load_evaluator(model, board), settings)
        self._start = Position.start(board)
        # This compiles what replaying a board needs.
        self._start.set_up([Move(BLACK, 0), Move(WHITE, 1)]).play(2).with_turn(BLACK)
        _ = self._start.forbidden_actions
        # Most managers name the rule only after START, when freestyle has begun to load.
        if is_wanted():
            self._session.prepare_search()
        release_compilers()  # loading stored programs leaves some of them resident too

    def move(self, board: Board, budget: MoveBudget, show: Show) -> Point:
        if (position := self._position(board)).is_over:
            if position.game.winning_line(position.state):
                raise InputError("the game is over")
            return board.empty_points()[0]  # only forbidden points are left
        action = self._decide(position, budget, show)
        assert isinstance(action, int)  # it neither resigns nor swaps
        return _point_of(position.game, action)

    def swap2(self, board: Board, budget: MoveBudget, show: Show) -> list[Point]:
        """The stones that it places before the turn passes: none if it swaps."""
        game = self._session.game
        live = LiveGame.start(game)
        live.opening_rule = SWAP2
        for point in board.stones:
            if live.can_swap:
                live.play("add-two")
            live.play(_action_of(game, point))
        first = step = live.opening_step
        while first and step and step.player == first.player:
            live.play(self._decide(live.position, budget, show, step))
            step = live.opening_step
        return [_point_of(game, move.action) for move in live.position.moves[len(board.stones) :]]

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

    def _decide(
        self, position: Position, budget: MoveBudget, show: Show, step: Step | None = None
    ) -> Decision:
        game, watch = position.game, show and partial(_show_live, show)
        blocked = [a for a in position.legal_actions if _point_of(game, a) in budget.blocked]
        control = Control(budget.interrupted, watch, deadlines=budget.deadlines, excluded=blocked)
        limits = {"max_simulations": budget.simulations, "early_stop": budget.stops_early}
        return self._session.decide(position, control, None, step, **limits)

    def _position(self, board: Board) -> Position:
        game, own = self._session.game, BLACK if board.is_black else WHITE
        moves = [
            Move(own if is_own else 1 - own, _action_of(game, point))
            for point, is_own in board.stones.items()
        ]
        with suppress(IllegalMoveError):
            self._session.live.follow(moves)
            if not (position := self._session.live.position).is_over:
                return position.with_turn(own)
        # Stones may come in any order, which can pass through a five or a foul. And if the opponent
        # has really fouled, it is for the manager to end the game.
        return self._start.set_up(moves).with_turn(own)


def _show_live(show: Callable[[str], None], report: Report) -> None:
    game = report.position.game
    show(f"REALTIME BEST {_point_of(game, report.best.action)}")
    show(f"REALTIME VAL {round(1000 * report.value)}")
    show(f"REALTIME PV {' '.join(report.line_text(report.best.line))}")
    for move in report.candidates:
        if move.is_proven and move.value < 0:
            show(f"REALTIME LOSE {_point_of(game, move.action)}")


def _action_of(game: Game, point: Point) -> int:
    return point.y * game.width + point.x


def _point_of(game: Game, action: int) -> Point:
    return Point(action % game.width, action // game.width)
