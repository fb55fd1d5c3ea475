"""What a search found, on the host."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..position import Position
from .descent import NO_ACTION
from .evaluators import Hints, check_finite
from .ownership import Ownership
from .raw_evaluation import RawEvaluation
from .scores import Scores
from .slices import Findings
from .tree import WIN_SCORE
from .visits import CONTENDER_SHARE


class Candidate(NamedTuple):
    action: int
    prior: float
    visits: int
    value: float  # for the side to move; exact if proven, 0 if unvisited
    share: float  # the chance of being sampled
    is_proven: bool
    line: tuple[int, ...]  # the best line, starting with this move
    line_visits: tuple[int, ...] = ()  # of the replies in it
    scores: Scores | None = None  # in a game of territory, once the move has been visited
    symmetry_of: int | None = None  # the equal move that was searched, and lends its figures
    draw: float = 0.0  # its chance, in a game of pieces; exact if proven, the root's if unvisited

    @property
    def utility(self) -> float:
        """What the search maximises."""
        return self.value + (self.scores.bonus if self.scores else 0)


@dataclass(frozen=True)
class Report:
    position: Position
    candidates: tuple[Candidate, ...]  # best first
    value: float  # for the side to move
    proof: float  # as in the tree, for the side to move
    simulations: int
    inherited: int  # simulations kept from earlier searches
    seconds: float
    evaluations: int = 0  # of the new simulations, those that needed the evaluator
    scores: Scores | None = None  # the mean over all simulations
    may_swap: bool = False
    deepest: int = 0  # plies to the tree's furthest node, if the caller `measures_depth`
    mean_value: float | None = None  # over all simulations, where `value` is the best move's
    ownership: Ownership | None = None  # if the caller `measures_ownership`, and there is any

    @property
    def swap_value(self) -> float | None:
        return -self.value if self.may_swap else None

    @property
    def value_with_swap(self) -> float:
        return abs(self.value) if self.may_swap else self.value

    @property
    def plies_to_end(self) -> int:
        """Of a proven win or, below zero, a proven loss. Otherwise 0."""
        return int(np.sign(self.proof) * WIN_SCORE - self.proof) if abs(self.proof) > 0 else 0

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    @property
    def rate(self) -> float:
        return (self.simulations - self.inherited) / max(self.seconds, 1e-9)

    @property
    def is_unstable(self) -> bool:
        """The leading move is not the best valued."""
        enough = max(CONTENDER_SHARE * self.best.visits, 1)
        return any(c.visits >= enough and c.value > self.best.value for c in self.candidates)

    @property
    def steady_value(self) -> float:
        """For comparing positions along a game, since it favours neither side to move.

        A node's mean includes the bad moves that its player tried. So the root's mean is too low,
        and the best move's, where the opponent tries them, too high by about as much.
        """
        if abs(self.value) == 1 or self.proof == 0 or self.best.is_proven:
            return self.value
        return self._steady(lambda move: move.value, self.value)

    @property
    def steady_lead(self) -> float | None:
        """As `steady_value`, in points."""
        if not (own := self.scores):
            return None
        return self._steady(lambda move: (move.scores or own).lead, own.lead)

    def _steady(self, figure: Callable[[Candidate], float], unsearched: float) -> float:
        if not self.best.visits:
            return unsearched
        tried = [move for move in self.candidates[1:] if move.visits and move.symmetry_of is None]
        moves = [self.best, *(move for move in tried if not (move.is_proven and move.value < 0))]
        mean = sum(move.visits * figure(move) for move in moves) / sum(m.visits for m in moves)
        return (figure(self.best) + mean) / 2

    def line_text(
        self, line: tuple[int, ...], name_of: Callable[[Position, int], str] = Position.format
    ) -> list[str]:
        position, words = self.position, []
        for action in line:
            if not position.is_legal(action):  # a repetition too old for the tree to know
                break
            words.append(name_of(position, action))
            position = position.play(action)
        return words

    def summary(self) -> str:
        verdict = f"win rate {(self.value + 1) / 2:.1%}"
        if not self.simulations:
            return f"the search is still compiling, so this is the network's move; {verdict}"
        if abs(self.proof) > 0:
            moves = abs(self.plies_to_end)
            verdict += f" (proven {'win' if self.proof > 0 else 'loss'} in {moves})"
        elif not np.isnan(self.proof):
            verdict += " (proven draw)"
        return (
            f"{self.simulations} simulations ({self.inherited} kept) in {self.seconds:.2f} s,"
            f" {self.rate:.0f}/s, {verdict}, best line {' '.join(self.line_text(self.best.line))}"
        )


def report_of(
    position: Position,
    found: Findings,
    move_select: str,
    inherited: int,
    seconds: float,
    hints: Hints,
) -> Report:
    edges, lines = found.edges, np.asarray(found.lines)
    check_finite(edges.node_value)
    ranks, is_proven = np.asarray(found.ranks), ~np.isnan(edges.proof)
    if move_select != "count":
        figure = {"value": found.values, "bound": found.bounds, "estimate": found.estimates}
        contends = edges.visits >= max(CONTENDER_SHARE * edges.visits.max(), 1)
        # Above the other unproven moves, whose ranks are below 1, and below proven wins.
        ranks = np.where(contends & (abs(ranks) <= 1), 3 + np.tanh(figure[move_select]), ranks)
    bonuses = np.zeros(len(ranks) + 1) if found.scores is None else found.scores[:, 0]
    if found.discounts is not None:
        bonuses = bonuses - found.discounts
    *values, own_value = hints.true_value(np.append(found.values, edges.node_value) - bonuses)
    values = np.where(is_proven, found.values, values)
    if found.proof > 0 and not np.any(edges.proof > 0):  # the rules left only winning moves
        values, is_proven = np.ones_like(values), np.ones_like(is_proven)
    values = values.tolist()
    firsts = np.asarray(found.representatives)
    actions = np.arange(len(ranks)) if edges.moves is None else np.asarray(edges.moves)
    copies = np.bincount(firsts, minlength=len(firsts) + 1)[actions]

    def scores_at(index: int) -> Scores | None:
        return None if found.scores is None else Scores(*found.scores[index].tolist())

    # As lists, since every other thread waits meanwhile and NumPy is slow with single numbers.
    stands_for = np.maximum(copies, 1)
    columns = (
        actions,
        edges.prior / stands_for,
        edges.visits,
        found.shares / stands_for,
        is_proven,
    )
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    lengths = (lines != NO_ACTION).sum(1).tolist()
    draws = [0.0] * len(rows) if found.draws is None else found.draws.tolist()

    def candidate(slot: int) -> Candidate:
        (action, prior, visits, share, is_exact), length = rows[slot], lengths[slot]
        if not (visits or length or is_exact):  # on a large board, nearly all
            return Candidate(
                action, prior, 0, values[slot], share, False, (action,), draw=draws[-1]
            )
        scores = scores_at(slot) if visits else None
        if scores and is_exact:
            scores = scores._replace(bonus=0.0)
        replies = lines[slot][lines[slot] != NO_ACTION].tolist() if length else []
        line_visits = tuple(found.line_visits[slot, :length].tolist()) if length else ()
        figures = (prior, visits, values[slot], share, is_exact)
        draw = draws[slot if visits else -1]
        if is_exact and found.draws is not None:
            draw = float(values[slot] == 0)
        return Candidate(action, *figures, (action, *replies), line_visits, scores, draw=draw)

    order = np.argsort(-ranks, kind="stable")
    candidates = tuple(map(candidate, order[ranks[order] > -np.inf].tolist()))
    if copies.max() > 1:
        symmetries = symmetries_within(position, firsts)
        candidates = tuple(each for move in candidates for each in _with_equals(move, symmetries))
    value = candidates[0].value if candidates[0].visits else float(own_value)
    return Report(
        position,
        candidates,
        value=value if np.isnan(found.proof) else float(np.sign(found.proof)),
        proof=float(found.proof),
        simulations=int(edges.node_visits[0]),
        inherited=inherited,
        seconds=seconds,
        evaluations=int(found.evaluations),
        scores=scores_at(-1),
        mean_value=float(own_value),
    )


def symmetries_within(position: Position, firsts: np.ndarray) -> np.ndarray:
    """Those that take every move to an equal one."""
    orders = position.game.symmetries()
    return orders[(firsts[orders] == firsts).all(1)]


def _with_equals(move: Candidate, symmetries: np.ndarray) -> list[Candidate]:
    found = {move.action: move}
    for line in symmetries[:, move.line].tolist():
        turned = move._replace(action=line[0], line=tuple(line), symmetry_of=move.action)
        found.setdefault(line[0], turned)
    return list(found.values())


def unsearched_report(position: Position, raw: RawEvaluation, moves: Collection[int]) -> Report:
    """These moves, in the network's order."""
    actions = sorted(moves, key=lambda action: -raw.priors[action])
    candidates = tuple(
        Candidate(
            action,
            float(raw.priors[action]),
            0,
            0.0,
            float(not rank),
            False,
            (action,),
            draw=raw.draw,
        )
        for rank, action in enumerate(actions)
    )
    return Report(position, candidates, raw.value, np.nan, simulations=0, inherited=0, seconds=0)
