"""What each move of a game cost its player, from the searches of the positions around it."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from ..games import BLACK, WHITE, colour_sign
from ..games.pieces import PieceGame
from ..position import Position
from ..search.report import Report

LONGEST_VARIATION = 8
WORST_MOVES = 5
INACCURACY = 0.5  # its least loss, as a share of a mistake's
PHASES = ("opening", "middle", "end")
PHASE_ENDS = (0.14, 0.4)  # in moves, as shares of the board's cells: KaTrain's
PIECE_PHASE_ENDS = (20, 80)  # in moves of either side, where the board does not fill up

Search = Callable[[Position], Report]


class Finding(NamedTuple):
    """What the search made of one position."""

    black_win_rate: float
    best_line: tuple[int, ...] = ()  # empty once the game is over
    plies_to_end: int = 0  # of a proven win; below zero if it is White's
    black_lead: float | None = None  # in points, if the evaluator predicts the score
    is_checked: bool = False  # the figures are from a search of the best move alone

    def a_move_earlier(self, action: int) -> "Finding":
        """Of the position from which that move leads here, if it is the best."""
        plies = self.plies_to_end
        return self._replace(
            best_line=(action, *self.best_line)[:LONGEST_VARIATION],
            plies_to_end=plies + (plies > 0) - (plies < 0),
            is_checked=True,
        )


class Cost(NamedTuple):
    before: float  # the mover's win rate with the best move
    after: float  # and with the move that was made
    points: float | None = None  # that it lost; below zero if the search had underrated it

    @property
    def loss(self) -> float:
        return self.before - self.after


class Threshold(NamedTuple):
    """The least loss of a mistake. Points decide wherever there are any: a win rate hardly moves
    in a lopsided game, and leaps at half a point in a close one."""

    win_rate: float = 0.1
    points: float | None = 3.0

    def severity(self, cost: Cost) -> float:
        """As a multiple of the threshold."""
        if self.points is None or cost.points is None:
            return cost.loss / self.win_rate
        return cost.points / self.points

    def is_mistake(self, cost: Cost) -> bool:
        return self.severity(cost) >= 1

    def times(self, factor: float) -> "Threshold":
        return Threshold(factor * self.win_rate, self.points and factor * self.points)


class Mistake(NamedTuple):
    turn: int  # counted from 0
    cost: Cost


def worst_of(costs: Sequence[Cost | None], threshold: Threshold) -> list[Mistake]:
    """All mistakes, the largest first. Where points decide, inaccuracies fill up a short list."""
    moves = [Mistake(turn, cost) for turn, cost in enumerate(costs) if cost]
    moves.sort(key=lambda move: -threshold.severity(move.cost))
    return [
        move
        for rank, move in enumerate(moves)
        if threshold.is_mistake(move.cost)
        or (
            rank < WORST_MOVES
            and None not in (threshold.points, move.cost.points)
            and threshold.severity(move.cost) >= INACCURACY
        )
    ]


def finding_of(report: Report) -> Finding:
    sign, line = colour_sign(report.position.to_play), report.best.line[:LONGEST_VARIATION]
    lead = report.steady_lead
    return Finding(
        (1 + sign * report.steady_value) / 2,
        line[: len(report.line_text(line))],
        sign * report.plies_to_end,
        None if lead is None else sign * lead,
    )


def first_look(search: Search, position: Position) -> Finding:
    # Reopened, or a second pass would look like a win with the dead stones counted.
    if (position := position.reopened()).is_over:
        lead = position.margin if position.game.territory else None
        return Finding((1 + position.black_value) / 2, black_lead=lead)
    return finding_of(search(position))


def second_look(search: Search, position: Position, found: Finding) -> Finding:
    """Plays the best move, and searches on as was done after the move of the game. The two then
    stand side by side: from one root, with the same player to answer and the same effort."""
    best = found.best_line[0]
    return first_look(search, position.reopened().play(best, as_recorded=True)).a_move_earlier(best)


class Assessment:
    """Of a line of positions. An action of None is not judged, nor is a move next to a position
    with no finding yet. A word, such as a pass that the rules lack, is."""

    def __init__(
        self,
        positions: Sequence[Position],
        actions: Sequence[int | str | None],
        findings: Sequence[Finding | None],
    ) -> None:
        self._positions = positions
        self.findings = list(findings)
        self.costs: list[Cost | None] = [None] * len(actions)
        # Backwards, since what a second look finds also bears on the move before.
        for turn, action in reversed(list(enumerate(actions))):
            position, following = positions[turn : turn + 2]
            found, later = self.findings[turn : turn + 2]
            if not (found and later and action is not None and _leads(position, action, following)):
                continue
            cost = _cost(position.to_play, found, later)
            is_better = (cost.loss if cost.points is None else cost.points) < 0
            if found.is_checked and is_better and isinstance(action, int):
                found = self.findings[turn] = later.a_move_earlier(action)
            is_best = action in found.best_line[:1]
            self.costs[turn] = _cost(position.to_play, found, found) if is_best else cost

    def doubts(self, threshold: Threshold) -> list[int]:
        """The turns that would be listed, and need a `second_look` first. A search overrates its
        choice, which it took for having the best figures, so only a proof needs none."""
        found = ((turn, self.findings[turn]) for turn, _ in worst_of(self.costs, threshold))
        return sorted(
            turn
            for turn, each in found
            if each and each.best_line and not (each.is_checked or each.plies_to_end)
        )

    def mean_losses(self) -> list[dict[str, float | None]]:
        """For each colour, by phase and over "all" moves: in points if there are any, and None
        where it made no move. As in KaTrain, a move that seems to gain makes up for no other."""
        losses = {side: {phase: [] for phase in (*PHASES, "all")} for side in (BLACK, WHITE)}
        for position, cost in zip(self._positions, self.costs, strict=False):
            if cost:
                loss = max(cost.loss if cost.points is None else cost.points, 0.0)
                for phase in (phase_of(position), "all"):
                    losses[position.to_play][phase].append(loss)
        return [
            {phase: fmean(each) if each else None for phase, each in by_phase.items()}
            for by_phase in losses.values()
        ]


def phase_of(position: Position) -> str:
    """Of the move that is made there."""
    game = position.game
    ends = [share * game.width * game.height for share in PHASE_ENDS]
    ends = PIECE_PHASE_ENDS if isinstance(game, PieceGame) else ends
    return PHASES[sum(position.ply >= end for end in ends)]


def _leads(position: Position, action: int | str, following: Position) -> bool:
    """A record may go on after the end, or give a player two moves running, as handicap stones
    often are. The next position then says nothing of the move."""
    if position.is_over and (position := position.reopened()).is_over:
        return False
    if following.to_play != position.to_play or following.is_over or isinstance(action, str):
        return True
    return position.play(action, as_recorded=True).to_play == following.to_play


def _cost(colour: int, found: Finding, later: Finding) -> Cost:
    before, after = (abs(colour - each.black_win_rate) for each in (found, later))
    if found.black_lead is None or later.black_lead is None:
        return Cost(before, after)
    return Cost(before, after, colour_sign(colour) * (found.black_lead - later.black_lead))
