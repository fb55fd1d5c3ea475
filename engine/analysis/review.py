"""Reviews games: searches all their positions, and finds the moves that cost most."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..games import BLACK, WHITE, Game
from ..play.live_game import LiveGame
from ..play.opening_rules import SWAP_RULE
from ..play.session import Session
from ..play.verdict import Verdict, final_verdict
from ..position import Position
from ..records.record import GameRecord
from ..records.tree import SWAPS, Turn
from ..scoring.territory import judge_territory
from ..search.batching import side_by_side
from ..search.evaluators import Evaluator
from ..search.fitting import with_fitting_tree
from ..search.report import Report
from ..search.searcher import Control
from ..settings import Settings
from .costs import Assessment, Cost, Finding, Mistake, Threshold, first_look, second_look, worst_of


class LastBoard(NamedTuple):
    """Of a game of territory."""

    ownership: np.ndarray  # [height, width], from -1 for White's points to 1 for Black's
    verdict: Verdict | None = None  # if the game was played to its end


@dataclass(frozen=True, eq=False)
class Review:
    record: GameRecord
    line: LiveGame
    searched: Sequence[Finding]  # for each of the line's positions
    last_board: LastBoard | None = None

    @cached_property
    def turns(self) -> list[Turn]:
        return self.line.turns

    @cached_property
    def positions(self) -> list[Position]:
        return self.line.positions

    @cached_property
    def words(self) -> list[str]:
        return self.line.words()

    @property
    def sides(self) -> list[str]:
        """What people call the first player and the second."""
        return [name.capitalize() for name in self.line.game.colour_names]

    @property
    def verdict(self) -> Verdict | None:
        """Where the file states no result, the record's takes all stones to be alive."""
        count, is_stated = (
            self.last_board and self.last_board.verdict,
            self.line.tree.result.black_value is not None,
        )
        return count if count and not is_stated else Verdict.of_record(self.record)

    @cached_property
    def offers_swap(self) -> bool:
        """The game opens with a move of Black's that White may take over."""
        opens = [move.colour for position in self.positions[1:2] for move in position.moves]
        is_open = opens == [BLACK] and not self.positions[0].ply and not self.positions[1].is_over
        return self.line.opening_rule == SWAP_RULE and is_open

    @cached_property
    def assessment(self) -> Assessment:
        """Of the moves that have a best one to be compared with."""
        actions = [
            None if action in SWAPS or (self.offers_swap and not turn) else action
            for turn, (_, action) in enumerate(self.turns)
        ]
        return Assessment(self.positions, actions, self.searched)

    @cached_property
    def findings(self) -> list[Finding]:
        """A game that was counted ends with its count."""
        findings = [each for each in self.assessment.findings if each]
        if self.last_board and (count := self.last_board.verdict):
            findings[-1] = Finding((1 + count.black_value) / 2, black_lead=count.margin)
        return findings

    @cached_property
    def black_win_rates(self) -> list[float]:
        """Under the swap rule the second player takes the better side of any opening."""
        rates = [finding.black_win_rate for finding in self.findings]
        if self.offers_swap:
            ends_as_black = max if self.line.swap == "sides" else min
            rates[:2] = [0.5, ends_as_black(rates[1], 1 - rates[1])]
        return rates

    @cached_property
    def black_leads(self) -> list[float] | None:
        leads = [each.black_lead for each in self.findings if each.black_lead is not None]
        return leads if len(leads) == len(self.findings) else None

    @cached_property
    def costs(self) -> list[Cost | None]:
        """For each turn."""
        costs = list(self.assessment.costs)
        if self.offers_swap:
            opening = self.findings[1].black_win_rate
            costs[0] = Cost(0.5, min(opening, 1 - opening))
            if len(costs) > 1 and (costs[1] or self.turns[1].action in SWAPS):
                costs[1] = Cost(max(opening, 1 - opening), costs[1].after if costs[1] else opening)
        return costs

    def worst_moves(self, threshold: Threshold) -> list[Mistake]:
        return worst_of(self.costs, threshold)

    def better_line(self, turn: int) -> Iterator[tuple[Turn, str]]:
        """The search's choice in place of this turn, and what follows, with their names. There is
        none for an opening under the swap rule, where the strongest move is no good one."""
        position = self.positions[turn]
        if turn == 1 and self.offers_swap and self.findings[1].black_win_rate > 0.5:
            moves_stone = position.game.colour_swapped(0) is not None
            yield Turn(WHITE, "swap-pieces" if moves_stone else "swap-sides"), "swap"
        elif turn or not self.offers_swap:
            for action in self.findings[turn].best_line:
                position = position.reopened() if position.is_over else position
                yield Turn(position.to_play, action), position.format(action)
                position = position.play(action, as_recorded=True)

    def better_words(self, turn: int) -> list[str]:
        return [word for _, word in self.better_line(turn)]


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

    def review(
        self,
        record: GameRecord,
        line: LiveGame,
        findings: Sequence[Finding],
        threshold: Threshold,
        tell: Callable[[int, Finding], None] = lambda *_: None,
    ) -> Review:
        """Takes a second look wherever the line's `findings` leave a doubt, and tells of each."""
        review = Review(record, line, findings, self._last_board(line.position))
        while doubts := review.assessment.doubts(threshold):
            findings = list(findings)
            looks = [
                partial(second_look, self._search, review.positions[turn], findings[turn])
                for turn in doubts
            ]
            for turn, found in zip(doubts, side_by_side(self._evaluator, looks), strict=True):
                findings[turn] = found
                tell(turn, found)
            review = Review(record, line, findings, review.last_board)
        return review

    def _last_board(self, position: Position) -> LastBoard | None:
        if not position.game.territory:
            return None
        if position.is_over:
            verdict = final_verdict(position, lambda: self._evaluator)
            assert verdict.owners is not None
            return LastBoard(verdict.owners, verdict)
        return LastBoard(judge_territory(position, self._evaluator).ownership)

    def _finding(self, position: Position) -> Finding:
        return first_look(self._search, position)

    def _search(self, position: Position) -> Report:
        try:
            session = self._idle.pop()
        except IndexError:
            session = self._new_session()
        report = session.analyse(position, Control())
        self._idle.append(session)
        return report
