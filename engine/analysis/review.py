"""Reviews games: searches all their positions, and finds the moves that cost most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from ..games import BLACK, WHITE, Game, colour_sign
from ..play.live_game import LiveGame
from ..play.opening_rules import SWAP_RULE
from ..play.session import Session
from ..play.verdict import final_verdict
from ..position import Position
from ..records.record import GameRecord
from ..records.tree import SWAPS, Turn
from ..search.batching import side_by_side
from ..search.evaluators import Evaluator
from ..search.fitting import with_fitting_tree
from ..search.searcher import Control
from ..settings import Settings

LONGEST_VARIATION = 8


class Finding(NamedTuple):
    """What the search made of one position."""

    black_win_rate: float
    best_line: tuple[int, ...] = ()  # empty once the game is over
    plies_to_end: int = 0  # of a proven win; below zero if it is White's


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

    @cached_property
    def turns(self) -> list[Turn]:
        return self.line.turns

    @cached_property
    def positions(self) -> list[Position]:
        return self.line.positions

    @property
    def sides(self) -> list[str]:
        """What people call the first player and the second."""
        return [name.capitalize() for name in self.line.game.colour_names]

    @property
    def offers_swap(self) -> bool:
        """The game opens with a move of Black's that White may take over."""
        opens = [move.colour for position in self.positions[1:2] for move in position.moves]
        is_open = opens == [BLACK] and not self.positions[0].ply and not self.positions[1].is_over
        return self.line.opening_rule == SWAP_RULE and is_open

    @cached_property
    def black_win_rates(self) -> list[float]:
        """Under the swap rule the second player takes the better side of any opening."""
        rates = [finding.black_win_rate for finding in self.findings]
        if self.offers_swap:
            ends_as_black = max if self.line.swap == "sides" else min
            rates[:2] = [0.5, ends_as_black(rates[1], 1 - rates[1])]
        return rates

    def mistakes(self, least_loss: float) -> list[Mistake]:
        """The largest first."""
        found = filter(None, map(self._judged, range(len(self.turns))))
        return sorted((m for m in found if m.loss >= least_loss), key=lambda m: -m.loss)

    def better_line(self, turn: int) -> Iterator[tuple[Turn, str]]:
        """The search's choice in place of this turn, and what follows, with their names. There is
        none for an opening under the swap rule, where the strongest move is no good one."""
        position = self.positions[turn]
        if turn == 1 and self.offers_swap and self.findings[1].black_win_rate > 0.5:
            moves_stone = position.game.colour_swapped(0) is not None
            yield Turn(WHITE, "swap-pieces" if moves_stone else "swap-sides"), "swap"
        elif turn or not self.offers_swap:
            for action in self.findings[turn].best_line:
                yield Turn(position.to_play, action), position.format(action)
                position = position.play(action, as_recorded=True)

    def better_words(self, turn: int) -> list[str]:
        return [word for _, word in self.better_line(turn)]

    def _judged(self, turn: int) -> Mistake | None:
        (colour, action), (found, *later) = self.turns[turn], self.findings[turn : turn + 2]
        before, after = (abs(colour - each.black_win_rate) for each in (found, *later))
        is_best = action in found.best_line[:1]
        if self.offers_swap and turn == 0:
            return Mistake(turn, 0.5, min(after, 1 - after))
        if self.offers_swap and turn == 1:
            after = 1 - before if action in SWAPS else before if is_best else after
            return Mistake(turn, max(before, 1 - before), after)
        is_judged = not (is_best or action in SWAPS or self.positions[turn].is_over)
        return Mistake(turn, before, after) if is_judged else None


class Reviewer:
    """Searches positions of one board as the engine does in play, with the solver and kept tree."""

    def __init__(self, game: Game, evaluator: Evaluator, simulations: int, seed: int = 0) -> None:
        settings = Settings(simulations, max_time=0, early_stop=False, seed=seed)
        settings = with_fitting_tree(game, settings)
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
        sign = colour_sign(position.to_play)
        rate = (1 + sign * report.steady_value) / 2
        return Finding(rate, line[: len(report.line_text(line))], sign * report.plies_to_end)
