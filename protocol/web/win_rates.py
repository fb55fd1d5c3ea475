"""The graph of a line on the page, and its mistakes. They are judged as in a review."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ...engine.analysis.costs import Assessment, Cost, Finding, Threshold, finding_of
from ...engine.games.pieces import PieceGame
from ...engine.position import Position
from ...engine.search.report import Report
from .views import SWAP_VIEW, View, move_view

MISTAKE = Threshold(win_rate=0.15)  # less may be the noise of a short search
SURE_SIMULATIONS = 1000  # a search this long needs no second look


class WinRates:
    """A longer search of a position replaces a shorter one."""

    def __init__(self) -> None:
        self._searched: dict[object, tuple[int, Finding]] = {}
        self._checked: dict[object, Finding] = {}

    def finding(self, network: str, position: Position) -> Finding | None:
        return self._searched.get(key_of(network, position), (0, None))[1]

    def note(self, network: str, report: Report) -> None:
        key = key_of(network, report.position)
        if report.simulations >= self._searched.get(key, (0, None))[0]:
            is_sure = report.simulations >= SURE_SIMULATIONS
            self._searched[key] = (
                report.simulations,
                finding_of(report)._replace(is_checked=is_sure),
            )

    def note_second_look(self, network: str, position: Position, found: Finding) -> None:
        self._checked[key_of(network, position)] = found

    def doubts(self, network: str, line: Sequence[Position], swap_rule: bool) -> list[Position]:
        """Those after which a move looks like a mistake, and needs a second look."""
        assessment = self._assessment(network, line, _offers_swap(line, swap_rule))
        return [line[turn] for turn in assessment.doubts(MISTAKE)]

    def along(self, network: str, line: Sequence[Position], swap_rule: bool) -> View:
        """Black's win rate and lead at each position, and what the move that led to it cost."""
        offers_swap = _offers_swap(line, swap_rule)
        findings = [self.finding(network, position) for position in line]
        rates = [each and round(each.black_win_rate, 4) for each in findings]
        assessment = self._assessment(network, line, offers_swap)
        doubts, mistakes = assessment.doubts(MISTAKE), []
        if offers_swap:
            mistakes += _swap_mistakes(line, findings)
            rates[0] = rates[0] and 0.5
            if len(line) > 1 and (rate := rates[1]) is not None:
                trades_sides = len(line) > 2 and line[2].moves == line[1].moves
                rates[1] = (max if trades_sides else min)(rate, round(1 - rate, 4))
        for turn, cost in enumerate(assessment.costs):
            found = assessment.findings[turn]
            if cost and found and found.best_line and turn not in doubts:
                mistakes += _mistake(turn + 1, cost, line[turn], found.best_line[0])
        is_known = all(each or at.is_over for each, at in zip(findings, line, strict=True))
        view = {"rates": rates, "mistakes": mistakes, "isJudged": is_known and not doubts}
        leads = [_rounded(each and each.black_lead) for each in findings]
        has_points = any(lead is not None for lead in leads) or not any(findings)
        if not (line[0].game.territory and has_points):
            return view
        losses = (_rounded(cost and cost.points) for cost in assessment.costs)
        return view | {
            "leads": leads,
            "losses": [None, *(lost and max(lost, 0) for lost in losses)],
        }

    def _assessment(self, network: str, line: Sequence[Position], offers_swap: bool) -> Assessment:
        actions = [
            after.last_action
            if after.ply == before.ply + 1
            and turn >= 2 * offers_swap
            and after.moves[:-1] == before.moves
            else None
            for turn, (before, after) in enumerate(pairwise(line))
        ]
        return Assessment(line, actions, [self._surest(network, position) for position in line])

    def _surest(self, network: str, position: Position) -> Finding | None:
        if position.is_over and not position.game.territory:
            return Finding((1 + position.black_value) / 2)
        if (found := self.finding(network, position)) and not found.is_checked:
            return self._checked.get(key_of(network, position), found)
        return found


def _offers_swap(line: Sequence[Position], swap_rule: bool) -> bool:
    return swap_rule and line[0].is_opening and all(each.answers_opening for each in line[1:2])


def _swap_mistakes(line: Sequence[Position], findings: Sequence[Finding | None]) -> Iterator[View]:
    """A lopsided opening, and a wrong answer to it."""
    empty, opened, answered = [*findings, None, None][:3]
    if not (opened and opened.best_line):
        return
    rate, reply = opened.black_win_rate, opened.best_line[0]
    if empty:
        yield from _mistake(1, Cost(0.5, min(rate, 1 - rate)), line[0], empty.best_line[0])
    if len(line) < 3:
        return
    if line[2].ply == 1:
        after = rate
    elif found := opened if line[2].last_action == reply else answered:
        after = 1 - found.black_win_rate
    else:
        return
    yield from _mistake(2, Cost(max(rate, 1 - rate), after), line[1], None if rate > 0.5 else reply)


def _mistake(turn: int, cost: Cost, position: Position, better: int | None) -> list[View]:
    """None is the swap."""
    if not MISTAKE.is_mistake(cost):
        return []
    view = SWAP_VIEW if better is None else move_view(position, better)
    return [{"turn": turn, **cost._asdict(), "better": view}]


def _rounded(points: float | None) -> float | None:
    return points and round(points, 1)


def key_of(network: str, position: Position) -> object:
    terms = (position.game, position.komi, position.rules)
    if isinstance(position.game, PieceGame):  # it may have begun from any position
        terms += (position.state.keys[0].item(),)
    return hash((network, *terms, position.trail.digest, position.to_play))
