"""Reviews games: searches all their positions, and finds the moves that cost most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ..engine.games import Game, colour_sign
from ..engine.play.live_game import LiveGame
from ..engine.play.session import Session
from ..engine.play.verdict import final_verdict
from ..engine.position import Position
from ..engine.records.record import GameRecord
from ..engine.search.batching import side_by_side
from ..engine.search.evaluators import Evaluator
from ..engine.search.searcher import Control
from ..engine.settings import Settings

LONGEST_VARIATION = 8


class Finding(NamedTuple):
    """What the search made of one position."""

    black_win_rate: float
    best_line: tuple[int, ...] = ()  # empty once the game is over


class Mistake(NamedTuple):
    turn: int  # counted from 0
    before: float  # the mover's win rate with the best move
    after: float  # and with the move that was made

    @property
    def loss(self) -> float:
        return self.before - self.after


@dataclass(frozen=True, eq=False)
class Review:
    record: GameRecord
    line: LiveGame
    findings: Sequence[Finding]  # for each of the line's positions

    @property
    def black_win_rates(self) -> list[float]:
        return [finding.black_win_rate for finding in self.findings]

    def mistakes(self, least_loss: float) -> list[Mistake]:
        """The largest first."""
        found = []
        for turn, (colour, action) in enumerate(self.line.turns):
            if self._is_judged(turn) and action not in self.findings[turn].best_line[:1]:
                rates = (finding.black_win_rate for finding in self.findings[turn : turn + 2])
                found.append(Mistake(turn, *(abs(colour - rate) for rate in rates)))
        return sorted((m for m in found if m.loss >= least_loss), key=lambda m: -m.loss)

    def better_line(self, turn: int) -> list[Position]:
        """The position that this turn was made in, then those of the search's best line."""
        positions = [self.line.positions[turn]]
        for action in self.findings[turn].best_line:
            positions.append(positions[-1].play(action))
        return positions

    def better_words(self, turn: int) -> list[str]:
        positions, actions = self.better_line(turn), self.findings[turn].best_line
        return [position.format(a) for position, a in zip(positions, actions, strict=False)]

    def _is_judged(self, turn: int) -> bool:
        """The search knows no swap rule, under which an opening is weak on purpose."""
        action, position = self.line.turns[turn].action, self.line.positions[turn]
        if isinstance(action, str) or position.is_over:
            return False
        invites_swap = bool(self.line.swap) or position.game.colour_swapped(action) is not None
        return bool(position.ply) or not invites_swap


class Reviewer:
    """Searches positions of one board as the engine does in play, with the solver and kept tree."""

    def __init__(self, game: Game, evaluator: Evaluator, simulations: int, seed: int = 0) -> None:
        settings = Settings(simulations, max_time=0, early_stop=False, seed=seed)
        self._evaluator, self._new_session = evaluator, partial(Session, game, evaluator, settings)
        self._idle = [self._new_session()]
        self._idle[0].prepare_search()  # now, so that it does not distort the time left

    def findings(self, positions: Sequence[Position]) -> Iterator[Finding]:
        """One for each position, in order."""
        return side_by_side(self._evaluator, (partial(self._finding, each) for each in positions))

    def _finding(self, position: Position) -> Finding:
        if position.is_over:
            return Finding((1 + final_verdict(position, lambda: self._evaluator).black_value) / 2)
        try:
            session = self._idle.pop()
        except IndexError:
            session = self._new_session()
        # Reopened, or a second pass would look like a win with the dead stones counted.
        report = session.analyse(position.reopened(), Control())
        self._idle.append(session)
        line = report.best.line[:LONGEST_VARIATION]
        rate = (1 + colour_sign(position.to_play) * report.steady_value) / 2
        return Finding(rate, line[: len(report.line_text(line))])
