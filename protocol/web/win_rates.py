"""The graph of a line on the page, and its mistakes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...engine.games import colour_sign
from ...engine.position import Position
from ...engine.search.report import Report
from .views import SWAP_VIEW, View, move_view

MISTAKE = 0.15  # of win rate; less may be the noise of a short search


class _Finding(NamedTuple):
    simulations: int = 0
    rate: float | None = None  # Black's, if there is no swap
    best: int | None = None


class WinRates:
    """A longer search of a position replaces a shorter one."""

    def __init__(self) -> None:
        self._known: dict[object, _Finding] = {}

    def knows(self, network: str, position: Position) -> bool:
        return key_of(network, position) in self._known

    def note(self, network: str, report: Report) -> None:
        position, value = report.position, report.steady_value
        rate = round((1 + colour_sign(position.to_play) * value) / 2, 4)
        key = key_of(network, position)
        if report.simulations >= self._known.get(key, _Finding()).simulations:
            self._known[key] = _Finding(report.simulations, rate, report.best.action)

    def along(self, network: str, line: Sequence[Position], swap_rule: bool) -> View:
        """Black's win rate at each position, and the moves that cost their player most."""
        findings = [self._known.get(key_of(network, position), _Finding()) for position in line]
        rates, mistakes = [finding.rate for finding in findings], []
        swap_rule = swap_rule and line[0].is_opening and all(p.answers_opening for p in line[1:2])
        if swap_rule:
            mistakes += _swap_mistakes(line, findings)
            rates[0] = rates[0] and 0.5
            if len(line) > 1 and (rate := rates[1]) is not None:
                trades_sides = len(line) > 2 and line[2].moves == line[1].moves
                rates[1] = (max if trades_sides else min)(rate, round(1 - rate, 4))
        for turn, (position, after) in enumerate(pairwise(line), 1):
            best, pair = findings[turn - 1].best, rates[turn - 1 : turn + 1]
            is_plain = after.ply == position.ply + 1 and after.moves[:-1] == position.moves
            is_judged = is_plain and turn > 2 * swap_rule and best != after.last_action
            if best is not None and is_judged:
                own = [abs(position.to_play - rate) for rate in pair if rate is not None]
                if len(own) == 2:
                    mistakes += _mistake(turn, own[0], own[1], move_view(position, best))
        return {"rates": rates, "mistakes": mistakes}


def _swap_mistakes(line: Sequence[Position], findings: Sequence[_Finding]) -> Iterator[View]:
    """A lopsided opening, and a wrong answer to it."""
    if len(line) < 2 or (rate := findings[1].rate) is None:
        return
    if findings[0].best is not None:
        yield from _mistake(1, 0.5, min(rate, 1 - rate), move_view(line[0], findings[0].best))
    if len(line) > 2 and (reply := findings[1].best) is not None:
        better = SWAP_VIEW if rate > 0.5 else move_view(line[1], reply)
        black_after = rate if line[2].last_action == reply else findings[2].rate
        if line[2].ply == 1:
            yield from _mistake(2, max(rate, 1 - rate), rate, better)
        elif black_after is not None:
            yield from _mistake(2, max(rate, 1 - rate), 1 - black_after, better)


def _mistake(turn: int, before: float, after: float, better: View) -> list[View]:
    view = {"turn": turn, "before": before, "after": after, "better": better}
    return [view] if before - after >= MISTAKE else []


def key_of(network: str, position: Position) -> object:
    terms = (position.game, position.komi, position.rules)
    return hash((network, *terms, position.trail.digest, position.to_play))
